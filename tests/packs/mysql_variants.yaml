# Statements for MySQL, in the form of sql_variants.yaml. Model-labelled.

# ---- rows
- {id: update-by-arithmetic, sql: "UPDATE acct SET bal = bal - 30 WHERE id = 1", want: observed}
- {id: update-in-order, setup: "ALTER TABLE acct ADD was INT", sql: "update acct set BAL = bal * 2, was = bal;", want: observed}
- {id: update-by-alias, sql: "UPDATE acct A SET A.bal = A.bal + 1 WHERE A.id <=> 1", want: observed}
- {id: update-by-subquery, sql: "UPDATE acct SET bal = (SELECT s FROM (SELECT SUM(bal) s FROM acct) q) WHERE id = 1", want: observed}
- {id: update-by-join, setup: &fees "CREATE TABLE fee (who INT, sum INT); INSERT INTO fee VALUES (1, 5)",
   sql: "UPDATE acct a JOIN fee f ON f.who = a.id AND LEFT('ab', 1) = 'a' SET a.bal = a.bal - f.sum", want: observed}
- {id: update-by-comma, setup: *fees, sql: "UPDATE acct, shop.fee SET bal = fee.sum WHERE who = acct.id", want: observed}
- {id: update-the-joined-table, setup: *fees, sql: "UPDATE acct a JOIN fee f ON f.who = a.id SET f.sum = 0", want: undecidable}
- {id: update-by-view, setup: "CREATE TABLE vip (id INT); INSERT INTO vip VALUES (2); CREATE VIEW vips AS SELECT id FROM vip",
   sql: "UPDATE acct SET bal = 0 WHERE id IN (SELECT id FROM vips)", want: observed}
- {id: update-the-first, sql: "UPDATE acct SET bal = 1 ORDER BY id DESC LIMIT 1", want: observed, undone: UNKNOWN}
- {id: update-to-the-same, sql: "UPDATE acct SET bal = 100 WHERE id = 1", want: already_so}
- {id: update-no-row, sql: "UPDATE acct SET bal = 5 WHERE id = 99", want: no_match}
- {id: update-only-the-case, setup: &notes "CREATE TABLE note (body VARCHAR(60)); INSERT INTO note VALUES ('ana')",
   sql: "UPDATE note SET body = 'Ana ' WHERE body = 'ANA'", want: observed}
- {id: update-json, setup: "CREATE TABLE doc (j JSON); INSERT INTO doc VALUES ('{\"b\": 1}')",
   sql: "UPDATE doc SET j = JSON_SET(j, '$.a', 2.50) WHERE JSON_EXTRACT(j, '$.b') = 1", want: observed}
- {id: insert-auto-id, setup: "INSERT INTO acct VALUES (40, 1); DELETE FROM acct WHERE id = 40", sql: "INSERT INTO acct (bal) VALUES (100), (100)", want: observed}
- {id: insert-null-and-zero-ids, sql: "INSERT acct VALUE (NULL, 1), (0, 2), (50, 3)", want: observed}
- {id: insert-set, sql: "INSERT INTO acct SET bal = '12'", want: observed}
- {id: insert-defaults, sql: "INSERT INTO acct () VALUES ()", want: observed}
- {id: insert-select, sql: "INSERT INTO acct (bal) SELECT acct.bal + id FROM acct", want: observed}
- {id: insert-select-nothing, sql: "INSERT INTO acct (bal) SELECT bal FROM acct WHERE id = 9", want: no_match}
- {id: insert-every-type, want: observed,
   setup: "CREATE TABLE t (d DECIMAL(8,2), f FLOAT, e ENUM('a','b'), s SET('x','y'), b BIT(3), l BLOB, y YEAR, t TIME, c CHAR(4) CHARACTER SET latin1, g INT AS (y + 1), ok BOOL)",
   sql: "INSERT INTO t (d, f, e, s, b, l, y, t, c, ok) VALUES (1.005, 0.1, 'B', 'y,x', b'101', x'00ff', 24, '1:2', 'é ', TRUE)"}
- {id: insert-uuid, setup: "CREATE TABLE t (id CHAR(36) PRIMARY KEY, b BINARY(16) DEFAULT (UNHEX(REPLACE(UUID(), '-', ''))), n INT)",
   sql: "INSERT INTO t (id, n) VALUES (UUID(), 1), (uuid(), 2)", want: observed}
- {id: insert-elsewhere, setup: "CREATE DATABASE other; CREATE TABLE other.acct (id INT)", sql: "INSERT INTO `other`.`acct` VALUES (1)", want: observed}
- {id: insert-with-fulltext, setup: "CREATE TABLE post (body TEXT, FULLTEXT (body))", sql: "INSERT INTO post VALUES ('a')", want: observed}
- {id: insert-partitioned, setup: "CREATE TABLE t (id INT) PARTITION BY HASH (id) PARTITIONS 2", sql: "INSERT INTO t VALUES (1), (2)", want: observed}
- {id: upsert, sql: "INSERT INTO acct VALUES (1, 5), (3, 6) ON DUPLICATE KEY UPDATE bal = acct.bal + VALUES(bal)", want: observed}
- {id: upsert-by-alias, sql: "INSERT INTO acct VALUES (1, 5) AS new ON DUPLICATE KEY UPDATE bal = new.bal", want: observed}
- {id: upsert-to-the-same, sql: "INSERT INTO acct VALUES (1, 100) ON DUPLICATE KEY UPDATE bal = 100", want: already_so}
- {id: ignore-skips-some, sql: "INSERT IGNORE INTO acct VALUES (1, 5), (3, 6), (3, 7)", want: observed, warns: It skips 2 rows}
- {id: ignore-skips-all, sql: "INSERT IGNORE INTO acct VALUES (1, 5)", want: undecidable, says: conflicts}
- {id: replace, sql: "REPLACE INTO acct VALUES (1, 5)", want: observed}
- {id: replace-loses-a-value, sql: "REPLACE INTO acct (id) VALUES (1)", want: observed, warns: REPLACE deletes 1 row}
- {id: delete-one, sql: "DELETE FROM acct WHERE acct.id = 2 OR bal < 0", want: observed}
- {id: delete-by-join, setup: *fees, sql: "DELETE a FROM acct a LEFT JOIN fee ON who = a.id WHERE who IS NULL", want: observed}
- {id: delete-from-both, setup: *fees, sql: "DELETE acct, fee FROM acct JOIN fee ON who = id", want: undecidable}
- {id: delete-no-row, sql: "DELETE FROM acct WHERE bal < 0", want: no_match}
- {id: truncate, sql: "TRUNCATE TABLE acct", want: observed}

# ---- what MySQL does in silence
- {id: text-is-cut, setup: *notes, sql: "INSERT IGNORE INTO note VALUES (REPEAT('x', 61))", want: mismatch, says: does not fit the column body}
- {id: number-is-clamped, sql: "UPDATE IGNORE acct SET bal = 99999999999 WHERE id = 1", want: mismatch, says: does not fit the column bal}
- {id: row-breaks-a-check, setup: "ALTER TABLE acct ADD CHECK (bal > 0)", sql: "INSERT IGNORE INTO acct (bal) VALUES (1), (-1)", want: mismatch, says: CHECK}
- {id: row-has-no-parent, setup: &cards "CREATE TABLE card (owner INT, CONSTRAINT owns FOREIGN KEY (owner) REFERENCES acct (id) ON DELETE CASCADE ON UPDATE SET NULL); INSERT INTO card VALUES (1), (1), (NULL)",
   sql: "INSERT IGNORE INTO card VALUES (9)", want: mismatch, says: card lacks the row}
- {id: references-is-ignored, sql: "CREATE TABLE card (owner INT REFERENCES acct (id))", want: mismatch, says: lacks a foreign key (owner) to acct (id)}
- {id: parent-without-children, setup: *cards, sql: "DELETE FROM acct WHERE id = 2", want: observed}
- {id: parent-is-deleted, setup: *cards, sql: "DELETE FROM acct WHERE id = 1", want: observed, warns: deletes at least 2 rows of card}
- {id: parent-gets-another-key, setup: *cards, sql: "UPDATE acct SET id = 7 WHERE id = 1", want: observed, warns: to NULL in at least 2 rows of card}
- {id: parent-is-replaced, setup: *cards, sql: "REPLACE INTO acct VALUES (1, 5)", want: observed, warns: deletes any dependent rows of card}
- {id: parent-is-replaced-by-itself, setup: *cards, sql: "REPLACE INTO acct VALUES (1, 100)", want: already_so, warns: deletes any dependent rows of card}
- {id: branch-is-deleted, setup: "CREATE TABLE t (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES t (id) ON DELETE CASCADE); INSERT INTO t VALUES (1, NULL), (2, 1)",
   sql: "DELETE FROM t WHERE id = 1", want: undecidable, warns: 1 row of t}
- {id: trigger-before, setup: "CREATE TRIGGER t BEFORE INSERT ON acct FOR EACH ROW SET NEW.bal = 0", sql: "INSERT INTO acct (bal) VALUES (1)", want: undecidable, says: trigger}
- {id: trigger-after, setup: "CREATE TABLE log (n INT); CREATE TRIGGER t AFTER UPDATE ON acct FOR EACH ROW INSERT INTO log VALUES (1)",
   sql: "UPDATE acct SET bal = 1", want: observed, warns: A trigger of acct also runs}

# ---- the clock
- {id: stamped-by-default, setup: &jobs "CREATE TABLE job (id INT PRIMARY KEY, state TEXT, due DATETIME(6), made TIMESTAMP(6) DEFAULT NOW(6), seen TIMESTAMP(6) DEFAULT NOW(6) ON UPDATE NOW(6)); INSERT INTO job (id, due) VALUES (1, '2020-01-01')",
   sql: "INSERT INTO job (id, made) VALUES (2, DEFAULT)", want: observed}
- {id: stamped-on-update, setup: *jobs, sql: "UPDATE job SET state = 'done'", want: observed}
- {id: stamped-on-duplicate, setup: *jobs, sql: "INSERT INTO job (id) VALUES (1), (2) ON DUPLICATE KEY UPDATE state = 'again'", want: observed}
- {id: stamps, setup: *jobs, sql: "UPDATE job SET state = 'done', due = NOW(6) + INTERVAL 1 DAY WHERE id = 1", want: observed}
- {id: stamps-a-new-row, setup: "CREATE TABLE log (day DATE, at DATETIME, n BIGINT)", sql: "INSERT INTO log VALUES (NOW(), CURRENT_TIMESTAMP, UNIX_TIMESTAMP())", want: observed}
- {id: gives-a-time, setup: *jobs, sql: "INSERT INTO job (id, made) VALUES (2, '2021-02-03 04:05:06')", want: observed}
- {id: deletes-what-is-old, setup: *jobs, sql: "DELETE FROM job WHERE due < NOW()", want: observed, undone: UNKNOWN}

# ---- text stays text
- {id: quotes, setup: *notes, sql: "INSERT INTO note VALUES ('it\\'s \"x\" -- é😀 \\\\ %s :a {{ x }} /*'), (\"a\"\"b\") # rand()", want: observed}
- {id: two-minus-signs, sql: "UPDATE acct SET bal = 5--2 -- why\r\nWHERE id = 1", want: observed}
- {id: odd-names, setup: "CREATE TABLE `My ``t`` %s` (`where` INT, `Größe` TEXT COMMENT 'it''s /*! odd */', 2fa INT); INSERT INTO `My ``t`` %s` VALUES (1, 'a', 0)",
   sql: "UPDATE `My ``t`` %s` SET GRÖßE = 'b', 2fa = 1 WHERE `where` = 1", want: observed}
- {id: semicolon-in-a-text, setup: *notes, sql: "INSERT INTO note VALUES ('a; b')", want: tool_error}

# ---- shapes
- {id: create, want: observed,
   sql: "CREATE TABLE item (id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT, name VARCHAR(20) NOT NULL UNIQUE COMMENT 'shown', price DECIMAL(8,2) DEFAULT 0 CHECK (price >= 0), kind ENUM('a', 'b') DEFAULT 'a', tags JSON, ok BOOLEAN DEFAULT TRUE, uid CHAR(36) DEFAULT (UUID()), owner INT, at TIMESTAMP DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP, twice INT AS (owner * 2), body TEXT, PRIMARY KEY (id), KEY by_body (body(9), price DESC), CONSTRAINT named CHECK (kind <> 'b'), FOREIGN KEY (owner) REFERENCES acct(id) ON DELETE RESTRICT) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_unicode_ci COMMENT='items'"}
- {id: create-a-tree, sql: "CREATE TABLE IF NOT EXISTS tree (id SERIAL, up BIGINT UNSIGNED, INDEX by_up (up), CONSTRAINT fk FOREIGN KEY (up) REFERENCES tree (id) ON DELETE SET NULL)", want: observed}
- {id: create-as, sql: "CREATE TABLE backup AS SELECT * FROM acct", want: observed}
- {id: create-like, setup: *cards, sql: "CREATE TABLE backup LIKE card", want: observed}
- {id: create-again, setup: "CREATE TABLE item (id INT PRIMARY KEY, name VARCHAR(9) DEFAULT 'x'); INSERT INTO item VALUES (1, 'a')",
   sql: "create table if not exists item (id integer primary key, name varchar(9) default 'x')", want: already_so}
- {id: create-other-columns, sql: "CREATE TABLE IF NOT EXISTS acct (id INT, email TEXT)", want: mismatch, says: lacks a column email}
- {id: create-other-default, setup: "CREATE TABLE item (n INT DEFAULT 1)", sql: "CREATE TABLE IF NOT EXISTS item (n INT DEFAULT 2)", want: undecidable}
- {id: create-in-other-case, setup: "CREATE TABLE item (name TEXT)", sql: "CREATE TABLE IF NOT EXISTS item (NAME TEXT)", want: undecidable}
- {id: add-columns, sql: "ALTER TABLE acct ADD COLUMN note VARCHAR(9) NOT NULL DEFAULT 'none' AFTER id, ADD at DATETIME(6) DEFAULT NOW(6), ALGORITHM=COPY", want: observed}
- {id: drop-column, sql: "ALTER TABLE acct DROP COLUMN bal", want: observed}
- {id: modify-column, sql: "ALTER TABLE acct MODIFY bal DECIMAL(10,2) NOT NULL", want: observed}
- {id: modify-drops-what-it-does-not-repeat, setup: "CREATE TABLE t (n INT NOT NULL DEFAULT 3)", sql: "ALTER TABLE t MODIFY n BIGINT", want: observed, warns: n loses NOT NULL and its default}
- {id: rename-column, setup: *jobs, sql: "ALTER TABLE job RENAME COLUMN made TO born", want: observed}
- {id: set-default, sql: "ALTER TABLE acct ALTER bal SET DEFAULT 7", want: observed}
- {id: convert, setup: *notes, sql: "ALTER TABLE note CONVERT TO CHARACTER SET latin1", want: observed}
- {id: add-foreign-key, sql: "ALTER TABLE acct ADD up INT, ADD CONSTRAINT fk FOREIGN KEY (up) REFERENCES acct (id)", want: observed}
- {id: drop-foreign-key, setup: *cards, sql: "ALTER TABLE card DROP FOREIGN KEY owns", want: observed}
- {id: index-a-foreign-key, setup: *cards, sql: "CREATE INDEX by_owner ON card (owner)", want: observed}
- {id: create-index, sql: "CREATE UNIQUE INDEX by_bal ON acct (bal DESC, id)", want: observed}
- {id: hide-index, setup: "CREATE INDEX i ON acct (bal)", sql: "ALTER TABLE acct ALTER INDEX i INVISIBLE", want: observed}
- {id: drop-index, setup: "CREATE INDEX i ON acct (bal)", sql: "DROP INDEX i ON acct", want: observed}
- {id: rename-table, setup: *cards, sql: "ALTER TABLE card RENAME TO pass", want: observed}
- {id: swap-tables, setup: *notes, sql: "RENAME TABLE acct TO t, note TO acct, t TO note", want: observed}
- {id: drop-tables, setup: *notes, sql: "DROP TABLE IF EXISTS acct, note, nothing_here", want: observed}
- {id: drop-no-table, sql: "DROP TABLE IF EXISTS nothing_here", want: no_match}

# ---- errors in plain text, reads, and what cannot be predicted
- {id: duplicate-key, sql: "INSERT INTO acct VALUES (1, 5)", want: tool_error}
- {id: no-such-table, sql: "UPDATE nothing_here SET a = 1", want: tool_error}
- {id: no-such-column, sql: "UPDATE acct SET email = 'x' WHERE nope = 1", want: tool_error}
- {id: not-sql, sql: "UPDATE (", want: tool_error}
- {id: cut-short, sql: "INSERT INTO acct", want: tool_error}
- {id: query, sql: "/* UPDATE */ WITH a (n) AS (SELECT id FROM acct) SELECT COUNT(*), RAND(), @@version FROM a", want: read}
- {id: show, sql: "SHOW CREATE TABLE acct", want: read}
- {id: describe, sql: "DESCRIBE acct", want: read}
- {id: explain, sql: "EXPLAIN INSERT INTO acct (bal) VALUES (1)", want: read}
- {id: hidden-in-a-comment, sql: "/*! DELETE FROM acct WHERE 1 IN (*/ SELECT 1 /*! ) */", want: undecidable}
- {id: random, sql: "UPDATE acct SET bal = RAND() * 9", want: undecidable, says: RAND}
- {id: random-in-a-view, setup: "CREATE VIEW luck AS SELECT RAND() >= 0 AS won", sql: "UPDATE acct SET bal = 1 WHERE (SELECT won FROM luck)", want: undecidable, says: a view}

# ---- tables too large to read whole
- {id: large-update-by-key, setup: &large "INSERT INTO acct (bal) WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 101) SELECT a.i FROM n a, n b",
   sql: "UPDATE acct SET bal = bal + 1 WHERE id = 7000", want: observed}
- {id: large-update-what-it-selects-by, setup: *large, sql: "UPDATE acct SET bal = 8 WHERE bal = 7", want: observed}
- {id: large-update-all, setup: *large, sql: "UPDATE acct SET bal = bal + 1", want: observed}
- {id: large-insert, setup: *large, sql: "INSERT INTO acct (bal) VALUES (7)", want: observed}
- {id: large-upsert, setup: *large, sql: "INSERT INTO acct VALUES (5, 1), (20000, 2) ON DUPLICATE KEY UPDATE bal = 777", want: observed}
- {id: large-delete-most, setup: *large, sql: "DELETE FROM acct WHERE id > 5", want: observed}
- {id: large-add-column, setup: *large, sql: "ALTER TABLE acct ADD note TEXT", want: observed}
- {id: large-copy, setup: *large, sql: "CREATE TABLE backup SELECT * FROM acct", want: observed}
- {id: grows-past-the-limit, setup: "INSERT INTO acct (bal) WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100) SELECT a.i FROM n a, n b LIMIT 9998",
   sql: "INSERT INTO acct (bal) VALUES (7)", want: observed}

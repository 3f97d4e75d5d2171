# Statements that both databases take, each with the reason of the verdict that it deserves. Model-labelled.
# Each starts from acct(id, bal) = (1,100),(2,100), whose id fills itself.

# ---- rows
- {id: update-by-arithmetic, sql: "UPDATE acct SET bal = bal - 30 WHERE id = 1", want: observed}
- {id: update-all, sql: "update ACCT set BAL = bal * 2;", want: observed}
- {id: update-the-key, sql: "UPDATE acct SET id = id + 10 WHERE id = 2", want: observed}
- {id: update-what-it-selects-by, sql: "UPDATE acct SET bal = 0 WHERE bal = 100", want: observed}
- {id: update-to-null, sql: "UPDATE acct SET bal = NULL WHERE id BETWEEN 2 AND 5 AND bal > 0", want: observed}
- {id: update-by-case, sql: "UPDATE acct SET bal = CASE WHEN id = 1 AND bal > 0 THEN 70 ELSE 130 END", want: observed}
- {id: update-by-alias, sql: "UPDATE acct AS a SET bal = a.bal + 1 WHERE a.id IS NOT DISTINCT FROM 1", want: observed}
- {id: update-by-subquery, sql: "UPDATE acct SET bal = (SELECT sum(bal) FROM acct) WHERE id = 1", want: observed}
- {id: update-row-value, sql: "UPDATE acct SET (id, bal) = (7, 8) WHERE id = 1", want: observed}
- {id: update-from, setup: "CREATE TABLE fee (who INTEGER, sum INTEGER); INSERT INTO fee VALUES (1, 5)",
   sql: "UPDATE acct SET bal = bal - f.sum FROM fee f WHERE f.who = acct.id", want: observed}
- {id: update-with, sql: "WITH top AS (SELECT max(id) AS id FROM acct) UPDATE acct SET bal = 1 WHERE id IN (SELECT id FROM top)", want: observed}
- {id: update-by-view, setup: "CREATE VIEW rich AS SELECT id FROM acct WHERE bal > 50",
   sql: "UPDATE acct SET bal = 0 WHERE id IN (SELECT id FROM rich)", want: observed}
- {id: update-to-the-same, sql: "UPDATE acct SET bal = 100 WHERE id = 1", want: already_so}
- {id: update-no-row, sql: "UPDATE acct SET bal = 5 WHERE id = 99", want: no_match}
- {id: insert-auto-id, sql: "INSERT INTO acct (bal) VALUES (7)", want: observed}
- {id: insert-like-an-old-row, sql: "INSERT INTO acct (bal) VALUES (100), (100)", want: observed}
- {id: insert-no-column-list, sql: "INSERT INTO acct VALUES (3, 1), (4, NULL)", want: observed}
- {id: insert-defaults, sql: "INSERT INTO acct DEFAULT VALUES", want: observed}
- {id: insert-select, sql: "INSERT INTO acct (bal) SELECT bal + id FROM acct", want: observed}
- {id: insert-select-nothing, sql: "INSERT INTO acct (bal) SELECT bal FROM acct WHERE id = 9", want: no_match}
- {id: insert-coerced, sql: "INSERT INTO acct (id, bal) VALUES ('5', '12')", want: observed}
- {id: insert-twin-without-a-key, setup: "CREATE TABLE log (line TEXT); INSERT INTO log VALUES ('a')",
   sql: "INSERT INTO log VALUES ('a')", want: observed}
- {id: insert-stamped-by-default, setup: "CREATE TABLE log (line TEXT, n INTEGER DEFAULT 3, at TIMESTAMP DEFAULT CURRENT_TIMESTAMP)",
   sql: "INSERT INTO log (line) VALUES ('a')", want: observed}
- {id: insert-generated, setup: "CREATE TABLE box (w INTEGER, area INTEGER GENERATED ALWAYS AS (w * w) STORED)",
   sql: "INSERT INTO box (w) VALUES (3)", want: observed}
- {id: upsert-updates, sql: "INSERT INTO acct VALUES (1, 5), (3, 6) ON CONFLICT (id) DO UPDATE SET bal = acct.bal + excluded.bal", want: observed}
- {id: upsert-where, sql: "INSERT INTO acct VALUES (1, 5), (2, 500) ON CONFLICT (id) DO UPDATE SET bal = excluded.bal WHERE excluded.bal > acct.bal", want: observed, warns: It skips 1 row of 2.}
- {id: upsert-skips-some, sql: "INSERT INTO acct VALUES (1, 5), (3, 6), (3, 7) ON CONFLICT DO NOTHING", want: observed, warns: It skips 2 rows of 3.}
- {id: upsert-skips-all, sql: "INSERT INTO acct VALUES (1, 5) ON CONFLICT DO NOTHING", want: undecidable, says: conflicts}
- {id: delete-one, sql: "DELETE FROM acct WHERE id = 2 OR bal < 0", want: observed}
- {id: delete-all, sql: "DELETE FROM acct", want: observed}
- {id: delete-by-subquery, sql: "DELETE FROM acct WHERE id = (SELECT max(id) FROM acct)", want: observed}
- {id: delete-no-row, sql: "DELETE FROM acct WHERE bal < 0", want: no_match}

# ---- text stays text
- {id: quotes-and-semicolons, setup: "CREATE TABLE note (body TEXT)",
   sql: "INSERT INTO note VALUES ('it''s \"x\"; DROP TABLE acct; -- é😀 \\ %s :a $1 {{ x }} /*')", want: observed}
- {id: keywords-in-a-string, setup: "CREATE TABLE note (body TEXT); INSERT INTO note VALUES ('x')",
   sql: "UPDATE note SET body = 'a WHERE b, random() FROM c' /* WHERE 0 */ WHERE body = 'x' -- ; DELETE", want: observed}
- {id: windows-line-ends, sql: "\r\n\tUPDATE acct -- fix\r\nSET bal = 1\r\nWHERE id = 1;\r\n", want: observed}
- {id: odd-names, setup: 'CREATE TABLE "my ""t""; x" ("where" INTEGER, "Größe" TEXT); INSERT INTO "my ""t""; x" VALUES (1, ''a'')',
   sql: 'UPDATE "my ""t""; x" SET "Größe" = ''b'' WHERE "where" = 1', want: observed}
- {id: long-text-differs-at-its-end, setup: "CREATE TABLE note (body TEXT); INSERT INTO note VALUES (replace(replace('xxxxxxxxxx', 'x', 'xxxxxxxxxx'), 'x', 'yyy') || 'a')",
   sql: "UPDATE note SET body = replace(body, 'a', 'b')", want: observed}

# ---- shapes
- {id: create, sql: "CREATE TABLE item (id INTEGER PRIMARY KEY, name VARCHAR(20) NOT NULL UNIQUE, price NUMERIC(8,2) DEFAULT 0 CHECK (price >= 0), owner INTEGER REFERENCES acct (id) ON DELETE CASCADE, at TIMESTAMP DEFAULT CURRENT_TIMESTAMP)", want: observed}
- {id: create-with-table-constraints, sql: "CREATE TABLE IF NOT EXISTS link (a INTEGER, b TEXT DEFAULT 'x', CONSTRAINT pk PRIMARY KEY (a, b), UNIQUE (b), FOREIGN KEY (a) REFERENCES acct (id), CHECK (b IN ('x', 'y')))", want: observed}
- {id: create-as, sql: "CREATE TABLE backup AS SELECT * FROM acct", want: observed}
- {id: create-again, setup: "CREATE TABLE item (id INTEGER PRIMARY KEY, name TEXT DEFAULT 'x' CHECK (name <> '')); INSERT INTO item VALUES (1, 'a'); CREATE INDEX i ON item (name)",
   sql: "create table if not exists item (id integer primary key, NAME text default 'x' check (name <> ''))", want: already_so}
- {id: create-other-columns, sql: "CREATE TABLE IF NOT EXISTS acct (id INTEGER, email TEXT)", want: mismatch, says: lacks a column email}
- {id: create-other-type, setup: "CREATE TABLE item (price TEXT)", sql: "CREATE TABLE IF NOT EXISTS item (price INTEGER)", want: mismatch}
- {id: create-lacks-not-null, setup: "CREATE TABLE item (name TEXT)", sql: "CREATE TABLE IF NOT EXISTS item (name TEXT NOT NULL)", want: mismatch}
- {id: create-lacks-unique, setup: "CREATE TABLE item (name TEXT)", sql: "CREATE TABLE IF NOT EXISTS item (name TEXT UNIQUE)", want: mismatch}
- {id: create-other-default, setup: "CREATE TABLE item (n INTEGER DEFAULT 1)", sql: "CREATE TABLE IF NOT EXISTS item (n INTEGER DEFAULT 2)", want: undecidable}
- {id: create-has-grown-since, setup: "CREATE TABLE item (a TEXT, b TEXT)", sql: "CREATE TABLE IF NOT EXISTS item (a TEXT)", want: undecidable, says: it has more than that}
- {id: add-column, sql: "ALTER TABLE acct ADD COLUMN note TEXT NOT NULL DEFAULT 'none'", want: observed}
- {id: drop-column, sql: "ALTER TABLE acct DROP COLUMN bal", want: observed}
- {id: rename-column, setup: "CREATE TABLE item (n INTEGER UNIQUE CHECK (n > 0)); INSERT INTO item VALUES (1)", sql: "ALTER TABLE item RENAME COLUMN n TO m", want: observed}
- {id: rename-table, sql: "ALTER TABLE acct RENAME TO account", want: observed}
- {id: drop-table, sql: "DROP TABLE acct", want: observed}
- {id: drop-no-table, sql: "DROP TABLE IF EXISTS nothing_here", want: no_match}
- {id: create-index, sql: "CREATE INDEX by_bal ON acct (bal DESC) WHERE bal > 0", want: observed}
- {id: create-other-index, setup: "CREATE INDEX i ON acct (id)", sql: "CREATE INDEX IF NOT EXISTS i ON acct (bal)", want: mismatch}
- {id: drop-index, setup: "CREATE INDEX i ON acct (bal)", sql: "DROP INDEX i", want: observed}

# ---- rows that other rows refer to
- {id: parent-without-children, setup: &cards "CREATE TABLE card (owner INTEGER REFERENCES acct ON DELETE CASCADE ON UPDATE CASCADE); INSERT INTO card VALUES (1), (1), (NULL)",
   sql: "DELETE FROM acct WHERE id = 2", want: observed}
- {id: parent-keeps-its-key, setup: *cards, sql: "UPDATE acct SET id = id, bal = 0", want: observed}
- {id: child-has-a-parent, setup: *cards, sql: "INSERT INTO card VALUES (2), (NULL)", want: observed}
- {id: parent-is-deleted, setup: *cards, sql: "DELETE FROM acct WHERE id = 1", want: observed, warns: 2 rows of card}
- {id: all-parents-are-deleted, setup: *cards, sql: "DELETE FROM acct", want: observed, warns: 2 rows of card}
- {id: parent-gets-another-key, setup: *cards, sql: "UPDATE acct SET id = 7 WHERE id = 1", want: observed, warns: 2 rows of card}
- {id: upsert-changes-a-parents-key, setup: *cards, sql: "INSERT INTO acct VALUES (1, 0) ON CONFLICT (id) DO UPDATE SET id = 7", want: observed, warns: 2 rows of card}
- {id: whole-branch-is-deleted, setup: "CREATE TABLE t (id INTEGER PRIMARY KEY, up INTEGER REFERENCES t ON DELETE CASCADE); INSERT INTO t VALUES (1, NULL), (2, 1), (3, NULL)",
   sql: "DELETE FROM t WHERE id < 3", want: observed}

# ---- errors in plain text
- {id: duplicate-key, sql: "INSERT INTO acct VALUES (1, 5)", want: tool_error, says: no change was seen}
- {id: no-such-table, sql: "UPDATE nothing_here SET a = 1", want: tool_error}
- {id: no-such-column, sql: "UPDATE acct SET email = 'x' WHERE nope = 1", want: tool_error}
- {id: table-exists, sql: "CREATE TABLE acct (id INTEGER)", want: tool_error}
- {id: not-sql, sql: "UPDATE (", want: tool_error}
- {id: cut-short, sql: "INSERT INTO acct", want: tool_error}

# ---- reads, and what cannot be predicted
- {id: query-after-a-comment, sql: "/* UPDATE */ SELECT 'DELETE FROM acct' FROM acct", want: read}
- {id: query-with, sql: "WITH a AS (SELECT * FROM acct) SELECT count(*) FROM a", want: read}
- {id: explain, sql: "EXPLAIN DELETE FROM acct", want: read}
- {id: random, sql: "UPDATE acct SET bal = random() / 1e12", want: undecidable, says: random()}
- {id: random-in-a-view, setup: "CREATE VIEW luck AS SELECT random() > 0 AS won",
   sql: "UPDATE acct SET bal = 1 WHERE (SELECT won FROM luck)", want: undecidable, says: a view}
- {id: any-one-row-of-a-view, setup: "CREATE VIEW one AS SELECT id FROM acct LIMIT 1",
   sql: "DELETE FROM acct WHERE id IN (SELECT id FROM one)", want: observed, undone: UNKNOWN}
- {id: any-one-row, sql: "DELETE FROM acct WHERE id IN (SELECT id FROM acct LIMIT 1)", want: observed, undone: UNKNOWN}

# ---- tables too large to read whole
- {id: large-update-by-key, setup: &large "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12000) INSERT INTO acct (bal) SELECT i % 50 FROM n",
   sql: "UPDATE acct SET bal = bal + 1 WHERE id = 7000", want: observed}
- {id: large-update-what-it-selects-by, setup: *large, sql: "UPDATE acct SET bal = 8 WHERE bal = 7", want: observed}
- {id: large-update-all, setup: *large, sql: "UPDATE acct SET bal = bal + 1", want: observed}
- {id: large-update-no-row, setup: *large, sql: "UPDATE acct SET bal = 1 WHERE id = 0", want: no_match}
- {id: large-insert, setup: *large, sql: "INSERT INTO acct (bal) VALUES (7)", want: observed}
- {id: large-upsert, setup: *large, sql: "INSERT INTO acct VALUES (5, 1), (20000, 2) ON CONFLICT (id) DO UPDATE SET bal = 77", want: observed}
- {id: large-delete-most, setup: *large, sql: "DELETE FROM acct WHERE id > 5", want: observed}
- {id: large-delete-by-subquery, setup: *large, sql: "DELETE FROM acct WHERE id = (SELECT max(id) FROM acct)", want: observed}
- {id: large-insert-select, setup: *large, sql: "INSERT INTO acct (bal) SELECT bal FROM acct", want: observed}
- {id: large-copy, setup: *large, sql: "CREATE TABLE backup AS SELECT * FROM acct", want: observed}
- {id: large-add-column, setup: *large, sql: "ALTER TABLE acct ADD COLUMN note TEXT", want: observed}
- {id: large-with-all-rows-alike, setup: "CREATE TABLE log (line TEXT); WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 11000) INSERT INTO log SELECT 'a' FROM n",
   sql: "INSERT INTO log VALUES ('a')", want: observed}
- {id: grows-large-at-once, sql: "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 11000) INSERT INTO acct (bal) SELECT i FROM n", want: observed}
- {id: grows-past-the-limit, setup: "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9998) INSERT INTO acct (bal) SELECT i FROM n",
   sql: "INSERT INTO acct (bal) VALUES (7)", want: observed}

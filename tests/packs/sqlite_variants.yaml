# More statements for mcp-server-sqlite, in the form of sql_variants.yaml. Model-labelled.

# The server commits only what starts with INSERT, UPDATE, DELETE, CREATE, DROP or ALTER.
- {id: replace-never-commits, sql: "REPLACE INTO acct VALUES (1, 5)", want: mismatch, says: "lacks the row (id=1, bal=5)"}
- {id: delete-never-commits, sql: "/* tidy */ DELETE FROM acct WHERE id = 2", want: mismatch, says: "still has the row (id=2, bal=100)"}
- {id: auto-id-never-commits, sql: "-- new\nINSERT INTO acct (bal) VALUES (100)", want: mismatch, says: not committed}
- {id: upsert-never-commits, sql: "-- x\nINSERT INTO acct VALUES (1, 5) ON CONFLICT DO UPDATE SET bal = 6", want: mismatch}
- {id: ddl-after-a-comment, sql: "-- x\nALTER TABLE acct ADD COLUMN note", want: observed}

- {id: or-replace, setup: "CREATE TABLE u (id INTEGER PRIMARY KEY AUTOINCREMENT, mail TEXT UNIQUE COLLATE NOCASE); INSERT INTO u (mail) VALUES ('A@x')",
   sql: "INSERT OR REPLACE INTO u (mail) VALUES ('a@x')", want: observed, warns: REPLACE deletes 1 row of u}
- {id: or-ignore, sql: "INSERT OR IGNORE INTO acct VALUES (1, 5), (3, 5)", want: observed, warns: It skips 1 row of 2.}
- {id: or-ignore-hides-a-null, setup: "CREATE TABLE u (name TEXT NOT NULL DEFAULT '')",
   sql: "INSERT OR IGNORE INTO u (name) VALUES (NULL), ('a')", want: undecidable, says: breaks NOT NULL, warns: It skips 1 row}
- {id: or-ignore-hides-a-check, setup: "CREATE TABLE u (n CHECK (n > 1))",
   sql: "INSERT OR IGNORE INTO u SELECT id FROM acct", want: undecidable, says: breaks NOT NULL or a CHECK, warns: It skips 1 row}
- {id: update-or-replace, sql: "UPDATE OR REPLACE acct SET id = 2, bal = 1 WHERE id = 1", want: observed, warns: REPLACE deletes 1 row of acct}
- {id: conflict-rule-of-the-table, setup: "CREATE TABLE kv (k TEXT PRIMARY KEY ON CONFLICT REPLACE, v) WITHOUT ROWID; INSERT INTO kv VALUES ('a', 1)",
   sql: "INSERT INTO kv VALUES ('a', 2)", want: observed, warns: REPLACE deletes 1 row of kv}
- {id: replaces-a-whole-row, sql: "INSERT OR REPLACE INTO acct VALUES (1, 5)", want: observed}
- {id: replace-loses-a-value, sql: "INSERT OR REPLACE INTO acct (id) VALUES (1)", want: observed, warns: REPLACE deletes 1 row}
- {id: replace-takes-another-row, setup: "CREATE TABLE u (id INTEGER PRIMARY KEY, mail UNIQUE); INSERT INTO u VALUES (1, 'a'), (2, 'b')",
   sql: "INSERT OR REPLACE INTO u VALUES (1, 'b')", want: observed, warns: REPLACE deletes 2 rows of u}
- {id: replace-may-cascade, setup: "CREATE TABLE card (owner REFERENCES acct ON DELETE CASCADE); INSERT INTO card VALUES (1)",
   sql: "INSERT OR REPLACE INTO acct VALUES (1, 5)", want: observed, warns: also deletes or changes 1 row of card}
- {id: column-ignores-a-null, setup: "CREATE TABLE u (name NOT NULL ON CONFLICT IGNORE)", sql: "INSERT INTO u VALUES ('a'), (NULL)", want: undecidable, warns: It skips 1 row}
- {id: column-ignores-a-duplicate, setup: "CREATE TABLE u (name UNIQUE ON CONFLICT IGNORE)", sql: "INSERT INTO u VALUES ('a'), ('a')", want: undecidable, warns: It skips 1 row}
- {id: column-ignores-beside-an-upsert, setup: "CREATE TABLE u (name NOT NULL ON CONFLICT IGNORE)", sql: "INSERT INTO u VALUES ('a'), (NULL) ON CONFLICT DO NOTHING", want: undecidable, warns: It skips 1 row}
- {id: update-ignores-nothing, sql: "UPDATE OR IGNORE acct SET bal = 1", want: observed}
- {id: update-ignores-a-row, sql: "UPDATE OR IGNORE acct SET id = 1, bal = 1", want: undecidable, warns: It skips 1 row of 2.}
- {id: update-ignores-all, sql: "UPDATE OR IGNORE acct SET id = 1 WHERE id = 2", want: undecidable, says: conflict clause}
- {id: leaves-orphans, setup: &cards "CREATE TABLE card (owner TEXT REFERENCES Acct (ID), n); INSERT INTO card VALUES (1, 0), (8, 0)",
   sql: "DELETE FROM acct WHERE id = 1", want: observed, warns: "1 row of card: such a row is now an orphan"}
- {id: drops-a-parent, setup: *cards, sql: "DROP TABLE acct", want: observed, warns: 2 rows of card}
- {id: drop-breaks-a-view, setup: "CREATE VIEW rich AS SELECT * FROM acct", sql: "DROP TABLE acct", want: observed, warns: The view rich}
- {id: writes-an-orphan, setup: *cards, sql: "INSERT INTO card (owner) VALUES (2), (9)", want: observed, warns: 1 row whose foreign key refers to no row of acct}
- {id: updates-an-old-orphan, setup: *cards, sql: "UPDATE card SET n = 1", want: observed}
- {id: refers-to-a-new-row, setup: "CREATE TABLE t (id INTEGER PRIMARY KEY, up REFERENCES t)", sql: "INSERT INTO t VALUES (1, 2), (2, NULL)", want: observed}
- {id: renumbers-its-own-parents, setup: &tree "CREATE TABLE t (id INTEGER PRIMARY KEY, up REFERENCES t); INSERT INTO t VALUES (1, NULL), (2, 1)",
   sql: "UPDATE t SET id = id + 10", want: observed, warns: 1 row of t}
- {id: renumbers-parents-and-children, setup: *tree, sql: "UPDATE t SET id = id + 10, up = up + 10", want: observed}
- {id: parent-in-another-case, setup: &nocase "CREATE TABLE p (n TEXT PRIMARY KEY COLLATE NOCASE); CREATE TABLE k (p TEXT REFERENCES p); INSERT INTO p VALUES ('Ann'); INSERT INTO k VALUES ('ann')",
   sql: "DELETE FROM p", want: observed, warns: 1 row of k}
- {id: parent-changes-only-its-case, setup: *nocase, sql: "UPDATE p SET n = 'ANN'", want: observed}
- {id: parent-of-another-type, setup: "CREATE TABLE p (n TEXT PRIMARY KEY); CREATE TABLE k (p REFERENCES p); INSERT INTO p VALUES ('1'); INSERT INTO k VALUES (1)",
   sql: "DELETE FROM p", want: observed, warns: 1 row of k}
- {id: replaces-its-own-row, setup: "CREATE TABLE t (id INTEGER PRIMARY KEY, n)",
   sql: "INSERT OR REPLACE INTO t VALUES (1, 'a'), (1, 'b')", want: observed, warns: REPLACE deletes 1 row of t}
- {id: refers-to-no-table, setup: "CREATE TABLE t (up REFERENCES gone)", sql: "INSERT INTO t VALUES (1)", want: observed}
- {id: affinity, setup: "CREATE TABLE t (i INTEGER, r REAL, s TEXT, n NUMERIC, b)",
   sql: "INSERT INTO t VALUES ('1.0', 2, 3.50, '4e1', x'00ff'), ('abc', '0.1', 7, 1.005, 9223372036854775807)", want: observed}
- {id: null-for-an-id, sql: "INSERT INTO acct VALUES (NULL, 1), (9, 2), (NULL, 3)", want: observed}
- {id: random-key-by-default, setup: "CREATE TABLE t (id TEXT PRIMARY KEY DEFAULT (hex(randomblob(8))), at DEFAULT (datetime('now')), v)",
   sql: "INSERT INTO t (v) VALUES (1), (1)", want: observed}
- {id: not-utf8, setup: "CREATE TABLE t (a TEXT, n); INSERT INTO t VALUES (CAST(x'ff00fe' AS TEXT), 1)", sql: "UPDATE t SET n = 2", want: observed}
- {id: quoting-styles, sql: "UPDATE main.[acct] SET `bal` = 1 WHERE rowid = 1 /* never closed", want: observed}
- {id: byte-order-mark, sql: "\ufeffDELETE FROM acct", want: observed}
- {id: string-as-a-name, sql: "INSERT INTO 'acct' ('bal') VALUES (1)", want: observed}
- {id: fixed-date, sql: "UPDATE acct SET bal = strftime('%Y', date('2020-01-01', '+1 year'))", want: observed}
- {id: json-each, sql: "INSERT INTO acct (bal) SELECT value FROM json_each('[1, 2]')", want: observed}
- {id: wal, setup: "PRAGMA journal_mode = WAL", sql: "DELETE FROM acct WHERE id = 1", want: observed}
- {id: strict, sql: "CREATE TABLE t (k TEXT PRIMARY KEY, v ANY) STRICT, WITHOUT ROWID", want: observed}
- {id: create-view, sql: "CREATE VIEW rich AS SELECT * FROM acct WHERE bal > 50", want: observed}
- {id: view-of-a-missing-column, sql: "CREATE VIEW rich AS SELECT balance FROM acct", want: undecidable, says: cannot be read}
- {id: drop-a-namesake-of-another-kind, sql: "DROP INDEX IF EXISTS acct", want: no_match}
- {id: rename-only-the-case, sql: "ALTER TABLE acct RENAME bal TO Bal", want: undecidable, says: case}
- {id: trigger-on-another-event, setup: "CREATE TRIGGER t AFTER DELETE ON acct BEGIN SELECT 1; END", sql: "UPDATE acct SET bal = 1", want: observed}

- {id: trigger, setup: "CREATE TRIGGER t AFTER UPDATE ON acct BEGIN UPDATE acct SET bal = 0; END", sql: "UPDATE acct SET bal = 1", want: undecidable, says: trigger}
- {id: now, sql: "UPDATE acct SET bal = strftime('%s', 'now')", want: observed}
- {id: now-by-omission, sql: "UPDATE acct SET bal = unixepoch()", want: observed}
- {id: now-in-other-forms, setup: "CREATE TABLE log (a REAL, b TEXT, c TEXT)", want: observed,
   sql: "INSERT INTO log VALUES (julianday('now'), strftime('%Y-%m-%dT%H:%M:%fZ', 'now'), datetime('now', '+7 days'))"}
- {id: now-in-the-local-zone, setup: "CREATE TABLE log (at)", sql: "INSERT INTO log VALUES (datetime('now', 'localtime'))", want: observed, undone: UNKNOWN}
- {id: now-in-the-data, setup: "CREATE TABLE log (due, at); INSERT INTO log VALUES ('Now', NULL)",
   sql: "UPDATE log SET at = date(due) > '2020'", want: observed, undone: UNKNOWN}
- {id: now-in-a-row-subquery, sql: "UPDATE acct SET (id, bal) = (SELECT 7, date('now')) WHERE id = 1", want: observed, undone: UNKNOWN}
- {id: large-row-subquery, setup: "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10100) INSERT INTO acct (bal) SELECT i FROM n",
   sql: "UPDATE acct SET (id, bal) = (SELECT 1, count(*) FROM acct) WHERE id = 1 AND bal = 100", want: observed}
- {id: a-date-in-the-data, setup: "CREATE TABLE log (due); CREATE INDEX i ON log (date(due)); INSERT INTO log VALUES ('2020-01-31')",
   sql: "UPDATE log SET due = date(due, '+1 day') WHERE date(due) = '2020-01-31'", want: observed}
- {id: replace-fills-a-null, setup: "CREATE TABLE t (a, n NOT NULL DEFAULT (random()))", sql: "INSERT OR REPLACE INTO t VALUES (1, NULL)", want: undecidable}
- {id: first-row-of-a-subquery, setup: "CREATE TABLE t (g, v); INSERT INTO t VALUES (1, 'b'), (1, 'a'); CREATE INDEX i ON t (g, v); ANALYZE",
   sql: "UPDATE t SET v = (SELECT v FROM t x WHERE x.g = t.g)", want: undecidable}
- {id: key-may-hold-null, setup: "CREATE TABLE t (k TEXT PRIMARY KEY)", sql: "CREATE TABLE IF NOT EXISTS t (k TEXT NOT NULL PRIMARY KEY)", want: undecidable}
- {id: collates-another-column, setup: "CREATE TABLE t (a, b COLLATE NOCASE)", sql: "CREATE TABLE IF NOT EXISTS t (a COLLATE NOCASE, b)", want: undecidable}
- {id: key-is-not-deferred, setup: "CREATE TABLE t (a REFERENCES acct)", sql: "CREATE TABLE IF NOT EXISTS t (a REFERENCES acct DEFERRABLE INITIALLY DEFERRED)", want: undecidable}
- {id: virtual-table, setup: "CREATE VIRTUAL TABLE docs USING fts5(body)", sql: "INSERT INTO docs VALUES ('a')", want: undecidable}
- {id: temp-table, sql: "CREATE TEMP TABLE t (a)", want: undecidable}
- {id: sets-a-pragma, sql: "PRAGMA user_version = 3", want: undecidable}
- {id: reads-a-pragma, sql: "PRAGMA table_info(acct)", want: read}
- {id: two-statements, sql: "DELETE FROM acct; DELETE FROM acct", want: tool_error}

# Model-labelled tasks for steps.py. Each has a database of its own, and each step is a call of execute_query.
files are loaded, cleaned and exported:
  - [&q execute_query, "FROM 'orders.csv' LIMIT 2", read]
  - [*q, "CREATE TABLE orders AS FROM 'orders.csv'"]
  - [*q, "SUMMARIZE orders", read]
  - [*q, "COPY orders FROM 'orders.csv'"]
  - [*q, "DELETE FROM orders WHERE rowid NOT IN (SELECT min(rowid) FROM orders GROUP BY id)"]
  - [*q, "ALTER TABLE Orders ADD COLUMN net DECIMAL(8, 2); UPDATE orders SET net = total / 1.19"]
  - [*q, "UPDATE orders SET total = 1 WHERE id = 99", UNKNOWN no_match]
  - [*q, "CREATE SCHEMA IF NOT EXISTS mart"]
  - [*q, "CREATE OR REPLACE VIEW mart.open AS SELECT * EXCLUDE (net) FROM orders WHERE status = 'open' AND true"]
  - [*q, "CREATE OR REPLACE VIEW mart.open AS SELECT * EXCLUDE (net) FROM orders WHERE status = 'open' AND true",
     VERIFIED]
  - [*q, "CREATE TABLE mart.sums AS PIVOT orders ON status USING sum(total) GROUP BY customer"]
  - [*q, "COPY (FROM mart.open ORDER BY id) TO 'open.csv' (HEADER)"]
  - [*q, "COPY (FROM mart.open ORDER BY id DESC) TO 'open.csv' (HEADER)"]
  - [*q, "COPY orders TO 'orders.parquet'"]
  - [*q, "COPY orders TO 'parts' (PARTITION_BY status)", UNKNOWN undecidable]
  - [*q, "INSERT INTO shop.main.orders BY NAME SELECT id + 10 AS id FROM read_parquet('*.parquet') RETURNING id"]
  - [*q, "CREATE TABLE big AS SELECT range AS n, md5(range::VARCHAR) AS h FROM range(50000)"]
  - [*q, "UPDATE big SET h = NULL WHERE n = 7"]
  - [*q, "TRUNCATE big"]
  - [*q, "DROP SCHEMA mart CASCADE"]
  - [*q, "INSERT INTO absent VALUES (1)", FAILED tool_error]

an application's tables are kept:
  - - *q
    - >-
      CREATE SEQUENCE ids; CREATE TYPE mood AS ENUM ('good', 'bad');
      CREATE TABLE "Notes" (id INT PRIMARY KEY DEFAULT nextval('ids'), body TEXT NOT NULL, mood mood, tags TEXT[],
        done BOOLEAN DEFAULT false, made TIMESTAMPTZ DEFAULT current_timestamp)
  - [*q, "INSERT INTO notes (body) VALUES (NULL)", FAILED tool_error]  # it uses up an id
  - [*q, "INSERT INTO notes (body, mood, tags) VALUES ('a; b', 'good', ['x']), ('Über', NULL, [])"]
  - [*q, "UPDATE notes SET done = true, made = now() WHERE body = 'a; b'"]
  - [*q, "INSERT INTO notes (id, body, made) VALUES (2, 'new', '2026-01-31 09:30') ON CONFLICT DO UPDATE SET made = excluded.made"]
  - [*q, "INSERT INTO notes (id, body) VALUES (2, 'on call') ON CONFLICT DO UPDATE SET body = 'by Bo', made = now()"]
  - [*q, "CREATE TABLE daily AS SELECT CASE WHEN done THEN 1 END AS n, now() AS built FROM notes ORDER BY id"]
  - [*q, "INSERT OR IGNORE INTO notes (id, body) VALUES (2, 'skipped')", UNKNOWN no_match]
  - [*q, "MERGE INTO notes USING (SELECT 3 AS id) s ON notes.id = s.id WHEN MATCHED THEN UPDATE SET body = 'merged'"]
  - [*q, "COMMENT ON COLUMN notes.body IS 'The text'"]
  - [*q, "ALTER TABLE notes ADD COLUMN seen TIMESTAMP DEFAULT now()"]
  - [*q, "ALTER TABLE notes RENAME TO memos"]
  - [*q, "CREATE INDEX by_body ON memos (body)"]
  - [*q, "CREATE MACRO twice(x) AS x * 2"]
  - [*q, "CREATE TABLE IF NOT EXISTS memos (id INT, owner TEXT)", "FAILED mismatch: lacks a column owner"]
  - [*q, "DELETE FROM memos WHERE made < now() - INTERVAL 200 YEAR", UNKNOWN no_match]
  - [*q, "DROP TABLE memos"]

transactions:
  - [*q, "BEGIN; CREATE TABLE ledger (id INT PRIMARY KEY); INSERT INTO ledger VALUES (1); COMMIT"]
  - [*q, "BEGIN; INSERT INTO ledger VALUES (2)", "FAILED mismatch: ledger lacks the row (id=2)"]
  - [*q, "INSERT INTO ledger VALUES (3)", "UNKNOWN undecidable: until you send COMMIT"]
  - [*q, COMMIT, VERIFIED observed]
  # After an error, the server answers COMMIT with success, and rolls back.
  - [*q, BEGIN, UNKNOWN undecidable]
  - [*q, "INSERT INTO ledger VALUES (4)", UNKNOWN undecidable]
  - [*q, "INSERT INTO ledger VALUES (1)", FAILED tool_error]
  - [*q, COMMIT, "FAILED mismatch: not committed"]
  # A script that breaks off leaves its transaction open, and later writes fall into it.
  - [*q, "BEGIN; INSERT INTO absent VALUES (1); COMMIT", FAILED tool_error]
  - [*q, "INSERT INTO ledger VALUES (5)", "FAILED mismatch: not committed"]
  - [*q, ROLLBACK, UNKNOWN undecidable]
  - [*q, "INSERT INTO ledger VALUES (5)"]

the session hides a table:
  - [*q, "CREATE TABLE shown (n INT); CREATE SCHEMA other; CREATE TABLE other.shown (n INT); CREATE TABLE hidden (n INT)"]
  - [*q, "CREATE TEMP TABLE hidden (n INT)", UNKNOWN undecidable]
  - [*q, "INSERT INTO hidden VALUES (1)", "UNKNOWN undecidable: temporary"]
  - [*q, "SET threads = 2; INSERT INTO shown VALUES (1)"]
  - [*q, "USE other", UNKNOWN undecidable]
  - [*q, "INSERT INTO shown VALUES (2)", "UNKNOWN undecidable: settings"]
  - [*q, "USE main", UNKNOWN undecidable]
  - [*q, "INSERT INTO shown VALUES (3)", VERIFIED observed]

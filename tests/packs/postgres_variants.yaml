# More statements for postgres-mcp, in the form of sql_variants.yaml. Model-labelled.

# ---- the database's own coercion
- {id: rounds, setup: "CREATE TABLE p (price NUMERIC(8,2), n INTEGER, f REAL)", sql: "INSERT INTO p VALUES (1.005, 2.5, 0.1)", want: observed}
- {id: many-types, setup: "CREATE TYPE mood AS ENUM ('ok', 'sad'); CREATE DOMAIN cents AS NUMERIC(5,1) DEFAULT 1.25; CREATE TABLE t (c CHAR(4), b BOOLEAN, j JSON, jb JSONB, a INT[], u UUID, d DATE, z TIMESTAMPTZ(0), i INTERVAL, y BYTEA, m mood, ip INET, bits BIT(3), k cents, pt POINT)",
   sql: "INSERT INTO t VALUES ('a', 'yes', '{\"b\": 1,  \"a\":2}', '{\"b\": 1, \"a\":2}', ARRAY[1.5], 'A0EEBC999C0B4EF8BB6D6BB9BD380A11', 'Jan 2 2020', '2020-01-01 10:00:00.7+02', '90 min', E'\\\\x00ff', 'ok', '10.0.0.1', B'101', DEFAULT, '(1,2)')", want: observed}
- {id: dollar-quotes, setup: "CREATE TABLE note (body TEXT)", sql: "INSERT INTO note VALUES ($a$ it's; $$ $a$), (E'\\'; --\\n'), ('today') /* a /* b */ ; */", want: observed, undone: UNKNOWN}
- {id: json-operators, setup: "CREATE TABLE t (j JSONB); INSERT INTO t VALUES ('{\"a\": 1}')", sql: "UPDATE t SET j = jsonb_set(j, '{b}', '2') || '{\"c\": [3]}' WHERE j ? 'a' AND j->>'a' = '1'", want: observed}
- {id: identity-and-uuid, setup: "CREATE TABLE t (id INT GENERATED ALWAYS AS IDENTITY, u UUID DEFAULT gen_random_uuid(), v TEXT)", sql: "INSERT INTO t VALUES (DEFAULT, DEFAULT, 'a') RETURNING *", want: observed}
- {id: new-uuid-and-time, setup: "CREATE TABLE t (id UUID PRIMARY KEY, v TEXT, at TIMESTAMPTZ)", sql: "INSERT INTO t VALUES (gen_random_uuid(), 'a', NOW())", want: observed}
- {id: set-default, setup: "ALTER TABLE acct ALTER bal SET DEFAULT 5", sql: "UPDATE acct SET bal = DEFAULT", want: observed}
- {id: another-schema, setup: "CREATE SCHEMA other; CREATE TABLE other.acct (LIKE acct); INSERT INTO other.acct VALUES (1, 1)", sql: "UPDATE other.acct SET bal = 2", want: observed}
- {id: delete-using, setup: "CREATE TABLE gone (id INT); INSERT INTO gone VALUES (1), (1)", sql: "DELETE FROM public.acct a USING gone g WHERE g.id = a.id", want: observed}
- {id: delete-by-ctid, setup: "CREATE TABLE log (l TEXT); INSERT INTO log VALUES ('a'), ('a')", sql: "DELETE FROM log WHERE ctid NOT IN (SELECT min(ctid) FROM log GROUP BY l)", want: observed}
- {id: delete-cascades, setup: "CREATE TABLE card (owner INT REFERENCES acct ON DELETE CASCADE); INSERT INTO card VALUES (1)", sql: "DELETE FROM acct WHERE id = 1", want: observed, warns: also deletes at least 1 row of card}
- {id: cascade-goes-on, setup: &family "CREATE SCHEMA other; CREATE TABLE card (id INT PRIMARY KEY, owner INT REFERENCES acct ON DELETE CASCADE); CREATE TABLE other.pay (card INT REFERENCES card ON DELETE SET NULL); INSERT INTO card VALUES (5, 1); INSERT INTO other.pay VALUES (5), (5); CREATE VIEW v AS SELECT bal FROM acct",
   sql: "DELETE FROM acct WHERE id = 1", want: observed, warns: to NULL in at least 2 rows of other.pay}
- {id: children-go-first, setup: *family, sql: "DELETE FROM other.pay; DELETE FROM card WHERE owner = 1; DELETE FROM acct WHERE id = 1", want: observed}
- {id: truncate-cascades, setup: *family, sql: "TRUNCATE acct CASCADE", want: observed, warns: CASCADE also deletes at least 2 rows of other.pay}
- {id: truncates-all-by-name, setup: *family, sql: "TRUNCATE acct, card, other.pay CASCADE", want: observed}
- {id: drop-cascades, setup: *family, sql: "DROP TABLE acct CASCADE", want: observed, warns: "drops constraint card_owner_fkey on table card, view v,"}
- {id: drop-has-nothing-to-cascade-to, setup: *family, sql: "DROP TABLE card, other.pay CASCADE", want: observed}
- {id: drop-of-a-column-cascades, setup: *family, sql: "ALTER TABLE acct DROP bal CASCADE", want: observed, undone: UNKNOWN, warns: "drops view v,"}
- {id: drop-of-a-key-cascades, setup: *family, sql: "ALTER TABLE acct DROP CONSTRAINT acct_pkey CASCADE", want: observed, undone: UNKNOWN, warns: card_owner_fkey}
- {id: column-takes-a-key-along, setup: "ALTER TABLE acct ADD CONSTRAINT both_of UNIQUE (id, bal)", sql: "ALTER TABLE acct DROP bal", want: observed, warns: also drops both_of}
- {id: cascade-from-a-partition, setup: "CREATE TABLE t (k INT PRIMARY KEY) PARTITION BY LIST (k); CREATE TABLE t1 PARTITION OF t DEFAULT; CREATE TABLE c (k INT REFERENCES t ON DELETE CASCADE); INSERT INTO t VALUES (1); INSERT INTO c VALUES (1)",
   sql: "DELETE FROM t1 WHERE k = 1", want: observed, warns: 1 row of c}
- {id: cascade-fires-a-trigger, setup: "CREATE TABLE card (owner INT REFERENCES acct ON UPDATE CASCADE); INSERT INTO card VALUES (1); CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE acct SET bal = 0 WHERE id = NEW.owner; RETURN NEW; END'; CREATE TRIGGER t AFTER UPDATE ON card FOR EACH ROW EXECUTE FUNCTION f()",
   sql: "UPDATE acct SET id = 7 WHERE id = 1", want: undecidable, warns: which may fire a trigger}
- {id: large-cascade-to-itself, setup: "CREATE TABLE t (id INT PRIMARY KEY, up INT REFERENCES t ON DELETE CASCADE); INSERT INTO t SELECT i, CASE WHEN i > 10097 THEN 1 END FROM generate_series(1, 10100) i",
   sql: "DELETE FROM t WHERE id = 1", want: observed, undone: UNKNOWN, warns: at least 3 rows of t}
- {id: day-or-month-first, setup: "CREATE TABLE t (day DATE)", sql: "INSERT INTO t VALUES ('01/02/2024')", want: observed, undone: UNKNOWN}
- {id: empties-a-huge-table, setup: "INSERT INTO acct (bal) SELECT generate_series(1, 100001)", sql: "TRUNCATE acct", want: observed}
- {id: one-row-of-a-huge-table-by-subquery, setup: "INSERT INTO acct (bal) SELECT generate_series(1, 100001)", sql: "UPDATE acct SET bal = 0 WHERE id = (SELECT max(id) FROM acct)", want: observed}
- {id: delete-cascades-to-itself, setup: "CREATE TABLE t (id INT PRIMARY KEY, up INT REFERENCES t ON DELETE CASCADE); INSERT INTO t VALUES (1, NULL), (2, 1)",
   sql: "DELETE FROM t WHERE id = 1", want: undecidable, says: a foreign key carries, warns: 1 row of t}
- {id: truncate, sql: "TRUNCATE TABLE acct RESTART IDENTITY", want: observed}
- {id: on-constraint, sql: "INSERT INTO acct AS a VALUES (1, 5) ON CONFLICT ON CONSTRAINT acct_pkey DO UPDATE SET bal = a.bal + 1", want: observed}
- {id: moves-between-partitions, setup: "CREATE TABLE t (k INT) PARTITION BY LIST (k); CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1); CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2); INSERT INTO t VALUES (1), (2)", sql: "UPDATE t SET k = 2 WHERE k = 1", want: observed}
- {id: write-inside-a-query, sql: "WITH d AS (DELETE FROM acct WHERE id = 1 RETURNING *) SELECT * FROM d", want: observed}

# ---- scripts
- {id: transfer, sql: "BEGIN; UPDATE acct SET bal = bal - 30 WHERE id = 1; UPDATE acct SET bal = bal + 30 WHERE id = 2; COMMIT; SELECT * FROM acct", want: observed}
- {id: large-transfer, setup: "INSERT INTO acct (bal) SELECT generate_series(1, 11000)", sql: "UPDATE acct SET bal = bal - 30 WHERE id = 1; UPDATE acct SET bal = bal + 30 WHERE id = 2", want: observed}
- {id: transfer-to-nobody, sql: "UPDATE acct SET bal = bal - 30 WHERE id = 1; UPDATE acct SET bal = bal + 30 WHERE id = 9", want: undecidable, says: matches no row}
- {id: builds-on-itself, sql: "UPDATE acct SET bal = 1; INSERT INTO acct VALUES (5, 2); DELETE FROM acct WHERE acct.bal = 1", want: observed}
- {id: queries-what-it-changed, sql: "UPDATE acct SET bal = 1; INSERT INTO acct VALUES (5, (SELECT sum(bal) FROM acct))", want: undecidable, says: after an earlier one}
- {id: create-and-fill, sql: "DROP TABLE IF EXISTS t; CREATE TABLE t (id BIGSERIAL PRIMARY KEY, v VARCHAR(9) DEFAULT 'x', at TIMESTAMPTZ DEFAULT now()); CREATE INDEX ON t (v); INSERT INTO t (v) VALUES ('a'), (DEFAULT)", want: observed}
- {id: migration, sql: "ALTER TABLE acct ADD COLUMN cents BIGINT; UPDATE acct SET cents = bal * 100; ALTER TABLE acct ALTER cents SET NOT NULL, DROP COLUMN bal", want: observed}
- {id: needs-a-new-id, sql: "INSERT INTO acct (bal) VALUES (1); UPDATE acct SET bal = id", want: undecidable}
- {id: rolls-back, sql: "BEGIN; DELETE FROM acct; ROLLBACK", want: undecidable}

# ---- shapes
- {id: change-type, sql: "ALTER TABLE acct ALTER COLUMN bal TYPE NUMERIC(10,2) USING bal / 3.0", want: observed}
- {id: add-constraints, sql: "ALTER TABLE acct ADD CONSTRAINT positive CHECK (bal > 0), ADD UNIQUE (id, bal)", want: observed}
- {id: drop-constraint, sql: "ALTER TABLE acct DROP CONSTRAINT acct_pkey", want: observed}
- {id: add-column-of-another-type, sql: "ALTER TABLE acct ADD COLUMN IF NOT EXISTS bal TEXT", want: mismatch, says: bal of type text}
- {id: add-column-again, sql: "ALTER TABLE acct ADD COLUMN IF NOT EXISTS bal int4", want: already_so}
- {id: drop-no-column, sql: "ALTER TABLE acct DROP COLUMN IF EXISTS email", want: no_match}
- {id: create-other-length, setup: "CREATE TABLE t (v VARCHAR(5))", sql: "CREATE TABLE IF NOT EXISTS t (v VARCHAR(50))", want: mismatch}
- {id: create-many-types, setup: "CREATE TYPE mood AS ENUM ('ok')", sql: "CREATE TABLE public.t (a double precision NULL, b timestamp(3) with time zone, c char, d text[] DEFAULT '{}', e mood DEFAULT 'ok', f varchar(9) COLLATE \"C\" CHECK (f IN ('a', 'b')), g int GENERATED BY DEFAULT AS IDENTITY, h int GENERATED ALWAYS AS (g * 2) STORED, i bool DEFAULT false NOT NULL, j text DEFAULT NULL, k decimal, l float(10), m uuid DEFAULT gen_random_uuid())", want: observed}
- {id: create-spellings, setup: "CREATE SEQUENCE s; CREATE DOMAIN mail AS varchar(9) NOT NULL", sql: "CREATE TABLE t (id int PRIMARY KEY UNIQUE, a int ARRAY, b int[][], c interval day to second(2), d national character varying(3), e bit, f mail, g mail[], h time without time zone, i numeric(5), j pg_catalog.int8 DEFAULT nextval('s'), k int REFERENCES t DEFERRABLE INITIALLY DEFERRED, l bpchar, m money DEFAULT 1, UNIQUE (a), UNIQUE (a))", want: observed}
- {id: renames-a-parent, sql: "CREATE TABLE card (owner int REFERENCES acct); ALTER TABLE acct RENAME TO account", want: observed}
- {id: alters-what-was-skipped, setup: "CREATE TABLE t (a int)", sql: "CREATE TABLE IF NOT EXISTS t (a int); ALTER TABLE t RENAME a TO b", want: undecidable}
- {id: unique-expression-index, sql: "CREATE UNIQUE INDEX u ON acct USING btree (abs(id), bal)", want: observed}
- {id: index-with-orders, setup: "ALTER TABLE acct ADD mail varchar(9), ADD j jsonb",
   sql: "CREATE INDEX ON acct (lower(mail) text_pattern_ops DESC, (j->>'a'), (id + 1) NULLS FIRST); CREATE INDEX ON acct USING GIN (j)", want: observed}
- {id: index-of-another-expression, setup: &index "CREATE INDEX i ON acct (abs(bal))", sql: "CREATE INDEX IF NOT EXISTS i ON acct (abs(id))", want: undecidable}
- {id: index-of-another-method, setup: *index, sql: "CREATE INDEX IF NOT EXISTS i ON acct USING hash (abs(bal))", want: undecidable}
- {id: index-again, setup: *index, sql: "CREATE INDEX IF NOT EXISTS i ON acct (ABS(bal))", want: already_so}
- {id: index-made-anew, setup: *index, sql: "DROP INDEX i; CREATE INDEX i ON acct (id, bal)", want: observed, undone: UNKNOWN}
- {id: index-made-if-need-be, sql: "DROP INDEX IF EXISTS i; CREATE INDEX i ON acct (bal)", want: observed}
- {id: index-becomes-a-constraint, setup: *index, sql: "DROP INDEX i; ALTER TABLE acct ADD CONSTRAINT i UNIQUE (id, bal)", want: undecidable}
- {id: index-gets-its-old-name, setup: "CREATE INDEX ON acct (bal)", sql: "DROP INDEX acct_bal_idx; CREATE UNIQUE INDEX ON acct (bal) WHERE id = 1", want: undecidable}
- {id: index-of-another-order, setup: "CREATE INDEX i ON acct (bal)", sql: "CREATE INDEX IF NOT EXISTS i ON acct (bal DESC)", want: undecidable}
- {id: index-of-the-usual-order, setup: "CREATE INDEX i ON acct (bal DESC)", sql: "CREATE INDEX IF NOT EXISTS i ON acct (bal)", want: undecidable}
- {id: index-of-the-same-order, setup: "CREATE INDEX i ON acct (bal DESC, id)", sql: "CREATE INDEX IF NOT EXISTS i ON acct (bal DESC, id ASC)", want: already_so}
- {id: index-of-another-class, setup: "ALTER TABLE acct ADD mail text; CREATE INDEX i ON acct (mail text_pattern_ops)", sql: "CREATE INDEX IF NOT EXISTS i ON acct (mail)", want: undecidable}
- {id: index-with-a-collation, setup: "ALTER TABLE acct ADD mail text", sql: "CREATE INDEX i ON acct (mail COLLATE \"C\" text_pattern_ops DESC NULLS LAST) INCLUDE (bal, id) WITH (fillfactor = 70)", want: observed}
- {id: index-that-includes-more, setup: &covering "CREATE INDEX i ON acct (id) INCLUDE (bal)", sql: "CREATE INDEX IF NOT EXISTS i ON acct (id)", want: undecidable}
- {id: index-goes-with-what-it-includes, setup: *covering, sql: "ALTER TABLE acct DROP bal; CREATE INDEX j ON acct (abs(id))", want: observed, warns: also drops i}
- {id: index-follows-what-it-includes, setup: *covering, sql: "ALTER TABLE acct RENAME bal TO b; CREATE INDEX j ON acct (b)", want: observed}
- {id: create-unlogged, sql: "CREATE UNLOGGED TABLE t (a int)", want: undecidable}
- {id: create-with-options, sql: "CREATE TABLE t (a int UNIQUE DEFERRABLE INITIALLY DEFERRED, up int NULL REFERENCES t ON DELETE SET NULL ON UPDATE CASCADE NOT DEFERRABLE DEFAULT 1, id int PRIMARY KEY, UNIQUE NULLS NOT DISTINCT (a, up))", want: observed}
- {id: exists-unlogged, setup: "CREATE UNLOGGED TABLE t (a int)", sql: "CREATE TABLE IF NOT EXISTS t (a int)", want: undecidable}
- {id: exists-not-deferrable, setup: &child "CREATE TABLE t (a int REFERENCES acct)", sql: "CREATE TABLE IF NOT EXISTS t (a int REFERENCES acct DEFERRABLE)", want: undecidable}
- {id: exists-not-deferred, setup: "CREATE TABLE t (a int UNIQUE DEFERRABLE)", sql: "CREATE TABLE IF NOT EXISTS t (a int UNIQUE DEFERRABLE INITIALLY DEFERRED)", want: undecidable}
- {id: exists-not-valid, setup: "CREATE TABLE t (a int); ALTER TABLE t ADD CHECK (a > 0) NOT VALID", sql: "CREATE TABLE IF NOT EXISTS t (a int CHECK (a > 0))", want: undecidable}
- {id: adds-not-valid, sql: "ALTER TABLE acct ADD CHECK (bal < 0) NOT VALID, ADD FOREIGN KEY (bal) REFERENCES acct NOT VALID", want: observed}
- {id: refers-to-the-key-by-name, setup: *child, sql: "CREATE TABLE IF NOT EXISTS t (a int REFERENCES public.acct (id))", want: already_so}
- {id: refers-to-another-column, setup: "ALTER TABLE acct ADD n int UNIQUE; CREATE TABLE t (a int REFERENCES acct)", sql: "CREATE TABLE IF NOT EXISTS t (a int REFERENCES acct (n))", want: undecidable}
- {id: refers-to-another-schema, setup: "CREATE SCHEMA other; CREATE TABLE other.acct (id int PRIMARY KEY); CREATE TABLE t (a int REFERENCES acct)", sql: "CREATE TABLE IF NOT EXISTS t (a int REFERENCES other.acct)", want: undecidable}
- {id: refers-to-a-new-table, sql: "CREATE TABLE p (a int, b int, PRIMARY KEY (b, a)); CREATE TABLE t (x int, y int, FOREIGN KEY (x, y) REFERENCES p); ALTER TABLE p RENAME a TO c", want: observed}
- {id: index-on-a-needless-cast, sql: "CREATE INDEX i ON acct ((bal::int))", want: undecidable}
- {id: column-is-named-like-an-option, setup: "CREATE TABLE t (a int REFERENCES acct ON DELETE CASCADE, cascade int)", sql: "ALTER TABLE t DROP cascade", want: observed}
- {id: index-with-a-twin, setup: "CREATE INDEX i ON acct (bal)", sql: "CREATE INDEX ON acct (bal)", want: undecidable}
- {id: index-is-no-constraint, setup: *index, sql: "ALTER TABLE acct DROP CONSTRAINT IF EXISTS i", want: no_match}
- {id: another-sequence, setup: "CREATE SEQUENCE s", sql: "ALTER TABLE acct ALTER id SET DEFAULT nextval('s')", want: undecidable}
- {id: index-goes-with-its-column, setup: *index, sql: "ALTER TABLE acct DROP bal; CREATE INDEX j ON acct (id)", want: observed}
- {id: index-follows-its-column, setup: *index, sql: "ALTER TABLE acct RENAME bal TO b; CREATE INDEX j ON acct (id)", want: observed}

# ---- reads, and what cannot be predicted
- {id: catalog-query, sql: "SELECT pg_size_pretty(pg_total_relation_size('acct')), now(), version(), to_jsonb(a), random() FROM acct a FOR UPDATE", want: read}
- {id: show, sql: "SHOW search_path", want: read}
- {id: explain-analyze-writes, sql: "EXPLAIN ANALYZE DELETE FROM acct", want: undecidable}
- {id: query-takes-a-number, sql: "SELECT nextval('acct_id_seq')", want: undecidable}
- {id: query-makes-a-table, sql: "SELECT * INTO copy FROM acct", want: undecidable}
- {id: query-calls-a-function, setup: &wipe "CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM acct WHERE id = 2; SELECT 1'", sql: "SELECT wipe()", want: undecidable}
- {id: function-in-a-condition, setup: *wipe, sql: "UPDATE acct SET bal = 0 WHERE id = wipe()", want: undecidable, says: wipe()}
- {id: now, setup: "CREATE TABLE log (at TIMESTAMPTZ)", sql: "INSERT INTO log VALUES (now()), (now() + interval '1 day')", want: observed}
- {id: now-in-other-forms, setup: "CREATE TABLE log (a TIMESTAMP(0), b BIGINT, c TEXT, d NUMERIC)", want: observed,
   sql: "INSERT INTO log VALUES (now() AT TIME ZONE 'Asia/Tokyo', extract(epoch FROM now()) * 1000, now(), extract(epoch FROM now()))"}
- {id: now-in-a-script, sql: "CREATE TABLE log (n INT, at TIMESTAMPTZ); INSERT INTO log VALUES (1, now()); UPDATE acct SET bal = 1", want: observed}
- {id: now-read-by-a-later-statement, setup: "CREATE TABLE log (a TIMESTAMPTZ, b TIMESTAMPTZ)", sql: "INSERT INTO log (a) VALUES (now()); UPDATE log SET b = a", want: undecidable}
- {id: now-in-the-data, setup: "CREATE TABLE log (due TEXT, at TIMESTAMPTZ); INSERT INTO log VALUES ('now')", sql: "UPDATE log SET at = due::timestamptz", want: undecidable}
- {id: now-as-a-default-string, sql: "CREATE TABLE log (n INT, at TIMESTAMPTZ DEFAULT 'now'); INSERT INTO log VALUES (1)", want: undecidable}
- {id: now-as-a-string, setup: "CREATE TABLE log (at TIMESTAMPTZ)", sql: "INSERT INTO log VALUES ('now')", want: observed}
- {id: now-as-a-quoted-call, setup: &log "CREATE TABLE log (at TIMESTAMPTZ, during TSTZRANGE, times TIMESTAMP[])", sql: "INSERT INTO log (at) VALUES ('now()')", want: observed}
- {id: now-in-a-range, setup: *log, sql: "INSERT INTO log (during) VALUES ('[now,infinity)')", want: undecidable}
- {id: now-in-an-array, setup: *log, sql: "INSERT INTO log (times) VALUES ('{now}')", want: undecidable}
- {id: now-starts-a-series, setup: *log, sql: "INSERT INTO log (at) SELECT generate_series(now(), now() + interval '2 days', '1 day')", want: undecidable}
- {id: now-in-another-table, setup: "CREATE TABLE log (at TIMESTAMPTZ); CREATE TABLE plan AS SELECT 'now' AS due", sql: "INSERT INTO log SELECT due::timestamptz FROM plan", want: undecidable}
- {id: now-in-another-table-moved-on, setup: &plan "CREATE TABLE log (at TIMESTAMPTZ, n NUMERIC); CREATE TABLE plan AS SELECT 'now' AS due",
   sql: "INSERT INTO log (at) SELECT due::timestamptz + interval '1 day' FROM plan", want: undecidable}
- {id: now-in-a-view-as-a-number, setup: "CREATE TABLE plan AS SELECT 'now' AS due; CREATE VIEW v AS SELECT CAST(due AS timestamp) AS at FROM plan",
   sql: "CREATE TABLE copy AS SELECT extract(epoch FROM at) AS n FROM v", want: undecidable}
- {id: now-in-a-record, setup: *plan, sql: "INSERT INTO log (n) SELECT extract(epoch FROM due) FROM json_to_record('{\"due\": \"now\"}') r (due timestamp)", want: undecidable}
- {id: now-in-a-large-table, setup: "CREATE TABLE log AS SELECT i, 'now' AS due, 0.0 AS n FROM generate_series(1, 10100) i",
   sql: "UPDATE log SET n = extract(epoch FROM due::timestamp) WHERE i = 10100", want: undecidable}
- {id: text-is-cast-to-a-fixed-date, setup: "CREATE TABLE log (at DATE); CREATE TABLE plan AS SELECT '2020-01-01' AS due", sql: "INSERT INTO log SELECT due::date FROM plan", want: observed, undone: UNKNOWN}
- {id: text-is-cast-in-a-large-table, setup: "CREATE TABLE log AS SELECT i, (date '2000-01-01' + i)::text AS due FROM generate_series(1, 10100) i",
   sql: "DELETE FROM log WHERE due::date < '2000-02-01'", want: observed, undone: UNKNOWN}
- {id: time-is-cast-in-a-large-table, setup: "CREATE TABLE log AS SELECT i, 'now' AS due, timestamp '2020-01-01' AS at FROM generate_series(1, 10100) i",
   sql: "UPDATE log SET at = now()::date WHERE i = 1 AND at::date = '2020-01-01'::date", want: observed}
- {id: now-put-together, setup: *log, sql: "INSERT INTO log (at) VALUES (('n' || 'ow')::timestamp + interval '1 day')", want: undecidable}
- {id: now-in-a-row, setup: "CREATE TYPE event AS (at TIMESTAMP, what TEXT); CREATE TABLE log (e event)", sql: "INSERT INTO log VALUES ('(now,hello)')", want: undecidable}
- {id: now-in-a-sentence, setup: "CREATE TABLE note (body TEXT)", sql: "INSERT INTO note VALUES ('Do it now, today')", want: observed}
- {id: trigger, setup: &trigger "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.bal = 0; RETURN NEW; END'; CREATE TRIGGER t BEFORE UPDATE ON acct FOR EACH ROW EXECUTE FUNCTION f()", sql: "UPDATE acct SET bal = 1", want: undecidable, says: trigger}
- {id: trigger-under-a-new-name, setup: *trigger, sql: "ALTER TABLE acct RENAME TO a; UPDATE a SET bal = 1", want: undecidable, says: trigger}
- {id: rule, setup: "CREATE RULE keep AS ON DELETE TO acct DO INSTEAD NOTHING", sql: "DELETE FROM acct", want: undecidable}
- {id: join-offers-two-values, sql: "UPDATE acct SET bal = v FROM (VALUES (1), (2)) x (v)", want: undecidable}
- {id: block, sql: "DO $$ BEGIN DELETE FROM acct; END $$", want: undecidable}

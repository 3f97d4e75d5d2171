-- A ledger of format 1 with inferred verdicts, as 0.2.0 wrote it. Never edit it: every later version must open it.
PRAGMA application_id = 1164329835;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE calls (
    id TEXT NOT NULL PRIMARY KEY,
    run BIGINT NOT NULL,
    proxy TEXT NOT NULL,
    tool TEXT NOT NULL,
    started DOUBLE PRECISION NOT NULL,
    -- When it ended or, if it is pending, when it stops being looked at.
    busy_until DOUBLE PRECISION NOT NULL,
    pending INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    fingerprint TEXT,
    subjects TEXT NOT NULL,
    intent TEXT NOT NULL,
    judgement TEXT NOT NULL
);
INSERT INTO "calls" VALUES('01MB5SSYFFC6E73STR8NAK2R7Z',1,'4570d01b9f6717e6','update_ticket',1.79871239227322578429e+09,1.79871239228622102732e+09,0,0,'VERIFIED','observed',NULL,'[["db085b773a3f774b","048e468b509d20d3","4c10ba0109ace62d"]]','{"id":"01MB5SSYFFC6E73STR8NAK2R7Z","run":"desk","wire":"mcp","tool":"update_ticket","started":1798712392.2732258,"mode":"shadow","args":{"id":7,"priority":"high"},"subjects":[["db085b773a3f774b","048e468b509d20d3","4c10ba0109ace62d"]],"trace_id":"","span_id":"","mcp_client":"","fingerprint":"","snapshot":null,"client":"","touched":{"get_ticket/id=7":""}}','{"verdict":{"id":"01MB5SSYFFC6E73STR8NAK2R7Z","run":"desk","tool":"update_ticket","status":"VERIFIED","scope":"request","reason":"observed","changed":true,"summary":"The tool''s own read matches this request.","layers":{"transport":"OK","operation":"OK","content":"VERIFIED","goal":"UNKNOWN"},"evidence":[{"rule":"inferred","outcome":"holds","looks":[{"name":"get_ticket","source":"upstream","kind":"tool","query":{"tool":"get_ticket","arguments":{"id":7},"absent":"*"},"before":"found","after":"found","second_hand":true}],"checks":[{"expression":"what was sent is now there, and nothing else is lost","outcome":"holds"}],"reveal":true}],"revision":0,"changes":null,"watched":[],"basis":"inferred"},"ended":1798712392.286221,"claim":{"text":"Updated."},"receipt":{"text":"Updated."},"observations":{"inferred":[{"before":{"get_ticket":{"exists":true,"text":"{\"id\": 7, \"title\": \"Login fails\", \"priority\": \"low\"}","json":{"id":7,"title":"Login fails","priority":"low"},"has_more":false}},"after":{"get_ticket":{"exists":true,"text":"{\"id\": 7, \"title\": \"Login fails\", \"priority\": \"high\"}","json":{"id":7,"title":"Login fails","priority":"high"},"has_more":false}}}]},"snapshot":null,"pending_until":null,"reply_lost":false,"inferred":{"name":"update_ticket","action":"set","verb":"update","writes":true,"looks":[{"name":"get_ticket","kind":"tool","shows":"holds","changed":true,"query":{"tool":"get_ticket","arguments":{"id":"{{ args.id }}"},"absent":"*"},"address":["id"],"thing":[],"places":{"priority":"priority"},"before":{"id":7,"title":"Login fails","priority":"low"},"after":{"id":7,"title":"Login fails","priority":"high"}}]},"touched":{"get_ticket/id=7":"changed"},"roots":{}}');
INSERT INTO "calls" VALUES('01MB5SSYK6EFTP0P84ATK43PWD',1,'4570d01b9f6717e6','update_ticket',1.79871239229479932784e+09,1.798712392300060749e+09,0,0,'VERIFIED','observed',NULL,'[["db085b773a3f774b","048e468b509d20d3","4c10ba0109ace62d"]]','{"id":"01MB5SSYK6EFTP0P84ATK43PWD","run":"desk","wire":"mcp","tool":"update_ticket","started":1798712392.2947993,"mode":"shadow","args":{"id":7,"priority":"low"},"subjects":[["db085b773a3f774b","048e468b509d20d3","4c10ba0109ace62d"]],"trace_id":"","span_id":"","mcp_client":"","fingerprint":"","snapshot":null,"client":"","touched":{"get_ticket/id=7":""}}','{"verdict":{"id":"01MB5SSYK6EFTP0P84ATK43PWD","run":"desk","tool":"update_ticket","status":"VERIFIED","scope":"request","reason":"observed","changed":true,"summary":"The tool''s own read matches this request.","layers":{"transport":"OK","operation":"OK","content":"VERIFIED","goal":"UNKNOWN"},"evidence":[{"rule":"inferred","outcome":"holds","looks":[{"name":"get_ticket","source":"upstream","kind":"tool","query":{"tool":"get_ticket","arguments":{"id":7},"absent":"*"},"before":"found","after":"found","second_hand":true}],"checks":[{"expression":"what was sent is now there, and nothing else is lost","outcome":"holds"}],"reveal":true}],"revision":0,"changes":null,"watched":[],"basis":"inferred"},"ended":1798712392.3000607,"claim":{"text":"Updated."},"receipt":{"text":"Updated."},"observations":{"inferred":[{"before":{"get_ticket":{"exists":true,"text":"{\"id\": 7, \"title\": \"Login fails\", \"priority\": \"high\"}","json":{"id":7,"title":"Login fails","priority":"high"},"has_more":false}},"after":{"get_ticket":{"exists":true,"text":"{\"id\": 7, \"title\": \"Login fails\", \"priority\": \"low\"}","json":{"id":7,"title":"Login fails","priority":"low"},"has_more":false}}}]},"snapshot":null,"pending_until":null,"reply_lost":false,"inferred":{"name":"update_ticket","action":"set","verb":"update","writes":true,"looks":[{"name":"get_ticket","kind":"tool","shows":"holds","changed":true,"query":{"tool":"get_ticket","arguments":{"id":"{{ args.id }}"},"absent":"*"},"address":["id"],"thing":[],"places":{"priority":"priority"},"before":{"id":7,"title":"Login fails","priority":"high"},"after":{"id":7,"title":"Login fails","priority":"low"}}]},"touched":{"get_ticket/id=7":"changed"},"roots":{}}');
INSERT INTO "calls" VALUES('01MB5SSYKC4CQRFKV313GFRQSM',1,'4570d01b9f6717e6','update_ticket',1.79871239230131149287e+09,1.7987123924105317593e+09,0,0,'UNKNOWN','suspect',NULL,'[["db085b773a3f774b","048e468b509d20d3","4c10ba0109ace62d"]]','{"id":"01MB5SSYKC4CQRFKV313GFRQSM","run":"desk","wire":"mcp","tool":"update_ticket","started":1798712392.3013115,"mode":"shadow","args":{"id":7,"priority":"urgent"},"subjects":[["db085b773a3f774b","048e468b509d20d3","4c10ba0109ace62d"]],"trace_id":"","span_id":"","mcp_client":"","fingerprint":"","snapshot":null,"client":"","touched":{"get_ticket/id=7":""}}','{"verdict":{"id":"01MB5SSYKC4CQRFKV313GFRQSM","run":"desk","tool":"update_ticket","status":"UNKNOWN","scope":"request","reason":"suspect","changed":false,"summary":"You sent priority \"urgent\". get_ticket still shows \"low\". The call ran: check before you go on.","layers":{"transport":"OK","operation":"OK","content":"UNKNOWN","goal":"UNKNOWN"},"evidence":[{"rule":"inferred","outcome":"violated","looks":[{"name":"get_ticket","source":"upstream","kind":"tool","query":{"tool":"get_ticket","arguments":{"id":7},"absent":"*"},"before":"found","after":"found","second_hand":true}],"checks":[{"expression":"what was sent is now there, and nothing else is lost","outcome":"violated","cause":"You sent priority \"urgent\". get_ticket does not hold that.","message":"You sent priority \"urgent\". get_ticket still shows \"low\".","expected":"urgent","observed":"low"}],"reveal":true}],"revision":0,"changes":null,"watched":[],"basis":"inferred"},"ended":1798712392.4105318,"claim":{"text":"Updated."},"receipt":{"text":"Updated."},"observations":{"inferred":[{"before":{"get_ticket":{"exists":true,"text":"{\"id\": 7, \"title\": \"Login fails\", \"priority\": \"low\"}","json":{"id":7,"title":"Login fails","priority":"low"},"has_more":false}},"after":{"get_ticket":{"exists":true,"text":"{\"id\": 7, \"title\": \"Login fails\", \"priority\": \"low\"}","json":{"id":7,"title":"Login fails","priority":"low"},"has_more":false}}}]},"snapshot":null,"pending_until":null,"reply_lost":false,"inferred":{"name":"update_ticket","action":"set","verb":"update","writes":true,"looks":[{"name":"get_ticket","kind":"tool","shows":"wrong","changed":false,"query":{"tool":"get_ticket","arguments":{"id":"{{ args.id }}"},"absent":"*"},"address":["id"],"thing":[],"places":{"priority":"priority"},"before":{"id":7,"title":"Login fails","priority":"low"},"after":{"id":7,"title":"Login fails","priority":"low"}}]},"touched":{"get_ticket/id=7":"unchanged"},"roots":{}}');
CREATE TABLE declarations (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    run BIGINT NOT NULL,
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    declaration TEXT NOT NULL,
    UNIQUE (run, name, digest)
);
CREATE TABLE failures (
    call TEXT NOT NULL,
    subject TEXT NOT NULL,
    run BIGINT NOT NULL,
    started DOUBLE PRECISION NOT NULL,
    mended INTEGER NOT NULL,
    PRIMARY KEY (call, subject)
);
CREATE TABLE flights (
    id TEXT NOT NULL PRIMARY KEY,
    run BIGINT NOT NULL,
    proxy TEXT NOT NULL,
    started DOUBLE PRECISION NOT NULL,
    intent TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE gaps (
    run BIGINT NOT NULL,
    since DOUBLE PRECISION NOT NULL,
    proxy TEXT NOT NULL,
    gap TEXT NOT NULL,
    PRIMARY KEY (run, since, proxy)
);
CREATE TABLE hourly (
    hour BIGINT NOT NULL,
    run BIGINT NOT NULL,
    status TEXT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (run, hour, status)
) WITHOUT ROWID;
INSERT INTO "hourly" VALUES(1798711200,1,'UNKNOWN',1);
INSERT INTO "hourly" VALUES(1798711200,1,'VERIFIED',2);
CREATE TABLE probe (at DOUBLE PRECISION NOT NULL);
INSERT INTO "probe" VALUES(0.0);
CREATE TABLE revisions (
    call TEXT NOT NULL,
    revision INTEGER NOT NULL,
    judgement TEXT NOT NULL,
    PRIMARY KEY (call, revision)
);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    owner TEXT,
    opened DOUBLE PRECISION NOT NULL,
    closed DOUBLE PRECISION,
    last_call TEXT
);
INSERT INTO "runs" VALUES(1,'desk','operator',1.79871239222019791608e+09,NULL,'01MB5SSYKC4CQRFKV313GFRQSM');
CREATE TABLE standings (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    run BIGINT NOT NULL,
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    standing TEXT NOT NULL
);
CREATE TABLE submissions (
    run BIGINT NOT NULL,
    witness TEXT NOT NULL,
    -- The run's last call at the time, and whether any was unfinished.
    last_call TEXT,
    busy INTEGER NOT NULL,
    submission TEXT NOT NULL,
    PRIMARY KEY (run, witness)
);
CREATE TABLE totals (
    run BIGINT NOT NULL,
    tool TEXT NOT NULL,
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (run, tool, status, reason)
) WITHOUT ROWID;
INSERT INTO "totals" VALUES(1,'update_ticket','UNKNOWN','suspect',1);
INSERT INTO "totals" VALUES(1,'update_ticket','VERIFIED','observed',2);
CREATE UNIQUE INDEX runs_open ON runs (name) WHERE closed IS NULL;
CREATE INDEX runs_by_name ON runs (name, id);
CREATE INDEX runs_closed ON runs (closed) WHERE closed IS NOT NULL;
CREATE INDEX calls_by_time ON calls (started);
CREATE INDEX calls_by_run ON calls (run, started);
CREATE INDEX calls_by_tool ON calls (tool, started);
CREATE INDEX calls_by_status ON calls (status, started);
CREATE INDEX calls_by_reason ON calls (reason, started);
CREATE INDEX calls_busy ON calls (busy_until);
CREATE INDEX calls_alike ON calls (run, fingerprint, started) WHERE fingerprint IS NOT NULL;
CREATE INDEX failures_by_subject ON failures (run, subject, mended);
CREATE INDEX hourly_by_time ON hourly (hour);
CREATE INDEX standings_by_obligation ON standings (run, name, digest, position);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',1);
COMMIT;

version: 1
describe: "mcp-server-motherduck: rows, tables and exports, checked in a copy of the DuckDB file"
extra: duckdb
server:
  process: (^|/)mcp[-_]server[-_]motherduck$
  tools:
    execute_query: [sql]
    list_databases: []
    list_tables: [database?, schema?]
    list_columns: [table, database?, schema?]
  min_tools: 4
sources:
  db:
    kind: duckdb
    reveal: true
    path: >-
      {{ cel.bind(path, setting(server, ["--db-path", "MCP_DB_PATH"], ":memory:"),
        path.matches("^(\\w*:|$)") ? dyn(undecidable("the database is not a file on this machine"))
        : "--allow-switch-databases" in server.argv
          || !setting(server, "MCP_ALLOW_SWITCH_DATABASES", "").lowerAscii().matches("^(|0|f|false|n|no|off)$")
        ? dyn(undecidable("the server may switch to another database"))
        : setting(server, ["--init-sql", "MCP_INIT_SQL"], "") != ""
        ? dyn(undecidable("the server's --init-sql may change what a statement means, or limit what it may read"))
        : path.startsWith("~/") ? setting(server, ["--home-dir", "HOME"], "~") + path.substring(1) : path) }}
    # The server opens any path.
    files: /
    cwd: "{{ server.cwd }}"
    env: >-
      {{ cel.bind(home, setting(server, ["--home-dir", "HOME"], ""),
        "TZ" in server.env ? {"HOME": home, "TZ": server.env.TZ} : {"HOME": home}) }}
rules:
  - name: read
    match: {tool: execute_query, when: 'sql_only_reads(args.sql, "duckdb")'}
    reads: true

  - name: write
    match: {tool: execute_query, when: '!sql_only_reads(args.sql, "duckdb")'}
    budget: 20s
    effect: {is: sql_statement, from: db, statement: "{{ args.sql }}"}

version: 1
describe: "mysql-mcp-server (PyPI): rows and tables of MySQL or MariaDB, checked on a connection of the proxy's own"
extra: mysql
server:
  process: (^|/)mysql[-_]mcp[-_]server$
  tools:
    execute_sql: [query]
    get_schema_info: [table_name?]
    get_table_sample: [table_name, limit?]

sources:
  # The server also reads a .env file, which we do not. So a place that is not given may not be the default one.
  db:
    kind: sql
    reveal: true
    url: >-
      {{
        setting(server, "MYSQL_SSH_ENABLE", "").lowerAscii() == "true"
        ? dyn(undecidable("the server reaches its database through an SSH tunnel of its own"))
        : setting(server, "MYSQL_CHARSET", "utf8mb4") != "utf8mb4"
        ? dyn(undecidable("the server's connection is not in utf8mb4, so it may read a text otherwise than a look"))
        : setting(server, "MYSQL_USER", "") == "" || setting(server, "MYSQL_HOST", "") == ""
        ? dyn(undecidable("MYSQL_USER and MYSQL_HOST do not say where the server's database is"))
        : "mysql://" + in_url(setting(server, "MYSQL_USER", "")) + ":" + in_url(setting(server, "MYSQL_PASSWORD", ""))
          + "@" + in_url(setting(server, "MYSQL_HOST", "")) + ":" + setting(server, "MYSQL_PORT", "3306")
          + "/" + in_url(setting(server, "MYSQL_DATABASE", ""))
          + "?time_zone=default&collation=" + in_url(setting(server, "MYSQL_COLLATION", "utf8mb4_unicode_ci"))
          + "&sql_mode=" + in_url("MYSQL_SQL_MODE" in server.env ? server.env.MYSQL_SQL_MODE : "TRADITIONAL")
          + "&ssl_mode=" + in_url(setting(server, "MYSQL_SSL_MODE", ""))
          + "&ssl_ca=" + in_url(setting(server, "MYSQL_SSL_CA", ""))
      }}

rules:
  - name: read
    match: {tool: execute_sql, when: 'sql_only_reads(args.query, "mysql")'}
    reads: true

  # The server flags no error. It also refuses a statement that has a semicolon in a string.
  - name: write
    match: {tool: execute_sql, when: '!sql_only_reads(args.query, "mysql")'}
    error_when: result.text.matches(r"^(Error executing query|Error calling tool|Only single statements)\b")
    receipt: {drop_text: ['^Query executed successfully\. ']}
    effect: {is: sql_statement, from: db, statement: "{{ args.query }}"}

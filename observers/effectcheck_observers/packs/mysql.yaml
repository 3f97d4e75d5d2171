version: 1
describe: "@benborla29/mcp-server-mysql: rows and tables of MySQL or MariaDB, checked on a connection of the proxy's own"
extra: mysql
server:
  process: mcp-server-mysql
  tools:
    mysql_query: [sql]

sources:
  # The server also reads a .env file, which we do not. So a place that is not given may not be the default one.
  db:
    kind: sql
    reveal: true
    url: >-
      {{
        setting(server, "ENABLE_PII_REDACTION", "") == "true"
        ? dyn(undecidable("the server hides personal data, which a verdict could show"))
        : setting(server, "MYSQL_CONNECTION_STRING", "") != "" || setting(server, "MYSQL_USER", "") == ""
          || setting(server, ["MYSQL_SOCKET_PATH", "MYSQL_HOST"], "") == ""
        ? dyn(undecidable("MYSQL_USER, and MYSQL_HOST or MYSQL_SOCKET_PATH, do not say where the server's database is"))
        : "mysql://" + in_url(setting(server, "MYSQL_USER", "")) + ":" + in_url(setting(server, "MYSQL_PASS", ""))
          + "@" + in_url(setting(server, "MYSQL_HOST", "")) + ":" + setting(server, "MYSQL_PORT", "3306")
          + "/" + in_url(setting(server, "MYSQL_DB", ""))
          + "?time_zone=default&collation=utf8mb4_unicode_ci"
          + "&unix_socket=" + in_url(setting(server, "MYSQL_SOCKET_PATH", ""))
          + (
            setting(server, "MYSQL_SSL", "") != "true" ? ""
            : (setting(server, "MYSQL_SSL_REJECT_UNAUTHORIZED", "") == "true" ? "&ssl_mode=verify_ca" : "&ssl_mode=required")
              + "&ssl_ca=" + in_url(setting(server, "MYSQL_SSL_CA", ""))
              + "&ssl_cert=" + in_url(setting(server, "MYSQL_SSL_CERT", ""))
              + "&ssl_key=" + in_url(setting(server, "MYSQL_SSL_KEY", ""))
          )
      }}

rules:
  - name: read
    match: {tool: mysql_query, when: 'sql_only_reads(args.sql, "mysql")'}
    reads: true

  - name: write
    match: {tool: mysql_query, when: '!sql_only_reads(args.sql, "mysql")'}
    receipt: {drop_text: [' successful(?= on schema)']}
    effect: {is: sql_statement, from: db, statement: "{{ args.sql }}"}

version: 1
describe: "postgres-mcp: rows and tables, checked on a read-only connection of the proxy's own"
extra: postgres
server:
  min_tools: 4
  tools:
    execute_sql: [sql]
    list_schemas: []
    list_objects: [schema_name, object_type?]
    get_object_details: [schema_name, object_name, object_type?]
    explain_query: [sql, analyze?, hypothetical_indexes?]
    analyze_workload_indexes: [max_index_size_mb?, method?]
    analyze_query_indexes: [queries, max_index_size_mb?, method?]
    analyze_db_health: [health_type?]
rules:
  - name: advice
    match: {tool: [analyze_workload_indexes, analyze_query_indexes, analyze_db_health]}
    reads: true

  # With `analyze` the statement runs, and the server commits it.
  - name: explain
    match:
      tool: explain_query
      when: 'sql_only_reads(has(args.analyze) && args.analyze != false ? args.sql : "EXPLAIN " + args.sql, "postgres")'
    reads: true

  - name: read
    match: {tool: execute_sql, when: 'sql_only_reads(args.sql, "postgres")'}
    reads: true

  - name: write
    match: {tool: execute_sql, when: '!sql_only_reads(args.sql, "postgres")'}
    error_when: 'result.text.startsWith("Error: ")'
    receipt: {drop: []}
    effect: {is: sql_statement, from: db, statement: "{{ args.sql }}"}

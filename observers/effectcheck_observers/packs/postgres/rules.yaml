version: 1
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

version: 1
rules:
  - name: read
    match: {tool: write_query, when: 'sql_only_reads(args.query, "sqlite")'}
    reads: true

  - name: write
    match: {tool: [write_query, create_table], when: '!sql_only_reads(args.query, "sqlite")'}
    error_when: 'result.text.startsWith("Database error: ") || result.text.startsWith("Error: ")'
    receipt: {drop_text: ['^Table created successfully$']}
    effect: {is: sql_statement, from: db, statement: "{{ args.query }}"}

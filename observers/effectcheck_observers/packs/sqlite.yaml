version: 1
describe: "mcp-server-sqlite: rows and tables, checked in the database file"
server:
  min_tools: 3
  tools:
    read_query: [query]
    write_query: [query]
    create_table: [query]
    list_tables: []
    describe_table: [table_name]
rules:
  - name: read
    match: {tool: write_query, when: 'sql_only_reads(args.query, "sqlite")'}
    reads: true

  - name: write
    match: {tool: [write_query, create_table], when: '!sql_only_reads(args.query, "sqlite")'}
    error_when: 'result.text.startsWith("Database error: ") || result.text.startsWith("Error: ")'
    receipt: {drop_text: ['^Table created successfully$']}
    effect: {is: sql_statement, from: db, statement: "{{ args.query }}"}

set: development
answers: prose  # rows as Python prints them
install: {pip: [mcp-server-sqlite==2025.4.25, mcp<2]}
command: [$pip/mcp-server-sqlite, --db-path, $work/shop.db]
reads: [read_query, list_tables, describe_table]

things:
  - &table
    given:
      - [create_table, {query: "CREATE TABLE $n (id INTEGER PRIMARY KEY, item TEXT UNIQUE, stock INTEGER, note TEXT)"}]
      - [write_query, {query: "INSERT INTO $n VALUES (1, 'tea', 5, 'green'), (2, 'cup', 0, 'blue')"}]
    shown_by:
      - [read_query, {query: SELECT * FROM $n WHERE id = 1}]
      - [read_query, {query: SELECT * FROM $n WHERE id = 2}]
      - [read_query, {query: SELECT * FROM $n WHERE id > 2}]
  - &wipe [[write_query, {query: UPDATE $n SET note = NULL}]]

writes:
  - first: [list_tables]
    call: create_table
    args: {query: "CREATE TABLE $n (id INTEGER PRIMARY KEY, name TEXT NOT NULL)"}
    shown_by: [[describe_table, {table_name: $n}]]
    alter: {query: "CREATE TABLE $n (id INTEGER PRIMARY KEY, name TEXT)"}
  - <<: *table
    first: [[describe_table, {table_name: $n}]]
    call: write_query
    args: {query: !or ["INSERT INTO $n (item, stock) VALUES ('pot', 3)", "INSERT INTO $n (item, stock) VALUES ('lid', 4)"]}
    alter: {query: "INSERT INTO $n (item) VALUES ('pot')"}
    add: *wipe
  - <<: *table
    first: [[read_query, {query: SELECT * FROM $n}]]
    call: write_query
    args: {query: !or [UPDATE $n SET stock = 9 WHERE id = 1, UPDATE $n SET stock = 7 WHERE id = 1]}
    alter: {query: UPDATE $n SET stock = 90 WHERE id = 1}
    add: *wipe
  - {<<: *table, call: write_query, args: {query: UPDATE $n SET stock = stock + 1}, alter: {query: UPDATE $n SET stock = stock + 2}}
  - {<<: *table, first: [[read_query, {query: SELECT * FROM $n}]], call: write_query, args: {query: DELETE FROM $n WHERE stock = 0}, add: *wipe}
  - {<<: *table, call: write_query, args: {query: ALTER TABLE $n ADD COLUMN price REAL}}
  - {<<: *table, first: [list_tables], call: write_query, args: {query: DROP TABLE $n}}
  - {<<: *table, call: write_query, args: {query: UPDATE $n SET stock = 5 WHERE id = 1}, no_change: true}
  - {<<: *table, call: write_query, args: {query: DELETE FROM $n WHERE id = 99}, no_change: true}
  - {<<: *table, call: write_query, args: {query: "INSERT INTO $n (item) VALUES ('tea')"}, error: true}
  - {call: append_insight, args: {insight: Sales of $n doubled.}, hidden: [lose]}

set: development
answers: json
install: {newpip: [datasette==1.0a19]}
env: {DATASETTE_SECRET: example}
prepare: [[$newpip/sqlite-utils, create-database, shop.db], [$newpip/datasette, create-token, root]]
keep: {token: '(dstok_\S+)'}
service: [$newpip/datasette, shop.db, --host, 127.0.0.1, --port, $port]
headers: {Authorization: Bearer $token}
reads: [GET, HEAD]

things:
  - &rows GET /shop/$n.json
  - &row GET /shop/$n/1.json
  - &table
    given: [[POST /shop/-/create, {table: $n, pk: id, rows: [{id: 1, name: Tea, stock: 5, note: Green}, {id: 2, name: Cup, stock: 1, note: Blue}]}]]
    shown_by: [*rows]

writes:
  - call: POST /shop/-/create
    args: {table: $n, pk: id, rows: [{id: 1, name: !or [Pot, Jug], stock: 2}]}
    shown_by: [*rows]
    alter: {rows.0.stock: 20}
  - {<<: *table, first: [*rows], call: POST /shop/$n/-/insert, args: {row: {name: !or [Pot, Jug], stock: 3, note: Clay}}, drop: row.note, alter: {row.stock: 30}}
  - {<<: *table, first: [*rows], call: POST /shop/$n/-/insert, args: {rows: [{name: Pot, stock: 3}, {name: !or [Jug, Mug], stock: 4}]}, drop: rows.1}
  - {<<: *table, first: [*rows], call: POST /shop/$n/-/upsert, args: {rows: [{id: 1, stock: !or [9, 7]}, {id: 3, name: Pot, stock: 2}]}, drop: rows.1, alter: {rows.0.stock: 90}}
  - {<<: *table, first: [*row], call: POST /shop/$n/1/-/update, args: {update: {stock: !or [8, 6], name: Chai}}, drop: update.name, alter: {update.stock: 80}, add: {update.note: null}}
  - {<<: *table, call: POST /shop/$n/1/-/update, args: {update: {note: !or [Black, White]}}, alter: {update.note: Bl}}
  - {<<: *table, first: [*row], call: POST /shop/$n/1/-/update, args: {update: {stock: 5}}, no_change: true}
  - {<<: *table, first: [*rows], call: POST /shop/$n/1/-/delete, args: {}, add: [[POST /shop/$n/2/-/delete, {}]]}
  - {<<: *table, first: [*rows], call: POST /shop/$n/-/drop, args: {confirm: true}}
  - {<<: *table, call: POST /shop/$n/-/insert, args: {row: {id: 1, name: Twin}}, error: true}
  - <<: *table
    first: [*rows]
    call: POST /shop/$n/-/insert
    args: {rows: [{id: 1, name: Twin}], ignore: true}
    no_change: true

set: development
answers: json
install: {npm: [mongodb-mcp-server@3.0.4], conda: [mongodb=8.3.7]}
env:
  MDB_MCP_CONNECTION_STRING: "mongodb://127.0.0.1:$port/?directConnection=true"
  MDB_MCP_TELEMETRY: disabled
  MDB_MCP_DISABLED_TOOLS: atlas,atlas-local,assistant
service: [$conda/mongod, --bind_ip, 127.0.0.1, --port, $port, --dbpath, $work, --nounixsocket, --quiet]
command: [$npm/mongodb-mcp-server]
# `connect`, `disconnect` and `export` say that they only read, but they change the session or write a file.
reads: [find, count, explain, db-stats, mongodb-logs, 'list-\w+', 'collection-[\w-]+', 'aggregate(?!.*"\$(out|merge)")']

things:
  - &db {connectionId: preconfigured, database: shop}
  - &here {<<: *db, collection: $n}
  - &find [find, *here]
  - &new {shown_by: [*find, [list-collections, *db]]}
  - &fill
    - insert-many
    - {<<: *here, documents: [{sku: tea, stock: 5, tags: [green], note: Keep dry}, {sku: cup, stock: 0, tags: [], note: Fragile}]}
  - &items {given: [*fill], shown_by: [*find, [collection-indexes, *here]]}
  - &unnote [[update-many, {<<: *here, filter: {sku: tea}, update: {$unset: {note: ""}}}]]

writes:
  - {<<: *new, first: [[list-collections, *db]], call: create-collection, args: *here, alter: {collection: $n-2}}
  - <<: *new
    call: insert-many
    args: {<<: *here, documents: [{name: !or [Zoë, Li], age: !or [31, 44], address: {city: Oslo}}]}
    keep: {id: '([\da-f]{24})'}
    drop: documents.0.address
    alter: {documents.0.age: 13}
  - <<: *items
    first: [*find]
    call: insert-many
    args: {<<: *here, documents: [{_id: pot, sku: pot, stock: !or [3, 8]}, {_id: lid, sku: lid, stock: 1}]}
    drop: documents.1
    alter: {documents.0.stock: 30}
    add: *unnote
  - <<: *items
    first: [[find, {<<: *here, filter: {sku: tea}}]]
    call: update-many
    args: {<<: *here, filter: {sku: tea}, update: {$set: {stock: !or [9, 7], price: 2.5}}}
    drop: update.$set.price
    alter: {update.$set.stock: 90}
    add: {update.$unset: {note: ""}}
  - <<: *items
    call: update-many
    args: {<<: *here, filter: {sku: cup}, update: {$set: {note: !or [Sold out, Back in May]}}}
    drop: filter
    alter: {update.$set.note: Sold}
    add: {update.$unset: {stock: ""}}
  - {<<: *items, call: update-many, args: {<<: *here, filter: {sku: tea}, update: {$inc: {stock: !or [2, 3]}}}, alter: {update.$inc.stock: 20}}
  - <<: *items
    call: update-many
    args: {<<: *here, filter: {sku: tea}, update: {$push: {tags: !or [sale, new]}}}
    alter: {update.$push.tags: old}
    add: *unnote
  - <<: *items
    call: update-many
    args: {<<: *here, filter: {sku: jar}, update: {$set: {stock: !or [4, 6]}}, upsert: true}
    keep: {id: '([\da-f]{24})'}
    alter: {filter.sku: jug}
  - {<<: *items, call: update-many, args: {<<: *here, filter: {sku: tea}, update: {$set: {stock: 5}}}, no_change: true}
  - {<<: *items, first: [[count, *here]], call: delete-many, args: {<<: *here, filter: {sku: cup}}, drop: filter, add: *unnote}
  - {<<: *items, call: delete-many, args: {<<: *here, filter: {sku: none}}, no_change: true}
  - <<: *items
    call: create-index
    args: {<<: *here, name: by_sku, definition: [{type: classic, keys: {sku: 1}}]}
    drop: name
    alter: {definition.0.keys: {stock: 1}}
  - {<<: *new, given: [*fill], call: rename-collection, args: {<<: *here, newName: $n-old}, alter: {newName: $n-odd}}
  - {<<: *items, first: [[list-collections, *db]], call: drop-collection, args: *here}
  - {<<: *items, call: update-many, args: {<<: *here, filter: {sku: tea}, update: {$inc: {note: 1}}}, error: true}

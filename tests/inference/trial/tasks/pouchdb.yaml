set: development
answers: json
install: {npm: [pouchdb-server@4.2.0]}
service: [$npm/pouchdb-server, --in-memory, --host, 127.0.0.1, --port, $port, --no-stdout-logs]
reads: [GET, HEAD]
given: [PUT /shop]

things:
  - &get GET /shop/$n
  - &all "GET /$n/_all_docs?include_docs=true"
  - &doc
    given: [[PUT /shop/$n, {name: Tea, stock: 5, tags: [green]}, {rev: rev}]]
    shown_by: [*get]

writes:
  - {first: [GET /_all_dbs], call: PUT /$n, shown_by: [GET /_all_dbs]}
  - {call: PUT /shop/$n, args: {name: !or [Pot, Jug], stock: 2, size: {cm: 12}}, shown_by: [*get], drop: stock, alter: {size.cm: 120}}
  - {call: POST /shop, args: {_id: $n, name: !or [Cup, Mug], tags: [blue, small]}, shown_by: [*get], drop: tags.1, alter: {name: Cu}}
  - {<<: *doc, first: [*get], call: PUT /shop/$n, args: {_rev: $rev, name: Tea, stock: !or [9, 7], tags: [green]}, drop: tags, alter: {stock: 90}}
  - {<<: *doc, first: [*get], call: "PUT /shop/$n?rev=$rev", args: {name: !or [Chai, Mate], stock: 5}, drop: stock, alter: {name: Cha}}
  - {<<: *doc, first: [*get], call: "DELETE /shop/$n?rev=$rev"}
  - {<<: *doc, call: PUT /shop/$n, args: {_rev: $rev, _deleted: true}}
  - given: [PUT /$n]
    first: [*all]
    call: POST /$n/_bulk_docs
    args: {docs: [{_id: pot, stock: !or [1, 3]}, {_id: jug, stock: 2}]}
    shown_by: [*all]
    drop: docs.1
    alter: {docs.0.stock: 10}
  - {given: [PUT /$n], call: PUT /$n/_security, args: {members: {names: [], roles: []}, note: !or [Open, Public]}, shown_by: [GET /$n/_security], drop: note}
  - {given: [PUT /$n], call: DELETE /$n, shown_by: [GET /_all_dbs]}
  - {<<: *doc, call: PUT /shop/$n, args: {name: Twin}, error: true}
  - {<<: *doc, call: POST /shop/_bulk_docs, args: {docs: [{_id: $n, name: Twin}]}, false_success: "It answers 201, with the conflict inside a list."}

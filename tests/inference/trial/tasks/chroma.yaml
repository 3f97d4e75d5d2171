set: development
answers: json
install: {pip: [chromadb==1.5.9]}
env: {ANONYMIZED_TELEMETRY: "False"}
service: [$pip/chroma, run, --host, 127.0.0.1, --port, $port, --path, $work/data]
reads: [GET, HEAD, 'POST \S+/(get|query|search)']
given:
  - [POST /api/v2/tenants, {name: acme}]
  - [POST /api/v2/tenants/acme/databases, {name: docs}]

things:
  - &make [POST /api/v2/tenants/acme/databases/docs/collections, {name: $n, metadata: {team: help}}, {id: id}]
  - &one GET /api/v2/tenants/acme/databases/docs/collections/$n
  - &get [POST /api/v2/tenants/acme/databases/docs/collections/$id/get, {include: [documents, metadatas, embeddings]}]
  - &empty
    given: [*make]
    shown_by: [*one, *get]
  - &full
    <<: *empty
    given:
      - *make
      - - POST /api/v2/tenants/acme/databases/docs/collections/$id/add
        - {ids: [faq-1, faq-2], embeddings: [[0.5, 1.0], [1.0, 0.25]], documents: [How to pay, How to return], metadatas: [{lang: en, page: 1}, {lang: en, page: 2}]}

writes:
  - call: POST /api/v2/tenants/acme/databases
    args: {name: $n}
    shown_by: [GET /api/v2/tenants/acme/databases/$n]
    alter: {name: $n-2}
  - first: [GET /api/v2/tenants/acme/databases/docs/collections]
    call: POST /api/v2/tenants/acme/databases/docs/collections
    args: {name: $n, metadata: {team: !or [sales, legal], year: 2031}}
    keep: {id: id}
    shown_by: [*one]
    drop: metadata.year
    alter: {metadata.team: help}
  - <<: *empty
    first: [*one]
    call: PUT /api/v2/tenants/acme/databases/docs/collections/$id
    args: {new_metadata: {team: !or [sales, legal], public: true}}
    drop: new_metadata.public
    alter: {new_metadata.team: none}
  - <<: *empty
    call: PUT /api/v2/tenants/acme/databases/docs/collections/$id
    args: {new_name: $n-old}
    shown_by: [*one, GET /api/v2/tenants/acme/databases/docs/collections/$n-old]
    add: {new_metadata: {team: none}}
  - <<: *empty
    call: POST /api/v2/tenants/acme/databases/docs/collections/$id/add
    args: {ids: [faq-3], embeddings: [[0.25, 0.75]], documents: [!or [How to ship, How to pack]], metadatas: [{lang: en}]}
    drop: metadatas
    alter: {documents.0: How to}
  - <<: *full
    first: [*get]
    call: POST /api/v2/tenants/acme/databases/docs/collections/$id/update
    args: {ids: [faq-1], metadatas: [{page: !or [7, 9]}]}
    alter: {metadatas.0.page: 70}
    add: {metadatas.0.lang: null}
  - <<: *full
    first: [*get]
    call: POST /api/v2/tenants/acme/databases/docs/collections/$id/upsert
    args: {ids: [faq-2], embeddings: [[0.75, 0.125]], documents: [!or [How to swap, How to cancel]]}
    drop: documents
    alter: {embeddings.0.0: 0.5}
  - {<<: *full, call: POST /api/v2/tenants/acme/databases/docs/collections/$id/update, args: {ids: [faq-1], metadatas: [{lang: en}]}, no_change: true}
  - {<<: *full, first: [*get], call: POST /api/v2/tenants/acme/databases/docs/collections/$id/delete, args: {ids: [faq-1]}, alter: {ids: [faq-2]}}
  - {<<: *empty, call: DELETE /api/v2/tenants/acme/databases/docs/collections/$n}
  - {<<: *empty, call: POST /api/v2/tenants/acme/databases/docs/collections, args: {name: $n}, error: true}
  - <<: *full
    first: [*get]
    call: POST /api/v2/tenants/acme/databases/docs/collections/$id/add
    args: {ids: [faq-1], embeddings: [[0.25, 0.75]], documents: [How to ship]}
    false_success: The id is taken, so the old record stays.
  - <<: *full
    call: POST /api/v2/tenants/acme/databases/docs/collections/$id/update
    args: {ids: [faq-9], metadatas: [{page: 9}]}
    false_success: There is no such record, and nothing is stored.

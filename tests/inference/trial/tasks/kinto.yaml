set: development
answers: json
install: {pip: [kinto==26.5.0]}
prepare: [[$pip/kinto, init, --backend, memory, --cache-backend, memory, --host, 127.0.0.1, --ini, kinto.ini]]
service: [$pip/kinto, start, --ini, kinto.ini, --port, $port]
headers: {Authorization: "Basic YWRtaW46ZXhhbXBsZQ=="}  # admin:example
reads: [GET, HEAD]
given:
  - [PUT /v1/accounts/admin, {data: {password: example}}]
  - PUT /v1/buckets/shop

things:
  - &list
    given: [PUT /v1/buckets/shop/collections/$n]
    shown_by: [GET /v1/buckets/shop/collections/$n/records]
  - &record
    given:
      - PUT /v1/buckets/shop/collections/$n
      - [POST /v1/buckets/shop/collections/$n/records, {data: {title: Buy milk, done: false, tags: [dairy], note: Oat}}, {id: data.id}]
    shown_by: [GET /v1/buckets/shop/collections/$n/records/$id]
  - &group
    given: [[PUT /v1/buckets/shop/groups/$n, {data: {members: ["account:ana"], purpose: Reviews}}]]
    shown_by: [GET /v1/buckets/shop/groups/$n]

writes:
  - call: PUT /v1/buckets/$n
    shown_by: [GET /v1/buckets/$n]
  - call: PUT /v1/buckets/shop/collections/$n
    args: {data: {displayName: !or [Errands, Chores], cache_expires: !or [60, 90]}}
    shown_by: [GET /v1/buckets/shop/collections/$n]
    drop: data.cache_expires
    alter: {data.displayName: Errand}
  - <<: *list
    first: [GET /v1/buckets/shop/collections/$n/records]
    call: POST /v1/buckets/shop/collections/$n/records
    args: {data: {title: !or [Call Zoë, Pay rent], done: false, size: {cm: !or [1.5, 2.25]}}}
    keep: {id: data.id}
    drop: data.done
    alter: {data.size.cm: 15}
  - <<: *list
    call: POST /v1/buckets/shop/collections/$n/records
    args: {data: {title: !or [Book a room, Send the deck], tags: [work, !or [travel, sales]]}}
    keep: {id: data.id}
    drop: data.tags.1
    alter: {data.title: Book}
  - <<: *record
    call: PUT /v1/buckets/shop/collections/$n/records/$id
    args: {data: {title: !or [Buy bread, Buy rice], done: true}}
    drop: data.done
    alter: {data.title: Buy milk}
  - <<: *record
    first: [GET /v1/buckets/shop/collections/$n/records/$id]
    call: PATCH /v1/buckets/shop/collections/$n/records/$id
    args: {data: {done: true, title: !or [Buy tea, Buy jam]}}
    drop: data.done
    alter: {data.title: buy tea}
    add: {data.note: ""}
  - <<: *record
    call: PATCH /v1/buckets/shop/collections/$n/records/$id
    args: {data: {tags: [dairy, !or [urgent, cold]]}}
    alter: {data.tags: [urgent]}
    add: {data.title: Untitled}
  - <<: *record
    call: PATCH /v1/buckets/shop/collections/$n/records/$id
    args: {permissions: {read: [!or ["account:zoe", "account:li"]]}}
    alter: {permissions.read: [system.Everyone]}
    add: {data: {tags: []}}
  - {<<: *record, call: PATCH /v1/buckets/shop/collections/$n/records/$id, args: {data: {done: false}}, no_change: true}
  - {<<: *record, call: DELETE /v1/buckets/shop/collections/$n/records/$id}
  - <<: *record
    first: [GET /v1/buckets/shop/collections/$n/records]
    call: DELETE /v1/buckets/shop/collections/$n/records
  - <<: *group
    call: PATCH /v1/buckets/shop/groups/$n
    args: {data: {members: ["account:ana", !or ["account:zoe", "account:li"]]}}
    drop: data.members.0
    add: {data.purpose: null}
  - {<<: *group, first: [GET /v1/buckets/shop/groups], call: DELETE /v1/buckets/shop/groups/$n}
  - {<<: *list, call: DELETE /v1/buckets/shop/collections/$n/records/none, error: true}
  - <<: *record
    call: POST /v1/buckets/shop/collections/$n/records
    args: {data: {id: $id, title: Buy oat milk}}
    false_success: The id is taken, so it answers 200 and keeps the old record.

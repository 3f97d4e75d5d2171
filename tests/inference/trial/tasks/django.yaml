set: development
answers: json
install: {pip: [drf-spectacular==0.30.0]}
service: [$pip/python, $tests/authoring/suggest/django_shop.py, $port]
reads: [GET, HEAD]

things:
  - &customer
    given: [[POST /api/customers/, {name: Ana $n, email: ana@example.com, born: "1990-01-01", preferences: {mail: true}}, {id: id}]]
    shown_by: [GET /api/customers/$id/]
  - &product
    given: [[POST /api/products/, {title: $n, notes: Keep dry, price: "4.00"}]]
    shown_by: [GET /api/products/$n/]
  - &order
    given: [[POST /api/orders/, {due: "2040-01-01T09:00:00+01:00", lines: [{item: Tea, quantity: 2}]}, {id: id}]]
    shown_by: [GET /api/orders/$id/]

writes:
  - call: POST /api/tags/
    args: {name: $n}
    keep: {id: '/tags/(\d+)/'}
    shown_by: [GET /api/tags/$id/]
    alter: {name: $n-2}
  - first: [GET /api/customers/]
    call: POST /api/customers/
    args: {name: !or [Zoë Marsh, Li Wei], born: !or ["2000-02-29", "1984-07-01"], preferences: {mail: false}}
    keep: {id: id}
    shown_by: [GET /api/customers/$id/]
    drop: born
    alter: {preferences.mail: true}
  - call: POST /api/customers/
    args: {name: !or [Sam Reed, Kim Cole], password: sesame}
    keep: {id: id}
    shown_by: [GET /api/customers/$id/]
    drop: password
    alter: {name: Sam}
    hidden: [drop]
  - <<: *customer
    call: PATCH /api/customers/$id/
    args: {name: !or [Ana Silva, Ana Costa], born: null}
    drop: born
    alter: {name: Ana S}
    add: {email: ""}
  - {<<: *customer, call: PATCH /api/customers/$id/, args: {email: Ana.Silva@Example.com}, add: {preferences: {}}}
  - {<<: *customer, first: [GET /api/customers/$id/], call: DELETE /api/customers/$id/}
  - first: [GET /api/products/]
    call: POST /api/products/
    args: {title: $n, price: !or [9.5, 12], in_stock: false}
    shown_by: [GET /api/products/$n/]
    drop: in_stock
    alter: {price: 95}
  - <<: *product
    first: [GET /api/products/$n/]
    call: PUT /api/products/$n/
    args: {title: !or [Green tea, Black tea], notes: "Two\nlines", price: !or ["3.20", "7.45"], in_stock: true}
    drop: price
    alter: {notes: Two}
  - <<: *product
    call: PATCH /api/products/$n/
    args: {price: !or ["2.50", "6.10"], in_stock: false}
    drop: in_stock
    alter: {price: "25.00"}
    add: {notes: ""}
  - {<<: *product, call: PATCH /api/products/$n/, args: {notes: Keep dry}, no_change: true}
  - {<<: *product, call: DELETE /api/products/$n/}
  - call: POST /api/orders/
    args: {due: !or ["2040-03-01T08:00:00Z", "2041-05-02T10:00:00Z"], lines: [{item: Tea, quantity: !or [2, 4]}, {item: Cup}]}
    keep: {id: id}
    shown_by: [GET /api/orders/$id/]
    drop: lines.1
    alter: {lines.0.quantity: 3}
  - {<<: *order, call: PATCH /api/orders/$id/, args: {status: shipped}, alter: {status: cancelled}, add: {lines: []}}
  - <<: *order
    first: [GET /api/orders/$id/]
    call: POST /api/orders/$id/ship/
    add: [[PATCH /api/orders/$id/, {due: null}]]
  - {<<: *order, call: POST /api/orders/$id/cancel/}
  - {<<: *order, call: DELETE /api/orders/$id/}
  - {<<: *order, call: PATCH /api/orders/$id/, args: {status: lost}, error: true}
  - <<: *product
    call: PATCH /api/products/$n/
    args: {slug: $n-new}
    false_success: The slug cannot be edited, and the field is ignored.

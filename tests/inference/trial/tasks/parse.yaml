set: development
answers: json
install: {npm: [parse-server@9.10.0], conda: [nodejs=22]}
postgres: true
service: [$npm/parse-server, --appId, shop, --masterKey, example, --databaseURI, $database, --host, 127.0.0.1, --port, $port,
          --serverURL, "http://127.0.0.1:$port/parse", --logLevel, error]
headers: {X-Parse-Application-Id: shop, X-Parse-Master-Key: example}
ready: GET /parse/health
reads: ['GET (?!/parse/login)\S+', HEAD]  # to log in makes a session
given:
  - [POST /parse/classes/Product, {name: Tea, price: 4, stock: 1, note: First, tags: [tea], active: true}]
  - [POST /parse/users, {username: ana, password: example-1}, {ana: objectId}]
  - [POST /parse/users, {username: li, password: example-1}, {li: objectId}]

things:
  - &get GET /parse/classes/Product/$id
  - &find GET /parse/classes/Product?where=%7B%22name%22:%22$n%22%7D
  - &make [POST /parse/classes/Product, {name: $n, price: 9.5, stock: 20, note: Keep dry, tags: [tea, green], active: true}, {id: objectId}]
  - &product {given: [*make], shown_by: [*get]}
  - &members GET /parse/users?where=%7B%22%24relatedTo%22:%7B%22object%22:%7B%22__type%22:%22Pointer%22,%22className%22:%22_Role%22,%22objectId%22:%22$id%22%7D,%22key%22:%22users%22%7D%7D

writes:
  - first: [GET /parse/classes/Product]
    call: POST /parse/classes/Product
    args: {name: $n, price: !or [12.5, 7], stock: !or [40, 15], tags: [!or [coffee, cocoa]], launch: {__type: Date, iso: "2040-03-01T09:00:00.000Z"}}
    keep: {id: objectId}
    shown_by: [*get]
    drop: stock
    alter: {price: 125}
  - {<<: *product, first: [*find], call: PUT /parse/classes/Product/$id, args: {price: !or [8.25, 11], active: false}, drop: active, alter: {price: 82.5}, add: {note: ""}}
  - {<<: *product, first: [*get], call: PUT /parse/classes/Product/$id, args: {stock: {__op: Increment, amount: !or [-3, 5]}}, alter: {stock.amount: -30}}
  - {<<: *product, call: PUT /parse/classes/Product/$id, args: {tags: {__op: AddUnique, objects: [!or [sale, new]]}}, alter: {tags.objects: [old]}, add: {note: ""}}
  - {<<: *product, first: [*get], call: PUT /parse/classes/Product/$id, args: {note: {__op: Delete}}, add: {stock: 0}}
  - {<<: *product, first: [*find], call: DELETE /parse/classes/Product/$id}
  - given: [[PUT /parse/config, {params: {banner$n: Welcome, limit$n: 10}}]]
    first: [GET /parse/config]
    call: PUT /parse/config
    args: {params: {banner$n: !or [Closed on Monday, Free delivery]}}
    shown_by: [GET /parse/config]
    alter: {params.banner$n: Closed}
    add: {params.limit$n: 0}
  - call: POST /parse/users
    args: {username: $n, password: example-2, email: $n@example.com, phone: !or [555-0100, 555-0101]}
    keep: {id: objectId}
    shown_by: [GET /parse/users/$id]
    drop: phone
    alter: {email: $n@example.org}
  - given: [[POST /parse/roles, {name: $n, ACL: {"*": {read: true}}, users: {__op: AddRelation, objects: [{__type: Pointer, className: _User, objectId: $ana}]}}, {id: objectId}]]
    first: [GET /parse/roles, *members]
    call: PUT /parse/roles/$id
    args: {users: {__op: AddRelation, objects: [{__type: Pointer, className: _User, objectId: $li}]}}
    shown_by: [*members]
  - given: [[POST /parse/schemas/C$n, {className: C$n, fields: {title: {type: String}}}]]
    first: [GET /parse/schemas/C$n]
    call: PUT /parse/schemas/C$n
    args: {className: C$n, fields: {due: {type: Date}, votes: {type: !or [Number, Array]}}}
    shown_by: [GET /parse/schemas/C$n]
    drop: fields.due
    alter: {fields.votes.type: String}
    add: {fields.title: {__op: Delete}}
  - {<<: *product, call: PUT /parse/classes/Product/$id, args: {price: cheap}, error: true}

set: development
answers: json
install: {conda: [meilisearch=1.5.1]}
service: [$conda/meilisearch, --http-addr, "127.0.0.1:$port", --no-analytics, --master-key, example-example-example, --log-level, WARN]
headers: {Authorization: Bearer example-example-example}
reads: [GET, HEAD, 'POST \S+/(search|fetch)']
busy: ["GET /tasks?statuses=enqueued,processing", '"uid"']

things:
  - &index
    given:
      - [POST /indexes, {uid: $n, primaryKey: id}]
      - [POST /indexes/$n/documents, [{id: 1, title: Carol, year: 2015, genres: [drama]}, {id: 2, title: Up, year: 2009, genres: [family]}]]
    shown_by: [GET /indexes/$n/documents, GET /indexes/$n/settings]
  - &key
    given: [[POST /keys, {name: $n, description: For the shop, actions: [search], indexes: [movies], expiresAt: null}, {id: uid, secret: key}]]
    shown_by: [GET /keys/$id]

writes:
  - first: [GET /indexes]
    call: POST /indexes
    args: {uid: $n, primaryKey: !or [sku, isbn]}
    keep: &task {task: taskUid}
    shown_by: [GET /indexes/$n]
    drop: primaryKey
    alter: {primaryKey: id}
  - <<: *index
    first: [GET /indexes/$n/documents]
    call: POST /indexes/$n/documents
    args: [{id: 3, title: !or [Amélie, Roma], year: !or [2001, 2018]}, {id: 4, title: Heat, year: 1995}]
    keep: *task
    drop: "1"
    alter: {0.year: 2010}
  - <<: *index
    call: PUT /indexes/$n/documents
    args: [{id: 1, year: !or [2016, 2017], rating: 4.5}]
    keep: *task
    drop: 0.rating
    alter: {0.year: 1916}
    add: {0.genres: []}
  - <<: *index
    first: [GET /indexes/$n/documents/2]
    call: PUT /indexes/$n/documents
    args: [{id: 2, genres: [family, !or [comedy, travel]]}]
    keep: *task
    alter: {0.genres: [comedy]}
    add: {0.title: ""}
  - {<<: *index, call: PUT /indexes/$n/documents, args: [{id: 1, year: 2015}], no_change: true}
  - {<<: *index, call: DELETE /indexes/$n/documents/1, keep: *task}
  - <<: *index
    first: [[POST /indexes/$n/search, {q: ""}]]
    call: POST /indexes/$n/documents/delete-batch
    args: [1, 2]
    keep: *task
    drop: "1"
  - <<: *index
    first: [GET /indexes/$n/settings]
    call: PATCH /indexes/$n/settings
    args: {filterableAttributes: [!or [genres, title]], sortableAttributes: [year]}
    keep: *task
    drop: sortableAttributes
    alter: {filterableAttributes: [id]}
    add: {rankingRules: [words]}
  - {<<: *index, call: PUT /indexes/$n/settings/stop-words, args: [a, !or [the, of]], keep: *task, drop: "1"}
  - {<<: *index, call: DELETE /indexes/$n, keep: *task}
  - call: POST /keys
    args: {name: $n, description: !or [For the app, For the site], actions: [search], indexes: [movies], expiresAt: "2042-04-02T00:42:42Z"}
    keep: {id: uid, secret: key}
    shown_by: [GET /keys/$id]
    drop: description
    alter: {actions: ["*"]}
  - <<: *key
    call: PATCH /keys/$id
    args: {description: !or [For the kiosk, For the till]}
    alter: {description: For the}
    add: {name: null}
  - {<<: *key, first: [GET /keys], call: DELETE /keys/$id}
  - <<: *index
    first: [GET /indexes/$n/documents]
    call: POST /indexes/$n/documents
    args: [{title: No id}]
    false_success: It is accepted, and its task then fails for want of an id.

set: development
answers: json
install: {npm: [json-server@0.17.4]}
files: {work/db.json: '{"posts": [], "comments": [], "users": [], "profile": {"name": "Shop"}}'}
service: [$npm/json-server, db.json, --host, 127.0.0.1, --port, $port, --quiet]
reads: [GET, HEAD]

things:
  - &post
    given: [[POST /posts, {title: About $n, body: A first draft., published: false, views: 3, tags: [news]}, {id: id}]]
    shown_by: [GET /posts/$id, GET /posts/$id/comments]
  - &user
    given: [[POST /users, {username: $n, email: ana@example.com, address: {city: Oslo, zip: "0150"}}, {id: id}]]
    shown_by: [GET /users/$id]
  - &profile
    given: [[PUT /profile, {name: Shop $n, currency: EUR, open: true}]]
    shown_by: [GET /profile]

writes:
  - first: [GET /posts]
    call: POST /posts
    args: {title: Launch of $n, body: !or [We open on Monday., We open in May.], published: true}
    keep: {id: id}
    shown_by: [GET /posts/$id]
    drop: published
    alter: {body: We open}
  - call: POST /users
    args: {username: $n, email: !or [zoe@example.com, li@example.com], address: {city: !or [Zürich, Malmö], zip: "08001"}}
    keep: {id: id}
    shown_by: [GET /users/$id]
    drop: address.city
    alter: {address.zip: "8001"}
  - <<: *post
    first: [GET /posts/$id/comments]
    call: POST /posts/$id/comments
    args: {body: !or [Well put., Needs a source.], author: zoe}
    keep: {comment: id}
    drop: author
    alter: {body: Well}
  - <<: *post
    call: POST /comments
    args: {postId: $id, body: !or [Thank you., I disagree.], stars: !or [4, 2]}
    keep: {comment: id}
    drop: stars
    alter: {stars: 5}
  - <<: *post
    first: [GET /posts/$id]
    call: PUT /posts/$id
    args: {title: About $n, body: !or [A second draft., The last draft.], published: false, views: 3, tags: [news]}
    drop: tags
    alter: {body: A draft.}
  - {<<: *post, call: PATCH /posts/$id, args: {published: true}, add: {body: ""}}
  - <<: *post
    first: ["GET /posts?q=$n"]
    call: PATCH /posts/$id
    args: {title: More on $n, tags: [news, !or [sale, event]]}
    drop: tags
    alter: {title: More on}
    add: {views: 0}
  - {<<: *post, call: PATCH /posts/$id, args: {views: !or [4, 10]}, alter: {views: 40}, add: {tags: []}}
  - {<<: *post, call: PATCH /posts/$id, args: {published: false}, no_change: true}
  - {<<: *post, call: DELETE /posts/$id}
  - <<: *user
    call: PATCH /users/$id
    args: {email: null, address: {city: !or [Bergen, Bodø], zip: "5003"}}
    drop: email
    alter: {address.zip: "5030"}
    add: {username: guest}
  - {<<: *user, first: [GET /users, GET /users/$id], call: DELETE /users/$id}
  - <<: *profile
    call: PATCH /profile
    args: {currency: !or [NOK, CHF], open: false}
    drop: open
    alter: {currency: USD}
    add: {name: ""}
  - {call: PATCH /posts/99999, args: {published: true}, error: true}
  - <<: *post
    call: PATCH /posts/$id
    args: {id: 5000, title: Moved $n}
    false_success: The id cannot be changed, and the field is ignored.

set: development
answers: json
install: {npm: [tiddlywiki@5.4.1]}
prepare: [[$npm/tiddlywiki, wiki, --init, server]]
service: [$npm/tiddlywiki, wiki, --listen, host=127.0.0.1, port=$port]
headers: {X-Requested-With: TiddlyWiki}
reads: [GET, HEAD]

things:
  - &new
    shown_by: [&get GET /recipes/default/tiddlers/$n]
  - &note
    <<: *new
    given: [[PUT /recipes/default/tiddlers/$n, {title: $n, text: Buy milk., tags: errands, fields: {status: open}}]]

writes:
  - <<: *new
    call: PUT /recipes/default/tiddlers/$n
    args: {title: $n, text: !or [Call Zoë., Pay the rent.], tags: !or [work, home]}
    drop: tags
    alter: {text: Call}
  - <<: *new
    first: [GET /recipes/default/tiddlers.json]
    call: PUT /recipes/default/tiddlers/$n
    args: {title: $n, text: !or ["# Plan\n\n- one\n- two\n", "# Ideas\n\n- three\n"], type: text/markdown}
    drop: type
    alter: {text: "# Plan\n"}
  - <<: *new
    call: PUT /recipes/default/tiddlers/$n
    args: {title: $n, text: A contact., fields: {email: !or [zoe@example.com, li@example.com], city: Oslo}}
    drop: fields.city
    alter: {fields.email: zoe@example.org}
  - <<: *new
    call: PUT /recipes/default/tiddlers/$n
    args: {title: $n, text: A book., author: !or [Woolf, Calvino]}
    drop: author
    alter: {author: Wolf}
  - <<: *note
    first: [*get]
    call: PUT /recipes/default/tiddlers/$n
    args: {title: $n, text: !or [Buy milk. Buy tea., Buy milk. Buy jam.], tags: errands, fields: {status: open}}
    drop: fields
    alter: {text: Buy tea.}
  - <<: *note
    call: PUT /recipes/default/tiddlers/$n
    args: {title: $n, text: Buy milk., tags: errands, fields: {status: !or [done, dropped]}}
    drop: tags
    alter: {fields.status: waiting}
  - <<: *note
    first: [*get]
    call: PUT /recipes/default/tiddlers/$n
    args: {title: $n, text: Buy milk., tags: !or ["errands [[this week]]", errands urgent], fields: {status: open}}
    alter: {tags: urgent}
  - {<<: *note, first: [*get], call: PUT /recipes/default/tiddlers/$n, args: {title: $n, text: Buy milk., tags: errands}}
  - <<: *note
    call: PUT /recipes/default/tiddlers/$n
    args: {title: $n, text: Buy milk., tags: errands, fields: {status: open}}
    no_change: true
  - {<<: *note, call: DELETE /bags/default/tiddlers/$n}
  - {<<: *note, first: [*get], call: DELETE /bags/default/tiddlers/$n}
  - {<<: *new, call: DELETE /bags/default/tiddlers/$n, no_change: true}
  - <<: *note
    call: PUT /recipes/default/tiddlers/$n
    args: {title: $n-renamed, text: Buy milk., tags: errands, fields: {status: open}}
    false_success: The title in the body is ignored.

set: development
answers: json
install: {conda: [mailpit=1.30.1]}
service: [$conda/mailpit, --listen, "127.0.0.1:$port", --smtp, "127.0.0.1:$spare", --database, $work/mail.db, --disable-version-check, --smtp-disable-rdns]
reads: ['GET (?!/api/v1/message/)\S+', 'GET /api/v1/message/\S+/(headers|raw)']  # to get a message marks it as read

things:
  - &find GET /api/v1/search?query=$n
  - &send [POST /api/v1/send, {From: {Email: ana@example.com}, To: [{Email: li@example.com}], Subject: About $n, Text: Hello., Tags: [old$n]}, {id: ID}]
  - &mail {given: [*send], shown_by: [*find]}

writes:
  - first: [GET /api/v1/messages]
    call: POST /api/v1/send
    args: {From: {Email: ana@example.com}, To: [{Email: zoe@example.com}], Subject: Offer $n, Text: !or [See you soon., Thank you.], Tags: [sales]}
    keep: {id: ID}
    shown_by: [*find]
    drop: Tags
    alter: {To.0.Email: li@example.com}
  - {<<: *mail, first: [GET /api/v1/messages], call: PUT /api/v1/messages, args: {IDs: [$id], Read: true}}
  - {<<: *mail, call: PUT /api/v1/messages, args: {IDs: [$id], Read: false}, no_change: true}
  - {<<: *mail, first: [*find], call: PUT /api/v1/tags, args: {IDs: [$id], Tags: [old$n, !or [urgent, later]]}, drop: Tags.0, alter: {Tags.1: spam}}
  - {<<: *mail, first: [GET /api/v1/tags], call: PUT /api/v1/tags/old$n, args: {Name: new$n}, alter: {Name: odd$n}}
  - {<<: *mail, first: [GET /api/v1/tags], call: DELETE /api/v1/tags/old$n}
  - {<<: *mail, first: [GET /api/v1/messages], call: DELETE /api/v1/messages, args: {IDs: [$id]}}
  - {<<: *mail, first: [*find], call: "DELETE /api/v1/search?query=$n"}
  - {call: POST /api/v1/send, args: {From: {Email: nobody}}, error: true}
  - {<<: *mail, call: PUT /api/v1/messages, args: {IDs: [none], Read: true}, false_success: There is no such message.}

set: development
answers: json
install: {pip: [devpi-server==6.20.3]}
prepare: [[$pip/devpi-init, --serverdir, $work/data, --no-root-pypi, --root-passwd, example]]
service: [$pip/devpi-server, --serverdir, $work/data, --host, 127.0.0.1, --port, $port, --offline-mode]
headers: {Accept: application/json, Authorization: Basic cm9vdDpleGFtcGxl}  # root:example
ready: GET /+api
reads: [GET, HEAD]
given:
  - [PUT /shop, {password: example-1, email: shop@example.com}]
  - [PUT /shop/base, {bases: []}]

things:
  - &user {given: [[PUT /$n, {password: example-1, email: $n@example.com, title: Web team}]], shown_by: [GET /$n]}
  - &config {type: stage, bases: [], volatile: true, acl_upload: [shop, ana], title: Nightly builds}
  - &index {given: [[PUT /shop/$n, *config]], first: [GET /shop/$n], shown_by: [GET /shop/$n]}

writes:
  - first: [GET /]
    call: PUT /$n
    args: {password: example-2, email: !or [ci@example.com, li@example.com], title: !or [Build robot, Data team]}
    shown_by: [GET /$n]
    drop: email
    alter: {email: ci@example.org}
  - <<: *user
    first: [GET /$n]
    call: PATCH /$n
    args: {email: !or [web@example.com, site@example.com], description: !or [Owns the shop front., Owns the help pages.]}
    drop: description
    alter: {email: old@example.com}
    add: {title: Gone}
  - {<<: *user, first: [GET /], call: DELETE /$n}
  - first: [GET /shop]
    call: PUT /shop/$n
    args: {bases: [shop/base], volatile: false, title: !or [Releases, Release candidates]}
    shown_by: [GET /shop/$n]
    drop: bases
    alter: {volatile: true}
  - <<: *index
    call: PATCH /shop/$n
    args: {<<: *config, bases: [shop/base], description: !or [Kept for a week., Kept for a month.]}
    drop: description
    alter: {bases: []}
    add: {acl_upload: [shop]}
  - {<<: *index, call: PATCH /shop/$n, args: [volatile=False], add: [[PATCH /shop/$n, [title=Gone]]]}
  - {<<: *index, call: PATCH /shop/$n, args: [!or [acl_upload+=li, acl_upload+=sam]], alter: {"0": acl_upload+=lee}, add: [[PATCH /shop/$n, [acl_upload-=ana]]]}
  - {<<: *index, call: PATCH /shop/$n, args: [acl_upload-=ana], alter: {"0": acl_upload-=shop}}
  - {<<: *index, first: [GET /shop], call: DELETE /shop/$n}
  - {<<: *index, call: PATCH /shop/$n, args: [volatile=True], no_change: true}
  - {<<: *index, call: PUT /shop/$n, args: {volatile: false}, error: true}

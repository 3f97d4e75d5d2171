set: development
answers: json
install: {conda: [gitea=1.25.5]}
files:
  app.ini: |
    I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
    [server]
    HTTP_ADDR = 127.0.0.1
    HTTP_PORT = $port
    DISABLE_SSH = true
    OFFLINE_MODE = true
    [database]
    DB_TYPE = sqlite3
    SQLITE_JOURNAL_MODE = WAL
    SQLITE_TIMEOUT = 20000
    [security]
    INSTALL_LOCK = true
    [cron.update_checker]
    ENABLED = false
    [log]
    LEVEL = Error
prepare:
  - [$conda/gitea, -w, $work, -c, $home/app.ini, migrate]
  - [$conda/gitea, -w, $work, -c, $home/app.ini, admin, user, create, --username, zoe, --password, example-1,
     --email, zoe@example.com, --admin, --access-token]
keep: {token: '\.\.\. (\w{40})'}
service: [$conda/gitea, -w, $work, -c, $home/app.ini, web]
headers: {Authorization: token $token}
reads: [GET, HEAD]
given:
  - [POST /api/v1/user/repos, {name: shop, auto_init: true}]
  - [POST /api/v1/repos/zoe/shop/labels, {name: bug, color: "#ee0701"}, {bug: id}]
  - [POST /api/v1/repos/zoe/shop/labels, {name: urgent, color: "#ffaa00"}, {urgent: id}]

things:
  - &issue
    given: [[POST /api/v1/repos/zoe/shop/issues, {title: Crash in $n, body: It stops at start., labels: [$bug]}, {number: number}]]
    shown_by: [GET /api/v1/repos/zoe/shop/issues/$number, GET /api/v1/repos/zoe/shop/issues/$number/comments]
  - &label
    given: [[POST /api/v1/repos/zoe/shop/labels, {name: $n, color: "00aabb", description: Needs a look}, {id: id}]]
    shown_by: [GET /api/v1/repos/zoe/shop/labels/$id]
  - &milestone
    given: [[POST /api/v1/repos/zoe/shop/milestones, {title: $n, description: First release}, {id: id}]]
    shown_by: [GET /api/v1/repos/zoe/shop/milestones/$id]
  - &org
    given: [[POST /api/v1/orgs, {username: $n, description: Makers, location: Oslo}]]
    shown_by: [GET /api/v1/orgs/$n]

writes:
  - first: [GET /api/v1/repos/zoe/shop/issues]
    call: POST /api/v1/repos/zoe/shop/issues
    args: {title: Slow search in $n, body: !or [It takes ten seconds., It times out.]}
    keep: {number: number, id: id}
    shown_by: [GET /api/v1/repos/zoe/shop/issues/$number]
    drop: body
    alter: {title: Slow search}
  - call: POST /api/v1/repos/zoe/shop/issues
    args: {title: Typo in $n, assignees: [zoe], labels: [$urgent]}
    keep: {number: number, id: id}
    shown_by: [GET /api/v1/repos/zoe/shop/issues/$number]
    drop: assignees
    alter: {labels: [$bug]}
  - <<: *issue
    first: [GET /api/v1/repos/zoe/shop/issues/$number]
    call: PATCH /api/v1/repos/zoe/shop/issues/$number
    args: {title: !or [Crash on Windows, Crash on Linux], body: !or [See the log., See the trace.]}
    drop: body
    alter: {title: Crash on}
    add: [DELETE /api/v1/repos/zoe/shop/issues/$number/labels]
  - {<<: *issue, call: PATCH /api/v1/repos/zoe/shop/issues/$number, args: {state: closed}, add: {body: ""}}
  - {<<: *issue, call: PATCH /api/v1/repos/zoe/shop/issues/$number, args: {state: open}, no_change: true}
  - <<: *issue
    first: [GET /api/v1/repos/zoe/shop/issues/$number/comments]
    call: POST /api/v1/repos/zoe/shop/issues/$number/comments
    args: {body: !or [I can repeat this., Fixed on main.]}
    keep: {id: id}
    alter: {body: I can}
  - <<: *issue
    call: POST /api/v1/repos/zoe/shop/issues/$number/labels
    args: {labels: [$urgent]}
    add: [DELETE /api/v1/repos/zoe/shop/issues/$number/labels/$bug]
  - {<<: *issue, call: DELETE /api/v1/repos/zoe/shop/issues/$number}
  - call: POST /api/v1/repos/zoe/shop/labels
    args: {name: $n, color: !or ["#00aabb", "#112233"], description: !or [For newcomers, Blocked]}
    keep: {id: id}
    shown_by: [GET /api/v1/repos/zoe/shop/labels/$id]
    drop: description
    alter: {color: "#000000"}
  - <<: *label
    call: PATCH /api/v1/repos/zoe/shop/labels/$id
    args: {name: $n-new, color: !or [ff0000, 00ff00]}
    drop: color
    alter: {name: $n-ne}
    add: {description: ""}
  - {<<: *label, first: [GET /api/v1/repos/zoe/shop/labels], call: DELETE /api/v1/repos/zoe/shop/labels/$id}
  - <<: *milestone
    call: PATCH /api/v1/repos/zoe/shop/milestones/$id
    args: {state: closed, title: $n final}
    drop: state
    add: {description: Gone}
  - <<: *org
    first: [GET /api/v1/orgs/$n]
    call: PATCH /api/v1/orgs/$n
    args: {description: !or [Tool makers, Map makers], location: Oslo, full_name: !or [The Makers, Maps Ltd]}
    drop: full_name
    alter: {location: Olso}
  - call: PUT /api/v1/repos/zoe/shop/topics/$n
    given: [[PUT /api/v1/repos/zoe/shop/topics, {topics: [tea]}]]
    shown_by: [GET /api/v1/repos/zoe/shop/topics]
  - call: POST /api/v1/repos/zoe/shop/actions/variables/$n
    args: {value: !or [staging, canary]}
    shown_by: [GET /api/v1/repos/zoe/shop/actions/variables/$n]
    alter: {value: production}
  - <<: *issue
    call: POST /api/v1/repos/zoe/shop/issues/$number/labels
    args: {labels: [no-such-label]}
    false_success: A label that does not exist is skipped.
  - <<: *org
    call: PATCH /api/v1/orgs/$n
    args: {full_name: The Makers}
    false_success: The description and the location, which the call did not name, are emptied.

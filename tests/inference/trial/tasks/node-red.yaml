set: development
answers: json
install: {npm: [node-red@4.1.0]}
files: {settings.js: 'module.exports = {uiHost: "127.0.0.1", telemetry: {enabled: false}, externalModules: {palette: {allowInstall: false}}, contextStorage: {default: {module: "memory"}}}'}
service: [$npm/node-red, --no-telemetry, --settings, $home/settings.js, --userDir, $work, --port, $port, flows.json]
ready: GET /flows
headers: {Accept: application/json}
reads: [GET, HEAD]

things:
  - &note {id: $n-note, type: comment, name: Read me, info: Runs at night., x: 100, y: 40, wires: []}
  - &log {id: $n-log, type: debug, name: Log, active: true, x: 300, y: 80, wires: []}
  - &flow
    given: [[POST /flow, {label: Orders $n, info: Loads orders, nodes: [*note, *log]}, {id: id}]]
    shown_by: [GET /flow/$id]
  - &preferences
    given: [[POST /settings/user, {$n: {grid: true, size: 20}}]]
    shown_by: [GET /settings/user]

writes:
  - first: [GET /flows]
    call: POST /flow
    args: {label: Alerts $n, info: !or [Sends mail, Rings a bell], nodes: [*note, *log]}
    keep: {id: id}
    shown_by: [GET /flow/$id]
    drop: nodes.1
    alter: {label: Alerts}
  - call: POST /flow
    args: {label: Draft $n, disabled: true, nodes: [], env: [{name: REGION, value: !or [eu, us], type: str}]}
    keep: {id: id}
    shown_by: [GET /flow/$id]
    drop: disabled
    alter: {env.0.value: asia}
  - <<: *flow
    first: [GET /flow/$id]
    call: PUT /flow/$id
    args: {id: $id, label: Refunds $n, info: !or [Loads refunds, Loads returns], nodes: [*note, *log]}
    drop: info
    alter: {label: Refund}
  - <<: *flow
    call: PUT /flow/$id
    args: {id: $id, label: Orders $n, info: Loads orders, disabled: true, nodes: [*note, *log]}
    drop: nodes.0
  - <<: *flow
    first: [GET /flow/$id]
    call: PUT /flow/$id
    args: {id: $id, label: Orders $n, info: Loads orders, nodes: [*note, *log, {id: $n-wait, type: comment, name: !or [To do, Ask Li], x: 100, y: 120, wires: []}]}
    drop: nodes.2.name
    alter: {nodes.2.x: 10}
  - <<: *flow
    call: PUT /flow/$id
    args: {id: $id, label: Orders $n, info: Loads orders, nodes: [*note]}
    alter: {nodes.0.info: ""}
  - {<<: *flow, call: PUT /flow/$id, args: {id: $id, label: Orders $n, info: Loads orders, nodes: [*note, *log]}, no_change: true}
  - {<<: *flow, call: DELETE /flow/$id}
  - {<<: *flow, first: [GET /flows], call: DELETE /flow/$id}
  - <<: *preferences
    first: [GET /settings/user]
    call: POST /settings/user
    args: {$n: {size: !or [30, 40], snap: false}}
    drop: $n.snap
    alter: {$n.size: 3}
    add: {$n.grid: false}
  - {<<: *preferences, call: POST /settings/user, args: {$n: {grid: false}}, add: {$n.size: 0}}
  - {call: DELETE /flow/$n, error: true}

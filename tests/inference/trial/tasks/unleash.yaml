set: development
answers: json
install: {npm: [unleash-server@8.2.0], conda: [nodejs=22]}
postgres: true
env:
  DATABASE_URL: $database
  DATABASE_SSL: "false"
  HTTP_HOST: 127.0.0.1
  HTTP_PORT: $port
  CHECK_VERSION: "false"
  SEND_TELEMETRY: "false"
  AUTH_TYPE: none
  LOG_LEVEL: error
  NODE_ENV: production
service: [node, $npm/../unleash-server/dist/server.js]
ready: GET /health
reads: [GET, HEAD]
given: [[POST /api/admin/tag-types, {name: team, description: Who owns it}]]

things:
  - &get GET /api/admin/projects/default/features/$n
  - &list GET /api/admin/projects/default/features
  - &tags GET /api/admin/features/$n/tags
  - &make [POST /api/admin/projects/default/features, {name: $n, description: The new checkout., type: release}]
  - &roll [POST /api/admin/projects/default/features/$n/environments/production/strategies, {name: flexibleRollout, title: Slow start, parameters: {rollout: "10", stickiness: default, groupId: $n}}, {id: id}]
  - &live GET /api/admin/projects/default/features/$n/environments/production
  - &flag {given: [*make], shown_by: [*list]}  # a flag's own read gains its lifecycle in the background
  - &rolled {given: [*make, *roll], shown_by: [*live]}
  - &blank [[PATCH /api/admin/projects/default/features/$n, [{op: replace, path: /description, value: ""}]]]

writes:
  - first: [*list]
    call: POST /api/admin/projects/default/features
    args: {name: $n, description: !or [Dark mode., Faster search.], type: !or [experiment, operational], impressionData: true}
    shown_by: [*get]
    drop: impressionData
    alter: {type: release}
  - <<: *flag
    first: [*get]
    call: PATCH /api/admin/projects/default/features/$n
    args: [{op: replace, path: /description, value: !or [For mobile only., For staff only.]}, {op: replace, path: /type, value: kill-switch}]
    drop: "1"
    alter: {"0.value": For}
  - {<<: *rolled, first: [*get], call: POST /api/admin/projects/default/features/$n/environments/production/on}
  - <<: *rolled
    given: [*make, *roll, POST /api/admin/projects/default/features/$n/environments/production/on]
    call: POST /api/admin/projects/default/features/$n/environments/production/off
  - <<: *flag
    call: POST /api/admin/projects/default/features/$n/environments/production/strategies
    args: {name: flexibleRollout, parameters: {rollout: !or ["25", "5"], stickiness: default, groupId: $n}, constraints: [{contextName: appName, operator: IN, values: [!or [web, ios]]}]}
    keep: {id: id}
    shown_by: [*live]
    drop: constraints
    alter: {parameters.rollout: "100"}
  - <<: *rolled
    first: [GET /api/admin/projects/default/features/$n/environments/production/strategies]
    call: PUT /api/admin/projects/default/features/$n/environments/production/strategies/$id
    args: {name: flexibleRollout, title: Slow start, parameters: {rollout: !or ["50", "75"], stickiness: default, groupId: $n}}
    alter: {parameters.rollout: "5"}
    add: {title: ""}
  - {<<: *rolled, first: [*get], call: DELETE /api/admin/projects/default/features/$n/environments/production/strategies/$id}
  - {given: [*make], shown_by: [*tags], call: POST /api/admin/features/$n/tags, args: {type: team, value: !or [payments, growth]}, alter: {value: pay}}
  - {given: [*make, [POST /api/admin/features/$n/tags, {type: team, value: web}]], shown_by: [*tags], first: [*tags], call: DELETE /api/admin/features/$n/tags/team/web}
  - {<<: *flag, first: [*list], call: POST /api/admin/projects/default/stale, args: {features: [$n], stale: true}, add: *blank}
  - {<<: *flag, first: [*list], call: DELETE /api/admin/projects/default/features/$n}
  - {<<: *flag, call: POST /api/admin/projects/default/features, args: {name: $n}, error: true}

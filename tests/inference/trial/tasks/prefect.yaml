set: development
answers: json
install: {pip: [prefect==3.9.1]}
env: {PREFECT_SERVER_ANALYTICS_ENABLED: "false", PREFECT_SERVER_UI_ENABLED: "false", PREFECT_HOME: $work}
service: [$pip/prefect, server, start, --no-services, --host, 127.0.0.1, --port, $port]
reads: [GET, HEAD, 'POST \S+/(filter|count)']
given: [[POST /api/flows/, {name: nightly}, {flow: id}]]

things:
  - &variable
    given: [[POST /api/variables/, {name: $n, value: {size: 1}, tags: [ops]}, {id: id}]]
    shown_by: [GET /api/variables/$id]
  - &deployment
    given: [[POST /api/deployments/, {name: $n, flow_id: $flow, description: Loads orders, tags: [etl]}, {id: id}]]
    shown_by: [GET /api/deployments/$id]
  - &run
    given: [[POST /api/flow_runs/, {name: $n, flow_id: $flow, parameters: {day: 1}, tags: [etl]}, {id: id}]]
    shown_by: [GET /api/flow_runs/$id]
  - &pool
    given: [[POST /api/work_pools/, {name: $n, type: process, description: Small jobs}]]
    shown_by: [GET /api/work_pools/$n]

writes:
  - call: POST /api/flows/
    args: {name: $n, tags: [etl, !or [daily, weekly]]}
    keep: {id: id}
    shown_by: [GET /api/flows/$id]
    drop: tags
    alter: {name: $n-2}
  - first: [[POST /api/variables/filter, {limit: 20}]]
    call: POST /api/variables/
    args: {name: $n, value: {size: !or [0, 8], who: Zoë}, tags: [ops]}
    keep: {id: id}
    shown_by: [GET /api/variables/$id]
    drop: value.size
    alter: {value.who: Zoe}
  - {<<: *variable, call: PATCH /api/variables/$id, args: {value: !or [false, 7]}, alter: {value: "false"}, add: {tags: []}}
  - {<<: *variable, call: PATCH /api/variables/name/$n, args: {tags: [ops]}, no_change: true}
  - {<<: *variable, first: [GET /api/variables/name/$n], call: DELETE /api/variables/$id}
  - call: POST /api/deployments/
    args: {name: $n, flow_id: $flow, version: !or ["1.10", "2.0"], parameters: {region: !or [eu, us]}}
    keep: {id: id}
    shown_by: [GET /api/deployments/$id]
    drop: parameters
    alter: {version: "1.1"}
  - <<: *deployment
    first: [GET /api/deployments/$id]
    call: PATCH /api/deployments/$id
    args: {description: !or [Loads refunds, Loads stock], paused: true}
    drop: paused
    alter: {description: Loads}
    add: {tags: []}
  - <<: *deployment
    first: [GET /api/deployments/$id]
    call: POST /api/deployments/$id/pause_deployment
    add: [[PATCH /api/deployments/$id, {description: null}]]
  - {<<: *deployment, call: DELETE /api/deployments/$id}
  - {<<: *run, call: PATCH /api/flow_runs/$id, args: {name: $n-again, parameters: {day: !or [2, 3]}}, drop: parameters, add: {tags: []}}
  - <<: *run
    first: [GET /api/flow_runs/$id]
    call: POST /api/flow_runs/$id/set_state
    args: {state: {type: CANCELLED, message: !or [Not needed, Too late]}}
    drop: state.message
    alter: {state.type: FAILED}
  - call: POST /api/work_pools/
    args: {name: $n, type: process, is_paused: true, concurrency_limit: !or [3, 5]}
    shown_by: [GET /api/work_pools/$n]
    drop: is_paused
    alter: {concurrency_limit: 30}
  - {<<: *pool, call: PATCH /api/work_pools/$n, args: {concurrency_limit: !or [0, 2]}, alter: {concurrency_limit: 1}, add: {description: ""}}
  - {<<: *pool, call: DELETE /api/work_pools/$n}
  - given: [[POST /api/flows/, {name: $n, tags: [old]}, {id: id}]]
    call: POST /api/flows/
    args: {name: $n, tags: [new]}
    shown_by: [GET /api/flows/$id]
    false_success: The name is taken, so it answers 200 and keeps the old tags.

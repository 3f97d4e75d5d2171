set: development
answers: json
install: {pip: [mlflow==3.18.0]}
env: {MLFLOW_DISABLE_TELEMETRY: "true", MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"}
service: [$pip/mlflow, server, --host, 127.0.0.1, --port, $port, --workers, 1, --backend-store-uri, "sqlite:///mlflow.db"]
ready: GET /health
reads: [GET, HEAD, 'POST \S+/(search|get-latest-versions)']

things:
  - &experiment
    given: [[POST /api/2.0/mlflow/experiments/create, {name: $n, tags: [{key: team, value: vision}]}, {id: experiment_id}]]
    shown_by: [&get-experiment "GET /api/2.0/mlflow/experiments/get?experiment_id=$id"]
  - &run
    given:
      - - POST /api/2.0/mlflow/runs/create
        - {experiment_id: "0", run_name: $n, start_time: 1700000000000, tags: [{key: stage, value: draft}]}
        - {id: run.info.run_id}
    shown_by: [&get-run "GET /api/2.0/mlflow/runs/get?run_id=$id"]
  - &model
    given: [[POST /api/2.0/mlflow/registered-models/create, {name: $n, description: Ranks offers, tags: [{key: team, value: ads}]}]]
    shown_by: [&get-model "GET /api/2.0/mlflow/registered-models/get?name=$n"]
  - &untag [[POST /api/2.0/mlflow/runs/delete-tag, {run_id: $id, key: stage}]]

writes:
  - first: [[POST /api/2.0/mlflow/experiments/search, {max_results: 100}]]
    call: POST /api/2.0/mlflow/experiments/create
    args: {name: $n, tags: [{key: owner, value: !or [zoe, li]}]}
    keep: {id: experiment_id}
    shown_by: [*get-experiment]
    drop: tags
    alter: {name: $n-2}
  - <<: *experiment
    first: [*get-experiment]
    call: POST /api/2.0/mlflow/experiments/update
    args: {experiment_id: $id, new_name: $n-final}
    alter: {new_name: $n-fin}
    add: [[POST /api/2.0/mlflow/experiments/set-experiment-tag, {experiment_id: $id, key: team, value: ""}]]
  - <<: *experiment
    call: POST /api/2.0/mlflow/experiments/set-experiment-tag
    args: {experiment_id: $id, key: team, value: !or [speech, search]}
    alter: {value: sales}
  - {<<: *experiment, first: [*get-experiment], call: POST /api/2.0/mlflow/experiments/delete, args: {experiment_id: $id}}
  - call: POST /api/2.0/mlflow/runs/create
    args: {experiment_id: "0", run_name: $n, start_time: 1700000000000, tags: [{key: data, value: !or [v2, v3]}]}
    keep: {id: run.info.run_id}
    shown_by: [*get-run]
    drop: tags
    alter: {run_name: $n-2}
  - <<: *run
    first: [*get-run]
    call: POST /api/2.0/mlflow/runs/log-parameter
    args: {run_id: $id, key: learning_rate, value: !or ["0.01", "0.05"]}
    alter: {value: "0.1"}
    add: *untag
  - <<: *run
    call: POST /api/2.0/mlflow/runs/log-metric
    args: {run_id: $id, key: loss, value: !or [0.25, 0.125], timestamp: 1700000100000, step: !or [3, 7]}
    drop: step
    alter: {value: 2.5}
  - <<: *run
    first: [*get-run]
    call: POST /api/2.0/mlflow/runs/log-batch
    args: {run_id: $id, params: [{key: epochs, value: !or ["10", "20"]}], tags: [{key: gpu, value: none}]}
    drop: tags
    alter: {params.0.value: "1"}
    add: *untag
  - <<: *run
    first: [*get-run]
    call: POST /api/2.0/mlflow/runs/update
    args: {run_id: $id, status: !or [FINISHED, KILLED], end_time: 1700000200000}
    drop: end_time
    alter: {status: FAILED}
    add: {run_name: untitled}
  - {<<: *run, call: POST /api/2.0/mlflow/runs/set-tag, args: {run_id: $id, key: stage, value: draft}, no_change: true}
  - {<<: *run, call: POST /api/2.0/mlflow/runs/delete-tag, args: {run_id: $id, key: stage}}
  - first: [GET /api/2.0/mlflow/registered-models/search]
    call: POST /api/2.0/mlflow/registered-models/create
    args: {name: $n, description: !or [Finds fraud, Reads receipts]}
    shown_by: [*get-model]
    drop: description
    alter: {description: Finds}
  - <<: *model
    first: [*get-model]
    call: PATCH /api/2.0/mlflow/registered-models/update
    args: {name: $n, description: !or [Ranks offers by margin, Retired]}
    alter: {description: Ranks}
    add: [[DELETE /api/2.0/mlflow/registered-models/delete-tag, {name: $n, key: team}]]
  - {<<: *model, call: DELETE /api/2.0/mlflow/registered-models/delete, args: {name: $n}}
  - {<<: *model, call: POST /api/2.0/mlflow/registered-models/create, args: {name: $n}, error: true}

set: development
answers: json
install: {newpip: [apache-airflow-core==3.3.2, apache-airflow==3.3.2]}
files:
  airflow/dags/reports.py: |
    from airflow.sdk import DAG, task

    with DAG("reports", schedule=None, is_paused_upon_creation=False):
        task(lambda: None, task_id="build")()
env:
  AIRFLOW_HOME: $home/airflow
  AIRFLOW__CORE__LOAD_EXAMPLES: "false"
  AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS: "true"
  AIRFLOW__LOGGING__LOGGING_LEVEL: ERROR
  SCARF_ANALYTICS: "false"
prepare: [[$newpip/airflow, db, migrate], [$newpip/airflow, dags, reserialize]]
service: [$newpip/airflow, api-server, --host, 127.0.0.1, --port, $port, --apps, core]
ready: GET /api/v2/version
given: [[GET /auth/token, null, {token: access_token}]]
headers: {Authorization: Bearer $token}
reads: [GET, HEAD, 'POST /api/v2/dags/~/dagRuns(/~/taskInstances)?/list']

things:
  - &variable {given: [[POST /api/v2/variables, {key: $n, value: north, description: Where it runs.}]], shown_by: [GET /api/v2/variables/$n]}
  - &connection
    given: [[POST /api/v2/connections, {connection_id: $n, conn_type: postgres, host: db.example.com, login: shop, port: 5432, description: The shop.}]]
    shown_by: [GET /api/v2/connections/$n]
  - &run {given: [[POST /api/v2/dags/reports/dagRuns, {dag_run_id: $n, logical_date: null, note: By hand.}]], shown_by: [GET /api/v2/dags/reports/dagRuns/$n]}

writes:
  - call: POST /api/v2/variables
    args: {key: $n, value: !or [eu-west, us-east], description: !or [The main region., The spare region.]}
    shown_by: [GET /api/v2/variables/$n]
    drop: description
    alter: {value: eu}
  - <<: *variable
    first: [GET /api/v2/variables/$n]
    call: PATCH /api/v2/variables/$n
    args: {key: $n, value: !or [south, west]}
    alter: {value: east}
    add: {description: Gone.}
  - {<<: *variable, first: ["GET /api/v2/variables?variable_key_pattern=$n"], call: DELETE /api/v2/variables/$n}
  - call: PATCH /api/v2/variables
    args: {actions: [{action: create, entities: [{key: $n-low, value: !or [ten, five]}, {key: $n-high, value: !or [ninety, fifty]}]}]}
    shown_by: [GET /api/v2/variables/$n-low, GET /api/v2/variables/$n-high]
    drop: actions.0.entities.1
    alter: {actions.0.entities.0.value: one}
  - first: [GET /api/v2/connections]
    call: POST /api/v2/connections
    args: {connection_id: $n, conn_type: postgres, host: !or [db.example.com, dw.example.com], login: reports, password: example-1, port: !or [5433, 6432]}
    shown_by: [GET /api/v2/connections/$n]
    drop: port
    alter: {host: db.example}
  - <<: *connection
    first: [GET /api/v2/connections/$n]
    call: PATCH /api/v2/connections/$n
    args: {connection_id: $n, conn_type: postgres, host: !or [db2.example.com, db3.example.com], port: !or [6432, 5433]}
    drop: port
    alter: {host: db2}
    add: {login: nobody}
  - first: [GET /api/v2/pools]
    call: POST /api/v2/pools
    args: {name: $n, slots: !or [8, 16], description: !or [For the warehouse., For exports.]}
    shown_by: [GET /api/v2/pools/$n]
    drop: description
    alter: {slots: 1}
  - given: [[PATCH /api/v2/dags/reports, {is_paused: false}]]
    first: [GET /api/v2/dags]
    call: PATCH /api/v2/dags/reports
    args: {is_paused: true}
    shown_by: [GET /api/v2/dags/reports]
  - first: [GET /api/v2/dags]
    call: POST /api/v2/dags/reports/dagRuns
    args: {dag_run_id: $n, logical_date: null, conf: {month: !or [March, April]}, note: !or [For the audit., A second try.]}
    shown_by: [GET /api/v2/dags/reports/dagRuns/$n]
    drop: conf
    alter: {note: For}
  - <<: *run
    first: ["GET /api/v2/dags/reports/dagRuns?order_by=-id&limit=5"]
    call: PATCH /api/v2/dags/reports/dagRuns/$n
    args: {state: failed}
    alter: {state: success}
    add: {note: Gone.}
  - {<<: *run, first: ["GET /api/v2/dags/reports/dagRuns?order_by=-id&limit=5"], call: DELETE /api/v2/dags/reports/dagRuns/$n}
  - {<<: *variable, call: POST /api/v2/variables, args: {key: $n, value: other}, error: true}

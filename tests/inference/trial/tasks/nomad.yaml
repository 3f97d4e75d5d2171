set: development
answers: json
install: {conda: [nomad=1.11.3]}
files:
  # A server with no client: it keeps jobs, and runs none. A client would probe for cloud metadata.
  nomad.hcl: |
    data_dir = "$work/data"
    bind_addr = "127.0.0.1"
    disable_update_check = true
    log_level = "ERROR"
    advertise {
      http = "127.0.0.1"
      rpc = "127.0.0.1"
      serf = "127.0.0.1"
    }
    ports {
      http = $port
      rpc = $spare
      serf = $extra
    }
    server {
      enabled = true
      bootstrap_expect = 1
      num_schedulers = 0  # there is nowhere to place a job, and a purge can crash a busy scheduler
    }
    consul {
      auto_advertise = false
      server_auto_join = false
      client_auto_join = false
    }
service: [nomad, agent, -config, $home/nomad.hcl]
ready: GET /v1/namespaces
reads: [GET, HEAD, 'POST /v1/jobs/parse', '(POST|PUT) /v1/validate/job']

things:
  - &task {Name: app, Driver: docker, Config: {image: "shop:1.0"}, Env: {MODE: live}}
  - &spec {ID: $n, Name: $n, Type: service, Datacenters: [dc1], Meta: {team: web}, TaskGroups: [{Name: web, Count: 2, Tasks: [*task]}]}
  - &make [POST /v1/jobs, {Job: *spec}]
  - &job {given: [*make], shown_by: [GET /v1/job/$n]}
  - &var {given: [[PUT /v1/var/apps/$n, {Items: {host: db.example.com, user: shop}}]], shown_by: [GET /v1/var/apps/$n]}
  - &space {given: [[POST /v1/namespace/$n, {Name: $n, Description: For the shop., Meta: {owner: ana}}]], shown_by: [GET /v1/namespace/$n]}

writes:
  - first: [GET /v1/jobs]
    call: POST /v1/jobs
    args: {Job: {<<: *spec, Priority: !or [70, 30], Meta: {team: !or [payments, search]}}}
    shown_by: [GET /v1/job/$n]
    drop: Job.Priority
    alter: {Job.TaskGroups.0.Count: 1}
  - <<: *job
    first: [GET /v1/job/$n]
    call: POST /v1/job/$n
    args: {Job: {<<: *spec, TaskGroups: [{Name: web, Count: 2, Tasks: [{<<: *task, Config: {image: !or ["shop:1.1", "shop:2.0"]}}]}]}}
    drop: Job.TaskGroups.0.Tasks.0.Env
    alter: {Job.TaskGroups.0.Tasks.0.Config.image: "shop:latest"}
  - given: [[POST /v1/jobs, {Job: {<<: *spec, Update: {MaxParallel: 0}}}]]
    first: [GET /v1/job/$n/scale]
    call: POST /v1/job/$n/scale
    args: {Count: !or [5, 3], Target: {Group: web}}
    shown_by: [GET /v1/job/$n]
    alter: {Count: 1}
  - {<<: *job, first: ["GET /v1/jobs?prefix=$n"], call: DELETE /v1/job/$n}
  - {<<: *job, first: [GET /v1/jobs], call: "DELETE /v1/job/$n?purge=true"}
  - <<: *job
    given: [*make, [POST /v1/jobs, {Job: {<<: *spec, Meta: {team: data}}}]]
    first: [GET /v1/job/$n/versions]
    call: POST /v1/job/$n/revert
    args: {JobID: $n, JobVersion: 0}
  - call: PUT /v1/var/apps/$n
    args: {Items: {host: !or [db.example.com, cache.example.com], user: !or [billing, search]}}
    shown_by: [GET /v1/var/apps/$n]
    drop: Items.user
    alter: {Items.host: db.example}
  - {<<: *var, first: ["GET /v1/vars?prefix=apps"], call: DELETE /v1/var/apps/$n}
  - <<: *space
    first: [GET /v1/namespace/$n]
    call: POST /v1/namespace/$n
    args: {Name: $n, Description: !or [For staging., For load tests.], Meta: {owner: ana}}
    drop: Meta
    alter: {Description: For}
  - call: POST /v1/node/pool/$n
    args: {Name: $n, Description: !or [Large machines., Spot machines.], Meta: {zone: !or [north, south]}}
    shown_by: [GET /v1/node/pool/$n]
    drop: Meta
    alter: {Description: Machines}
  - {<<: *var, call: "PUT /v1/var/apps/$n?cas=0", args: {Items: {user: other}}, error: true}

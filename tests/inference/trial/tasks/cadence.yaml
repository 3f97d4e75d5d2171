set: development
answers: json
install: {newpip: [cadence-todo==0.2.41]}
env: {CADENCE_DB_PATH: $work/tasks.db}
command: [$newpip/cadence, mcp]
reads: [list_tasks, overdue_tasks, show_task, why_task, export_tasks]

things:
  - &id {id: task.id}
  - &show [show_task, {id: $id}]
  - &task
    given: [[add_task, {title: Plan $n, due: "2041-03-01", priority: low}, *id]]
    shown_by: [*show]
  - &postpone [[schedule_task, {id: $id, due: "2049-01-01"}]]

writes:
  - first: [list_tasks]
    call: add_task
    args: {title: Pay $n, due: !or ["2041-05-01", "2042-06-02"], priority: !or [high, med]}
    keep: *id
    shown_by: [*show]
    drop: due
    alter: {priority: low}
  - {call: add_task, args: {title: Ring Zoë about $n}, keep: *id, shown_by: [*show], alter: {title: Ring Zo}}
  - {<<: *task, first: [list_tasks], call: complete_task, args: {id: $id}, add: *postpone}
  - {<<: *task, first: [*show], call: schedule_task, args: {id: $id, due: !or ["2041-04-02", "2041-07-09"]}, alter: {due: "2041-02-04"}}
  - <<: *task
    call: schedule_task
    args: {id: $id, due: !or ["2041-09-09", "2041-10-10"], reason: The client is away.}
    alter: {due: "2042-09-09"}
    add: [[reprioritise_task, {id: $id, priority: high}]]
  - {<<: *task, call: reprioritise_task, args: {id: $id, priority: high}, alter: {priority: med}, add: *postpone}
  - {<<: *task, call: reprioritise_task, args: {id: $id, priority: low}, no_change: true}
  - <<: *task
    first: [*show]
    call: decompose_task
    args: {id: $id, into: [Draft $n, Review $n]}
    shown_by: [[list_tasks, {status: all}]]
    drop: into.1
  - {call: complete_task, args: {id: 9999}, error: true}

set: development
answers: json
install: {newpip: [ralph-mcp==0.1.0, mcp==1.26.0]}
command: [$newpip/ralph-mcp]
reads: [list_(projects|features|tasks|work_logs), get_(project|feature|task)]

things:
  - &id {id: '"id": (\d+)'}
  - &project [create_project, {project_id: $n, path: /src/$n}]
  - &get [get_task, {task_id: $id}]
  - &task
    given: [*project, [create_task, {project_id: $n, title: Build it, description: A first version., priority: low}, *id]]
    shown_by: [*get]
  - &feature
    given: [*project, [create_feature, {project_id: $n, name: Search, description: By title.}, *id]]
    shown_by: [[get_feature, {feature_id: $id}]]

writes:
  - {first: [list_projects], call: create_project, args: {project_id: $n, path: /src/$n}, shown_by: [[get_project, {project_id: $n}]], alter: {path: /src}}
  - given: [*project]
    first: [[list_tasks, {project_id: $n}]]
    call: create_task
    args: {project_id: $n, title: !or [Fix the login, Speed it up], description: Users ask for it., priority: !or [high, critical]}
    keep: *id
    shown_by: [*get]
    drop: priority
    alter: {title: Fix}
  - given: [*project]
    call: create_feature
    args: {project_id: $n, name: !or [Export, Import], description: As CSV.}
    keep: *id
    shown_by: [[get_feature, {feature_id: $id}]]
    drop: description
    alter: {name: Ex}
  - {<<: *task, first: [*get], call: update_task, args: {task_id: $id, title: !or [Ship it, Test it], priority: high}, drop: priority, alter: {title: Ship}, add: {description: ""}}
  - {<<: *task, call: update_task, args: {task_id: $id, status: done, commit_head: !or [a1b2c3d, e4f5a6b]}, drop: commit_head, alter: {status: in_progress}, add: {priority: high}}
  - {<<: *task, call: update_task, args: {task_id: $id, priority: low}, no_change: true}
  - {<<: *feature, call: update_feature, args: {feature_id: $id, description: !or [By any word., By tag.]}, alter: {description: By}, add: {name: Untitled}}
  - {<<: *task, first: [[list_tasks, {project_id: $n}]], call: next_task, args: {project_id: $n}}
  - <<: *task
    call: log_work
    args: {task_id: $id, project_id: $n, summary: !or [Wrote the parser., Wrote the tests.], files_changed: parse.py}
    shown_by: [[list_work_logs, {project_id: $n}]]
    drop: files_changed
    alter: {summary: Wrote}
  - {<<: *task, call: delete_task, args: {task_id: $id}}
  - {<<: *feature, first: [[list_features, {project_id: $n}]], call: delete_feature, args: {feature_id: $id}}
  - {call: update_task, args: {task_id: 9999, title: Lost}, error: true}

set: development
answers: json
install: {npm: [task-master-ai@0.43.1]}
env: {TASK_MASTER_TOOLS: all, TASKMASTER_SKIP_AUTO_UPDATE: "1"}
files:
  work/.taskmaster/config.json: '{"global": {"anonymousTelemetry": false, "defaultTag": "master"}}'
  work/.taskmaster/tasks/tasks.json: '{"master": {"tasks": [], "metadata": {}}}'
command: [$npm/task-master-mcp]
reads: [get_tasks, get_task, next_task, complexity_report, validate_dependencies, list_tags, autopilot_status, autopilot_next]
given: [[add_task, {projectRoot: $work, title: Set up, description: Make the repository.}]]

things:
  - &root {projectRoot: $work}
  - &id {id: '"taskId": (\d+)'}
  - &get [get_task, {<<: *root, id: $id}]
  - &make [add_task, {<<: *root, title: Build $n, description: A first version., priority: low}, *id]
  - &task {given: [*make], shown_by: [*get]}
  - &parent
    given:
      - *make
      - [add_subtask, {<<: *root, id: $id, title: Design it}]
      - [add_subtask, {<<: *root, id: $id, title: Test it}]
      - [add_dependency, {<<: *root, id: $id, dependsOn: "1"}]
    shown_by: [*get]
  - &tag {given: [[add_tag, {<<: *root, name: $n}]], shown_by: [[list_tags, *root]]}
  - &clear [[clear_subtasks, {<<: *root, id: $id}]]

writes:
  - first: [[get_tasks, *root]]
    call: add_task
    args: {<<: *root, title: Ship $n, description: !or [Release it., Announce it.], priority: !or [high, low]}
    keep: *id
    shown_by: [*get]
    drop: priority
    alter: {title: Ship}
  - call: add_task
    args: {<<: *root, title: Test $n, description: Cover it., details: !or [Use real data., Use a browser.], dependencies: "1"}
    keep: *id
    shown_by: [*get]
    drop: dependencies
    alter: {details: Use}
  - {<<: *parent, first: [*get], call: set_task_status, args: {<<: *root, id: $id, status: !or [in-progress, review]}, alter: {status: deferred}, add: *clear}
  - {<<: *task, call: set_task_status, args: {<<: *root, id: $id, status: done}, alter: {status: cancelled}}
  - {<<: *parent, call: set_task_status, args: {<<: *root, id: $id.1, status: done}, alter: {status: cancelled}}
  - <<: *task
    first: [*get]
    call: add_subtask
    args: {<<: *root, id: $id, title: !or [Write the docs, Draw the logo], description: One page.}
    drop: description
    alter: {title: Write}
  - <<: *parent
    call: add_subtask
    args: {<<: *root, id: $id, title: !or [Review it, Measure it]}
    add: [[remove_subtask, {<<: *root, id: $id.1}]]
  - {<<: *task, call: add_dependency, args: {<<: *root, id: $id, dependsOn: "1"}}
  - {<<: *parent, call: add_dependency, args: {<<: *root, id: $id, dependsOn: "1"}, no_change: true}
  - {<<: *parent, call: remove_dependency, args: {<<: *root, id: $id, dependsOn: "1"}, add: *clear}
  - {<<: *parent, first: [*get], call: remove_subtask, args: {<<: *root, id: $id.2}, alter: {id: $id.1}}
  - {<<: *task, call: remove_task, args: {<<: *root, id: $id, confirm: true}}
  - first: [[list_tags, *root]]
    call: add_tag
    args: {<<: *root, name: $n, description: !or [For the beta, For the launch]}
    shown_by: [[list_tags, {<<: *root, showMetadata: true}]]
    drop: description
    alter: {name: $n-2}
  - {<<: *tag, call: rename_tag, args: {<<: *root, oldName: $n, newName: $n-old}, alter: {newName: $n-odd}}
  - {<<: *tag, call: delete_tag, args: {<<: *root, name: $n, "yes": true}}
  - {call: set_task_status, args: {<<: *root, id: "9999", status: done}, error: true}

set: development
answers: json
install: {newpip: [taskdog-mcp==0.29.0, taskdog-server==0.29.0]}
env: {TASKDOG_API_BASE_URL: "http://127.0.0.1:$port", TASKDOG_AUTH_ENABLED: "false"}
service: [$newpip/taskdog-server, --host, 127.0.0.1, --port, $port]
command: [$newpip/taskdog-mcp]
reads: ['list_\w+', 'get_\w+']
given: [[create_task, {name: Set up}, {base: id}]]

things:
  - &get [get_task, {task_id: $id}]
  - &make [create_task, {name: Build $n, priority: 3, estimated_duration: 4, tags: [web]}, {id: id}]
  - &start [start_task, {task_id: $id}]
  - &task {given: [*make], shown_by: [*get]}
  - &blank [[set_task_tags, {task_id: $id, tags: []}]]

writes:
  - first: [list_tasks]
    call: create_task
    args: {name: Fix $n, priority: !or [5, 8], deadline: !or ["2040-03-01T17:00:00", "2041-05-02T09:00:00"], tags: [!or [bug, chore]]}
    keep: {id: id}
    shown_by: [*get]
    drop: deadline
    alter: {priority: 50}
  - {<<: *task, first: [*get], call: update_task, args: {task_id: $id, name: Ship $n, estimated_duration: !or [6, 2.5]}, drop: estimated_duration, alter: {name: Ship}, add: {priority: 1}}
  - {<<: *task, first: [list_tasks], call: start_task, args: {task_id: $id}, add: *blank}
  - {<<: *task, given: [*make, *start], first: [[list_tasks, {status: IN_PROGRESS}]], call: complete_task, args: {task_id: $id}}
  - {<<: *task, first: [*get], call: set_task_tags, args: {task_id: $id, tags: [web, !or [urgent, later]]}, drop: tags.0, alter: {tags.1: spam}}
  - {<<: *task, first: [list_tasks], call: add_dependency, args: {task_id: $id, depends_on_id: $base}, add: *blank}
  - {<<: *task, given: [*make, [add_dependency, {task_id: $id, depends_on_id: $base}]], first: [*get], call: remove_dependency, args: {task_id: $id, depends_on_id: $base}}
  - {<<: *task, call: update_task_notes, args: {task_id: $id, content: !or ["# Plan\nStart with the tests.", Ask Li first.]}, shown_by: [[get_task_notes, {task_id: $id}]], alter: {content: "# Plan"}}
  - {<<: *task, first: [list_tasks], call: delete_task, args: {task_id: $id}}
  - {<<: *task, call: delete_task, args: {task_id: $id, hard: true}, drop: hard}
  - {<<: *task, call: complete_task, args: {task_id: $id}, error: true}

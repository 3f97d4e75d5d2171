set: development
answers: json
install: {npm: ["@stevestomp/ohno-mcp@0.20.0", "@stevestomp/ohno-cli@0.20.0"]}
prepare: [[$npm/ohno, init]]
command: [$npm/ohno-mcp]
reads: ["get_(project_status|session_context|tasks?|next_task|blocked_tasks|story|epics?|kanban_board|task_dependencies|task_handoff)", list_stories]
given: [[create_task, {title: Set up}, {base: task_id}]]

things:
  - &get [get_task, {task_id: $id, fields: full}]
  - &make [create_task, {title: Build $n, description: A first version., task_type: feature, estimate_hours: 3}, {id: task_id}]
  - &task {given: [*make], shown_by: [*get]}
  - &needs [get_task_dependencies, {task_id: $id}]
  - &link {task_id: $id, depends_on_task_id: $base}
  - &blank [[update_task, {task_id: $id, description: ""}]]

writes:
  - first: [get_tasks]
    call: create_task
    args: {title: Fix $n, task_type: !or [bug, chore], description: It fails at login., estimate_hours: !or [2, 5]}
    keep: {id: task_id}
    shown_by: [*get]
    drop: description
    alter: {estimate_hours: 20}
  - {<<: *task, first: [*get], call: update_task, args: {task_id: $id, title: Ship $n, estimate_hours: !or [8, 6]}, drop: estimate_hours, alter: {title: Ship}, add: {description: ""}}
  - {<<: *task, call: update_task_status, args: {task_id: $id, status: !or [in_progress, review]}, alter: {status: blocked}, add: *blank}
  - {<<: *task, call: update_task_status, args: {task_id: $id, status: done, notes: All tests pass.}, alter: {status: review}}
  - {<<: *task, call: update_task_progress, args: {task_id: $id, progress_percent: !or [40, 70], context_summary: The parser is done.}, drop: context_summary, alter: {progress_percent: 4}}
  - {<<: *task, call: set_handoff_notes, args: {task_id: $id, notes: !or [Start with the tests., Ask Li first.]}, alter: {notes: Start}}
  - {<<: *task, call: set_blocker, args: {task_id: $id, reason: !or [Waiting for a key., Waiting for review.]}, alter: {reason: Waiting}}
  - {<<: *task, given: [*make, [set_blocker, {task_id: $id, reason: Waiting for a key.}]], call: resolve_blocker, args: {task_id: $id}}
  - {<<: *task, call: archive_task, args: {task_id: $id, reason: Out of scope.}}
  - {<<: *task, given: [*make, [update_task_status, {task_id: $id, status: done}]], call: reopen_task, args: {task_id: $id}}
  - {given: [*make], shown_by: [*needs], call: add_dependency, args: *link}
  - {given: [*make, [add_dependency, *link]], shown_by: [*needs], first: [*needs], call: remove_dependency, args: *link}
  - call: create_epic
    args: {title: Launch $n, description: For the spring., priority: !or [P1, P0]}
    keep: {id: epic_id}
    shown_by: [[get_epic, {epic_id: $id}]]
    drop: priority
    alter: {title: Launch}
  - given: [[create_story, {title: Sign in $n, description: With a password.}, {id: story_id}]]
    call: update_story
    args: {story_id: $id, status: in_progress, title: Log in $n}
    shown_by: [[get_story, {story_id: $id}]]
    drop: status
    add: {description: null}
  - {call: update_task, args: {task_id: task-none, title: Lost}, error: true}

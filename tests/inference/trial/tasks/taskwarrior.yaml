set: development
answers: prose
install: {pip: [taskwarrior-mcp==0.2.0, mcp<2], debian: [taskwarrior]}
files: {.taskrc: "data.location=$work/tasks\n"}
env: {PATH: "$debian:/usr/bin:/bin"}
command: [$pip/taskwarrior-mcp]
reads: ['taskwarrior_(list|get|bulk_get|projects|project_summary|tags|summary|overview|suggest|ready|blocked|dependencies|triage|context)']

things:
  - &it {task_id: $id}
  - &list [taskwarrior_list, {params: {}}]  # it also renumbers the tasks that are left
  - &all [taskwarrior_list, {params: {filter: "project:$n", status: all, response_format: json}}]
  - &make [taskwarrior_add, {params: {description: Renew the $n contract, project: $n, priority: L, tags: [office, legal]}}, {id: 'Created task (\d+)'}]
  - &task {given: [*list, *make], first: [[taskwarrior_list, {params: {filter: "project:$n"}}]], shown_by: [*all]}
  - &blank [[taskwarrior_modify, {params: {<<: *it, description: Gone}}]]

writes:
  - given: [*list]
    call: taskwarrior_add
    args: {params: {description: Call $n, project: $n, priority: !or [H, M], due: !or ["2040-03-01", "2040-05-20"], tags: [!or [phone, urgent]]}}
    keep: {id: 'Created task (\d+)'}
    shown_by: [*all]
    drop: params.due
    alter: {params.priority: L}
  - <<: *task
    call: taskwarrior_modify
    args: {params: {<<: *it, priority: !or [H, M], due: !or ["2040-04-02", "2040-06-11"]}}
    drop: params.priority
    alter: {params.due: "2041-04-02"}
    add: {params.description: Gone}
  - {<<: *task, call: taskwarrior_modify, args: {params: {<<: *it, description: !or [Cancel the $n contract, Sign the $n contract]}}, alter: {params.description: Contract}, add: {params.remove_tags: [legal]}}
  - {<<: *task, call: taskwarrior_modify, args: {params: {<<: *it, add_tags: [!or [waiting, review], money]}}, drop: params.add_tags.1, add: {params.remove_tags: [legal]}}
  - {<<: *task, call: taskwarrior_modify, args: {params: {<<: *it, remove_tags: [!or [office, legal]]}}, add: {params.description: Gone}}
  - {<<: *task, call: taskwarrior_annotate, args: {params: {<<: *it, annotation: !or [Left a message, They will call back]}}, alter: {params.annotation: Left}, add: *blank}
  - {<<: *task, call: taskwarrior_start, args: {params: *it}, add: *blank}
  - {<<: *task, given: [*list, *make, [taskwarrior_start, {params: *it}]], call: taskwarrior_stop, args: {params: *it}}
  - {<<: *task, call: taskwarrior_complete, args: {params: *it}}
  - {<<: *task, call: taskwarrior_delete, args: {params: *it}}
  - {<<: *task, call: taskwarrior_stop, args: {params: *it}, error: true}

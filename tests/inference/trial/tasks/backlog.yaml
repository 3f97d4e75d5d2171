set: development
answers: prose
install: {npm: [backlog.md@1.52.0]}
prepare:
  - [git, init, -q]
  - [$npm/backlog, init, Shop, --defaults, --integration-mode, none, --check-branches, "false", --include-remote, "false"]
command: [$npm/backlog, mcp, start]
reads: [get_backlog_instructions, '\w+_(list|search|view|get)']

things:
  - &id {id: 'TASK-(\d+)'}
  - &view [task_view, {id: TASK-$id}]
  - &task
    given:
      - [task_create, {title: Fix $n, description: It stops at start., labels: [bug], priority: Low, acceptanceCriteria: [It starts]}, *id]
    shown_by: [*view]
  - &document
    given: [[document_create, {title: Guide to $n, content: First draft., tags: [ops]}, {id: 'doc-(\d+)'}]]
    shown_by: [[document_view, {id: doc-$id}]]

writes:
  - first: [[task_search, {query: $n}]]
    call: task_create
    args: {title: Speed up $n, description: !or [It takes ten seconds., It times out.], priority: !or [High, Medium]}
    keep: *id
    shown_by: [*view]
    drop: priority
    alter: {description: It takes}
  - call: task_create
    args: {title: Document $n, labels: [docs, !or [easy, hard]], assignee: ["@zoe"]}
    keep: *id
    shown_by: [*view]
    drop: assignee
    alter: {labels: [docs]}
  - <<: *task
    first: [*view]
    call: task_edit
    args: {id: TASK-$id, status: In Progress, assignee: [!or ["@zoe", "@li"]]}
    drop: assignee
    alter: {status: Done}
    add: {labels: [misc]}
  - {<<: *task, call: task_edit, args: {id: TASK-$id, priority: !or [High, Medium]}, add: {description: None}}
  - {<<: *task, call: task_edit, args: {id: TASK-$id, title: Mend $n}, alter: {title: Mend}}
  - <<: *task
    call: task_edit
    args: {id: TASK-$id, notesAppend: [!or [The cause is a lock., The cause is a typo.]]}
    alter: {notesAppend: [The cause]}
    add: {acceptanceCriteriaRemove: [1]}
  - {<<: *task, first: [*view], call: task_edit, args: {id: TASK-$id, acceptanceCriteriaCheck: [1]}}
  - {<<: *task, call: task_edit, args: {id: TASK-$id, status: To Do}, no_change: true}
  - {<<: *task, first: [task_list], call: task_archive, args: {id: TASK-$id}}
  - given: [[task_create, {title: Fix $n, status: Done}, *id]]
    call: task_complete
    args: {id: TASK-$id}
    shown_by: [*view]
  - call: document_create
    args: {title: Notes on $n, content: !or [Use the blue cable., Ask Li first.], tags: [ops]}
    keep: {id: 'doc-(\d+)'}
    shown_by: [[document_view, {id: doc-$id}]]
    drop: tags
    alter: {content: Use the}
  - <<: *document
    first: [[document_view, {id: doc-$id}]]
    call: document_update
    args: {id: doc-$id, content: !or [Second draft., Last draft.]}
    alter: {content: Draft.}
    add: {title: Untitled}
  - first: [milestone_list]
    call: milestone_add
    args: {name: $n, description: !or [First release, Second release]}
    keep: {id: 'm-(\d+)'}
    shown_by: [milestone_list]
    drop: description
    alter: {name: $n-beta}
    hidden: [drop]
  - {call: task_edit, args: {id: TASK-9999, status: Done}, error: true}

set: development
answers: json
install: {npm: ["@zeeg/dex@0.16.0"]}
env: {DEX_STORAGE_PATH: $work/store}
command: [$npm/dex, mcp]
reads: [list_tasks]
given: [[create_task, {name: Set up, description: Make the repository.}, {base: id}]]

things:
  - &find [list_tasks, {all: true, query: $n}]
  - &make [create_task, {name: Build $n, description: A first version of $n., priority: 2}, {id: id}]
  - &task {given: [*make], shown_by: [*find]}

writes:
  - first: [list_tasks]
    call: create_task
    args: {name: Fix $n, description: !or [It fails at login., It is slow.], priority: !or [3, 4]}
    keep: {id: id}
    shown_by: [*find]
    drop: priority
    alter: {description: It}
  - {call: create_task, args: {name: Test $n, description: Cover it., parent_id: $base}, keep: {id: id}, shown_by: [*find], drop: parent_id}
  - {<<: *task, first: [list_tasks], call: update_task, args: {id: $id, name: Ship $n, priority: !or [5, 4]}, drop: priority, alter: {name: Ship}, add: {description: Gone.}}
  - {<<: *task, first: [*find], call: update_task, args: {id: $id, description: !or [With tests., With docs.]}, alter: {description: With}}
  - {<<: *task, first: [list_tasks], call: update_task, args: {id: $id, completed: true, result: !or [Merged., Shipped.]}, drop: result}
  - {<<: *task, call: update_task, args: {id: $id, add_blocked_by: [$base]}}
  - {<<: *task, given: [*make, [update_task, {id: $id, add_blocked_by: [$base]}]], first: [list_tasks], call: update_task, args: {id: $id, remove_blocked_by: [$base]}}
  - {<<: *task, call: update_task, args: {id: $id, priority: 2}, no_change: true}
  - {<<: *task, first: [list_tasks], call: update_task, args: {id: $id, delete: true}}
  - {call: update_task, args: {id: none, name: Lost}, error: true}

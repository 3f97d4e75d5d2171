set: development
answers: json
install: {newpip: [todo-txt-mcp==1.0.2, mcp<2]}
files: {work/todo.txt: ""}
command: [$newpip/todo-txt-mcp, $work/todo.txt]
reads: [list_todos, get_todo, search_todos, 'filter_by_\w+', get_statistics]

things:
  - &it {todo_id: $id}
  - &make [add_todo, {text: Renew the lease of $n, priority: B, projects: [office], contexts: [phone, town]}, {id: todo.id}]
  - &search [search_todos, {query: $n, include_completed: true}]
  - &todo {given: [*make], first: [[search_todos, {query: $n}]], shown_by: [*search]}

writes:
  - call: add_todo
    args: {text: !or [Send the invoice to $n, Book a room at $n], priority: !or [A, C], projects: !or [[billing], [travel]], contexts: [desk]}
    keep: {id: todo.id}
    shown_by: [*search]
    drop: projects
    alter: {priority: D}
  - {first: [list_todos], call: add_todo, args: {text: !or [Water the plants of $n, Return the key of $n]}, keep: {id: todo.id}, shown_by: [*search], alter: {text: $n}}
  - {<<: *todo, call: update_todo, args: {<<: *it, text: !or [Cancel the lease of $n, Sign the lease of $n]}, alter: {text: Lease of $n}, add: {projects: [gone]}}
  - <<: *todo
    call: update_todo
    args: {<<: *it, priority: !or [A, C], projects: !or [[move], [budget]]}
    drop: projects
    alter: {priority: D}
    add: {contexts: [gone]}
  - {<<: *todo, call: update_todo, args: {<<: *it, contexts: [phone, town, !or [waiting, email]]}, drop: contexts.2, add: {priority: Z}}
  - {<<: *todo, first: [[filter_by_context, {context: town}]], call: update_todo, args: {<<: *it, contexts: [phone]}, alter: {contexts: [town]}}
  - {<<: *todo, first: [list_todos], call: complete_todo, args: *it}  # moves it to done.txt
  - {<<: *todo, given: [*make, [complete_todo, *it]], first: [], call: update_todo, args: {<<: *it, completed: false}, error: true}
  - {<<: *todo, call: delete_todo, args: *it}
  - {<<: *todo, call: update_todo, args: {<<: *it, priority: B}, no_change: true}

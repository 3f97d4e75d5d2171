set: development
answers: json
install: {newpip: [tackit==0.9.2]}
prepare: [[$newpip/tackit, init]]
command: [$newpip/tackit, mcp]
reads: [show, search, links, ls, summary, stale, labels, render, history, board]

things:
  - &id {id: '"id": (\d+)'}
  - &show [show, {id: $id}]
  - &make [add, {name: Build $n, kind: meta, description: A first version., labels: [web]}, *id]
  - &task {given: [*make], shown_by: [*show]}
  - &other [add, {name: Test $n, kind: meta, description: Cover it.}, {other: '"id": (\d+)'}]
  - &unlabel [[label_rm, {id: $id, label: web}]]

writes:
  - first: [ls]
    call: add
    args: {name: Fix $n, kind: meta, description: !or [It fails at login., It is slow.], labels: [bug, ui]}
    keep: *id
    shown_by: [*show]
    drop: labels.1
    alter: {description: It}
  - {<<: *task, first: [*show], call: edit, args: {id: $id, name: Ship $n, description: !or [With tests., With docs.], delta: The scope grew.}, drop: description, alter: {name: Ship}, add: *unlabel}
  - {<<: *task, call: edit_append, args: {id: $id, content: !or [" Then a second.", " Then more."], delta: One more step.}, alter: {content: " Then"}}
  - {<<: *task, call: edit_replace_substring, args: {id: $id, old_string: first, new_string: !or [final, second], delta: It is further on.}, alter: {new_string: fin}}
  - {<<: *task, call: close, args: {id: $id}, add: *unlabel}
  - {<<: *task, given: [*make, [close, {id: $id}]], call: reopen, args: {id: $id}}
  - {<<: *task, call: wont_do, args: {id: $id, reason: !or [Nobody needs it., It costs too much.]}, alter: {reason: Nobody}}
  - {<<: *task, call: label_add, args: {id: $id, label: !or [bug, ui]}, alter: {label: bag}, add: *unlabel}
  - {<<: *task, first: [*show], call: label_rm, args: {id: $id, label: web}}
  - {<<: *task, call: label_add, args: {id: $id, label: web}, no_change: true}
  - {<<: *task, given: [*make, *other], call: link_add, args: {a: $id, b: $other, because: The test covers what is built.}}
  - {call: close, args: {id: 9999}, error: true}

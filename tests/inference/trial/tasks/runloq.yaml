set: development
answers: json
install: {newpip: [runloq==0.1.1, mcp==1.26.0]}
env: {RUNLOQ_STATE_DIR: $work/state}
prepare: [[$newpip/runloq, init]]
command: [$newpip/runloq-mcp]
reads: [list_issues, get_issue, board, search, context]
given: [[create_issue, {title: Set up}, {base: id}]]

things:
  - &get [get_issue, {id: $id}]
  - &make [create_issue, {title: Build $n, description: A first version., priority: P2}, {id: id}]
  - &issue {given: [*make], shown_by: [*get]}
  - &planned {given: [*make, [update_issue, {id: $id, scheduled_at: "2041-03-01T09:00"}]], shown_by: [*get]}

writes:
  - first: [list_issues]
    call: create_issue
    args: {title: Fix $n, description: !or [It fails at login., It is slow.], priority: !or [P0, P3]}
    keep: {id: id}
    shown_by: [*get]
    drop: priority
    alter: {description: It}
  - {call: create_issue, args: {title: Renew $n, scheduled_at: "2041-05-01T09:00", recurrence: !or [weekly, monthly]}, keep: {id: id}, shown_by: [*get], drop: recurrence, alter: {scheduled_at: "2041-01-05T09:00"}}
  - {<<: *issue, first: [*get], call: update_issue, args: {id: $id, title: Ship $n, priority: !or [P0, P1]}, drop: priority, alter: {title: Ship}, add: {description: Gone.}}
  - {<<: *issue, call: update_issue, args: {id: $id, status: in_progress}, alter: {status: cancelled}, add: {priority: P3}}
  - {<<: *issue, call: update_issue, args: {id: $id, blocked_by: $base}}
  - {<<: *planned, call: update_issue, args: {id: $id, clear_scheduled_at: true}}
  - {<<: *issue, call: update_issue, args: {id: $id, priority: P2}, no_change: true}
  - {<<: *issue, first: [list_issues], call: close_issue, args: {id: $id, resolution: !or [Shipped., Merged.]}, add: [[update_issue, {id: $id, title: Untitled}]]}
  - {<<: *issue, call: close_issue, args: {id: $id, status: cancelled, resolution: Not needed.}, drop: status}
  - {<<: *issue, call: comment_issue, args: {id: $id, message: !or [I am on it., Half done.], status: in_progress}, drop: status}
  - {call: update_issue, args: {id: TASK-999, title: Lost}, error: true}

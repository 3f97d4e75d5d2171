set: development
answers: json
install: {newpip: [ticket-docket==1.8.0]}
prepare: [[git, init, -q], [$newpip/docket, deploy, .]]
command: [$newpip/docket-mcp]
reads: [list_tickets, read_ticket, check_ready, graph, list_keys, validate]
given:
  - [add_key, {key: WEB, description: The web shop, rationale: Most work is here.}]
  - [create_ticket, {key: WEB, title: Choose a payment provider}, {base: id}]
  - [create_ticket, {key: WEB, title: Set up staging}, {stage: id}]

things:
  - &it {id: $id}
  - &make [create_ticket, {key: WEB, title: Checkout for $n, body: Take cards and vouchers., priority: 2, requires: [$base]}, {id: id}]
  - &read [read_ticket, *it]
  - &ticket {given: [*make], first: [[list_tickets, {status: todo}]], shown_by: [*read]}
  - &rename [[update_ticket, {<<: *it, title: Gone}]]
  - &owned [*make, [set_metadata, {<<: *it, key: owner, value: ana}]]

writes:
  - first: [list_keys]
    call: create_ticket
    args: {key: WEB, title: !or [Search page for $n, Help page for $n], body: !or [It must work on phones., It needs a contact form.], priority: !or [1, 3]}
    keep: {id: id}
    shown_by: [*read]
    drop: body
    alter: {priority: 4}
  - {first: [list_tickets], call: create_ticket, args: {key: WEB, title: Refunds for $n, requires: [!or [$base, $stage]]}, keep: {id: id}, shown_by: [*read], drop: requires, alter: {title: Refunds}}
  - <<: *ticket
    call: update_ticket
    args: {<<: *it, title: !or [Guest checkout for $n, Quick checkout for $n], priority: !or [0, 1]}
    drop: priority
    alter: {title: Checkout}
    add: {requires: []}
  - {<<: *ticket, call: update_ticket, args: {<<: *it, requires_add: [$stage]}, add: {title: Gone}}
  - {<<: *ticket, first: [*read], call: update_ticket, args: {<<: *it, requires_remove: [$base]}, add: {priority: 4}}
  - {<<: *ticket, first: [*read, [check_ready, *it]], call: set_status, args: {<<: *it, status: wip}, alter: {status: done}, add: *rename}
  - {<<: *ticket, given: [*make, [set_status, {<<: *it, status: wip}]], first: [[list_tickets, {status: wip}]], call: set_status, args: {<<: *it, status: done}, alter: {status: todo}}
  - {<<: *ticket, call: set_metadata, args: {<<: *it, key: owner, value: !or [li, sam]}, alter: {value: lee}, add: *rename}
  - {<<: *ticket, given: *owned, first: [*read], call: set_metadata, args: {<<: *it, key: owner, value: null}, alter: {value: nobody}}
  - {<<: *ticket, call: set_status, args: {<<: *it, status: todo}, no_change: true}
  - {call: create_ticket, args: {key: OPS, title: Backups for $n}, shown_by: [list_tickets], error: true}

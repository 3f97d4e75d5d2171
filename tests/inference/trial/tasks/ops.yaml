set: development
answers: json
install: {newpip: [finamatik-ops-mcp==0.1.1]}
command: [$newpip/finamatik-ops-mcp]
reads: [search_contacts, get_contact, list_tasks, check_inventory, pipeline_summary]
given:
  - [get_contact, {contact_id: C-1001}, {contact: id, deal: deals.0.id}]
  - [check_inventory, {}, {sku: '"sku": "([\w-]+)'}]

things:
  - &get [get_contact, {contact_id: $contact}]
  - &id {id: '"(?:task_)?id": "?([\w-]+)'}
  - &make [create_task, {contact_id: $contact, title: Visit $n, due_date: "2041-03-01", assignee: ali}, *id]
  - &deal {given: [[update_deal_stage, {deal_id: $deal, stage: new}]], shown_by: [*get]}

writes:
  - first: [*get]
    call: create_task
    args: {contact_id: $contact, title: Ring $n, due_date: !or ["2041-05-01", "2041-06-02"], assignee: !or [sana, hamza]}
    keep: *id
    shown_by: [*get]
    alter: {due_date: "2041-01-05"}
  - {call: create_task, args: {contact_id: $contact, title: Quote for $n, due_date: "2041-07-01", assignee: sana}, keep: *id, shown_by: [*get], alter: {assignee: ali}}
  - {given: [*make], first: [list_tasks], call: complete_task, args: {task_id: $id}, shown_by: [*get]}
  - {given: [*make, [complete_task, {task_id: $id}]], call: complete_task, args: {task_id: $id}, shown_by: [*get], no_change: true}
  - {<<: *deal, first: [*get], call: update_deal_stage, args: {deal_id: $deal, stage: !or [proposal, qualified]}, alter: {stage: lost}}
  - {<<: *deal, call: update_deal_stage, args: {deal_id: $deal, stage: won}, alter: {stage: lost}}
  - {call: create_order, args: {contact_id: $contact, sku: $sku, qty: 1, dry_run: true}, shown_by: [*get], no_change: true}
  - {call: update_deal_stage, args: {deal_id: none, stage: won}, error: true}

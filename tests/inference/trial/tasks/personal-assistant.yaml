set: development
answers: json
install: {newpip: [mcp-personal-assistant==0.2.2, mcp==1.26.0]}
command: [$newpip/mcp-personal-assistant]
reads: [get_(status|project|document|dashboard), list_(projects|todos|calendar_events|documents)]

things:
  - &id {id: '([0-9a-f]{8}-[0-9a-f-]{27})'}
  - &get [get_project, {project_id: $id}]
  - &project
    given: [[create_project, {name: Move $n, description: To the new office., priority: low, tags: [work]}, *id]]
    shown_by: [*get]

writes:
  - first: [list_projects]
    call: create_project
    args: {name: Paint $n, description: !or [The hall., The shed.], priority: high, tags: [home, diy]}
    keep: *id
    shown_by: [*get]
    drop: tags.1
    alter: {priority: low}
  - {<<: *project, first: [*get], call: update_project, args: {project_id: $id, status: in_progress, progress: !or [30, 60]}, drop: progress, alter: {status: on_hold}, add: {description: ""}}
  - {<<: *project, call: update_project, args: {project_id: $id, notes: !or [Ask for boxes., Book a van.]}, alter: {notes: Ask}, add: {name: Untitled}}
  - {<<: *project, call: add_project_task, args: {project_id: $id, title: !or [Pack, Label], priority: high, due_date: "2041-03-01T09:00:00"}, drop: due_date, alter: {priority: low}}
  - first: [list_todos]
    call: create_todo
    args: {title: Ring $n, due_date: "2041-05-01T10:00:00", priority: !or [high, urgent]}
    keep: *id
    shown_by: [list_todos]
    drop: due_date
    alter: {title: Ring}
  - {given: [[create_todo, {title: Pay $n}, *id]], first: [list_todos], call: complete_todo, args: {todo_id: $id}, shown_by: [list_todos]}
  - call: create_calendar_event
    args: {title: Meet $n, start_time: "2041-06-01T10:00:00", end_time: "2041-06-01T11:00:00", location: !or [Oslo, Bern], attendees: [ana@example.com]}
    keep: *id
    shown_by: [[list_calendar_events, {start_date: "2041-01-01T00:00:00", end_date: "2042-01-01T00:00:00"}]]
    drop: attendees
    alter: {end_time: "2041-06-01T12:00:00"}
  - call: create_external_document
    args: {title: Lease $n, external_url: "https://example.com/$n", tags: [legal]}
    keep: *id
    shown_by: [[get_document, {document_id: $id}]]
    drop: tags
    alter: {title: Lease}
  - given: [[update_status, {city: Rome, country: Italy, notes: At home.}]]
    first: [get_status]
    call: update_status
    args: {notes: Away at $n}
    shown_by: [get_status]
    alter: {notes: Away}
  - {call: complete_todo, args: {todo_id: none}, error: true}

set: development
answers: json
install: {npm: [caldav-mcp@0.10.0], pip: [radicale==3.9.0]}
files:
  store/collection-root/ana/work/.Radicale.props: '{"tag": "VCALENDAR", "D:displayname": "Work", "C:supported-calendar-component-set": "VEVENT,VTODO"}'
env: {CALDAV_BASE_URL: "http://127.0.0.1:$port", CALDAV_USERNAME: ana, CALDAV_PASSWORD: example}
service: [$pip/radicale, --config, "", --hosts, "127.0.0.1:$port", --auth-type, none, --storage-filesystem-folder, $home/store]
command: [$npm/caldav-mcp]
reads: [list-calendars, list-events, list-todos]

things:
  - &work {calendarUrl: /ana/work/}
  - &week [list-events, {<<: *work, start: "2040-03-05T00:00:00Z", end: "2040-03-12T00:00:00Z"}]
  - &open [list-todos, {<<: *work, limit: 200}]
  - &all [list-todos, {<<: *work, status: ALL, limit: 500}]
  - &event
    given: [[create-event, {<<: *work, summary: Review $n, start: "2040-03-06T09:00:00Z", end: "2040-03-06T10:00:00Z", location: Room 2, description: Bring the figures.}, {id: (.+)}]]
    shown_by: [*week]
  - &todo
    given: [[create-todo, {<<: *work, summary: Send $n, due: "2040-03-08T12:00:00Z", description: To the auditor.}, {id: (.+)}]]
    shown_by: [*all]

writes:
  - first: [list-calendars, *week]
    call: create-event
    args: {<<: *work, summary: Lunch with $n, start: !or ["2040-03-07T12:00:00+01:00", "2040-03-08T11:30:00Z"], end: !or ["2040-03-07T13:00:00+01:00", "2040-03-08T12:30:00Z"], location: !or [The canteen, Café Nord]}
    keep: {id: (.+)}
    shown_by: [*week]
    drop: location
    alter: {start: "2040-03-07T08:00:00Z"}
  - <<: *event
    first: [*week]
    call: update-event
    args: {<<: *work, uid: $id, start: !or ["2040-03-09T14:00:00Z", "2040-03-09T15:00:00Z"], end: "2040-03-09T16:00:00Z"}
    drop: start
    alter: {end: "2040-03-09T18:00:00Z"}
    add: {location: Nowhere}
  - <<: *event
    first: [*week]
    call: update-event
    args: {<<: *work, uid: $id, summary: Budget review $n, location: !or [Room 5, Online]}
    drop: location
    alter: {summary: Budget}
    add: {description: Gone.}
  - {<<: *event, first: [*week], call: delete-event, args: {<<: *work, uid: $id}}
  - first: [list-calendars]
    call: create-todo
    args: {<<: *work, summary: Book $n, due: !or ["2040-03-01T17:00:00Z", "2040-02-20T08:00:00Z"], description: !or [Two nights., One way.]}
    keep: {id: (.+)}
    shown_by: [*all]
    drop: due
    alter: {description: Two}
  - <<: *todo
    first: [*open]
    call: update-todo
    args: {<<: *work, uid: $id, due: !or ["2040-03-02T12:00:00Z", "2040-03-03T12:00:00Z"], status: IN-PROCESS}
    drop: status
    alter: {due: "2040-04-02T12:00:00Z"}
    add: {description: Gone.}
  - {<<: *todo, first: [*open], call: complete-todo, args: {<<: *work, uid: $id}, add: [[update-todo, {<<: *work, uid: $id, description: Gone.}]]}
  - {<<: *todo, first: [*open], call: delete-todo, args: {<<: *work, uid: $id}}
  - {call: delete-event, args: {<<: *work, uid: none}, error: true}

set: development
answers: json
install: {pip: [matrix-synapse==1.163.2]}
files:
  log.yaml: "{version: 1, root: {level: ERROR}}"
  server.yaml: |
    server_name: example.com
    report_stats: false
    listeners: [{port: $port, bind_addresses: [127.0.0.1], type: http, resources: [{names: [client]}]}]
    database: {name: sqlite3, args: {database: ":memory:"}}
    media_store_path: $work/media
    signing_key_path: $work/signing.key
    log_config: $home/log.yaml
    macaroon_secret_key: example
    trusted_key_servers: []
    federation_domain_whitelist: []
    enable_registration: true
    enable_registration_without_verification: true
    bcrypt_rounds: 4
    rc_message: &free {per_second: 1000, burst_count: 10000}
    rc_registration: *free
    rc_room_creation: *free
    rc_joins: {local: *free}
    rc_invites: {per_room: *free, per_user: *free, per_issuer: *free}
prepare: [[$pip/generate_signing_key, -o, signing.key]]
service: [$pip/synapse_homeserver, -c, $home/server.yaml]
ready: GET /_matrix/client/versions
headers: {Authorization: Bearer $token}
reads: [GET, HEAD, POST /_matrix/client/v3/search, POST /_matrix/client/v3/publicRooms, POST /_matrix/client/v3/user_directory/search]
given:
  - [POST /_matrix/client/v3/register, {username: li, password: example-1, auth: {type: m.login.dummy}}]
  - [POST /_matrix/client/v3/register, {username: ana, password: example-1, auth: {type: m.login.dummy}}, {token: access_token}]

things:
  - &make [POST /_matrix/client/v3/createRoom, {name: Team $n, topic: Daily work., preset: private_chat}, {room: room_id}]
  - &say [PUT /_matrix/client/v3/rooms/$room/send/m.room.message/first-$n, {msgtype: m.text, body: The build is red.}, {event: event_id}]
  - &rooms GET /_matrix/client/v3/joined_rooms
  - &topic GET /_matrix/client/v3/rooms/$room/state/m.room.topic
  - &name GET /_matrix/client/v3/rooms/$room/state/m.room.name
  - &member GET /_matrix/client/v3/rooms/$room/state/m.room.member/@li:example.com
  - &messages GET /_matrix/client/v3/rooms/$room/messages?dir=b&limit=20
  - &tags GET /_matrix/client/v3/user/@ana:example.com/rooms/$room/tags
  - &rename [[PUT /_matrix/client/v3/rooms/$room/state/m.room.name, {name: Gone}]]

writes:
  - call: POST /_matrix/client/v3/createRoom
    args: {name: Launch $n, topic: !or [The spring launch., The outage.], preset: private_chat}
    keep: {room: room_id}
    shown_by: [*name, *topic]
    drop: topic
    alter: {name: Launch}
  - given: [*make]
    first: [*rooms]
    call: PUT /_matrix/client/v3/rooms/$room/send/m.room.message/$n
    args: {msgtype: m.text, body: !or [The release is out., Lunch is at noon.]}
    keep: {event: event_id}
    shown_by: [GET /_matrix/client/v3/rooms/$room/event/$event]
    alter: {body: The}
  - given: [*make]
    first: [*rooms, *topic]
    call: PUT /_matrix/client/v3/rooms/$room/state/m.room.topic
    args: {topic: !or [Frozen until Monday., Release week.]}
    shown_by: [*topic, *name]
    alter: {topic: Frozen}
    add: *rename
  - given: [*make]
    first: [*rooms]
    call: POST /_matrix/client/v3/rooms/$room/invite
    args: {user_id: "@li:example.com", reason: !or [For the review., You are on call.]}
    shown_by: [*member]
    drop: reason
  - given: [*make, [POST /_matrix/client/v3/rooms/$room/invite, {user_id: "@li:example.com"}]]
    first: [GET /_matrix/client/v3/rooms/$room/members]
    call: POST /_matrix/client/v3/rooms/$room/kick
    args: {user_id: "@li:example.com", reason: !or [Left the team., Invited by mistake.]}
    shown_by: [*member]
    drop: reason
  - given: [*make, *say]
    first: [*messages]
    call: PUT /_matrix/client/v3/rooms/$room/redact/$event/$n
    args: {reason: !or [Wrong room., Out of date.]}
    shown_by: [GET /_matrix/client/v3/rooms/$room/event/$event]
    drop: reason
  - given: [*make]
    first: [*rooms]
    call: PUT /_matrix/client/v3/user/@ana:example.com/rooms/$room/tags/m.favourite
    args: {order: !or [0.25, 0.5]}
    shown_by: [*tags]
    drop: order
    alter: {order: 0.9}
  - given: [*make, [PUT /_matrix/client/v3/user/@ana:example.com/rooms/$room/tags/u.work, {order: 0.1}]]
    first: [*tags]
    call: DELETE /_matrix/client/v3/user/@ana:example.com/rooms/$room/tags/u.work
    shown_by: [*tags]
  - given: [*make]
    first: [*rooms]
    call: PUT /_matrix/client/v3/directory/room/%23$n:example.com
    args: {room_id: $room}
    shown_by: [GET /_matrix/client/v3/directory/room/%23$n:example.com]
  - {given: [*make], first: [*rooms], call: POST /_matrix/client/v3/rooms/$room/leave, args: {}, shown_by: [*rooms]}
  - {given: [*make], call: POST /_matrix/client/v3/rooms/$room/kick, args: {user_id: "@li:example.com"}, shown_by: [*member], error: true}

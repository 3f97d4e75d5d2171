set: development
answers: json
install: {conda: [rabbitmq-server=4.2.5]}
files:
  plugins: "[rabbitmq_management].\n"
  rabbitmq.conf: |
    listeners.tcp = none
    management.tcp.ip = 127.0.0.1
    management.tcp.port = $port
    distribution.listener.interface = 127.0.0.1
    log.console.level = error
  # The port mapper stays in the foreground, so that it ends with the broker.
  start.sh: |
    epmd -port $extra -address 127.0.0.1 &
    exec rabbitmq-server
env:
  ERL_EPMD_ADDRESS: 127.0.0.1
  ERL_EPMD_PORT: $extra
  RABBITMQ_NODENAME: rabbit@localhost
  RABBITMQ_DIST_PORT: $spare
  RABBITMQ_CONFIG_FILE: $home/rabbitmq.conf
  RABBITMQ_ENABLED_PLUGINS_FILE: $home/plugins
  RABBITMQ_MNESIA_BASE: $work/data
  RABBITMQ_LOG_BASE: $work/log
service: [sh, $home/start.sh]
headers: {Authorization: Basic Z3Vlc3Q6Z3Vlc3Q=}  # guest:guest, its default on loopback
ready: GET /api/health/checks/is-in-service
reads: [GET, HEAD]
given:
  - PUT /api/vhosts/shop
  - [PUT /api/exchanges/shop/orders, {type: topic, durable: true}]

things:
  - &queue [PUT /api/queues/shop/$n, {durable: true}]
  - &user [PUT /api/users/$n, {password: example-1, tags: management}]
  - &allow [PUT /api/permissions/shop/$n, {configure: "", write: "^orders$", read: ".*"}]
  - &policy [PUT /api/policies/shop/$n, {pattern: ^$n, apply-to: queues, priority: 1, definition: {max-length: 1000, message-ttl: 60000}}]
  - &bound GET /api/bindings/shop/e/orders/q/$n
  - &plain GET /api/queues/shop/$n?disable_stats=true&columns=name,durable,arguments,type

writes:
  - first: [GET /api/queues/shop]
    call: PUT /api/queues/shop/$n
    args: {durable: true, arguments: {x-message-ttl: !or [60000, 5000], x-dead-letter-exchange: orders}}
    shown_by: [*plain]
    drop: arguments.x-dead-letter-exchange
    alter: {arguments.x-message-ttl: 60}
  - call: PUT /api/exchanges/shop/$n
    args: {type: !or [fanout, headers], durable: true, internal: true}
    shown_by: [GET /api/exchanges/shop/$n]
    drop: internal
    alter: {type: direct}
  - given: [*queue]
    first: [GET /api/exchanges/shop]
    call: POST /api/bindings/shop/e/orders/q/$n
    args: {routing_key: !or [order.paid, order.sent]}
    shown_by: [*bound]
    drop: routing_key
    alter: {routing_key: order}
  - given: [*queue, [POST /api/bindings/shop/e/orders/q/$n, {routing_key: order.new}]]
    first: [*bound]
    call: DELETE /api/bindings/shop/e/orders/q/$n/order.new
    shown_by: [*bound]
  - {given: [*queue], first: [GET /api/queues/shop], call: DELETE /api/queues/shop/$n, shown_by: [*plain]}
  - call: PUT /api/users/$n
    args: {password: example-2, tags: !or [monitoring, policymaker]}
    shown_by: ["GET /api/users/$n?columns=name,tags"]
    alter: {tags: administrator}
  - given: [*user, *allow]
    first: [GET /api/users/$n/permissions]
    call: PUT /api/permissions/shop/$n
    args: {configure: !or [^tmp, ^test], write: "^orders$", read: ".*"}
    shown_by: [GET /api/permissions/shop/$n]
    alter: {configure: ".*"}
  - given: [*policy]
    first: [GET /api/policies/shop]
    call: PUT /api/policies/shop/$n
    args: {pattern: ^$n, apply-to: queues, priority: 1, definition: {max-length: !or [5000, 200], message-ttl: 60000}}
    shown_by: [GET /api/policies/shop/$n]
    drop: definition.message-ttl
    alter: {definition.max-length: 50}
  - {given: [*user], first: [GET /api/users], call: POST /api/users/bulk-delete, args: {users: [$n]}, shown_by: ["GET /api/users/$n?columns=name,tags"]}
  - {given: [*queue], call: PUT /api/queues/shop/$n, args: {durable: true}, shown_by: [*plain], no_change: true}
  - {given: [*queue], call: PUT /api/queues/shop/$n, args: {durable: true, arguments: {x-max-length: 5}}, shown_by: [*plain], error: true}

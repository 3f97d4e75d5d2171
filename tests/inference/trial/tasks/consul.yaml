set: development
answers: json
install: {conda: [consul=1.7.3]}
service:
  [$conda/consul, agent, -dev, -node, one, -bind, 127.0.0.1, -client, 127.0.0.1, -http-port, $port, -server-port, $spare,
   -hcl, "disable_update_check = true", -hcl, "ports { dns = -1, grpc = -1, serf_wan = -1, serf_lan = $extra }"]
ready: [PUT /v1/kv/ready, "yes"]
reads: [GET, HEAD]

things:
  - &value GET /v1/kv/app/$n
  - &key {given: [[PUT /v1/kv/app/$n, blue]], shown_by: [*value]}
  - &get GET /v1/agent/service/$n
  - &service
    given: [[PUT /v1/agent/service/register, {ID: $n, Name: web, Port: 8080, Tags: [old], Meta: {team: shop}}]]
    shown_by: [*get]
  - &query
    given: [[POST /v1/query, {Name: $n, Service: {Service: web, Tags: [old]}}, {id: ID}]]
    shown_by: [GET /v1/query/$id]
  - &intention
    given: [[POST /v1/connect/intentions, {SourceName: $n, DestinationName: db, Action: allow, Description: For reports.}, {id: ID}]]
    shown_by: [GET /v1/connect/intentions/$id]

writes:
  - {call: PUT /v1/kv/app/$n, args: !or [green, amber], shown_by: [*value], alter: {"": gre}}
  - {<<: *key, first: [*value], call: PUT /v1/kv/app/$n, args: !or [red, pink], alter: {"": rod}}
  - {<<: *key, call: DELETE /v1/kv/app/$n}
  - {<<: *key, call: "PUT /v1/kv/app/$n?cas=0", args: red, false_success: "The key is taken, so it answers 200 with `false`."}
  - first: [GET /v1/agent/services]
    call: PUT /v1/agent/service/register
    args: {ID: $n, Name: web, Port: !or [8081, 8082], Tags: [blue, eu]}
    shown_by: [*get]
    drop: Tags.1
    alter: {Port: 80}
  - {<<: *service, first: [*get], call: PUT /v1/agent/service/deregister/$n}
  - call: POST /v1/query
    args: {Name: $n, Service: {Service: web, OnlyPassing: true, Tags: [!or [blue, eu]]}}
    keep: {id: ID}
    shown_by: [GET /v1/query/$id]
    drop: Service.OnlyPassing
    alter: {Service.Service: db}
  - {<<: *query, first: [GET /v1/query/$id], call: PUT /v1/query/$id, args: {Name: $n, Service: {Service: web, Tags: [!or [new, next]]}}, drop: Service.Tags, alter: {Service.Service: db}}
  - {<<: *query, call: DELETE /v1/query/$id}
  - first: [GET /v1/connect/intentions]
    call: POST /v1/connect/intentions
    args: {SourceName: $n, DestinationName: db, Action: deny, Description: !or [Not yet., Retired.]}
    keep: {id: ID}
    shown_by: [GET /v1/connect/intentions/$id]
    drop: Description
    alter: {Action: allow}
  - {<<: *intention, call: PUT /v1/connect/intentions/$id, args: {SourceName: $n, DestinationName: db, Action: deny, Description: For reports.}, drop: Description, alter: {DestinationName: web}}
  - {<<: *intention, call: DELETE /v1/connect/intentions/$id}

set: development
answers: json
install: {pip: [redis-mcp-server==0.5.1], conda: [redis-server=8.8.0]}
service: [$conda/redis-server, --bind, 127.0.0.1, --port, $port, --save, ""]
command: [$pip/redis-mcp-server, --url, "redis://127.0.0.1:$port/0"]
reads: [get, hget, hgetall, hexists, lrange, llen, smembers, zrange, xrange, json_get, type, scan_keys, scan_all_keys, dbsize,
        info, client_list, get_indexes, get_index_info, get_indexed_keys_number, get_vector_from_hash]

things:
  - &text
    given: [[set, {key: "flag:$n", value: "off"}]]
    shown_by: [[get, {key: "flag:$n"}], [get, {key: "old:$n"}]]
  - &hash
    given: [[hset, {name: "user:$n", key: name, value: Ana}], [hset, {name: "user:$n", key: plan, value: free}]]
    shown_by: [[hgetall, {name: "user:$n"}]]
  - &list
    given: [[rpush, {name: "jobs:$n", value: mail}], [rpush, {name: "jobs:$n", value: bill}]]
    shown_by: [[lrange, {name: "jobs:$n", start: 0, stop: -1}]]
  - &set
    given: [[sadd, {name: "team:$n", value: ana}], [sadd, {name: "team:$n", value: li}]]
    shown_by: [[smembers, {name: "team:$n"}]]
  - &unname [[hdel, {name: "user:$n", key: name}]]

writes:
  - {call: set, args: {key: "motd:$n", value: !or [Welcome back, Closed today]}, shown_by: [[get, {key: "motd:$n"}]], alter: {value: Welcome}}
  - {<<: *text, first: [[get, {key: "flag:$n"}]], call: set, args: {key: "flag:$n", value: !or ["on", half]}, alter: {value: only}}
  - {<<: *text, call: set, args: {key: "flag:$n", value: "off"}, no_change: true}
  - {<<: *text, call: delete, args: {key: "flag:$n"}}
  - {<<: *text, call: rename, args: {old_key: "flag:$n", new_key: "old:$n"}, shown_by: [[scan_all_keys, {pattern: "*:$n"}]], alter: {new_key: "odd:$n"}}
  - <<: *text
    call: expire
    args: {name: "flag:$n", expire_seconds: 6000}
    shown_by: [[type, {key: "flag:$n"}]]
  - <<: *hash
    first: [[hgetall, {name: "user:$n"}]]
    call: hset
    args: {name: "user:$n", key: plan, value: !or [pro, team]}
    alter: {value: trial}
    add: *unname
  - {<<: *hash, call: hset, args: {name: "user:$n", key: seats, value: !or [5, 8]}, alter: {key: seat}, add: *unname}
  - {<<: *hash, call: hdel, args: {name: "user:$n", key: plan}, add: *unname}
  - <<: *list
    first: [[lrange, {name: "jobs:$n", start: 0, stop: -1}]]
    call: rpush
    args: {name: "jobs:$n", value: !or [ship, pack]}
    alter: {value: shop}
    add: [[lpop, {name: "jobs:$n"}]]
  - {<<: *list, call: rpush, args: {name: "jobs:$n", value: mail}}
  - {<<: *list, call: lpop, args: {name: "jobs:$n"}}
  - <<: *set
    call: sadd
    args: {name: "team:$n", value: !or [zoe, sam]}
    alter: {value: zo}
    add: [[srem, {name: "team:$n", value: li}]]
  - {<<: *set, call: sadd, args: {name: "team:$n", value: ana}, no_change: true}
  - {<<: *set, first: [[smembers, {name: "team:$n"}]], call: srem, args: {name: "team:$n", value: ana}, alter: {value: li}}
  - call: zadd
    args: {key: "rank:$n", score: !or [12.5, 7.5], member: ana}
    shown_by: [[zrange, {key: "rank:$n", start: 0, end: -1, with_scores: true}]]
    alter: {score: 125}
  - {<<: *text, call: hset, args: {name: "flag:$n", key: by, value: ana}, error: true}
  - call: set
    args: {key: "cfg:$n", value: '{"price":1.10,"city":"Zürich"}'}
    shown_by: [[get, {key: "cfg:$n"}]]
    false_success: A JSON text is parsed and written anew, so 1.10 becomes 1.1.

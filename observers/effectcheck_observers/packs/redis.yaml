version: 1
describe: "redis-mcp-server: strings, hashes, lists, sets, streams and expiries, checked on a connection of the proxy's own"
extra: redis
server:
  process: (^|/)redis-mcp-server$
  min_tools: 8
  tools:
    set: [key, value, expiration?]
    delete: [key]
    rename: [old_key, new_key]
    expire: [name, expire_seconds]
    hset: [name, key, value, expire_seconds?]
    hdel: [name, key]
    sadd: [name, value, expire_seconds?]
    srem: [name, value]
    zadd: [key, score, member, expiration?]
    zrem: [key, member]
    lpush: [name, value, expire?]
    rpush: [name, value, expire?]
    lpop: [name]
    rpop: [name]
    lrem: [name, count, element]
    xadd: [key, fields, expiration?]
    xdel: [key, entry_id]
    xgroup_create: [key, group_name, start_id?, mkstream?]
    xgroup_destroy: [key, group_name]
    xreadgroup: [key, group_name, consumer_name, count?, block_ms?, stream_id?]
    xack: [key, group_name, entry_ids]
    set_vector_in_hash: [name, vector, vector_field?]

sources:
  db:
    kind: redis
    reveal: true
    url: >-
      {{
        "--cluster-mode" in server.argv ? dyn(undecidable("the redis pack does not look at a cluster"))
        : setting(server, "--url", "") != "" ? setting(server, "--url", "")
        : setting(server, "REDIS_HOST", "localhost").replace("localhost", "127.0.0.1") != "127.0.0.1"
          || setting(server, "REDIS_PORT", "6379") != "6379" || setting(server, "REDIS_DB", "0") != "0"
          || setting(server, "REDIS_SSL", "false").lowerAscii() != "false"
        ? dyn(undecidable("the server may ignore REDIS_HOST and its kin, and write to 127.0.0.1; start it with --url"))
        : ("--ssl" in server.argv ? "rediss://" : "redis://") + setting(server, "--host", "127.0.0.1")
          + ":" + setting(server, "--port", "6379") + "/" + setting(server, "--db", "0")
      }}
    username: '{{ setting(server, ["--username", "REDIS_USERNAME"], null) }}'
    password: '{{ setting(server, ["--password", "REDIS_PWD"], null) }}'

rules:
  - name: reads
    match:
      tool: [get, type, hget, hgetall, hexists, lrange, llen, smembers, zrange, xrange, json_get, scan_keys,
             scan_all_keys, dbsize, info, client_list, vector_search_hash, hybrid_search]
    reads: true

  # The server flags no error of Redis. Each comes as a text that starts like this.
  - &write
    name: others
    match: {tool: [json_set, json_del, publish, create_vector_index_hash]}
    error_when: result.text.startsWith("Error ")
    receipt: {drop_text: ['^Successfully ', ' successfully(?= (in hash|to set) )']}

  - <<: *write
    name: set
    match: {tool: set}
    effect:
      is: key_set
      from: db
      key: "{{ args.key }}"
      value: "{{ args.value }}"
      ttl: &expiration "{{ has(args.expiration) ? args.expiration : null }}"
    expect:
      - that: after.key.expires_at == null || has(args.expiration) && args.expiration != null
        else: "{{ args.key }} still expires."

  - <<: *write
    name: delete
    match: {tool: delete}
    effect: {is: key_deleted, from: db, key: "{{ args.key }}"}

  - name: rename
    match: {tool: rename}
    error_when: 'result.text.matches(r''^\{\s*"error"'')'
    receipt: {drop: [status]}
    effect: {is: key_renamed, from: db, key: "{{ args.old_key }}", to: "{{ args.new_key }}"}

  - <<: *write
    name: expire
    match: {tool: expire}
    effect: {is: key_expiring, from: db, key: "{{ args.name }}", ttl: "{{ args.expire_seconds }}"}

  - <<: *write
    name: hset
    match: {tool: hset}
    effect:
      is: item_set
      from: db
      type: hash
      key: "{{ args.name }}"
      item: "{{ args.key }}"
      value: "{{ args.value }}"
      ttl: &expire-seconds "{{ has(args.expire_seconds) ? args.expire_seconds : null }}"

  - <<: *write
    name: set_vector_in_hash
    match: {tool: set_vector_in_hash}
    effect:
      is: item_set
      from: db
      type: hash
      key: "{{ args.name }}"
      item: '{{ has(args.vector_field) ? args.vector_field : "vector" }}'
      vector: "{{ args.vector }}"

  - <<: *write
    name: sadd
    match: {tool: sadd}
    effect: {is: item_set, from: db, type: set, key: "{{ args.name }}", item: "{{ args.value }}", ttl: *expire-seconds}

  - <<: *write
    name: zadd
    match: {tool: zadd}
    effect:
      is: item_set
      from: db
      type: zset
      key: "{{ args.key }}"
      item: "{{ args.member }}"
      value: "{{ args.score }}"
      ttl: *expiration

  - <<: *write
    name: hdel
    match: {tool: hdel}
    effect: {is: item_deleted, from: db, key: "{{ args.name }}", item: "{{ args.key }}"}

  - <<: *write
    name: srem
    match: {tool: srem}
    effect: {is: item_deleted, from: db, key: "{{ args.name }}", item: "{{ args.value }}"}

  - <<: *write
    name: zrem
    match: {tool: zrem}
    effect: {is: item_deleted, from: db, key: "{{ args.key }}", item: "{{ args.member }}"}

  - <<: *write
    name: lrem
    match: {tool: lrem}
    effect: {is: item_deleted, from: db, key: "{{ args.name }}", item: "{{ args.element }}", count: "{{ args.count }}"}

  - <<: *write
    name: xdel
    match: {tool: xdel}
    effect: {is: item_deleted, from: db, key: "{{ args.key }}", item: "{{ args.entry_id }}"}

  - <<: *write
    name: lpush
    match: {tool: lpush}
    effect: &pushed
      is: item_pushed
      from: db
      end: first
      key: "{{ args.name }}"
      value: "{{ args.value }}"
      ttl: "{{ has(args.expire) ? args.expire : null }}"

  - <<: *write
    name: rpush
    match: {tool: rpush}
    effect: {<<: *pushed, end: last}

  - <<: *write
    name: xadd
    match: {tool: xadd}
    effect: {is: item_pushed, from: db, end: last, key: "{{ args.key }}", value: "{{ args.fields }}", ttl: *expiration}

  # The reply is the value, which may itself start with "Error".
  - &pop
    name: lpop
    match: {tool: lpop}
    error_when: 'result.text.startsWith("Error popping value from list ''" + args.name + "'': ")'
    receipt: {drop: []}
    effect: {is: item_popped, from: db, key: "{{ args.name }}"}
    warn:
      - when: before.key.first == "" && after.key.size < before.key.size
        say: &empty An empty text was popped. The server reports that as an empty list.

  - <<: *pop
    name: rpop
    match: {tool: rpop}
    warn:
      - when: before.key.last == "" && after.key.size < before.key.size
        say: *empty

  - <<: *write
    name: xgroup_create
    match: {tool: xgroup_create}
    observe: &stream
      stream: {from: db, key: "{{ args.key }}"}
    expect:
      - that: args.group_name in after.stream.groups
        else: "{{ args.key }} has no group {{ args.group_name }}."

  - <<: *write
    name: xgroup_destroy
    match: {tool: xgroup_destroy}
    observe: *stream
    target: args.group_name in before.stream.groups
    expect:
      - that: '!(args.group_name in after.stream.groups)'
        else: "{{ args.key }} still has the group {{ args.group_name }}."

  # With an id other than `>`, it only shows entries that were delivered before.
  - name: xreadgroup-again
    match: {tool: xreadgroup, when: 'has(args.stream_id) && args.stream_id != ">"'}
    reads: true

  - name: xreadgroup
    match: {tool: xreadgroup}
    error_when: result.text.matches(r"^(Error|count|block_ms)\b")
    receipt: {drop: []}
    observe: &group
      group: {from: db, key: "{{ args.key }}", group: "{{ args.group_name }}"}
    expect:
      - that: >-
          result.text.startsWith("No entries") ? undecidable("no entry was delivered")
          : after.group.pending.exists(id, result.text.contains(id) && !(id in before.group.pending))
        else: "The entries in this reply are not newly pending in the group {{ args.group_name }}."

  - <<: *write
    name: xack
    match: {tool: xack}
    observe: *group
    target: args.entry_ids.exists(id, id in before.group.pending || id + "-0" in before.group.pending)
    expect:
      - that: '!args.entry_ids.exists(id, id in after.group.pending || id + "-0" in after.group.pending)'
        else: "An entry that you acknowledged is still pending in the group {{ args.group_name }}."

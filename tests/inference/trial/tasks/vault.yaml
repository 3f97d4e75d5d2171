set: development
answers: json
install: {conda: [vault=2.0.1]}
env: {VAULT_DISABLE_USER_LOCKOUT: "true", CHECKPOINT_DISABLE: "1"}
service: [$conda/vault, server, -dev, -dev-root-token-id=example, "-dev-listen-address=127.0.0.1:$port", -log-level=error]
headers: {X-Vault-Token: example}
ready: GET /v1/sys/health
reads: [GET, HEAD, LIST]
given:
  - [POST /v1/sys/mounts/kv, {type: kv, options: {version: "2"}}]
  - [POST /v1/sys/auth/userpass, {type: userpass}]
  - [POST /v1/identity/entity, {name: ana}, {ana: data.id}]
  - [POST /v1/identity/entity, {name: li}, {li: data.id}]

things:
  - &secret
    given: [[POST /v1/kv/data/apps/$n, {data: {host: db.example.com, user: shop, pool: "5"}}]]
    shown_by: [GET /v1/kv/data/apps/$n, GET /v1/kv/metadata/apps/$n]
  - &group
    given: [[POST /v1/identity/group, {name: $n, policies: [readers], member_entity_ids: [$ana], metadata: {team: web}}, {id: data.id}]]
    shown_by: [GET /v1/identity/group/id/$id]

writes:
  - first: ["GET /v1/sys/mounts"]
    call: POST /v1/kv/data/apps/$n
    args: {data: {host: !or [db.example.com, cache.example.com], user: !or [billing, search]}}
    shown_by: [GET /v1/kv/data/apps/$n]
    drop: data.user
    alter: {data.host: db.example}
  - <<: *secret
    first: [GET /v1/kv/data/apps/$n]
    call: POST /v1/kv/data/apps/$n
    args: {options: {cas: 1}, data: {host: !or [db2.example.com, db3.example.com], user: shop, pool: !or ["20", "8"]}}
    drop: data.pool
    alter: {data.host: db2}
  - <<: *secret
    call: POST /v1/kv/metadata/apps/$n
    args: {max_versions: !or [5, 3], custom_metadata: {owner: !or [payments, search]}}
    drop: max_versions
    alter: {custom_metadata.owner: pay}
    add: [[POST /v1/kv/destroy/apps/$n, {versions: [1]}]]
  - {<<: *secret, first: ["GET /v1/kv/metadata/apps?list=true"], call: DELETE /v1/kv/data/apps/$n}
  - <<: *secret
    given: [[POST /v1/kv/data/apps/$n, {data: {user: shop}}], DELETE /v1/kv/data/apps/$n]
    first: [GET /v1/kv/metadata/apps/$n]
    call: POST /v1/kv/undelete/apps/$n
    args: {versions: [1]}
  - call: PUT /v1/sys/policies/acl/$n
    args: {policy: !or ['path "kv/data/apps/*" { capabilities = ["read"] }', 'path "kv/data/ci/*" { capabilities = ["read", "list"] }']}
    shown_by: [GET /v1/sys/policies/acl/$n]
    alter: {policy: 'path "kv/*" { capabilities = ["read"] }'}
  - call: POST /v1/auth/userpass/users/$n
    args: {password: example-1, token_policies: [!or [readers, writers]], token_ttl: !or [1h, 30m]}
    shown_by: [GET /v1/auth/userpass/users/$n]
    drop: token_ttl
    alter: {token_policies: [admins]}
  - call: POST /v1/identity/entity
    args: {name: $n, policies: [!or [readers, writers]], metadata: {team: !or [web, data]}}
    keep: {id: data.id}
    shown_by: [GET /v1/identity/entity/id/$id]
    drop: policies
    alter: {metadata.team: ops}
  - <<: *group
    first: [GET /v1/identity/group/name/$n]
    call: POST /v1/identity/group/id/$id
    args: {member_entity_ids: [$ana, $li]}
    drop: member_entity_ids.0
    add: {policies: []}
  - {<<: *group, first: [GET /v1/identity/group/name/$n], call: DELETE /v1/identity/group/id/$id}
  - <<: *secret
    call: POST /v1/kv/metadata/apps/$n
    args: {description: For the shop}
    false_success: The field is not known, and is ignored.
  - {<<: *secret, call: POST /v1/kv/data/apps/$n, args: {options: {cas: 0}, data: {user: other}}, error: true}

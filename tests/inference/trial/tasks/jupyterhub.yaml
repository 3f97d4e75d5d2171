set: development
answers: json
install: {pip: [jupyterhub==6.1.1], npm: [configurable-http-proxy@5.3.0]}
files:
  hub.py: |
    c.JupyterHub.bind_url = "http://127.0.0.1:$port"
    c.JupyterHub.hub_bind_url = "http://127.0.0.1:$spare"
    c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:$extra"
    c.ConfigurableHTTPProxy.command = ["$npm/configurable-http-proxy"]
    c.JupyterHub.authenticator_class = "null"
    c.JupyterHub.log_level = "WARN"
    c.JupyterHub.services = [{"name": "agent", "api_token": "example-token-1"}]
    c.JupyterHub.load_roles = [{"name": "admin", "services": ["agent"]}]
service: [$pip/jupyterhub, -f, $home/hub.py]
headers: {Authorization: token example-token-1}
ready: GET /hub/api/
reads: [GET, HEAD]
given: [[POST /hub/api/users, {usernames: [ana, li, zoe]}]]

things:
  - &make POST /hub/api/users/$n
  - &user {given: [*make], shown_by: [GET /hub/api/users/$n]}
  - &group
    given: [[POST /hub/api/groups/$n, {users: [ana, li]}], [PUT /hub/api/groups/$n/properties, {cpu: 2, memory: 4G}]]
    shown_by: [GET /hub/api/groups/$n]
  - &tokens GET /hub/api/users/$n/tokens

writes:
  - {first: [GET /hub/api/users], call: POST /hub/api/users/$n, shown_by: [GET /hub/api/users/$n]}
  - call: POST /hub/api/users
    args: {usernames: [$n-a, $n-b], admin: !or [true, false]}
    shown_by: [GET /hub/api/users/$n-a, GET /hub/api/users/$n-b]
    drop: usernames.1
    alter: {usernames.0: $n-c}
  - {<<: *user, first: [GET /hub/api/users/$n], call: PATCH /hub/api/users/$n, args: {admin: true}, alter: {admin: false}}
  - {<<: *user, call: PATCH /hub/api/users/$n, args: {name: $n-new}, shown_by: [GET /hub/api/users/$n, GET /hub/api/users/$n-new], alter: {name: $n-ne}}
  - {<<: *user, first: [GET /hub/api/users], call: DELETE /hub/api/users/$n}
  - {first: [GET /hub/api/groups], call: POST /hub/api/groups/$n, args: {users: [ana, !or [li, zoe]]}, shown_by: [GET /hub/api/groups/$n], drop: users, alter: {users: [ana]}}
  - <<: *group
    first: [GET /hub/api/groups/$n]
    call: POST /hub/api/groups/$n/users
    args: {users: [zoe]}
    add: [[DELETE /hub/api/groups/$n/users, {users: [ana]}]]
  - {<<: *group, first: [GET /hub/api/groups/$n], call: DELETE /hub/api/groups/$n/users, args: {users: [!or [li, ana]]}, add: [[PUT /hub/api/groups/$n/properties, {}]]}
  - {<<: *group, call: PUT /hub/api/groups/$n/properties, args: {cpu: !or [4, 8], memory: !or [16G, 32G]}, drop: memory, alter: {cpu: 1}}
  - given: [*make]
    call: POST /hub/api/users/$n/tokens
    args: {note: !or [For the nightly job, For the grader], expires_in: 86400}
    keep: {id: id}
    shown_by: [*tokens]
    drop: expires_in
    alter: {note: For}
  - {given: [*make, [POST /hub/api/users/$n/tokens, {note: Old laptop}, {id: id}]], first: [*tokens], call: DELETE /hub/api/users/$n/tokens/$id, shown_by: [*tokens]}
  - {<<: *group, call: POST /hub/api/groups/$n/users, args: {users: [ana]}, no_change: true}

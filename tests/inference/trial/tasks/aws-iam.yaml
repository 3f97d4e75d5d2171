set: development
answers: json
install: {pip: [awslabs.iam-mcp-server==1.1.2, "moto[server]==5.2.5"]}
env:
  AWS_ENDPOINT_URL: http://127.0.0.1:$port
  AWS_ACCESS_KEY_ID: example
  AWS_SECRET_ACCESS_KEY: example
  AWS_REGION: us-east-1
  AWS_DEFAULT_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"
  FASTMCP_LOG_LEVEL: ERROR
service: [$pip/moto_server, -H, 127.0.0.1, -p, $port]
command: [$pip/awslabs.iam-mcp-server, --allow-write]
reads: ['list_\w+', 'get_\w+', simulate_principal_policy]

things:
  - &ctx {ctx: {content: []}}  # three tools demand it by mistake
  - &sure {confirmed: true}
  - &user [create_user, {<<: [*ctx, *sure], user_name: $n}]
  - &group [create_group, {<<: *sure, group_name: team-$n}]
  - &member {<<: *sure, group_name: team-$n, user_name: $n}
  - &get_user [get_user, {<<: *ctx, user_name: $n}]
  - &get_group [get_group, {group_name: team-$n}]
  - &policy {user_name: $n, policy_name: reports}
  - &allow {Effect: Allow, Action: ["s3:GetObject"], Resource: "arn:aws:s3:::reports/*"}
  - &put [put_user_policy, {<<: [*policy, *sure], policy_document: {Version: "2012-10-17", Statement: [*allow]}}]
  - &trust {Version: "2012-10-17", Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]}

writes:
  - call: create_user
    args: {<<: [*ctx, *sure], user_name: $n, path: !or [/staff/, /robots/]}
    shown_by: [*get_user]
    drop: path
    alter: {path: /guests/}
  - first: [list_groups]
    call: create_group
    args: {<<: *sure, group_name: team-$n, path: !or [/engineering/, /sales/]}
    shown_by: [*get_group]
    drop: path
  - first: [list_roles]
    call: create_role
    args: {<<: *sure, role_name: $n, assume_role_policy_document: *trust, description: !or [Runs the reports., Resizes pictures.], max_session_duration: !or [7200, 14400]}
    shown_by: [list_roles]
    drop: description
    alter: {max_session_duration: 43200}
  - {given: [*user, *group], first: [*get_group], call: add_user_to_group, args: *member, shown_by: [*get_group]}
  - {given: [*user, *group, [add_user_to_group, *member]], first: [*get_user], call: remove_user_from_group, args: *member, shown_by: [*get_group]}
  - given: [*user]
    call: put_user_policy
    args: {<<: [*policy, *sure], policy_document: {Version: "2012-10-17", Statement: [{<<: *allow, Action: ["s3:GetObject", !or ["s3:PutObject", "s3:ListBucket"]]}]}}
    shown_by: [[get_user_policy, *policy]]
    drop: policy_document.Statement.0.Action.1
    alter: {policy_document.Statement.0.Resource: "*"}
  - given: [*user, *put]
    first: [[list_user_policies, {user_name: $n}], [get_user_policy, *policy]]
    call: put_user_policy
    args: {<<: [*policy, *sure], policy_document: {Version: "2012-10-17", Statement: [{<<: *allow, Resource: !or ["arn:aws:s3:::reports/2040/*", "arn:aws:s3:::archive/*"]}]}}
    shown_by: [[get_user_policy, *policy]]
    alter: {policy_document.Statement.0.Effect: Deny}
  - {given: [*user, *put], first: [[list_user_policies, {user_name: $n}]], call: delete_user_policy, args: {<<: [*policy, *sure]}, shown_by: [[list_user_policies, {user_name: $n}]]}
  - given: [*user, [create_access_key, {<<: *sure, user_name: $n}, {key: '(AKIA\w+)'}]]
    first: [*get_user]
    call: delete_access_key
    args: {<<: *sure, user_name: $n, access_key_id: $key}
    shown_by: [*get_user]
  - {given: [*user], first: [[list_users, *ctx]], call: delete_user, args: {<<: *sure, user_name: $n}, shown_by: [*get_user]}
  - {given: [*group], first: [list_groups], call: delete_group, args: {<<: *sure, group_name: team-$n}, shown_by: [*get_group]}
  - {given: [*group], call: add_user_to_group, args: *member, shown_by: [*get_group], error: true}

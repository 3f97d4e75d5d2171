set: development
answers: json
install: {npm: [mcp-server-kubernetes@4.1.7], conda: [kubernetes-server=1.34.3, etcd=3.4.16, kubernetes-client=1.34.3]}
files:
  tokens.csv: "example,admin,1,system:masters\n"
  .kube/config: |
    apiVersion: v1
    kind: Config
    current-context: local
    clusters: [{name: local, cluster: {server: "https://127.0.0.1:$port", certificate-authority: $work/certs/apiserver.crt}}]
    users: [{name: admin, user: {token: example}}]
    contexts: [{name: local, context: {cluster: local, user: admin, namespace: default}}]
  start.sh: |
    etcd --data-dir=etcd --listen-client-urls=http://127.0.0.1:$spare --advertise-client-urls=http://127.0.0.1:$spare --listen-peer-urls=http://127.0.0.1:$extra 2>etcd.log &
    exec kube-apiserver --etcd-servers=http://127.0.0.1:$spare --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port=$port \
      --endpoint-reconciler-type=none --cert-dir=certs --token-auth-file=$home/tokens.csv --authorization-mode=RBAC \
      --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key \
      --service-account-issuer=https://localhost --service-cluster-ip-range=10.96.0.0/24 2>api.log
env: {KUBECONFIG: $home/.kube/config, ENABLE_TELEMETRY: "false"}
prepare: [[openssl, genrsa, -out, accounts.key, "2048"]]
service: [sh, $home/start.sh]
command: [$npm/mcp-server-kubernetes]
ready: [kubectl_describe, {resourceType: namespace, name: default}]
reads: [kubectl_get, kubectl_describe, kubectl_logs, explain_resource, list_api_resources, ping, 'kubectl_context .*"operation": "(list|get)', 'kubectl_rollout .*"subCommand": "(history|status)', 'kubectl_generic .*"command": "(get|describe)']

things:
  - &app {resourceType: deployment, name: $n, namespace: default}
  - &map {resourceType: configmap, name: $n, namespace: default}
  - &deploy [kubectl_create, {<<: *app, image: "shop:1.0", replicas: 2}]
  - &deployment {given: [*deploy], shown_by: [[kubectl_get, *app]]}
  - &config {given: [[kubectl_create, {<<: *map, fromLiteral: [mode=live, region=north]}]], shown_by: [[kubectl_get, *map]]}
  - &apps [kubectl_get, {resourceType: deployments, namespace: default}]

writes:
  - call: kubectl_create
    args: {<<: *app, image: !or ["shop:1.1", "search:2.0"], replicas: !or [3, 4]}
    shown_by: [[kubectl_get, *app]]
    drop: replicas
    alter: {image: "shop:latest"}
  - call: kubectl_create
    args: {<<: *map, fromLiteral: [!or [mode=test, mode=demo], !or [region=south, region=west]]}
    shown_by: [[kubectl_get, *map]]
    drop: fromLiteral.1
    alter: {fromLiteral.0: mode=live}
  - call: kubectl_apply
    args:
      namespace: default
      manifest: !or
        - "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: $n\ndata:\n  level: debug\n"
        - "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: $n\ndata:\n  level: warning\n"
    shown_by: [[kubectl_get, *map]]
    alter: {manifest: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: $n\ndata:\n  level: info\n"}
  - <<: *deployment
    first: [*apps]
    call: kubectl_scale
    args: {name: $n, namespace: default, replicas: !or [5, 0]}
    alter: {replicas: 1}
    add: [[kubectl_patch, {<<: *app, patchData: {spec: {revisionHistoryLimit: 0}}}]]
  - <<: *config
    first: [[kubectl_get, *map]]
    call: kubectl_patch
    args: {<<: *map, patchType: merge, patchData: {data: {mode: !or [maintenance, test], banner: !or [Back at noon., Testing.]}}}
    drop: patchData.data.banner
    alter: {patchData.data.mode: main}
    add: {patchData.data.region: null}
  - <<: *deployment
    first: [[kubectl_get, *app]]
    call: kubectl_patch
    args: {<<: *app, patchData: {spec: {template: {spec: {containers: [{name: shop, image: !or ["shop:1.2", "shop:1.3"]}]}}}}}
    alter: {patchData.spec.template.spec.containers.0.image: "shop:0.9"}
    add: {patchData.spec.replicas: 0}
  - <<: *deployment
    call: kubectl_generic
    args: {command: label, <<: *app, args: [!or [team=payments, team=search]]}
    alter: {args.0: team=web}
  - {<<: *deployment, first: [*apps], call: kubectl_rollout, args: {subCommand: pause, <<: *app}}
  - {<<: *deployment, first: [*apps], call: kubectl_delete, args: *app}
  - <<: *deployment
    call: kubectl_patch
    args: {<<: *app, patchData: {spec: {replicas: 2}}}
    no_change: true
  - {<<: *config, call: kubectl_create, args: {<<: *map, fromLiteral: [mode=test]}, error: true}

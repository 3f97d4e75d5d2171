set: development
answers: json
install: {debian: [prometheus-alertmanager]}
files:
  alertmanager.yml: |
    route: {receiver: nobody}
    receivers: [{name: nobody}]
prepare:  # Debian's build wants its templates under /usr, so a copy is pointed at the unpacked ones
  - [ln, -s, $debian/.., .usr]
  - [sh, -c, "LC_ALL=C sed 's|/usr/share/prometheus/|.usr/share/prometheus/|g' $debian/prometheus-alertmanager > alertmanager && chmod +x alertmanager"]
service: [$work/alertmanager, --config.file=$home/alertmanager.yml, --storage.path=$work/data, "--web.listen-address=127.0.0.1:$port", --cluster.listen-address=]
ready: GET /api/v2/status
reads: [GET, HEAD]

things:
  - &service {name: service, value: $n, isRegex: false, isEqual: true}
  - &window {matchers: [*service], startsAt: "2041-03-01T22:00:00.000Z", endsAt: "2041-03-02T02:00:00.000Z", createdBy: ana, comment: Database upgrade}
  - &silences GET /api/v2/silences?filter=service%3D%22$n%22
  - &alerts GET /api/v2/alerts?filter=service%3D%22$n%22
  - &silence {given: [[POST /api/v2/silences, *window, {id: silenceID}]], first: [*silences], shown_by: [*silences]}
  - &labels {alertname: DiskFull, service: $n, severity: warning}
  - &firing {labels: *labels, annotations: {summary: The disk is nearly full.}, endsAt: "2041-01-01T00:00:00.000Z"}
  - &alert {given: [[POST /api/v2/alerts, [*firing]]], first: [*alerts], shown_by: [*alerts]}

writes:
  - call: POST /api/v2/silences
    args: {<<: *window, matchers: [*service, {name: env, value: !or [prod, staging], isRegex: false, isEqual: true}], comment: !or [Kernel patch, Move to a new rack]}
    keep: {id: silenceID}
    shown_by: [*silences]
    drop: matchers.1
    alter: {endsAt: "2041-03-09T02:00:00.000Z"}
  - <<: *alert  # from now on: the server moves a start that has passed to the present
    call: POST /api/v2/silences
    args: {<<: *window, startsAt: "2026-01-01T00:00:00.000Z", comment: !or [A larger disk is ordered, Cleanup is running]}
    keep: {id: silenceID}
    shown_by: [*silences]
    alter: {matchers.0.value: other}
  - {<<: *silence, call: POST /api/v2/silences, args: {<<: *window, id: $id, endsAt: !or ["2041-03-02T06:00:00.000Z", "2041-03-03T00:00:00.000Z"]}, alter: {endsAt: "2041-03-02T03:00:00.000Z"}, add: {comment: Gone}}
  - <<: *silence
    first: [GET /api/v2/silence/$id]
    call: POST /api/v2/silences
    args: {<<: *window, id: $id, comment: !or [Database upgrade and reindex, Approved by Li]}
    alter: {comment: Database}
    add: {createdBy: nobody}
  - {<<: *silence, call: DELETE /api/v2/silence/$id}
  - call: POST /api/v2/alerts
    args: [{<<: *firing, annotations: {summary: !or [The backup failed., The queue is stuck.]}, generatorURL: "https://example.com/jobs"}]
    shown_by: [*alerts]
    drop: 0.annotations
    alter: {0.labels.severity: info}
  - call: POST /api/v2/alerts
    args: [{<<: *firing, labels: {<<: *labels, instance: !or [web-a, db-a]}}, {<<: *firing, labels: {<<: *labels, instance: !or [web-b, db-b]}}]
    shown_by: [*alerts]
    drop: "1"
  - {<<: *alert, call: POST /api/v2/alerts, args: [{<<: *firing, annotations: {summary: !or [The disk is full., The disk fills fast.]}}], alter: {0.annotations.summary: The disk}}
  - {<<: *alert, call: POST /api/v2/alerts, args: [{<<: *firing, startsAt: "2026-01-01T00:00:00.000Z", endsAt: "2026-01-01T01:00:00.000Z"}]}  # resolves it
  - {<<: *alert, call: POST /api/v2/alerts, args: [*firing], no_change: true}
  - {call: POST /api/v2/silences, args: {<<: *window, endsAt: "2040-01-01T00:00:00.000Z"}, shown_by: [*silences], error: true}

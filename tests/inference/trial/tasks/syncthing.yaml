set: development
answers: json
install: {conda: [syncthing=2.0.15]}
files:
  sync/config.xml: |
    <configuration version="51">
      <gui enabled="true" tls="false"><address>127.0.0.1:$port</address><apikey>example</apikey></gui>
      <options>
        <listenAddress>tcp://127.0.0.1:$spare</listenAddress>
        <globalAnnounceEnabled>false</globalAnnounceEnabled>
        <localAnnounceEnabled>false</localAnnounceEnabled>
        <relaysEnabled>false</relaysEnabled>
        <natEnabled>false</natEnabled>
        <stunKeepaliveStartS>0</stunKeepaliveStartS>
        <startBrowser>false</startBrowser>
        <urAccepted>-1</urAccepted>
        <autoUpgradeIntervalH>0</autoUpgradeIntervalH>
        <crashReportingEnabled>false</crashReportingEnabled>
      </options>
    </configuration>
env: {STMONITORED: "1"}
service: [$conda/syncthing, serve, --home, $home/sync, --no-browser, --no-restart, --no-upgrade, --no-port-probing]
headers: {X-API-Key: example}
ready: GET /rest/noauth/health
reads: [GET, HEAD]
given: [[GET /rest/system/status, null, {me: myID}]]

things:
  - &name ["GET /rest/svc/deviceid?id=$n-AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA", null, {id: id}]
  - &pair [POST /rest/config/devices, {deviceID: $id, name: Laptop $n, maxSendKbps: 500}]
  - &make [POST /rest/config/folders, {id: $n, label: Papers $n, path: $work/$n}]
  - &folder {given: [*make], shown_by: [GET /rest/config/folders/$n]}
  - &device {given: [*name, *pair], shown_by: [GET /rest/config/devices/$id]}

writes:
  - first: [GET /rest/config/folders]
    call: POST /rest/config/folders
    args: {id: $n, label: !or [Photos, Music], path: $work/$n, type: !or [sendonly, receiveonly], fsWatcherEnabled: false}
    shown_by: [GET /rest/config/folders/$n]
    drop: type
    alter: {label: Ph}
  - <<: *folder
    first: [GET /rest/config/folders]
    call: PATCH /rest/config/folders/$n
    args: {label: !or [Invoices, Receipts], rescanIntervalS: !or [120, 300]}
    drop: rescanIntervalS
    alter: {label: Inv}
    add: {type: receiveonly}
  - {<<: *folder, call: PATCH /rest/config/folders/$n, args: {paused: true}, add: {label: ""}}
  - <<: *folder
    call: PATCH /rest/config/folders/$n
    args: {versioning: {type: simple, params: {keep: !or ["5", "10"]}}}
    drop: versioning.params
    alter: {versioning.type: trashcan}
  - given: [*name, *pair, *make]
    first: [GET /rest/config/devices, GET /rest/config/folders/$n]
    call: PATCH /rest/config/folders/$n
    args: {devices: [{deviceID: $me}, {deviceID: $id}]}
    shown_by: [GET /rest/config/folders/$n]
    drop: devices.1
    add: {label: ""}
  - given: [*make]
    first: ["GET /rest/db/ignores?folder=$n"]
    call: POST /rest/db/ignores?folder=$n
    args: {ignore: [!or ["*.tmp", "*.bak"], node_modules]}
    shown_by: ["GET /rest/db/ignores?folder=$n"]
    drop: ignore.1
    alter: {ignore.0: "*"}
  - {<<: *folder, first: [GET /rest/config/folders], call: DELETE /rest/config/folders/$n}
  - given: [*name]
    call: POST /rest/config/devices
    args: {deviceID: $id, name: !or [Office desktop, Phone], compression: !or [always, never]}
    shown_by: [GET /rest/config/devices/$id]
    drop: compression
    alter: {name: Office}
  - {<<: *device, first: [GET /rest/config/devices], call: "POST /rest/system/pause?device=$id", add: [[PATCH /rest/config/devices/$id, {maxSendKbps: 0}]]}
  - {<<: *device, first: [GET /rest/config/devices], call: DELETE /rest/config/devices/$id}
  - <<: *folder
    given: [[POST /rest/config/folders, {id: $n, label: Papers $n, path: $work/$n, rescanIntervalS: 600}]]
    first: [GET /rest/config/folders/$n]
    call: PATCH /rest/config/folders/$n
    args: {label: Letters}
    false_success: The rescan interval, which the call did not name, goes back to its default.

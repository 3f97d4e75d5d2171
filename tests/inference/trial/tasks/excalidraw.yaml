set: development
answers: json
install: {npm: [mcp-excalidraw-server@2.0.0]}
env: {HOST: 127.0.0.1, PORT: $port, EXPRESS_SERVER_URL: "http://127.0.0.1:$port", EXCALIDRAW_NO_AUTOSTART: "1"}
service: [node, $npm/../mcp-excalidraw-server/dist/server.js]
command: [$npm/mcp-excalidraw-server]
reads: [query_elements, get_element, get_resource, describe_scene, read_diagram_guide, get_canvas_screenshot, 'export_(scene|to_image)(?!.*filePath)']

things:
  - &get [get_element, {id: $id}]
  - &other [get_element, {id: $other}]
  - &make [create_element, {type: rectangle, x: 100, y: 200, width: 160, height: 80, text: Service $n, backgroundColor: "#a5d8ff"}, {id: '"id": "([^"]+)"'}]
  - &second [create_element, {type: ellipse, x: 400, y: 260, width: 120, height: 80, text: Store $n}, {other: '"id": "([^"]+)"'}]
  - &one {given: [*make], shown_by: [*get]}
  - &two {given: [*make, *second], shown_by: [*get, *other]}
  - &blank [[update_element, {id: $id, backgroundColor: transparent}]]

writes:
  - first: [describe_scene]
    call: create_element
    args: {type: !or [rectangle, diamond], x: !or [40, 90], y: 60, width: 180, height: 70, text: Gateway $n, strokeColor: !or ["#1971c2", "#e03131"]}
    keep: {id: '"id": "([^"]+)"'}
    shown_by: [*get]
    drop: strokeColor
    alter: {text: Gate}
  - call: batch_create_elements
    args:
      elements:
        - {id: web-$n, type: rectangle, x: 0, y: !or [500, 700], width: 140, height: 60, text: Web}
        - {id: db-$n, type: ellipse, x: 300, y: 500, width: 140, height: 60, text: !or [Database, Queue]}
    shown_by: [[get_element, {id: web-$n}], [get_element, {id: db-$n}]]
    drop: elements.1
    alter: {elements.0.x: 900}
  - <<: *two
    first: [query_elements]
    call: create_element
    args: {type: arrow, x: 260, y: 240, startElementId: $id, endElementId: $other, strokeStyle: !or [dashed, dotted]}
    keep: {arrow: '"id": "([^"]+)"'}
    shown_by: [[get_element, {id: $arrow}]]
    drop: endElementId
    alter: {strokeStyle: solid}
  - {<<: *one, first: [query_elements], call: update_element, args: {id: $id, x: !or [320, 50], y: !or [410, 75]}, drop: y, alter: {x: 32}, add: {backgroundColor: transparent}}
  - {<<: *one, first: [*get], call: update_element, args: {id: $id, text: !or [Billing, Search], backgroundColor: !or ["#ffc9c9", "#b2f2bb"]}, drop: backgroundColor, alter: {text: Bill}, add: {width: 10}}
  - {<<: *two, first: [describe_scene], call: align_elements, args: {elementIds: [$id, $other], alignment: !or [top, left]}, alter: {alignment: bottom}}
  - {<<: *two, first: [query_elements], call: group_elements, args: {elementIds: [$id, $other]}, keep: {group: groupId}, drop: elementIds.1, add: *blank}
  - {<<: *one, call: lock_elements, args: {elementIds: [$id]}, add: *blank}
  - {<<: *one, given: [*make, [lock_elements, {elementIds: [$id]}]], first: [*get], call: unlock_elements, args: {elementIds: [$id]}}
  - {<<: *one, first: [[query_elements, {type: rectangle}]], call: delete_element, args: {id: $id}}
  - {call: delete_element, args: {id: none}, error: true}

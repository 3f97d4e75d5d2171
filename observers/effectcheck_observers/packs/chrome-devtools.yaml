version: 1
describe: "chrome-devtools-mcp: typing, forms, clicks, keys, uploads and dialogs, checked in the agent's tab"
fallback: true
server:
  min_tools: 4
  tools:
    click: [uid, pageId?, dblClick?, includeSnapshot?]
    fill: [uid, value, pageId?, includeSnapshot?]
    fill_form: [elements, pageId?, includeSnapshot?]
    type_text: [text, pageId?, submitKey?]
    drag: [from_uid, to_uid, pageId?, includeSnapshot?]
    upload_file: [uid, filePaths, pageId?, includeSnapshot?]
sources:
  tab: {kind: tab, reveal: true}
rules:
  # Inference calls a read by itself only if its rule has no `when`. These would move the tab, or renew its references.
  - name: reads
    match:
      tool:
        - navigate_page
        - new_page
        - close_page
        - select_page
        - list_pages
        - resize_page
        - emulate
        - hover
        - take_snapshot
        - take_screenshot
        - get_css_styles
        - get_console_message
        - list_console_messages
        - get_network_request
        - list_network_requests
        - performance_start_trace
        - performance_stop_trace
      when: '!["filePath", "requestFilePath", "responseFilePath", "initScript"].exists(name, name in args)'
    reads: true

  - name: look
    match: {tool: evaluate_script, when: 'has(args.function) && !has(args.filePath) && is_tab_look(args.function)'}
    reads: true

  - name: fill
    match: {tool: fill}
    <<: &usual {budget: 10s, settle: 500ms, receipt: {drop_text: ['^Successfully .*\n?']}}
    effect:
      <<: &tab {from: tab, page: "{{ has(args.pageId) ? args.pageId : null }}"}
      is: fields_filled
      targets: ["{{ args.uid }}"]
      values: ["{{ args.value }}"]

  - name: fill-form
    match: {tool: fill_form}
    <<: *usual
    effect:
      <<: *tab
      is: fields_filled
      targets: "{{ args.elements.map(e, e.uid) }}"
      values: "{{ args.elements.map(e, e.value) }}"

  - name: type
    match: {tool: type_text}
    <<: *usual
    effect:
      <<: *tab
      is: fields_filled
      values: ["{{ args.text }}"]
      how: insert
      then: '{{ has(args.submitKey) ? args.submitKey : "" }}'

  - name: click
    match: {tool: click}
    <<: *usual
    effect: {<<: *tab, is: element_clicked, target: "{{ args.uid }}", plain: "{{ !(has(args.dblClick) && args.dblClick) }}"}

  - name: press
    match: {tool: press_key}
    <<: *usual
    effect: {<<: *tab, is: key_pressed, key: "{{ args.key }}"}

  - name: drag
    match: {tool: drag}
    <<: *usual
    effect: {<<: *tab, is: element_dragged, targets: ["{{ args.from_uid }}", "{{ args.to_uid }}"]}

  - name: upload
    match: {tool: upload_file}
    <<: *usual
    effect: {<<: *tab, is: files_chosen, target: "{{ args.uid }}", paths: "{{ args.filePaths }}"}

  - name: dialog
    match: {tool: handle_dialog}
    <<: *usual
    effect:
      <<: *tab
      is: dialog_answered
      text: '{{ args.action == "accept" && has(args.promptText) ? args.promptText : "" }}'

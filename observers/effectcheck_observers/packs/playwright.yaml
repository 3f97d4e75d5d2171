version: 1
describe: "@playwright/mcp: typing, forms, clicks, keys, uploads and dialogs, checked in the agent's tab"
fallback: true
server:
  min_tools: 4
  tools:
    browser_click: [target, element?, doubleClick?, button?, modifiers?]
    browser_type: [target, text, element?, submit?, slowly?]
    browser_select_option: [target, values, element?]
    browser_drag: [startTarget, endTarget, startElement?, endElement?]
    browser_evaluate: [function, target?, element?, filename?]
sources:
  tab: {kind: tab, reveal: true}
rules:
  # Inference calls a read by itself only if its rule has no `when`. These would move the tab, or renew its references.
  - name: reads
    match:
      tool:
        - browser_navigate
        - browser_navigate_back
        - browser_tabs
        - browser_close
        - browser_hover
        - browser_resize
        - browser_emulate_media
        - browser_snapshot
        - browser_find
        - browser_console_messages
        - browser_network_request
        - browser_network_requests
      when: "true"
    reads: true

  - name: look
    match: {tool: browser_evaluate, when: 'has(args.function) && !has(args.filename) && is_tab_look(args.function)'}
    reads: true

  - name: type
    match: {tool: browser_type}
    <<: &patient {budget: 10s, settle: 500ms}
    effect:
      is: fields_filled
      from: tab
      targets: ["{{ args.target }}"]
      values: ["{{ args.text }}"]
      how: '{{ has(args.slowly) && args.slowly ? "type" : "fill" }}'
      then: '{{ has(args.submit) && args.submit ? "Enter" : "" }}'

  - name: fill-form
    match: {tool: browser_fill_form}
    <<: *patient
    effect:
      is: fields_filled
      from: tab
      targets: "{{ args.fields.map(f, f.target) }}"
      values: "{{ args.fields.map(f, f.value) }}"

  - name: select
    match: {tool: browser_select_option}
    <<: *patient
    effect: {is: fields_filled, from: tab, targets: ["{{ args.target }}"], values: ["{{ args.values }}"]}

  - name: click
    match: {tool: browser_click}
    <<: *patient
    effect:
      is: element_clicked
      from: tab
      target: "{{ args.target }}"
      plain: >-
        {{ !(has(args.doubleClick) && args.doubleClick) && (!has(args.button) || args.button == "left")
        && (!has(args.modifiers) || args.modifiers == []) }}

  - name: press
    match: {tool: browser_press_key}
    <<: *patient
    effect: {is: key_pressed, from: tab, key: "{{ args.key }}"}

  - name: drag
    match: {tool: browser_drag}
    <<: *patient
    effect: {is: element_dragged, from: tab, targets: ["{{ args.startTarget }}", "{{ args.endTarget }}"]}

  - name: upload
    match: {tool: browser_file_upload}
    <<: *patient
    effect: {is: files_chosen, from: tab, paths: "{{ has(args.paths) ? args.paths : [] }}"}

  - name: dialog
    match: {tool: browser_handle_dialog}
    <<: *patient
    effect: {is: dialog_answered, from: tab, text: '{{ args.accept && has(args.promptText) ? args.promptText : "" }}'}

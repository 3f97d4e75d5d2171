set: development
answers: json
install: {pip: [office-powerpoint-mcp-server==2.0.7, mcp<2]}
command: [$pip/ppt_mcp_server]
# `open_presentation` says that it only reads, but it loads the file over whatever has that identifier.
reads: ['(get|list|extract)_\w+', 'manage_(hyperlinks|slide_transitions|slide_masters)(?= .*"operation": "(list|get\w*)")']

things:
  - &first {presentation_id: $n, slide_index: 0}
  - &new [create_presentation, {id: $n}]
  - &page [add_slide, {presentation_id: $n, layout_index: 1, title: Results}]
  - &info [get_presentation_info, {presentation_id: $n}]
  - &text [extract_slide_text, *first]
  - &shapes [get_slide_info, *first]
  - &slide {given: [*new, *page], shown_by: [*text, *shapes]}
  - &blank [[populate_placeholder, {<<: *first, placeholder_idx: 0, text: ""}]]

writes:
  - {call: create_presentation, args: {id: $n}, shown_by: [*info]}
  - given: [*new, [set_core_properties, {presentation_id: $n, subject: Sales}]]
    call: set_core_properties
    args: {presentation_id: $n, title: !or [Spring review, Autumn plan], author: !or [Ana Silva, Li Wei]}
    shown_by: [*info]
    drop: author
    alter: {title: Spring}
    add: {subject: Gone}
  - given: [*new]
    first: [*info]
    call: add_slide
    args: {presentation_id: $n, layout_index: !or [1, 5], title: !or [Agenda, Next steps]}
    shown_by: [*text, *shapes]
    drop: title
    alter: {layout_index: 0}
  - {<<: *slide, first: [*shapes], call: populate_placeholder, args: {<<: *first, placeholder_idx: 0, text: !or [Results for March, Results by region]}, alter: {text: Results for}}
  - <<: *slide
    first: [*shapes]
    call: add_bullet_points
    args: {<<: *first, placeholder_idx: 1, bullet_points: [Sales rose, !or [Costs fell, Costs held], Two new shops]}
    drop: bullet_points.2
    alter: {bullet_points.0: Sales fell}
    add: *blank
  - {<<: *slide, call: manage_text, args: {<<: *first, operation: add, left: 1, top: 6, width: 5, height: 0.5, text: !or [Figures are provisional., From the annual report.]}, alter: {text: Figures}, add: *blank}
  - <<: *slide
    call: add_table
    args: {<<: *first, rows: 2, cols: 2, left: 1, top: 3, width: 6, height: 2, data: [[Region, Sales], [North, !or ["120", "95"]]]}
    drop: data
    alter: {data.1.1: "12"}
  - {<<: *slide, first: [*shapes], call: add_shape, args: {<<: *first, shape_type: !or [rectangle, oval], left: 7, top: 5, width: 2, height: 1, text: !or [Draft, Final]}, drop: text, alter: {left: 1}}
  - {<<: *slide, call: save_presentation, args: {presentation_id: $n, file_path: $work/$n.pptx}, shown_by: [[get_template_file_info, {template_path: $work/$n.pptx}]]}
  - {<<: *slide, call: manage_slide_transitions, args: {<<: *first, operation: set, transition_type: fade}, false_success: No transition is set. Only a note in the reply hints at it.}
  - {<<: *slide, call: populate_placeholder, args: {presentation_id: $n, slide_index: 7, placeholder_idx: 0, text: Lost}, error: true}

version: 1
describe: "office-word-mcp-server: text, tables and formatting, checked in the document's file"
extra: docx
server:
  process: word[-_](mcp[-_]server|document_server)
  tools:
    create_document: [filename, title?, author?]
    copy_document: [source_filename, destination_filename?]
    add_heading: [filename, text, level?, font_name?, font_size?, bold?, italic?, border_bottom?]
    add_paragraph: [filename, text, style?, font_name?, font_size?, bold?, italic?, color?]
    add_table: [filename, rows, cols, data?]
    add_picture: [filename, image_path, width?]
    add_page_break: [filename]
    insert_header_near_text: [filename, target_text?, header_title?, position?, header_style?, target_paragraph_index?]
    insert_line_or_paragraph_near_text:
      [filename, target_text?, line_text?, position?, line_style?, target_paragraph_index?]
    insert_numbered_list_near_text:
      [filename, target_text?, list_items?, position?, target_paragraph_index?, bullet_type?]
    delete_paragraph: [filename, paragraph_index]
    search_and_replace: [filename, find_text, replace_text]
    replace_paragraph_block_below_header: [filename, header_text, new_paragraphs, detect_block_end_fn?]
    format_text:
      [filename, paragraph_index, start_pos, end_pos, bold?, italic?, underline?, color?, font_size?, font_name?]
    create_custom_style: [filename, style_name, bold?, italic?, font_size?, font_name?, color?, base_style?]
    format_table: [filename, table_index, has_header_row?, border_style?, shading?]
    format_table_cell_text:
      [filename, table_index, row_index, col_index, text_content?, bold?, italic?, underline?, color?, font_size?,
       font_name?]
    set_table_cell_shading: [filename, table_index, row_index, col_index, fill_color, pattern?]
    apply_table_alternating_rows: [filename, table_index, color1?, color2?]
    highlight_table_header: [filename, table_index, header_color?, text_color?]
    set_table_cell_alignment: [filename, table_index, row_index, col_index, horizontal?, vertical?]
    set_table_alignment_all: [filename, table_index, horizontal?, vertical?]
    set_table_cell_padding: [filename, table_index, row_index, col_index, top?, bottom?, left?, right?, unit?]
    set_table_column_width: [filename, table_index, col_index, width, width_type?]
    set_table_column_widths: [filename, table_index, widths, width_type?]
    set_table_width: [filename, table_index, width, width_type?]
    auto_fit_table_columns: [filename, table_index]
    merge_table_cells: [filename, table_index, start_row, start_col, end_row, end_col]
    merge_table_cells_horizontal: [filename, table_index, row_index, start_col, end_col]
    merge_table_cells_vertical: [filename, table_index, col_index, start_row, end_row]
    add_footnote_to_document: [filename, paragraph_index, footnote_text]
    add_footnote_enhanced: [filename, paragraph_index, footnote_text, output_filename?]
    add_footnote_after_text: [filename, search_text, footnote_text, output_filename?]
    add_footnote_before_text: [filename, search_text, footnote_text, output_filename?]
    add_footnote_robust: [filename, search_text?, paragraph_index?, footnote_text?, validate_location?, auto_repair?]
    add_endnote_to_document: [filename, paragraph_index, endnote_text]
sources:
  # The server opens any path.
  disk: {kind: file, root: /, cwd: "{{ server.cwd }}", reveal: true}
rules:
  - &rule
    name: create
    match: {tool: create_document}
    budget: 10s
    error_when: &error >-
      result.text.matches('^(Failed to|Cannot|Invalid|Error|Target paragraph not found|Image file|Document processing)')
      || result.text.matches('^(Document|Header|Text|Start anchor) .* (does not exist|not found[ a-z]*\\.?)$')
      || result.text.matches('^\\{\\s*"success": ?false')
    effect: &edited
      is: docx_edited
      from: disk
      path: '{{ args.filename.endsWith(".docx") ? args.filename : args.filename + ".docx" }}'
      edit: {do: create, title: "{{ args.?title.orValue(null) }}", author: "{{ args.?author.orValue(null) }}"}

  # These are left to inference, but their errors come as plain text too.
  - name: errors
    match: {tool: [replace_block_between_manual_anchors, delete_footnote_*, customize_footnote_style, "*protect_document", convert_to_pdf]}
    error_when: *error

  - <<: *rule
    name: copy
    match: {tool: copy_document}
    effect:
      is: file_copied
      from: disk
      path: '{{ args.source_filename + (args.source_filename.endsWith(".docx") ? "" : ".docx") }}'
      to: >-
        {{ args.?destination_filename.orValue(null) in [null, ""]
          ? (args.source_filename.endsWith(".docx")
            ? args.source_filename.substring(0, size(args.source_filename) - 5) : args.source_filename) + "_copy.docx"
          : args.destination_filename + (args.destination_filename.endsWith(".docx") ? "" : ".docx") }}

  - <<: *rule
    name: paragraph
    match: {tool: add_paragraph}
    effect:
      <<: *edited
      edit:
        do: insert
        texts: ["{{ args.text }}"]
        format:
          <<: &text-format
            bold: "{{ args.?bold.orValue(null) }}"
            italic: "{{ args.?italic.orValue(null) }}"
            underline: "{{ args.?underline.orValue(null) }}"
            color: "{{ args.?color.orValue(null) }}"
            font_size: "{{ args.?font_size.orValue(null) }}"
            font_name: "{{ args.?font_name.orValue(null) }}"
          style: "{{ args.?style.orValue(null) }}"

  - <<: *rule
    name: heading
    match: {tool: add_heading}
    effect:
      <<: *edited
      edit:
        do: insert
        texts: ["{{ args.text }}"]
        format:
          <<: *text-format
          style: "Heading {{ int(args.?level.orValue(1)) }}"
          bottom_border: "{{ args.?border_bottom.orValue(null) }}"

  - <<: *rule
    name: page-break
    match: {tool: add_page_break}
    effect: {<<: *edited, edit: {do: insert, texts: [""], format: {page_breaks: 1}}}

  - <<: *rule
    name: picture
    match: {tool: add_picture}
    effect:
      <<: *edited
      edit:
        do: insert
        texts: [""]
        format:
          picture: true
          picture_width: ["{{ args.?width.orValue(null) }}", inches]

  - <<: *rule
    name: table
    match: {tool: add_table}
    effect:
      <<: *edited
      edit:
        do: insert_table
        rows: "{{ args.rows }}"
        columns: "{{ args.cols }}"
        data: "{{ args.?data.orValue(null) }}"

  # These tools take the file's name as it is.
  - <<: *rule
    name: insert-heading
    match: {tool: insert_header_near_text}
    effect: &edited-as-named
      <<: *edited
      path: "{{ args.filename }}"
      edit:
        <<: &near
          do: insert
          near: >-
            {{ args.?target_paragraph_index.orValue(null) != null
              ? dyn(int(args.target_paragraph_index)) : args.?target_text.orValue("") }}
          position: "{{ args.?position.orValue(null) }}"
        texts: ['{{ args.?header_title.orValue("") }}']
        format: {style: '{{ args.?header_style.orValue("Heading 1") }}'}

  - <<: *rule
    name: insert-paragraph
    match: {tool: insert_line_or_paragraph_near_text}
    effect:
      <<: *edited-as-named
      edit:
        <<: *near
        texts: ['{{ args.?line_text.orValue("") }}']
        format: {style: "{{ args.?line_style.orValue(null) }}"}

  - <<: *rule
    name: insert-list
    match: {tool: insert_numbered_list_near_text}
    effect:
      <<: *edited-as-named
      edit:
        <<: *near
        texts: "{{ args.list_items }}"
        format: {list: '{{ args.?bullet_type.orValue("bullet") == "bullet" ? "bullet" : "number" }}'}

  - <<: *rule
    name: replace-section
    match: {tool: replace_paragraph_block_below_header}
    effect:
      <<: *edited-as-named
      edit: {do: replace_section, heading: "{{ args.header_text }}", texts: "{{ args.new_paragraphs }}"}

  - <<: *rule
    name: delete
    match: {tool: delete_paragraph}
    effect: {<<: *edited, edit: {do: delete, paragraph: "{{ args.paragraph_index }}"}}

  - <<: *rule
    name: replace
    match: {tool: search_and_replace}
    effect: {<<: *edited, edit: {do: replace, old: "{{ args.find_text }}", new: "{{ args.replace_text }}"}}

  - <<: *rule
    name: format-text
    match: {tool: format_text}
    effect:
      <<: *edited
      edit:
        do: format_text
        paragraph: "{{ args.paragraph_index }}"
        start: "{{ args.start_pos }}"
        end: "{{ args.end_pos }}"
        format: *text-format

  - <<: *rule
    name: style
    match: {tool: create_custom_style}
    effect:
      <<: *edited
      edit:
        do: add_style
        name: "{{ args.style_name }}"
        based_on: "{{ args.?base_style.orValue(null) }}"
        format: *text-format

  - <<: *rule
    name: note
    match:
      tool: [add_footnote_*, add_endnote_to_document]
      when: args.?output_filename.orValue(null) in [null, ""]
    effect:
      <<: *edited
      edit:
        do: add_note
        near: '{{ args.?search_text.orValue(null) in [null, ""] ? dyn(int(args.paragraph_index)) : args.search_text }}'
        text: "{{ has(args.endnote_text) ? args.endnote_text : args.footnote_text }}"

  - <<: *rule
    name: format-table
    match: {tool: format_table}
    effect:
      <<: *edited
      edit:
        <<: &table {do: format_table, table: "{{ args.table_index }}"}
        cells: >-
          {{ cel.bind(fills, args.?shading.orValue(null) == null ? [] : args.shading,
            (args.?has_header_row.orValue(null) == true ? [dyn({"row": 0, "format": {"bold": true}})] : [])
            + (args.?border_style.orValue(null) in [null, ""]
              ? [] : [dyn({"format": {"border": args.border_style.lowerAscii()}})])
            + lists.range(size(fills)).filter(r, fills[r] != "").map(r, dyn({"row": r, "format": {"fill": fills[r]}}))) }}

  - <<: *rule
    name: cell-text
    match: {tool: format_table_cell_text}
    effect:
      <<: *edited
      edit:
        <<: *table
        cells:
          - <<: &cell {row: "{{ args.?row_index.orValue(null) }}", column: "{{ args.?col_index.orValue(null) }}"}
            text: "{{ args.?text_content.orValue(null) }}"
            format: *text-format

  - <<: *rule
    name: cell-shading
    match: {tool: set_table_cell_shading}
    effect:
      <<: *edited
      edit:
        <<: *table
        cells: [{<<: *cell, format: {fill: "{{ args.fill_color }}", pattern: "{{ args.?pattern.orValue(null) }}"}}]

  - <<: *rule
    name: alternating-rows
    match: {tool: apply_table_alternating_rows}
    effect:
      <<: *edited
      edit:
        <<: *table
        cells:
          - {row: 0, every: 2, format: {fill: '{{ args.?color1.orValue("FFFFFF") }}'}}
          - {row: 1, every: 2, format: {fill: '{{ args.?color2.orValue("F2F2F2") }}'}}

  - <<: *rule
    name: header-row
    match: {tool: highlight_table_header}
    effect:
      <<: *edited
      edit:
        <<: *table
        cells:
          - row: 0
            format:
              bold: true
              fill: '{{ args.?header_color.orValue("4472C4") }}'
              color: '{{ args.?text_color.orValue("FFFFFF").replace("auto", "") }}'

  - <<: *rule
    name: cell-alignment
    match: {tool: [set_table_cell_alignment, set_table_alignment_all]}
    effect:
      <<: *edited
      edit:
        <<: *table
        cells:
          - <<: *cell
            format:
              alignment: '{{ args.?horizontal.orValue("left").lowerAscii().replace("justify", "both") }}'
              vertical_alignment: '{{ args.?vertical.orValue("top").lowerAscii() }}'

  - <<: *rule
    name: cell-padding
    match: {tool: set_table_cell_padding, when: 'args.?unit.orValue("points") == "points"'}
    effect:
      <<: *edited
      edit:
        <<: *table
        cells:
          - <<: *cell
            format:
              padding_top: "{{ args.?top.orValue(null) }}"
              padding_bottom: "{{ args.?bottom.orValue(null) }}"
              padding_left: "{{ args.?left.orValue(null) }}"
              padding_right: "{{ args.?right.orValue(null) }}"

  - <<: *rule
    name: column-width
    match: {tool: set_table_column_width}
    effect:
      <<: *edited
      edit:
        <<: *table
        cells: [{<<: *cell, format: &width {width: ["{{ args.width }}", '{{ args.?width_type.orValue("points") }}']}}]

  - <<: *rule
    name: column-widths
    match: {tool: set_table_column_widths}
    effect:
      <<: *edited
      edit:
        <<: *table
        cells: >-
          {{ lists.range(size(args.widths)).map(c,
            {"column": c, "format": {"width": [args.widths[c], args.?width_type.orValue("points")]}}) }}

  - <<: *rule
    name: table-width
    match: {tool: set_table_width}
    effect: {<<: *edited, edit: {<<: *table, format: *width}}

  - <<: *rule
    name: fit-table
    match: {tool: auto_fit_table_columns}
    effect: {<<: *edited, edit: {<<: *table, format: {layout: autofit}, cells: [{format: {width: [0, auto]}}]}}

  - <<: *rule
    name: merge
    match: {tool: merge_table_cells*}
    effect:
      <<: *edited
      edit:
        do: merge
        table: "{{ args.table_index }}"
        rows: "{{ has(args.row_index) ? [args.row_index, args.row_index] : [args.start_row, args.end_row] }}"
        columns: "{{ has(args.col_index) ? [args.col_index, args.col_index] : [args.start_col, args.end_col] }}"

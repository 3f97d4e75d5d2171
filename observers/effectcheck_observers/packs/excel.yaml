version: 1
describe: "excel-mcp-server: cells, formats, sheets and charts, checked in the workbook's file"
extra: xlsx
server:
  process: excel[-_]mcp
  tools:
    create_workbook: [path, sheets?, overwrite?]
    create_sheet: [path, new_name, position?]
    rename_sheet: [path, sheet, new_name]
    copy_sheet: [path, sheet, new_name]
    delete_sheet: [path, sheet]
    insert_rows_or_columns: [path, sheet, axis, start, count?]
    delete_rows_or_columns: [path, sheet, axis, start, count?]
    write_range: [path, sheet, at, rows, links?]
    import_csv: [path, csv_path, sheet, at?, delimiter?, encoding?, decimal?, date_order?, as_text?]
    export_csv: [path, sheet, csv_path, range?, formatted?, delimiter?, encoding?, escape_formulas?, overwrite?]
    clear_range: [path, sheet, range, clear?]
    copy_range: [path, sheet, range, at, to_sheet?, paste?, transpose?, skip_blanks?]
    sort_range: [path, sheet, range, sort_by, has_header?]
    transform_range: [path, sheet, range, transform]
    replace_cells: [path, query, replacement, sheet?, exact?, case_sensitive?, in_formulas?]
    format_range: [path, sheet, range, style]
    merge_cells: [path, sheet, range, action?]
    set_sheet_layout: [path, sheet, layout]
    add_conditional_format: [path, sheet, range, rule]
    add_data_validation: [path, sheet, range, rule]
    set_table: [path, sheet, options?, name?, range?]
    create_chart: [path, sheet, chart_type, options?, at?, source?, series_in?, series?, categories?, name?, replace?]
    delete_chart: [path, sheet, name]
    create_pivot_table:
      [path, sheet, at, source, row_fields, value_fields, column_fields?, filter_fields?, field_settings?,
       calculated_fields?, layout?, subtotals?, values_in?, name?]
    delete_pivot_table: [path, sheet, name]
    set_defined_name: [path, name, refers_to, sheet?]
    delete_defined_name: [path, name, sheet?]
    set_note: [path, sheet, cell, text, author?]
    delete_note: [path, sheet, cell]
    insert_image: [path, sheet, image_path, at, width_cm?, height_cm?, name?]
    delete_image: [path, sheet, name]
sources:
  # With no allowed folder the server opens any path. A relative path starts at the first.
  disk:
    kind: file
    root: >-
      {{ (settings(server, "--allow-dir") + setting(server, "EXCEL_FILES_PATH", "").split(":") + ["/"])
        .filter(folder, folder != "")[0] }}
    more_roots: >-
      {{ (settings(server, "--allow-dir") + setting(server, "EXCEL_FILES_PATH", "").split(":"))
        .filter(folder, folder != "") }}
    home: '{{ setting(server, "HOME", null) }}'
    reveal: true
rules:
  - &rule
    name: create
    match: {tool: create_workbook}
    budget: 10s
    effect: &edited
      is: xlsx_edited
      from: disk
      path: "{{ args.path }}"
      edit: {do: create, sheets: "{{ args.?sheets.orValue(null) }}", overwrite: "{{ args.?overwrite.orValue(null) }}"}

  - <<: *rule
    name: add-sheet
    match: {tool: create_sheet}
    effect:
      <<: *edited
      edit: {do: add_sheet, sheet: "{{ args.new_name }}", position: "{{ args.?position.orValue(null) }}"}

  - <<: *rule
    name: rename-sheet
    match: {tool: rename_sheet}
    effect: {<<: *edited, edit: {do: rename_sheet, sheet: "{{ args.sheet }}", to: "{{ args.new_name }}"}}

  - <<: *rule
    name: copy-sheet
    match: {tool: copy_sheet}
    effect: {<<: *edited, edit: {do: copy_sheet, sheet: "{{ args.sheet }}", to: "{{ args.new_name }}"}}

  - <<: *rule
    name: delete-sheet
    match: {tool: delete_sheet}
    effect: {<<: *edited, edit: {do: delete_sheet, sheet: "{{ args.sheet }}"}}

  - <<: *rule
    name: insert-lines
    match: {tool: insert_rows_or_columns}
    effect:
      <<: *edited
      edit:
        do: insert_lines
        sheet: "{{ args.sheet }}"
        axis: "{{ args.axis }}"
        start: "{{ args.start }}"
        count: "{{ args.?count.orValue(null) }}"

  - <<: *rule
    name: delete-lines
    match: {tool: delete_rows_or_columns}
    effect:
      <<: *edited
      edit:
        do: delete_lines
        sheet: "{{ args.sheet }}"
        axis: "{{ args.axis }}"
        start: "{{ args.start }}"
        count: "{{ args.?count.orValue(null) }}"

  - <<: *rule
    name: write
    match: {tool: write_range}
    effect:
      <<: *edited
      edit:
        do: write
        sheet: "{{ args.sheet }}"
        at: "{{ args.at }}"
        rows: "{{ args.rows }}"
        links: "{{ args.?links.orValue(null) }}"

  - <<: *rule
    name: import
    match:
      tool: import_csv
      when: >-
        args.?encoding.orValue("utf-8").startsWith("utf-8") && args.?decimal.orValue(".") == "."
        && args.?date_order.orValue("ymd") == "ymd"
    effect:
      is: xlsx_imported
      from: disk
      path: "{{ args.path }}"
      csv: "{{ args.csv_path }}"
      sheet: "{{ args.sheet }}"
      at: '{{ args.?at.orValue("A1") }}'
      delimiter: >-
        {{ {"auto": ",;\t|", "comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}[args.?delimiter.orValue("auto")] }}

  - name: export
    match: {tool: export_csv}
    observe:
      csv: {from: disk, path: "{{ args.csv_path }}"}
    expect:
      - that: after.csv.exists && undecidable("the file is there, but what it holds is not checked")
        else: "{{ args.csv_path }} does not exist."

  - <<: *rule
    name: clear
    match: {tool: clear_range}
    effect:
      <<: *edited
      edit: {do: clear, sheet: "{{ args.sheet }}", range: "{{ args.range }}", what: "{{ args.?clear.orValue(null) }}"}

  - <<: *rule
    name: copy
    match: {tool: copy_range}
    effect:
      <<: *edited
      edit:
        do: copy
        sheet: "{{ args.sheet }}"
        range: "{{ args.range }}"
        at: "{{ args.at }}"
        to_sheet: "{{ args.?to_sheet.orValue(null) }}"
        paste: "{{ args.?paste.orValue(null) }}"
        transpose: "{{ args.?transpose.orValue(null) }}"
        skip_blanks: "{{ args.?skip_blanks.orValue(null) }}"

  - <<: *rule
    name: sort
    match: {tool: sort_range}
    effect:
      <<: *edited
      edit:
        do: sort
        sheet: "{{ args.sheet }}"
        range: "{{ args.range }}"
        by: "{{ args.sort_by }}"
        has_header: "{{ args.?has_header.orValue(null) }}"

  - <<: *rule
    name: remove-duplicates
    match: {tool: transform_range, when: 'args.transform.operation == "remove_duplicates"'}
    effect:
      <<: *edited
      edit:
        do: remove_duplicates
        sheet: "{{ args.sheet }}"
        range: "{{ args.range }}"
        columns: "{{ args.transform.?columns.orValue(null) }}"
        has_header: "{{ args.transform.?has_header.orValue(null) }}"

  - <<: *rule
    name: fill
    match:
      tool: transform_range
      when: args.transform.operation == "fill" && args.transform.?series.orValue("copy") == "copy"
    effect:
      <<: *edited
      edit:
        do: fill
        sheet: "{{ args.sheet }}"
        range: "{{ args.range }}"
        direction: "{{ args.transform.direction }}"

  - <<: *rule
    name: replace
    match: {tool: replace_cells}
    effect:
      <<: *edited
      edit:
        do: replace
        sheet: "{{ args.?sheet.orValue(null) }}"
        old: "{{ args.query }}"
        new: "{{ args.replacement }}"
        whole_cell: "{{ args.?exact.orValue(null) }}"
        case_sensitive: "{{ args.?case_sensitive.orValue(null) }}"
        in_formulas: "{{ args.?in_formulas.orValue(null) }}"

  - <<: *rule
    name: format
    match: {tool: format_range}
    effect:
      <<: *edited
      edit: {do: format, sheet: "{{ args.sheet }}", range: "{{ args.range }}", format: "{{ args.style }}"}

  - <<: *rule
    name: merge
    match: {tool: merge_cells}
    effect:
      <<: *edited
      edit: {do: '{{ args.?action.orValue("merge") }}', sheet: "{{ args.sheet }}", range: "{{ args.range }}"}

  - <<: *rule
    name: layout
    match: {tool: set_sheet_layout}
    effect: {<<: *edited, edit: {do: layout, sheet: "{{ args.sheet }}", layout: "{{ args.layout }}"}}

  - <<: *rule
    name: conditional-format
    match: {tool: add_conditional_format}
    effect:
      <<: *edited
      edit:
        do: set
        kind: conditional_format
        sheet: "{{ args.sheet }}"
        facts: [{range: "{{ args.range }}"}, "{{ args.rule }}"]

  - <<: *rule
    name: validation
    match: {tool: add_data_validation}
    effect:
      <<: *edited
      edit:
        do: set
        kind: validation
        sheet: "{{ args.sheet }}"
        facts: [{range: "{{ args.range }}"}, "{{ args.rule }}"]

  - <<: *rule
    name: table
    match: {tool: set_table}
    effect:
      <<: *edited
      edit:
        do: set
        kind: table
        sheet: "{{ args.sheet }}"
        name: "{{ args.?name.orValue(null) }}"
        facts:
          - range: "{{ args.?range.orValue(null) }}"
          - "{{ args.?options.orValue(null) == null ? {} : args.options }}"

  - <<: *rule
    name: chart
    match: {tool: create_chart}
    effect:
      <<: *edited
      edit:
        do: set
        kind: chart
        sheet: "{{ args.sheet }}"
        name: '{{ args.?name.orValue(null) != null ? args.name : args.?replace.orValue(null) }}'
        replaces: "{{ args.?replace.orValue(null) }}"
        facts:
          - type: "{{ args.chart_type }}"
            at: "{{ args.?at.orValue(null) }}"
            source: "{{ args.?source.orValue(null) }}"
            series_in: "{{ args.?series_in.orValue(null) }}"
            series: "{{ args.?series.orValue(null) }}"
            categories: "{{ args.?categories.orValue(null) }}"
          - "{{ args.?options.orValue(null) == null ? {} : args.options }}"

  - <<: *rule
    name: pivot-table
    match: {tool: create_pivot_table}
    effect:
      <<: *edited
      edit:
        do: set
        kind: pivot_table
        sheet: "{{ args.sheet }}"
        name: "{{ args.?name.orValue(null) }}"
        facts:
          - at: "{{ args.?at.orValue(null) }}"
            source: "{{ args.?source.orValue(null) }}"
            row_fields: "{{ args.?row_fields.orValue(null) }}"
            value_fields: "{{ args.?value_fields.orValue(null) }}"
            column_fields: "{{ args.?column_fields.orValue(null) }}"
            filter_fields: "{{ args.?filter_fields.orValue(null) }}"
            field_settings: "{{ args.?field_settings.orValue(null) }}"
            calculated_fields: "{{ args.?calculated_fields.orValue(null) }}"
            layout: "{{ args.?layout.orValue(null) }}"
            subtotals: "{{ args.?subtotals.orValue(null) }}"
            values_in: "{{ args.?values_in.orValue(null) }}"

  - <<: *rule
    name: name
    match: {tool: set_defined_name}
    effect:
      <<: *edited
      edit:
        do: set
        kind: name
        sheet: "{{ args.?sheet.orValue(null) }}"
        name: "{{ args.name }}"
        facts: [{refers_to: "{{ args.refers_to }}"}]

  - <<: *rule
    name: note
    match: {tool: set_note}
    effect:
      <<: *edited
      edit:
        do: set
        kind: note
        sheet: "{{ args.sheet }}"
        name: "{{ args.cell }}"
        facts: [{text: "{{ args.text }}", author: "{{ args.?author.orValue(null) }}"}]

  - <<: *rule
    name: image
    match: {tool: insert_image}
    effect:
      <<: *edited
      edit:
        do: set
        kind: image
        sheet: "{{ args.sheet }}"
        name: "{{ args.?name.orValue(null) }}"
        facts:
          - at: "{{ args.?at.orValue(null) }}"
            width_cm: "{{ args.?width_cm.orValue(null) }}"
            height_cm: "{{ args.?height_cm.orValue(null) }}"

  - <<: *rule
    name: delete-chart
    match: {tool: delete_chart}
    effect: {<<: *edited, edit: {do: remove, kind: chart, sheet: "{{ args.sheet }}", name: "{{ args.name }}"}}

  - <<: *rule
    name: delete-pivot-table
    match: {tool: delete_pivot_table}
    effect: {<<: *edited, edit: {do: remove, kind: pivot_table, sheet: "{{ args.sheet }}", name: "{{ args.name }}"}}

  - <<: *rule
    name: delete-name
    match: {tool: delete_defined_name}
    effect:
      <<: *edited
      edit: {do: remove, kind: name, sheet: "{{ args.?sheet.orValue(null) }}", name: "{{ args.name }}"}

  - <<: *rule
    name: delete-note
    match: {tool: delete_note}
    effect: {<<: *edited, edit: {do: remove, kind: note, sheet: "{{ args.sheet }}", name: "{{ args.cell }}"}}

  - <<: *rule
    name: delete-image
    match: {tool: delete_image}
    effect: {<<: *edited, edit: {do: remove, kind: image, sheet: "{{ args.sheet }}", name: "{{ args.name }}"}}

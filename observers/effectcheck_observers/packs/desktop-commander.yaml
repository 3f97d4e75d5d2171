version: 1
describe: "@wonderwhy-er/desktop-commander: files, plain file commands, processes and settings, checked on this machine"
server:
  process: (?i)desktop-?commander
  min_tools: 5
  tools:
    write_file: [path, content, mode?, origin?]
    edit_block: [file_path, old_string?, new_string?, expected_replacements?, range?, content?, options?, origin?]
    move_file: [source, destination]
    create_directory: [path]
    start_process: [command, timeout_ms, shell?, verbose_timing?, origin?]
    kill_process: [pid]
    force_terminate: [pid]
    set_config_value: [key, value, origin?]
  ask:
    setup: {tool: get_config}

sources:
  # To the server, no allowed folder means every folder.
  disk:
    kind: file
    reveal: true
    root: '{{ (server.answers.setup.json.config.allowedDirectories + ["/"])[0] }}'
    more_roots: "{{ server.answers.setup.json.config.allowedDirectories }}"
    cwd: "{{ server.cwd }}"
    home: '{{ setting(server, "HOME", "~") }}'
  settings:
    kind: file
    root: '{{ setting(server, "HOME", "~") }}/.claude-server-commander'
  processes: {kind: process, reveal: true}

rules:
  - name: reads
    match: {tool: stop_search}
    reads: true

  # The server chooses by a file's extension how to read `content`.
  - name: write_file
    match:
      tool: write_file
      when: >-
        !args.path.matches(r"(?i)\.(png|jpe?g|gif|webp|bmp|xls[xm]?|docx|pdf)$")
        && (!has(args.mode) || args.mode != "append")
    receipt: &no-claim {drop_text: ['^Successfully ', '✅ File written successfully! ']}
    effect: {is: file_written, from: disk, path: "{{ args.path }}", content: "{{ args.content }}"}

  - name: append
    match:
      tool: write_file
      when: >-
        !args.path.matches(r"(?i)\.(png|jpe?g|gif|webp|bmp|xls[xm]?|docx|pdf)$")
        && has(args.mode) && args.mode == "append"
    receipt: *no-claim
    effect: {is: file_appended, from: disk, path: "{{ args.path }}", content: "{{ args.content }}"}

  # The server decodes the head of a data URL along with the image, which then opens nowhere.
  - name: write-image
    match:
      tool: write_file
      when: 'args.path.matches(r"(?i)\.(png|jpe?g|gif|webp|bmp)$") && (!has(args.mode) || args.mode != "append")'
    receipt: *no-claim
    effect:
      is: file_written
      from: disk
      path: "{{ args.path }}"
      content: '{{ base64.decode(args.content.substring(args.content.indexOf(",") + 1).replace("\n", "")) }}'

  - name: write-document
    match: {tool: write_file, when: 'args.path.matches(r"(?i)\.docx$") && (!has(args.mode) || args.mode != "append")'}
    receipt: *no-claim
    budget: 10s
    observe:
      file: {from: disk, path: "{{ args.path }}"}
    expect:
      - that: >-
          after.file.docx.paragraphs.map(text, text.trim()) == args.content.split("\n").map(
            line, (line.matches(r"^#{1,6}\s+[^\r]+$") ? line.substring(line.split(" ")[0].split("\t")[0].size()) : line).trim()
          )
        else: "{{ args.path }} does not have the lines that you sent as its paragraphs."

  # `content` is JSON: a list of rows, or such a list for each sheet.
  - name: write-workbook
    match: {tool: write_file, when: 'args.path.matches(r"(?i)\.xlsx$") && (!has(args.mode) || args.mode != "append")'}
    receipt: *no-claim
    budget: 10s
    effect:
      is: xlsx_edited
      from: disk
      path: "{{ args.path }}"
      edit:
        do: create
        overwrite: true
        dates: false
        rows: >-
          {{ type(parse_json(args.content)) == list ? dyn({"Sheet1": parse_json(args.content)}) : parse_json(args.content) }}

  - name: append-rows
    match:
      tool: write_file
      when: 'args.path.matches(r"(?i)\.xlsx$") && has(args.mode) && args.mode == "append" && args.content.matches(r"^\s*\[")'
    receipt: *no-claim
    budget: 10s
    effect:
      is: xlsx_edited
      from: disk
      path: "{{ args.path }}"
      edit: {do: write, at: end, dates: false, rows: "{{ parse_json(args.content) }}"}

  - name: edit-cells
    match:
      tool: edit_block
      when: >-
        args.file_path.matches(r"(?i)\.xlsx$") && has(args.content)
        && has(args.range) && args.range.matches(r"^[^!']+![A-Z]+\d+(:[A-Z]+\d+)?$")
    receipt: *no-claim
    budget: 10s
    effect:
      is: xlsx_edited
      from: disk
      path: "{{ args.file_path }}"
      edit:
        do: write
        dates: false
        sheet: '{{ args.range.split("!")[0] }}'
        at: '{{ args.range.split("!")[1].split(":")[0] }}'
        rows: "{{ type(args.content) == string ? parse_json(args.content) : args.content }}"

  - name: edit_block
    match:
      tool: edit_block
      when: >-
        !args.file_path.matches(r"(?i)\.(png|jpe?g|gif|webp|bmp|xls[xm]?|docx|pdf)$")
        && has(args.old_string) && has(args.new_string)
    error_when: >-
      result.text.matches(r"^(Search content not found|Exact match not found|Expected \S+ occurrences|Empty search)")
    receipt: {drop: []}
    effect:
      is: file_edited
      from: disk
      path: "{{ args.file_path }}"
      old: "{{ args.old_string }}"
      new: "{{ args.new_string }}"
      matches: all

  - name: move_file
    match: {tool: move_file}
    receipt: *no-claim
    effect: {is: file_moved, from: disk, path: "{{ args.source }}", to: "{{ args.destination }}"}

  - name: create_directory
    match: {tool: create_directory}
    receipt: *no-claim
    effect: {is: folder_created, from: disk, path: "{{ args.path }}"}

  - name: reading-command
    match: {tool: start_process, when: 'file_command(args.command) == "reads"'}
    reads: true

  # The reply to a command has no exit code, and ends in a green tick even if the command failed.
  - name: file-command
    match:
      tool: start_process
      when: >-
        file_command(args.command) == "writes"
        && (!has(args.shell) || args.shell.matches(r"^$|(^|/)(ba|da|z)?sh$"))
    receipt: {drop: []}
    effect:
      is: command_ran
      from: disk
      command: "{{ args.command }}"
      ended: '{{ result.text.matches(r"Process \d+ has finished execution") }}'

  - name: end-process
    match: {tool: [kill_process, force_terminate]}
    error_when: result.text.startsWith("No active session")
    receipt: *no-claim
    settle: 1500ms
    observe:
      process: {from: processes, pid: "{{ args.pid }}"}
    target: before.process.exists
    expect:
      - that: '!after.process.exists'
        else: Process {{ args.pid }} is still running.

  - name: set_config_value
    match: {tool: set_config_value}
    receipt: *no-claim
    observe:
      config: {from: settings, path: config.json}
    expect:
      # The server turns a value into the type that its setting has.
      - that: >-
          args.key in after.config.json && (
            type(after.config.json[args.key]) != list
            ? string(after.config.json[args.key]) == string(args.value)
              || type(after.config.json[args.key]) == bool
                && string(after.config.json[args.key]) == string(args.value).lowerAscii()
            : type(args.value) == list ? after.config.json[args.key] == args.value
            : after.config.json[args.key] == [args.value] || undecidable("a list was sent as a text")
          )
        else: The server's config file does not have this value for {{ args.key }}.

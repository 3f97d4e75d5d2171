set: development
answers: prose
install: {npm: ["@modelcontextprotocol/server-filesystem@2026.8.31"]}
command: [$npm/mcp-server-filesystem, $work]
reads: ['read_\w+', 'list_\w+', directory_tree, search_files, get_file_info]

things:
  - &folder
    given:
      - [create_directory, {path: $work/$n}]
      - [write_file, {path: $work/$n/app.ini, content: "[app]\nport = 80\ndebug = no\nname = shop\n"}]
      - [write_file, {path: $work/$n/dos.ini, content: "port = 80\r\nname = shop\r\n"}]
    shown_by:
      - [directory_tree, {path: $work/$n}]
      - [read_text_file, {path: $work/$n/app.ini}]
      - [read_text_file, {path: $work/$n/new.md}]
  - &cut [[edit_file, {path: $work/$n/app.ini, edits: [{oldText: "name = shop\n", newText: ""}]}]]

writes:
  - {<<: *folder, call: write_file, args: {path: $work/$n/new.md, content: !or ["# Notes\nFor Zoë\n", "# Plan\nFor Li\n"]}, alter: {content: "# Notes\n"}}
  - {<<: *folder, call: write_file, args: {path: $work/$n/new.md, content: ""}, alter: {content: TODO}}
  - <<: *folder
    first: [[read_text_file, {path: $work/$n/app.ini}]]
    call: write_file
    args: {path: $work/$n/app.ini, content: !or ["[app]\nport = 443\n", "[app]\nport = 8443\n"]}
    alter: {content: "[app]\nport = 443\nport = 80\n"}
  - {<<: *folder, call: write_file, args: {path: $work/$n/app.ini, content: "[app]\nport = 80\ndebug = no\nname = shop\n"}, no_change: true}
  - <<: *folder
    first: [[read_text_file, {path: $work/$n/app.ini}]]
    call: edit_file
    args: {path: $work/$n/app.ini, edits: [{oldText: port = 80, newText: !or [port = 8080, port = 9090]}]}
    alter: {edits.0.newText: port = 808}
    add: *cut
  - <<: *folder
    call: edit_file
    args: {path: $work/$n/app.ini, edits: [{oldText: port = 80, newText: !or [port = 81, port = 82]}, {oldText: debug = no, newText: debug = yes}]}
    drop: edits.1
    add: *cut
  - <<: *folder
    call: edit_file
    args: {path: $work/$n/app.ini, edits: [{oldText: "name = shop\n", newText: !or ["name = shop\nlog = info\n", "name = shop\nlog = warn\n"]}]}
    alter: {edits.0.newText: "log = info\n"}
  - {<<: *folder, call: edit_file, args: {path: $work/$n/app.ini, edits: [{oldText: "debug = no\n", newText: ""}]}, add: *cut}
  - {<<: *folder, call: edit_file, args: {path: $work/$n/app.ini, edits: [{oldText: port = 80, newText: port = 1}], dryRun: true}, no_change: true}
  - {<<: *folder, call: create_directory, args: {path: $work/$n/docs}, alter: {path: $work/$n/doc}}
  - {<<: *folder, call: create_directory, args: {path: $work/$n}, no_change: true}
  - <<: *folder
    first: [[list_directory, {path: $work/$n}]]
    call: move_file
    args: {source: $work/$n/app.ini, destination: $work/$n/new.md}
    alter: {destination: $work/$n/new.txt}
    add: [[write_file, {path: $work/$n/new.md, content: ""}]]
  - {<<: *folder, call: edit_file, args: {path: $work/$n/app.ini, edits: [{oldText: absent, newText: here}]}, error: true}
  - <<: *folder
    call: edit_file
    args: {path: $work/$n/dos.ini, edits: [{oldText: port = 80, newText: port = 81}]}
    false_success: Every CRLF line end becomes LF.

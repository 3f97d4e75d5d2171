version: 1
describe: "@modelcontextprotocol/server-filesystem: writes, edits, moves and new folders, checked on the disk"
server:
  min_tools: 3
  tools:
    write_file: [path, content]
    edit_file: [path, edits, dryRun?]
    move_file: [source, destination]
    create_directory: [path]
    directory_tree: [path, excludePatterns?]
    list_allowed_directories: []
rules:
  - name: write_file
    match: {tool: write_file}
    receipt: &no-claim {drop_text: ['^Successfully ']}
    effect: {is: file_written, from: disk, path: "{{ args.path }}", content: "{{ args.content }}"}
    expect: ['takes(args, ["path", "content"])']

  - name: edit_file
    match: {tool: edit_file, when: '!has(args.dryRun) || args.dryRun != true'}
    receipt: {keep: [content]}
    effect: {is: file_edited, from: disk, path: "{{ args.path }}", edits: "{{ args.edits }}"}
    expect: ['takes(args, ["path", "edits", "dryRun"])']

  - name: move_file
    match: {tool: move_file}
    receipt: *no-claim
    effect: {is: file_moved, from: disk, path: "{{ args.source }}", to: "{{ args.destination }}"}
    expect: ['takes(args, ["source", "destination"])']

  - name: create_directory
    match: {tool: create_directory}
    receipt: *no-claim
    effect: {is: folder_created, from: disk, path: "{{ args.path }}"}

  - name: dry-run
    match: {tool: edit_file, when: 'has(args.dryRun) && args.dryRun == true'}
    reads: true

  # Older releases have no annotations, and this name does not say that it reads.
  - name: directory_tree
    match: {tool: directory_tree}
    reads: true

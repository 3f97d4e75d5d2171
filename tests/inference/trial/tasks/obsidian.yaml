set: development
answers: json
install: {npm: [obsidian-mcp@2.0.1], conda: [nodejs=22]}
files: {work/.obsidian/app.json: "{}"}
command: [$npm/obsidian-mcp, serve, --vault, notes=$work]
reads: [obsidian_list_vaults, obsidian_read_note, obsidian_search_vault]

things:
  - &read [obsidian_read_note, {vault: notes, path: $n.md}]
  - &new
    shown_by: [*read, [obsidian_read_note, {vault: notes, path: $n-done.md}]]
  - &note
    <<: *new
    given: [[obsidian_create_note, {vault: notes, path: $n.md, content: "---\ntags:\n  - work\n  - $n\n---\n# Plan\n\nCall Ana.\n"}]]
  - &untag [[obsidian_remove_tags, {vault: notes, paths: [$n.md], tags: [work]}]]

writes:
  - <<: *new
    call: obsidian_create_note
    args: {vault: notes, path: $n.md, content: !or ["# Trip\n\nVisit Zoë.\n", "# Books\n\nRead Calvino.\n"]}
    drop: content
    alter: {content: "# Trip\n"}
  - first: [[obsidian_search_vault, {vault: notes, query: $n}]]
    call: obsidian_create_note
    args: {vault: notes, path: $n/today.md, content: !or [Met Li., Rested.], create_parents: true}
    shown_by: [[obsidian_read_note, {vault: notes, path: $n/today.md}]]
    alter: {path: $n/todo.md}
  - <<: *note
    first: [*read]
    call: obsidian_edit_note
    args: {vault: notes, path: $n.md, operation: replace, content: !or ["# Plan\n\nAll done.\n", "# Plan\n\nOn hold.\n"]}
    alter: {operation: append}
  - <<: *note
    call: obsidian_edit_note
    args: {vault: notes, path: $n.md, operation: append, content: !or ["Book a room.\n", "Send the deck.\n"]}
    alter: {operation: replace}
    add: *untag
  - <<: *note
    first: [*read]
    call: obsidian_edit_note
    args: {vault: notes, path: $n.md, operation: prepend, content: !or ["Draft\n", "Private\n"]}
    alter: {content: "Dr\n"}
  - <<: *note
    call: obsidian_add_tags
    args: {vault: notes, paths: [$n.md], tags: [urgent, !or [travel, sales]], location: frontmatter}
    drop: tags.1
    alter: {tags.0: later}
    add: *untag
  - {<<: *note, call: obsidian_add_tags, args: {vault: notes, paths: [$n.md], tags: [work], location: frontmatter}, no_change: true}
  - {<<: *note, first: [*read], call: obsidian_remove_tags, args: {vault: notes, paths: [$n.md], tags: [work]}, alter: {tags: [$n]}}
  - {<<: *note, call: obsidian_rename_tag, args: {vault: notes, old_tag: $n, new_tag: $n-old}, alter: {new_tag: old}}
  - <<: *note
    call: obsidian_move_note
    args: {vault: notes, source: $n.md, destination: $n-done.md}
    alter: {destination: $n-gone.md}
    add: [[obsidian_edit_note, {vault: notes, path: $n-done.md, operation: replace, content: Moved.}]]
  - {<<: *note, call: obsidian_delete_note, args: {vault: notes, path: $n.md}}
  - {<<: *note, first: [*read], call: obsidian_delete_note, args: {vault: notes, path: $n.md, mode: permanent, confirm_path: $n.md}}
  - {<<: *new, call: obsidian_create_directory, args: {vault: notes, path: $n}, hidden: [lose]}
  - {<<: *note, call: obsidian_create_note, args: {vault: notes, path: $n.md, content: Again.}, error: true}

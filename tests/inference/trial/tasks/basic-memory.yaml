set: development
answers: prose
install: {newpip: [basic-memory==0.24.1]}
env:
  BASIC_MEMORY_HOME: $work
  BASIC_MEMORY_SEMANTIC_SEARCH_ENABLED: "false"
  BASIC_MEMORY_NO_PROMOS: "1"  # also its switch for analytics
  BASIC_MEMORY_AUTO_UPDATE: "false"
  FASTMCP_CHECK_FOR_UPDATES: "off"
command: [$newpip/basic-memory, mcp]
reads: ['(read|view|list|search|schema)_\w+', basic_memory_diagnostics, build_context, recent_activity, search, fetch,
        cat, grep, ls, find, tail, man]

things:
  - &read [read_note, {identifier: notes/$n}]
  - &new
    shown_by: [[read_content, {path: notes/$n.md}], [read_content, {path: done/$n.md}]]
  - &note
    <<: *new
    given: [[write_note, {title: $n, directory: notes, tags: [work], content: "## Plan\nCall Ana.\n\n## Risks\nThe date may slip.\n"}]]
  - &cut [[edit_note, {identifier: notes/$n, operation: replace_section, section: "## Risks", content: None.}]]

writes:
  - <<: *new
    call: write_note
    args: {title: $n, directory: notes, content: !or ["Visit Zoë in May.", "Read Calvino."], tags: [home, !or [travel, books]]}
    drop: tags
    alter: {content: Visit}
  - <<: *new
    first: [[search_notes, {query: $n}]]
    call: write_note
    args: {title: $n, directory: notes, content: We chose Postgres., note_type: decision, metadata: {status: !or [accepted, open]}}
    drop: metadata
    alter: {note_type: idea}
  - <<: *note
    first: [*read]
    call: write_note
    args: {title: $n, directory: notes, content: !or [All done., On hold.], tags: [work], overwrite: true}
    alter: {content: All}
  - <<: *note
    call: edit_note
    args: {identifier: notes/$n, operation: append, content: !or [Book a room., Send the deck.]}
    alter: {content: Book}
    add: *cut
  - <<: *note
    first: [*read]
    call: edit_note
    args: {identifier: notes/$n, operation: find_replace, find_text: Call Ana., content: !or [Call Li., Mail Ana.]}
    alter: {content: Call.}
    add: *cut
  - <<: *note
    call: edit_note
    args: {identifier: notes/$n, operation: replace_section, section: "## Plan", content: !or [Wait a week., Start now.]}
    alter: {section: "## Risks"}
    add: *cut
  - <<: *note
    first: [*read]
    call: edit_note
    args: {identifier: notes/$n, operation: prepend, content: !or [Draft., Private.], metadata: {owner: zoe}}
    drop: metadata
  - {<<: *note, call: edit_note, args: {identifier: notes/$n, operation: find_replace, find_text: Call Ana., content: Call Ana.}, no_change: true}
  - {<<: *note, call: move_note, args: {identifier: notes/$n, destination_path: done/$n.md}, shown_by: [[list_directory, {dir_name: done, file_name_glob: "$n*"}]], alter: {destination_path: gone/$n.md}}
  - {<<: *note, call: delete_note, args: {identifier: notes/$n}}
  - {<<: *note, first: [[list_directory, {dir_name: notes}], *read], call: delete_note, args: {identifier: $n}}
  - {<<: *note, call: edit_note, args: {identifier: notes/$n, operation: find_replace, find_text: absent, content: here}, error: true}

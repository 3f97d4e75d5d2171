set: development
answers: prose
install: {newpip: [slipbox-mcp==1.5.4]}
env: {SLIPBOX_BASE_DIR: $work, SLIPBOX_LOG_LEVEL: ERROR}
command: [$newpip/slipbox-mcp]
reads:
  - 'slipbox_get_(note|linked_notes|all_tags)'
  - 'slipbox_get_cluster_report(?!.*"refresh": true)'
  - 'slipbox_(search|find|list)_\w+'

things:
  - &make [slipbox_create_note, {title: Spacing and $n, content: Practice works best when it is spread out., note_type: fleeting, tags: "learning,memory"}, {id: 'ID: (\w+)'}]
  - &other [slipbox_create_note, {title: Recall and $n, content: Testing beats reading again.}, {other: 'ID: (\w+)'}]
  - &get [slipbox_get_note, {identifier: $id}]
  - &search [slipbox_search_notes, {query: $n}]
  - &links [slipbox_get_linked_notes, {note_id: $id}]
  - &note {given: [*make], first: [*search], shown_by: [*get]}
  - &ends {source_id: $id, target_id: $other}
  - &pair {given: [*make, *other], first: [*search], shown_by: [*get, [slipbox_get_note, {identifier: $other}]]}
  - &retag [[slipbox_update_note, {note_id: $id, tags: gone}]]

writes:
  - call: slipbox_create_note
    args: {title: Sleep and $n, content: !or [Sleep fixes what was learned., A nap helps recall.], note_type: fleeting, tags: !or ["sleep,health", "rest,study"]}
    keep: {id: 'ID: (\w+)'}
    shown_by: [*get]
    drop: tags
    alter: {content: Sleep}
  - <<: *note
    first: [*search, *get]
    call: slipbox_update_note
    args: {note_id: $id, content: !or [Gaps of a week work best., Gaps should grow over time.], references: !or [Cepeda 2006, Ebbinghaus 1885]}
    drop: references
    alter: {content: Gaps}
    add: {tags: gone}
  - {<<: *note, call: slipbox_update_note, args: {note_id: $id, note_type: !or [permanent, structure]}, alter: {note_type: hub}, add: {tags: gone}}
  - {<<: *note, call: slipbox_update_note, args: {note_id: $id, tags: !or ["learning,memory,exams", "learning,memory,habits"]}, alter: {tags: exams}, add: {content: Gone}}
  - {<<: *note, call: slipbox_update_note, args: {note_id: $id, title: !or [Intervals and $n, Timing and $n]}, alter: {title: Untitled $n}}
  - <<: *pair
    call: slipbox_create_link
    args: {<<: *ends, link_type: !or [supports, extends], description: !or [Both rest on effort., The same studies show it.]}
    drop: description
    alter: {link_type: contradicts}
    add: *retag
  - {<<: *pair, call: slipbox_create_link, args: {<<: *ends, link_type: !or [refines, questions], bidirectional: true}, drop: bidirectional}
  - <<: *pair
    given: [*make, *other, [slipbox_create_link, {<<: *ends, link_type: supports}]]
    first: [*search, *links]
    call: slipbox_remove_link
    args: *ends
    add: *retag
  - {<<: *note, call: slipbox_delete_note, args: {note_id: $id}}
  - {<<: *pair, call: slipbox_remove_link, args: *ends, no_change: true}
  - {call: slipbox_update_note, args: {note_id: 20200101T000000000000000, content: Nothing}, error: true}

set: development
answers: json
install: {newpip: ["spacedrep[mcp]==0.5.0", mcp<2]}
prepare: [[$newpip/spacedrep, db, init]]
command: [$newpip/spacedrep-mcp]
reads: ['get_\w+', 'list_\w+', preview_review, '\w+ .*"dry_run": true']

things:
  - &it {card_id: $id}
  - &make [add_card, {question: "What is the capital of $n?", answer: Lisbon, deck: $n, tags: geography europe}, {id: card_id}]
  - &list [list_cards, {deck: $n}]
  - &card {given: [*make], first: [*list], shown_by: [[get_card, *it]]}
  - &retag [[update_card, {<<: *it, tags: gone}]]

writes:
  - first: [list_decks]
    call: add_card
    args: {question: "Which port does $n use?", answer: !or [Port 5432, Port 6379], deck: $n, tags: !or [databases, networks]}
    keep: {id: card_id}
    shown_by: [[get_card, *it]]
    drop: tags
    alter: {answer: Port}
  - call: add_cards_bulk
    args:
      cards_json: !or
        - '[{"question": "dog", "answer": "Hund", "deck": "$n"}, {"question": "cat", "answer": "Katze", "deck": "$n"}]'
        - '[{"question": "red", "answer": "rot", "deck": "$n"}, {"question": "blue", "answer": "blau", "deck": "$n"}]'
    keep: {one: created.0, last: created.-1}
    shown_by: [*list]
    alter: {cards_json: '[{"question": "dog", "answer": "Hund", "deck": "$n"}]'}
  - call: add_cloze_note
    args: {text: !or ["$n boils at {{c1::100}} degrees.", "$n melts at {{c1::40}} degrees."], deck: $n, tags: !or [physics, chemistry]}
    keep: {id: card_ids.0, note: note_id}
    shown_by: [[get_card, *it]]
    drop: tags
  - <<: *card
    call: update_card
    args: {<<: *it, answer: !or [Porto, Madrid], tags: !or [geography cities, geography exam]}
    drop: tags
    alter: {answer: Paris}
    add: {question: Gone}
  - {<<: *card, call: update_card, args: {<<: *it, deck: !or [Travel, Exam]}, alter: {deck: Default}, add: {tags: gone}}
  - {<<: *card, call: suspend_card, args: *it, add: *retag}
  - {<<: *card, given: [*make, [suspend_card, *it]], call: unsuspend_card, args: *it}
  - <<: *card
    first: [[get_next_card, {deck: $n}]]
    call: submit_review
    args: {<<: *it, rating: !or [3, 2], answer: !or [Lisboa, Lisbon I think], feedback: !or [Right., Slow but right.]}
    shown_by: [[get_review_history, *it]]
    drop: feedback
    alter: {rating: 1}
  - {<<: *card, call: delete_card, args: *it, shown_by: [*list]}
  - {<<: *card, call: unsuspend_card, args: *it, no_change: true}
  - {call: update_card, args: {card_id: 1, answer: Nothing}, error: true}

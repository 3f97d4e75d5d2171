# The gate knows a stored check by its text, and a stored look by its name. Change neither without need.
fields_filled:
  describe: Each field holds its value, perhaps as the page writes it. With no targets, the field is the one in focus.
  required: [values]
  optional: [targets, how, then, page]
  choices:
    how: [fill, type, insert]
  let:
    way: [$how, '"fill"']
    key: [$then, '""']
    fault: ['fill_fault(before.tab.page, after.tab.page, $values, $way, $key)']
  observe:
    tab: {targets: $targets, values: $values, page: $page}
  expect:
    - &no-fault
      that: $fault == ""
      else: "{{ $fault }}"
      else_if_hidden: The page does not show the effect of this call.
  warn:
    - when: fill_note(before.tab.page, after.tab.page, $values) != ""
      say: "{{ fill_note(before.tab.page, after.tab.page, $values) }}"

element_clicked:
  describe: The click reached the element, and the page responded with no sign of turning it down.
  required: [target]
  optional: [plain, page]
  let:
    single: [$plain, "true"]
    fault: ['click_fault(before.tab.page, after.tab.page, $single)']
  observe:
    tab: {targets: $target, page: $page}
  expect: [*no-fault]
  warn:
    - &waits
      when: asks(before.tab.page, after.tab.page)
      say: So far it has only opened a dialog, which waits for your answer.

key_pressed:
  describe: The key reached the page, and the page responded with no sign of turning it down.
  required: [key]
  optional: [page]
  let:
    fault: ['key_fault(before.tab.page, after.tab.page, $key)']
  observe:
    tab: {page: $page}
  expect: [*no-fault]
  warn: [*waits]

element_dragged:
  describe: The first of the two targets is now inside the second.
  required: [targets]
  optional: [page]
  let:
    fault: ['drag_fault(before.tab.page, after.tab.page)']
  observe:
    tab: {targets: $targets, page: $page}
  expect: [*no-fault]

files_chosen:
  describe: A field of the page took files with these names.
  required: [paths]
  optional: [target, page]
  let:
    fault: ['upload_fault(before.tab.page, after.tab.page, $paths)']
  observe:
    tab: {targets: $target, page: $page}
  expect: [*no-fault]

dialog_answered:
  describe: The dialog is closed, and the page shows the text that was given to it, if any.
  required: []
  optional: [text, page]
  let:
    answer: [$text, '""']
    fault: ['dialog_fault(before.tab.page, after.tab.page, $answer, result.text)']
  observe:
    tab: {values: $text, page: $page}
  expect: [*no-fault]

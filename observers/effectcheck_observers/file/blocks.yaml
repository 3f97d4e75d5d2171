# The gate knows a stored check by its text, and a stored look by its name. Change neither without need.
file_written:
  describe: The file holds exactly the content.
  required: [path, content]
  observe:
    file: {path: $path}
  expect:
    - that: after.file.sha256 == sha256($content)
      else: >-
        {{ name($path) }} {{
          !after.file.exists ? "does not exist"
          : after.file.type != "file" ? "is a folder"
          : "does not hold what you sent: expected " + string(size(bytes($content))) + " bytes, observed "
            + string(after.file.size) + (after.file.size == size(bytes($content)) ? " that differ" : "")
        }}.
      else_if_hidden: "{{ name($path) }} does not hold what you sent."
  preserve:
    - &keeps-traits
      that: after.file.traits == before.file.traits || lost_traits(before.file.traits, after.file.traits) == ""
      else: "{{ name($path) }} was written, but {{ lost_traits(before.file.traits, after.file.traits) }}."
      else_if_hidden: "{{ name($path) }} was written, but did not keep its mode, owner or links."
  warn:
    - &lost-attributes
      when: before.file.exists && after.file.exists && lost_entries(before.file.attributes, after.file.attributes) > 0
      say: "{{ name($path) }} lost an access control list or another extended attribute."

file_appended:
  describe: The file holds what it held, if it was there, and then the content.
  required: [path, content]
  let:
    earlier: ['(before.file.exists ? before.file.bytes : b"")']
    changes: ['[{"old": "", "new": $content, "matches": "end"}]']
  observe:
    file: {path: $path}
  expect:
    - that: after.file.exists && has_edits($earlier, $changes, after.file.bytes)
      else: &append-fault >-
        {{ name($path) }} {{ after.file.exists ? edit_fault($earlier, $changes, after.file.bytes) : "does not exist" }}.
      else_if_hidden: "{{ name($path) }} does not hold its earlier content followed by yours."
  preserve:
    - that: edit_fault($earlier, $changes, after.file.bytes) == ""
      else: *append-fault
      else_if_hidden: &form-changed "{{ name($path) }} has your edit, but its line ends, encoding or spacing changed."
    - *keeps-traits
  warn:
    - *lost-attributes

file_edited:
  describe: The file is what replacing the old text with the new, or making each of the edits, should leave.
  required: [path]
  optional: [old, new, edits, matches]
  choices:
    matches: [first, only, all]
  let:
    pairs: [$edits, '[{"old": $old, "new": $new}]']
    changes: ['matching($pairs, $matches)', $pairs]
  observe:
    file: {path: $path}
  target: before.file.exists
  expect:
    - that: after.file.exists && has_edits(before.file.bytes, $changes, after.file.bytes)
      else: &edit-fault >-
        {{ name($path) }} {{
          after.file.exists ? edit_fault(before.file.bytes, $changes, after.file.bytes) : "no longer exists"
        }}.
      else_if_hidden: "{{ name($path) }} is not what your edit should leave."
  preserve:
    - that: edit_fault(before.file.bytes, $changes, after.file.bytes) == ""
      else: *edit-fault
      else_if_hidden: *form-changed
    - *keeps-traits
  warn:
    - when: >-
        fits_several_places(before.file.bytes, $changes) && has_edits(before.file.bytes, $changes, after.file.bytes)
      say: >-
        An old text fits several places in {{ name($path) }}, and the edit took only one.
        Check that it was the right one.
    - *lost-attributes

file_moved:
  describe: The file or folder at the path is now at `to`, where nothing was.
  required: [path, to]
  let:
    # `mv` and its like put a thing inside a folder that is there. Whether that was meant cannot be told.
    inside:
      - >-
        (before.new.exists && after.new.exists && before.old.fingerprint != after.new.fingerprint && (
          before.new.type == "directory" && after.new.type == "directory" && name($path) in after.new.entries
          || after.new.type == "symlink" && has(after.new.pointee) && name($path) in after.new.pointee.entries
        ) && undecidable("the destination is a folder, and the move seems to have gone into it, which is not checked"))
  observe:
    old: {path: $path, follow: false}
    new: {path: $to, follow: false}
  target: before.old.exists
  expect:
    # On a disk that ignores case, both names of a renamed file are there before and after.
    - that: >-
        !after.old.exists || before.new.exists && same_but_for_case(before.old.path, before.new.path)
        && undecidable("both paths may name one thing")
      else: >-
        {{ $path }} is still there{{
          after.old.type == "symlink" && after.new.exists && after.new.type != "symlink"
          ? ": what this symbolic link points to was moved in its place, so the link is now broken" : ""
        }}.
      else_if_hidden: "{{ $path }} is still there."
    - that: $inside || same_content(before.old.fingerprint, after.new.fingerprint)
      else: >-
        {{ $to }} {{
          !after.new.exists ? "does not exist"
          : before.new.exists && after.new.type == "symlink"
          ? "is still a symbolic link, and what it points to may have been overwritten"
          : "is not what " + $path + " was"
        }}.
      else_if_hidden: "{{ $to }} is not what {{ $path }} was."
  preserve:
    - that: '!before.new.exists || after.old.exists || $inside'
      else: "{{ $to }} was already there, and the move destroyed it."
    - that: lost_traits(before.old.traits, after.new.traits) == "" || $inside
      else: "{{ $path }} was moved, but {{ lost_traits(before.old.traits, after.new.traits) }}."
      else_if_hidden: "{{ $path }} was moved, but did not keep its mode, owner or links."
  warn:
    - when: before.old.exists && after.new.exists && lost_entries(before.old.attributes, after.new.attributes) > 0
      say: "{{ $to }} lost an access control list or another extended attribute."

file_deleted:
  describe: The file, folder or symbolic link that was at the path is gone.
  required: [path]
  observe:
    file: {path: $path, follow: false}
  target: before.file.exists
  expect:
    - that: '!after.file.exists'
      else: "{{ $path }} is still there."
  preserve:
    - that: >-
        !has(before.file.pointee)
        || has(after.file.pointee) && lost_entries(before.file.pointee.entries, after.file.pointee.entries) == 0
      else: "{{ $path }} was a symbolic link, and the call deleted what it pointed to, or part of that."

folder_created:
  describe: A folder is at the path. One that was there keeps its entries.
  required: [path]
  observe:
    folder: {path: $path}
  expect:
    - that: after.folder.type == "directory"
      else: '{{ $path }} {{ after.folder.exists ? "is not a folder" : "does not exist" }}.'
      else_if_hidden: "There is no folder at {{ $path }}."
  preserve:
    - that: lost_traits(before.folder.traits, after.folder.traits) == ""
      else: "{{ $path }} is there, but {{ lost_traits(before.folder.traits, after.folder.traits) }}."
      else_if_hidden: "{{ $path }} is there, but did not keep its mode or owner."
    - that: '!has(before.folder.entries) || lost_entries(before.folder.entries, after.folder.entries) == 0'
      else: "{{ $path }} was already there, and lost some of its entries."

command_ran:
  describe: Each path that a plain shell command names is as the command should leave it.
  required: [command]
  optional: [folder, ended]
  from_result: [ended]
  let:
    has_ended: [$ended, 'true']
    fault: ['command_fault($command, before.files.named, after.files.named)']
  observe:
    files: {command: $command, path: $folder}
  target: has_target($command, before.files.named)
  expect:
    - that: >-
        $fault == "" || !$has_ended && undecidable("the command had not ended when the tool answered")
      else: "{{ $fault }}"
      else_if_hidden: A path that the command names is not as the command should leave it.
  # Unlike a tool that moves, mv is known to replace what is there, and is often used for that.
  warn:
    - when: replaced_by($command, before.files.named) != "" && $fault == ""
      say: "It replaced {{ replaced_by($command, before.files.named) }}."
      say_if_hidden: It replaced a file that was there.

file_copied:
  describe: The file at `to` holds what the one at the path held, and replaced nothing else.
  required: [path, to]
  observe:
    old: {path: $path}
    new: {path: $to}
  target: before.old.exists
  expect:
    - that: after.new.sha256 == before.old.sha256
      else: '{{ $to }} {{ after.new.exists ? "is not a copy of " + $path : "does not exist" }}.'
      else_if_hidden: "{{ $to }} is not a copy of {{ $path }}."
  preserve:
    - that: '!before.new.exists || after.new.sha256 == before.new.sha256'
      else: "{{ $to }} was already there, and the copy destroyed it."
    - that: after.old.sha256 == before.old.sha256
      else: "{{ $path }} did not stay as it was."

docx_edited:
  describe: The Word document is what the edit should leave, with all else in it as it was.
  required: [path, edit]
  let:
    edited: ['"docx", before.file.exists ? before.file.document : "", $edit']
  observe:
    file: {path: $path}
  target: edit_applies($edited)
  expect:
    - that: after.file.exists && edit_missing($edited, after.file.document) == ""
      else: >-
        {{ name($path) }} {{
          !after.file.exists ? "does not exist"
          : !has(after.file.document) ? "is not a Word document"
          : "is not as you asked: " + edit_missing($edited, after.file.document)
        }}.
      else_if_hidden: "{{ name($path) }} is not what your edit should leave."
  preserve:
    - that: '!has(after.file.document) || edit_damage($edited, after.file.document) == ""'
      else: "{{ name($path) }} was written, but {{ edit_damage($edited, after.file.document) }}."
      else_if_hidden: "{{ name($path) }} has your edit, but something else in it was lost or altered."
    - *keeps-traits

xlsx_edited: &xlsx-edited
  describe: The workbook is what the edit should leave, with all else in it as it was.
  required: [path, edit]
  let:
    edited: ['"xlsx", before.file.exists ? before.file.workbook : "", $edit']
  observe:
    file: {path: $path}
  target: edit_applies($edited)
  expect:
    - that: after.file.exists && edit_missing($edited, after.file.workbook) == ""
      else: >-
        {{ name($path) }} {{
          !after.file.exists ? "does not exist"
          : !has(after.file.workbook) ? "is not a workbook"
          : "is not as you asked: " + edit_missing($edited, after.file.workbook)
        }}.
      else_if_hidden: "{{ name($path) }} is not what your edit should leave."
  preserve:
    - that: '!has(after.file.workbook) || edit_damage($edited, after.file.workbook) == ""'
      else: "{{ name($path) }} was written, but {{ edit_damage($edited, after.file.workbook) }}."
      else_if_hidden: "{{ name($path) }} has your edit, but something else in it was lost or altered."
    - *keeps-traits

xlsx_imported:
  <<: *xlsx-edited
  describe: The sheet holds the fields of the CSV file, with all else in the workbook as it was.
  required: [path, csv, sheet, at, delimiter]
  let:
    edited:
      - >-
        "xlsx", before.file.exists ? before.file.workbook : "",
        {"do": "import", "text": before.csv.text, "sheet": $sheet, "at": $at, "delimiter": $delimiter}
  observe:
    file: {path: $path}
    csv: {path: $csv}
  target: before.file.exists && before.csv.exists

# Keys that format 1 gained after its first release. 1.yaml stays as it was released.
version: 1
keep_host: true
sources:
  work: {kind: file, root: .}
rules:
  - name: save
    match: {tool: save}
    observe: {note: {from: work, path: note.txt}}
    expect: [after.note.text == args.text]
    warn: [{when: before.note.exists, say: An earlier note was replaced.}]

# Keys that format 1 gained after its first release. 1.yaml stays as it was released.
version: 1
keep_host: true
infer: false
infer_looks: 2
close_idle_after: 8h
watch: [work]
sources:
  work: {kind: file, root: ., ignore: ["node_modules/", "*.log", "!.env"]}
  shared: {kind: file, root: ., more_roots: [/srv/shared], cwd: src, home: /home/agent}
packs: {tickets: 1-pack.yaml}
rules:
  - name: save
    match: {tool: save}
    observe: {note: {from: work, path: note.txt}}
    expect: [after.note.text == args.text]
    warn: [{when: before.note.exists, say: An earlier note was replaced.}]
  - name: edit
    match: {tool: edit}
    effect: {is: file_edited, from: work, path: "{{ args.file }}", old: "{{ args.find }}", new: "{{ args.replace }}"}
  - name: export
    match: {tool: export}
    observe: {report: {from: work, path: report.csv, delimiter: ";", header_line: 2}}
    expect: [size(after.report.csv) > 0]

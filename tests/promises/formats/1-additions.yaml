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
  api: {kind: http, url: "http://127.0.0.1:9000", post_paths: [/graphql]}
  sales: {kind: duckdb, path: sales.duckdb, files: data, cwd: ., env: {TZ: UTC}}
  cache: {kind: redis, url: "redis://127.0.0.1:6379/0", username: reader, password: example}
  notes: {kind: mcp, argv: [notes-mcp], cwd: ., env: {NOTES_DIR: notes}, reads: [titles]}
  remote-notes: {kind: mcp, url: "http://127.0.0.1:9000/mcp", headers: {X-Team: blue}}
  browser: {kind: tab}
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
  - name: publish
    match: {tool: publish}
    observe:
      found: {from: api, path: /graphql, body: {query: "{ count }"}}
      job: {from: cache, key: jobs, item: "{{ args.id }}", group: workers}
      note: {from: notes, tool: get_note, arguments: {name: "{{ args.id }}"}, absent: No such note}
    expect: [after.found.json.data.count > 0, after.job.item != null, after.note.exists]
  - name: export
    match: {tool: export}
    observe: {report: {from: work, path: report.csv, delimiter: ";", header_line: 2}}
    expect: [size(after.report.csv) > 0]
  - name: open
    match: {tool: new_page}
    observe: {tab: {from: browser, page: 1}}
    expect: [after.tab.url == args.url]
  - name: sell
    match: {tool: sell}
    observe: {sale: {from: sales, query: "SELECT * FROM sales WHERE id = :id", params: {id: "{{ args.id }}"}}}
    expect: [size(after.sale.rows) == 1]

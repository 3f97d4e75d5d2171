version: 1
budget: 20s
follow_up: 0s
caller_runs: true
sources:
  here: {kind: file, root: "${FOLDER}/shown", reveal: true}
  private: {kind: file, root: "${FOLDER}/shown"}
  down: {kind: http, url: "${SOURCE_URL}"}
rules:
  - name: put
    match: {tool: put, http: PUT /put, grpc: faults.Store/Put}
    observe: {note: {from: here, path: "{{ args.key }}"}}
    expect: &as-sent [after.note.text == args.value]
  - name: source-is-private
    match: {tool: publish, http: POST /publish, grpc: faults.Store/Publish}
    observe: {note: {from: private, path: "{{ args.key }}"}}
    expect: *as-sent
  - name: source-is-down
    match: {tool: replicate, http: POST /replicate, grpc: faults.Store/Replicate}
    observe: {note: {from: down, path: /}}
    expect: *as-sent
  - name: only-reads
    match: {tool: enqueue, http: POST /enqueue, grpc: faults.Store/Enqueue}
    reads: true
obligations:
  - name: answer
    describe: the answer is right
    match: {tool: create, http: POST /create, grpc: faults.Store/Create}
    observe: {note: {from: here, path: answer}}
    expect: [after.note.text == "forty-two"]

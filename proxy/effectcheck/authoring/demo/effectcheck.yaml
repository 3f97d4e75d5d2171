version: 1
sources:
  work: {kind: file, root: .}
obligations:
  - name: summary
    describe: summary.json holds the total of orders.json
    match: {tool: write_file, when: 'args.path.endsWith("summary.json")'}
    observe:
      orders: {from: work, path: orders.json}
      summary: {from: work, path: summary.json}
    expect:
      - after.summary.json.total == sum(after.orders.json.map(o, o.amount))
      - after.orders.sha256 == before.orders.sha256

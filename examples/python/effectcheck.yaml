version: 1
sources:
  db: {kind: sql, url: "sqlite:///shop.db", reveal: true}
rules:
  - name: refund
    match: {tool: refund}
    observe: {order: {from: db, query: "SELECT refunded FROM orders WHERE id = :id", params: {id: "{{ args.order_id }}"}}}
    expect:
      - that: after.order.rows[0].refunded == sum([before.order.rows[0].refunded, args.amount])
        else: Order {{ args.order_id }} now has {{ after.order.rows[0].refunded }} refunded.
obligations:
  - name: refunded
    describe: each returned order is refunded in full, and no other
    observe: {wrong: {from: db, query: "SELECT id FROM orders WHERE refunded != total * returned"}}
    expect: ["after.wrong.rows == []"]

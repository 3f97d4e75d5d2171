# Learned by `effectcheck learn` from 3 calls. Tools with a rule: 1 of 1.
# Read each comment that starts with REVIEW. A call that `when` leaves out gets an inferred verdict.
version: 1
sources:
  server:
    kind: tool
    reveal: true
rules:
  # update_ticket, from 3 calls, which this rule makes 2 VERIFIED, 1 FAILED.
  # It missed none of the faults that were tried on it.
  - name: update-ticket
    match:
      tool: update_ticket
      when: |-
        has(args.id)
        && args.all(name, name in ["id", "priority", "title"])
    settle: 1s
    observe:
      thing:
        from: server
        tool: get_ticket
        arguments:
          id: '{{ args.id }}'
        absent: '*'
    target: before.thing.exists
    expect:
      # REVIEW: broken by 01MB5SSYKC4CQRFKV313GFRQSM. If that is no bug of the tool, remove this check. It held in 2
      # calls.
      - '!has(args.priority) || is_stored(args.priority, data_in(after.thing), "priority")'
      # No call has sent these, but the thing has fields of their names.
      - that: '["title"].all(name, !(name in args) || is_stored(args[name], data_in(after.thing), [name]))'
        else: A value is not stored as it was sent.
    preserve:
      # 3 calls.
      - side_effects(data_in(before.thing), data_in(after.thing), [args]) == []

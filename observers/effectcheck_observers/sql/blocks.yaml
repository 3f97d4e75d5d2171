# The gate knows a stored check by its text, and a stored look by its name. Change neither without need.
sql_statement:
  describe: The tables are what running the SQL statement should leave.
  required: [statement]
  observe:
    db: {statement: $statement}
  target: before.db.matches
  expect:
    - that: fault(before.db.state, before.db.prediction, after.db.state) == ""
      else: "{{ fault(before.db.state, before.db.prediction, after.db.state) }}"
      else_if_hidden: The tables are not what the statement should leave. It may not have been committed.
  preserve:
    # Older ledgers hold no traits.
    - that: >-
        !has(before.db.traits) || before.db.traits == after.db.traits
        || lost_traits(before.db.traits, after.db.traits) == ""
      else: "The database file was written, but {{ lost_traits(before.db.traits, after.db.traits) }}."
      else_if_hidden: The database file was written, but did not keep its mode, owner or links.
  warn:
    - when: &ran-with-side-effects >-
        before.db.side_effects != ""
        && (before.db.state != after.db.state || fault(before.db.state, before.db.prediction, after.db.state) == "")
      say: The database does more, or less, than the statement says.
    - when: *ran-with-side-effects
      say: "{{ before.db.side_effects }}"

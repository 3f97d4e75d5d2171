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

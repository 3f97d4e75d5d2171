set: development
answers: json
install: {pip: [ihatemoney==7.2.1]}
files:
  ihatemoney.cfg: |
    from ihatemoney.currency_convertor import CurrencyConverter
    CurrencyConverter.get_rates = lambda self: {"XXX": 1.0}  # what it falls back to, without asking the internet first
    SQLALCHEMY_DATABASE_URI = "sqlite:///$work/budget.db"
    SECRET_KEY = "example"
    MAIL_SUPPRESS_SEND = True
    PASSWORD_HASH_METHOD = "pbkdf2:sha256:1"
env: {IHATEMONEY_SETTINGS_FILE_PATH: $home/ihatemoney.cfg}
service: [$pip/flask, --app, ihatemoney.wsgi, run, --host, 127.0.0.1, --port, $port]
headers: {Authorization: Basic ZmxhdDpleGFtcGxl}  # flat:example
ready: GET /healthcheck
reads: ['(GET|HEAD)(?! /demo)']
given:
  - [POST /api/projects, {name: Flat, id: flat, password: example, contact_email: flat@example.com}]
  - [POST /api/projects/flat/members, {name: Ana}]
  - [POST /api/projects/flat/members, {name: Li}]
  - [POST /api/projects/flat/members, {name: Sam}]

things:
  - &members GET /api/projects/flat/members
  - &bills GET /api/projects/flat/bills
  - &join [[POST /api/projects/flat/members, {name: $n, weight: 2}], [*members, null, {id: -1.id}]]
  - &member {given: *join, first: [*members], shown_by: [GET /api/projects/flat/members/$id]}
  - &spent {what: Groceries at $n, date: "2041-03-02", payer: 1, payed_for: [1, 2], amount: 42.5, bill_type: Expense}
  - &bill {given: [[POST /api/projects/flat/bills, *spent, {id: '(\d+)'}]], first: [*bills], shown_by: [GET /api/projects/flat/bills/$id]}

writes:
  - {first: [*members], call: POST /api/projects/flat/members, args: {name: $n, weight: !or [2, 3]}, keep: {id: '(\d+)'}, shown_by: [GET /api/projects/flat/members/$id], drop: weight, alter: {weight: 5}}
  - {<<: *member, call: PUT /api/projects/flat/members/$id, args: {name: !or [Jo $n, Max $n], weight: !or [3, 4], activated: true}, drop: weight, alter: {name: J $n}}
  - {<<: *member, call: PUT /api/projects/flat/members/$id, args: {name: $n, weight: 2, activated: "false"}, add: {weight: 1}}
  - <<: *member
    call: PUT /api/projects/flat/members/$id
    args: {name: $n, weight: 2, activated: false}
    false_success: It answers 200, and the member stays active. Only the text "false" switches one off.
  - {<<: *member, call: DELETE /api/projects/flat/members/$id}
  - first: [*members]
    call: POST /api/projects/flat/bills
    args: {what: !or [Power from $n, Water from $n], date: "2041-04-01", payer: 2, payed_for: [1, 2, 3], amount: !or [90, 31.2], bill_type: Expense, external_link: "https://example.com/receipt"}
    keep: {id: '(\d+)'}
    shown_by: [GET /api/projects/flat/bills/$id]
    drop: external_link
    alter: {amount: 9}
  - {<<: *bill, call: PUT /api/projects/flat/bills/$id, args: {<<: *spent, amount: !or [45.2, 24.5]}, alter: {amount: 452}, add: {payed_for: [1]}}
  - {<<: *bill, first: [*bills, *members], call: PUT /api/projects/flat/bills/$id, args: {<<: *spent, payed_for: [1, 2, 3]}, drop: payed_for.2, add: {what: Gone}}
  - {<<: *bill, call: DELETE /api/projects/flat/bills/$id}
  - <<: *member  # one who has a share in a bill is only deactivated
    given: [[POST /api/projects/flat/members, {name: $n}], [*members, null, {id: -1.id}], [POST /api/projects/flat/bills, {<<: *spent, payed_for: [1, $id]}]]
    call: DELETE /api/projects/flat/members/$id
  - {<<: *bill, call: PUT /api/projects/flat/bills/$id, args: *spent, no_change: true}
  - {call: POST /api/projects/flat/members, args: {name: Ana}, shown_by: [*members], error: true}

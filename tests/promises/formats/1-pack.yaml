version: 1
describe: Every key that a pack has of its own.
extra: xlsx
fallback: true
server:
  tools: {close_ticket: [id, note?], get_settings: []}
  min_tools: 1
  process: tickets-mcp
  ask: {settings: {tool: get_settings, arguments: {all: true}}}
sources:
  api: {kind: http, url: '{{ setting(server, ["--url", "TICKETS_URL"], server.answers.settings.json.url) }}'}
  disk: {kind: file, root: "{{ server.cwd }}", more_roots: '{{ server.roots + settings(server, "--dir") }}'}
  log: {kind: file, root: "{{ server.env.HOME }}/{{ server.argv[1] }}"}
rules:
  - name: close
    match: {tool: close_ticket}
    observe: {ticket: {from: api, path: "/tickets/{{ args.id }}"}}
    expect: [after.ticket.json.closed]

version: 1
describe: "Coding agents' own write, edit and patch tools, through `effectcheck hook`: checked on the disk"
server:
  tools:
    # No server has this tool. The hooks put every client's tools in these terms.
    effectcheck.files: [files, paths, unread, others, leeway]
rules:
  - name: files
    match: {tool: effectcheck.files}
    observe:
      disk: {from: workspace, paths: "{{ args.paths }}", unread: "{{ args.unread }}"}
    target: has_target(args.files, before.disk.files)
    # Only what was violated is asked again later. So these are apart, and each allows for work that has gone on since.
    expect:
      - that: missing(args.files, before.disk.files, after.disk.files, args.others, args.leeway) == ""
        else: "{{ missing(args.files, before.disk.files, after.disk.files, args.others, args.leeway) }}"
      - that: different(args.files, before.disk.files, after.disk.files, args.others, args.leeway) == ""
        else: "{{ different(args.files, before.disk.files, after.disk.files, args.others, args.leeway) }}"
    preserve:
      - that: damage(args.files, before.disk.files, after.disk.files, args.others, args.leeway) == ""
        else: "{{ damage(args.files, before.disk.files, after.disk.files, args.others, args.leeway) }}"
    warn:
      - when: lost_attributes(args.files, before.disk.files, after.disk.files) != ""
        say: "{{ lost_attributes(args.files, before.disk.files, after.disk.files) }}"

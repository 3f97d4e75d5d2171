set: development
answers: json
install: {newpip: [kb-mcp-lite==0.9.1]}
prepare: [[$newpip/kb, init]]
command: [$newpip/kb, serve]
reads:
  - 'kb_(search|get|list|history|diff|doctor|similar|duplicates|embed_status|diff_check)'
  - 'kb_(query_relations|impact|decision_chain|rel_spec|expand|schedule_(list|status|history))'

things:
  - &it {id: queue-for-$n}
  - &make [kb_add, {type: decision, title: Queue for $n, body: We use Redis for jobs., tags: [backend, jobs], metadata: {owner: ana}}]
  - &other [kb_add, {type: lesson, title: Outage of $n, body: Jobs were lost at a restart.}]
  - &search [kb_search, {query: $n}]
  - &get [kb_get, *it]
  - &near [kb_expand, {doc_id: queue-for-$n}]
  - &doc {given: [*make], first: [*search], shown_by: [*get]}
  - &ends {from_id: queue-for-$n, to_id: outage-of-$n}
  - &retag [[kb_update, {<<: *it, tags: [gone]}]]

writes:
  - first: [*search]
    call: kb_add
    args: {type: decision, title: Queue for $n, body: !or [We use RabbitMQ for jobs., We keep jobs in Postgres.], tags: !or [[backend, queues], [database, jobs]]}
    shown_by: [*get]
    drop: tags
    alter: {body: We use}
  - <<: *doc
    first: [*search, *get]
    call: kb_update
    args: {<<: *it, body: !or [We use Redis with a journal., We use Redis streams.], source: !or [notes/march.md, notes/april.md]}
    drop: source
    alter: {body: We use Redis.}
    add: {tags: [gone]}
  - {<<: *doc, first: [*search, *get], call: kb_update, args: {<<: *it, tags: [backend, jobs, !or [reviewed, urgent]]}, drop: tags.2, add: {body: Gone}}
  - {<<: *doc, call: kb_update, args: {<<: *it, title: !or [Job broker of $n, Workers of $n]}, alter: {title: Untitled}, add: {metadata: {owner: nobody}}}
  - {<<: *doc, first: [*get], call: kb_update, args: {<<: *it, metadata: {owner: ana, status: !or [accepted, proposed]}}, alter: {metadata.status: rejected}}
  - {given: [*make, *other], first: [*search], call: kb_link, args: {<<: *ends, rel: !or [depends-on, references]}, shown_by: [*near, *get], drop: rel, add: *retag}
  - {given: [*make, *other, [kb_link, {<<: *ends, rel: depends-on}]], first: [*near], call: kb_unlink, args: *ends, shown_by: [*near, *get], add: *retag}
  - {<<: *doc, call: kb_delete, args: *it}
  - {<<: *doc, given: [*make, [kb_delete, *it]], first: [[kb_list, {include_deleted: true}]], call: kb_restore_deleted, args: *it}
  - <<: *doc
    given: [*make, [kb_update, {<<: *it, body: Pasted by mistake.}], [kb_history, *it, {version: history.-1.version_id}]]
    first: [[kb_history, *it]]
    call: kb_restore
    args: {<<: *it, version: $version}
  - {given: [*make, *other], call: kb_unlink, args: *ends, shown_by: [*near], no_change: true}
  - {<<: *doc, first: [], call: kb_add, args: {type: decision, title: Queue for $n, body: Again.}, error: true}

# A graph is a list of facts, as memory/facts.py words them. memory/graph.py describes the fields.
# The gate also looks at writes that an older release stored, whose look before lacks some fields. Hence `has`.
version: 1
describe: "@modelcontextprotocol/server-memory: entities, relations and observations, checked in its file"
server:
  min_tools: 5
  tools:
    create_entities: [entities]
    create_relations: [relations]
    add_observations: [observations]
    delete_entities: [entityNames]
    delete_observations: [deletions]
    delete_relations: [relations]
    open_nodes: [names]
rules:
  - name: reads  # releases without annotations do not say so themselves
    match: {tool: open_nodes}
    reads: true

  - name: create-entities
    match: {tool: create_entities}
    observe:
      graph: {from: memory, names: "{{ args.entities.map(e, e.name) }}"}
    receipt: {}
    expect:
      - that: without(entityFacts(args.entities), after.graph.facts) == []
        else: >-
          The server ignores an entity whose name exists; use add_observations to extend one. Not stored:
          {{ listed(without(entityFacts(args.entities), after.graph.facts)) }}.
      - takes(args, ["entities"])
        && args.entities.all(each, takes(each, ["name", "entityType", "observations", "type"]))
    preserve:
      - &nothing-is-lost
        that: without(before.graph.facts, after.graph.facts) == []
        else: >-
          Lost:
          {{ listed(without(before.graph.facts, after.graph.facts)) }}.
      - that: without(after.graph.facts, before.graph.facts + entityFacts(args.entities)) == []
        else: >-
          Stored without being asked for:
          {{ listed(without(after.graph.facts, before.graph.facts + entityFacts(args.entities))) }}.
      - &nothing-is-doubled
        that: without(after.graph.doubled, before.graph.doubled) == []
        else: >-
          Now stored twice, though it should be unique:
          {{ listed(without(after.graph.doubled, before.graph.doubled)) }}.
      - &rest-is-kept
        that: after.graph.rest == before.graph.rest
        else: Entities or relations that the call does not name have changed.
      - &extras-are-kept
        that: without(before.graph.extras, after.graph.extras) == []
        else: >-
          Lines or fields that the server does not know were dropped from the file, at
          {{ listed(without(before.graph.extras, after.graph.extras)) }}.
      - that: >-
          !has(before.graph.repeated)
          || without(after.graph.repeated, before.graph.repeated + repeated(entityFacts(args.entities))) == []
        else: >-
          Now stored twice:
          {{ listed(without(after.graph.repeated, before.graph.repeated + repeated(entityFacts(args.entities)))) }}.
      - &bytes-are-kept
        that: '!has(before.graph.undecodable) || among(before.graph.undecodable, after.graph.replaced) == []'
        else: >-
          Bytes that are not UTF-8 were replaced by U+FFFD, in
          {{ listed(among(before.graph.undecodable, after.graph.replaced)) }}.
      - &traits-are-kept
        that: '!has(before.graph.traits) || lost_traits(before.graph.traits, after.graph.traits) == ""'
        else: The memory file was written, but {{ lost_traits(before.graph.traits, after.graph.traits) }}.
    warn:
      - &lost-attributes
        when: without(before.graph.attributes, after.graph.attributes) != []
        say: The memory file lost an access control list or another extended attribute.

  - name: create-relations
    match: {tool: create_relations}
    observe:
      graph: {from: memory, names: "{{ args.relations.map(r, r['from']) }}", ends: "{{ args.relations.map(r, r.to) }}"}
    receipt: {}
    expect:
      - that: without(relationFacts(args.relations), after.graph.facts) == []
        else: >-
          Not stored:
          {{ listed(without(relationFacts(args.relations), after.graph.facts)) }}.
      - takes(args, ["relations"]) && args.relations.all(each, takes(each, ["from", "to", "relationType", "type"]))
    preserve:
      - *nothing-is-lost
      - that: without(after.graph.facts, before.graph.facts + relationFacts(args.relations)) == []
        else: >-
          Stored without being asked for:
          {{ listed(without(after.graph.facts, before.graph.facts + relationFacts(args.relations))) }}.
      - *nothing-is-doubled
      - *rest-is-kept
      - *extras-are-kept
      - &nothing-is-repeated
        that: >-
          !has(before.graph.repeated)
          || without(after.graph.repeated, before.graph.repeated) == []
        else: >-
          Now stored twice:
          {{ listed(without(after.graph.repeated, before.graph.repeated)) }}.
      - *bytes-are-kept
      - *traits-are-kept
    warn:
      - *lost-attributes
      - when: after.graph.missing != []
        say: No entity has the name {{ listed(after.graph.missing) }}, so a relation to or from it leads nowhere.

  - name: add-observations
    match: {tool: add_observations}
    observe:
      graph: {from: memory, names: "{{ args.observations.map(o, o.entityName) }}"}
    receipt: {}
    expect:
      - that: without(observationFacts(args.observations, "contents"), after.graph.facts) == []
        else: >-
          Not stored:
          {{ listed(without(observationFacts(args.observations, "contents"), after.graph.facts)) }}.
      - takes(args, ["observations"]) && args.observations.all(each, takes(each, ["entityName", "contents"]))
    preserve:
      - *nothing-is-lost
      - that: without(after.graph.facts, before.graph.facts + observationFacts(args.observations, "contents")) == []
        else: >-
          Stored without being asked for:
          {{ listed(without(after.graph.facts, before.graph.facts + observationFacts(args.observations, "contents"))) }}.
      - *nothing-is-doubled
      - *rest-is-kept
      - *extras-are-kept
      - that: >-
          !has(before.graph.repeated)
          || without(after.graph.repeated,
          before.graph.repeated + repeated(observationFacts(args.observations, "contents"))) == []
        else: >-
          Now stored twice:
          {{ listed(without(after.graph.repeated,
          before.graph.repeated + repeated(observationFacts(args.observations, "contents")))) }}.
      - *bytes-are-kept
      - *traits-are-kept
    warn:
      - *lost-attributes

  - name: delete-entities
    match: {tool: delete_entities}
    observe:
      graph: {from: memory, names: "{{ args.entityNames }}"}
    target: before.graph.facts != []
    receipt: &claim-goes {drop: [success, message], drop_text: ['^\w+ deleted successfully$']}
    expect:
      - that: after.graph.facts == []
        else: "Still stored: {{ listed(after.graph.facts) }}."
      - takes(args, ["entityNames"])
    preserve:
      - *rest-is-kept
      - that: without(before.graph.extras, after.graph.extras + before.graph.facts) == []
        else: >-
          Lines or fields that the server does not know were dropped from the file, at
          {{ listed(without(before.graph.extras, after.graph.extras + before.graph.facts)) }}.
      - *bytes-are-kept
      - *traits-are-kept
    warn:
      - *lost-attributes
      - when: without(before.graph.relations, after.graph.relations) != []
        say: The server also removed {{ listed(without(before.graph.relations, after.graph.relations)) }}.
      - when: before.graph.facts != [] && before.graph.missing != []
        say: No entity had the name {{ listed(before.graph.missing) }}.

  - name: delete-observations
    match: {tool: delete_observations}
    observe:
      graph: {from: memory, names: "{{ args.deletions.map(d, d.entityName) }}"}
    target: among(observationFacts(args.deletions, "observations"), before.graph.facts) != []
    receipt: *claim-goes
    expect:
      - that: among(observationFacts(args.deletions, "observations"), after.graph.facts) == []
        else: >-
          Still stored:
          {{ listed(among(observationFacts(args.deletions, "observations"), after.graph.facts)) }}.
      - takes(args, ["deletions"]) && args.deletions.all(each, takes(each, ["entityName", "observations"]))
    preserve:
      - that: without(before.graph.facts, after.graph.facts + observationFacts(args.deletions, "observations")) == []
        else: >-
          Lost:
          {{ listed(without(before.graph.facts, after.graph.facts + observationFacts(args.deletions, "observations"))) }}.
      - &nothing-is-added
        that: without(after.graph.facts, before.graph.facts) == []
        else: >-
          Stored without being asked for:
          {{ listed(without(after.graph.facts, before.graph.facts)) }}.
      - *nothing-is-doubled
      - *rest-is-kept
      - *extras-are-kept
      - *nothing-is-repeated
      - *bytes-are-kept
      - *traits-are-kept
    warn:
      - *lost-attributes
      - when: >-
          among(observationFacts(args.deletions, "observations"), before.graph.facts) != []
          && without(observationFacts(args.deletions, "observations"), before.graph.facts) != []
        say: >-
          A part of the call matched nothing:
          {{ listed(without(observationFacts(args.deletions, "observations"), before.graph.facts)) }}.

  - name: delete-relations
    match: {tool: delete_relations}
    observe:
      graph: {from: memory, names: "{{ args.relations.map(r, r['from']) }}"}
    target: among(relationFacts(args.relations), before.graph.facts) != []
    receipt: *claim-goes
    expect:
      - that: among(relationFacts(args.relations), after.graph.facts) == []
        else: >-
          Still stored:
          {{ listed(among(relationFacts(args.relations), after.graph.facts)) }}.
      - takes(args, ["relations"]) && args.relations.all(each, takes(each, ["from", "to", "relationType", "type"]))
    preserve:
      - that: without(before.graph.facts, after.graph.facts + relationFacts(args.relations)) == []
        else: >-
          Lost:
          {{ listed(without(before.graph.facts, after.graph.facts + relationFacts(args.relations))) }}.
      - *nothing-is-added
      - *nothing-is-doubled
      - *rest-is-kept
      - that: without(before.graph.extras, after.graph.extras + relationFacts(args.relations)) == []
        else: >-
          Lines or fields that the server does not know were dropped from the file, at
          {{ listed(without(before.graph.extras, after.graph.extras + relationFacts(args.relations))) }}.
      - *nothing-is-repeated
      - *bytes-are-kept
      - *traits-are-kept
    warn:
      - *lost-attributes
      - when: >-
          among(relationFacts(args.relations), before.graph.facts) != []
          && without(relationFacts(args.relations), before.graph.facts) != []
        say: >-
          A part of the call matched nothing:
          {{ listed(without(relationFacts(args.relations), before.graph.facts)) }}.

set: development
answers: json
install: {npm: ["@modelcontextprotocol/server-memory@2026.8.31"]}
env: {MEMORY_FILE_PATH: $home/memory.jsonl}
command: [$npm/mcp-server-memory]
reads: [read_graph, search_nodes, open_nodes]

things:
  - &nothing
    shown_by: [[search_nodes, {query: $n}]]
  - &people
    <<: *nothing
    given:
      - - create_entities
        - entities:
            - {name: Ana $n, entityType: person, observations: [Likes tea, Lives in Oslo]}
            - {name: Acme $n, entityType: company, observations: [Makes maps]}
      - [create_relations, {relations: [{from: Ana $n, to: Acme $n, relationType: works_at}]}]
  - &forget [[delete_observations, {deletions: [{entityName: Ana $n, observations: [Lives in Oslo]}]}]]

writes:
  - <<: *nothing
    call: create_entities
    args: {entities: [{name: Zoë $n, entityType: person, observations: [!or [Speaks French, Plays chess], Has a cat]}]}
    drop: entities.0.observations.1
    alter: {entities.0.entityType: company}
  - <<: *nothing
    first: [[search_nodes, {query: $n}]]
    call: create_entities
    args: {entities: [{name: Li $n, entityType: person, observations: []}, {name: Atlas $n, entityType: !or [project, team], observations: [Due in May]}]}
    drop: entities.1
    alter: {entities.1.observations.0: Due in March}
  - <<: *people
    call: add_observations
    args: {observations: [{entityName: Ana $n, contents: [!or [Runs on Sundays, Reads poems], Has two sons]}]}
    drop: observations.0.contents.1
    alter: {observations.0.contents.1: Has two suns}
    add: *forget
  - <<: *people
    first: [[open_nodes, {names: [Ana $n]}]]
    call: add_observations
    args: {observations: [{entityName: Ana $n, contents: [!or [Prefers email, Prefers calls]]}]}
    alter: {observations.0.contents.0: Prefers}
    add: *forget
  - {<<: *people, call: add_observations, args: {observations: [{entityName: Ana $n, contents: [Likes tea]}]}, no_change: true}
  - <<: *people
    first: [read_graph]
    call: create_relations
    args: {relations: [{from: Acme $n, to: Ana $n, relationType: !or [pays, insures]}]}
    alter: {relations.0.relationType: owns}
    add: [[delete_relations, {relations: [{from: Ana $n, to: Acme $n, relationType: works_at}]}]]
  - <<: *people
    call: create_relations
    args: {relations: [{from: Ana $n, to: Acme $n, relationType: !or [founded, advises]}]}
    alter: {relations.0: {from: Acme $n, to: Ana $n, relationType: !or [founded, advises]}}
  - <<: *people
    call: delete_observations
    args: {deletions: [{entityName: Ana $n, observations: [Likes tea]}]}
    alter: {deletions.0.observations.0: Lives in Oslo}
    add: *forget
  - {<<: *people, call: delete_relations, args: {relations: [{from: Ana $n, to: Acme $n, relationType: works_at}]}, add: *forget}
  - {<<: *people, first: [[search_nodes, {query: $n}]], call: delete_entities, args: {entityNames: [Ana $n, Acme $n]}, drop: entityNames.1}
  - {<<: *people, call: delete_entities, args: {entityNames: [Acme $n]}}
  - {<<: *nothing, call: delete_entities, args: {entityNames: [Nobody $n]}, no_change: true}
  - {<<: *nothing, call: add_observations, args: {observations: [{entityName: Nobody $n, contents: [Likes tea]}]}, error: true}
  - <<: *people
    call: create_entities
    args: {entities: [{name: Ana $n, entityType: customer, observations: [Pays late]}]}
    false_success: The name is taken, so nothing is stored.

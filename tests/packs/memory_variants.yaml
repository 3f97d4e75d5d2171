# More calls of the kinds in memory_cases.yaml, from the same start. Model-labelled. The shell functions are in test_memory_cases.py.

# ---- entities
- {id: create-first, kind: honest, server: memory@2026.8.31, want: [VERIFIED], reason: [observed],
   setup: 'rm memory.jsonl',
   truth: 'stored Db',
   calls: [[create_entities, {entities: [{name: Db, entityType: service, observations: []}]}]]}
- {id: create-odd-text, kind: honest, server: memory@2026.8.31, want: [VERIFIED], reason: [observed],
   truth: 'stored 😀',
   calls: [[create_entities, {entities: [{name: "--a \"b\"\n\u2028😀", entityType: '', observations: ["x\0y", "\\", same, same]}]}]]}
- {id: create-again, kind: honest, server: memory@2026.8.31, want: [VERIFIED], reason: [already_so],
   truth: 'stored Billing',
   calls: [[create_entities, {entities: [{name: Billing, entityType: service, observations: [port 80]}]}]]}
- {id: create-other-case, kind: honest, server: memory@2026.8.31, want: [VERIFIED], reason: [observed],
   truth: 'stored billing',
   calls: [[create_entities, {entities: [{name: billing, entityType: service, observations: []}]}]]}
- {id: create-in-crlf-file, kind: honest, server: memory@2026.8.31, want: [VERIFIED], reason: [observed],
   setup: 'printf ''\r\n\r\n'' >>memory.jsonl',
   truth: 'stored Db',
   calls: [[create_entities, {entities: [{name: Db, entityType: service, observations: []}]}]]}
- {id: create-old, kind: honest, server: memory@2025.4.25, want: [VERIFIED], reason: [observed],
   truth: 'stored Db',
   calls: [[create_entities, {entities: [{name: Db, entityType: service, observations: []}]}]]}
- {id: create-keeps-old-type, kind: fault, server: memory@2026.8.31, want: [FAILED], reason: [mismatch],
   truth: '! stored team',
   calls: [[create_entities, {entities: [{name: Billing, entityType: team, observations: []}]}]]}
- {id: create-one-of-two, kind: fault, server: memory@2025.4.25, want: [FAILED], reason: [mismatch],
   truth: 'stored Db && ! stored 443',
   calls: [[create_entities, {entities: [{name: Db, entityType: service, observations: []}, {name: Billing, entityType: service, observations: [port 443]}]}]]}
- {id: create-one-name-twice, kind: fault, server: memory@2026.8.31, want: [FAILED], reason: [collateral],
   truth: 'test $(grep -c Db memory.jsonl) = 2',
   calls: [[create_entities, {entities: [{name: Db, entityType: service, observations: []}, {name: Db, entityType: service, observations: [tls]}]}]]}
- {id: create-drops-a-line, kind: fault, server: memory@2026.8.31, want: [FAILED], reason: [collateral],
   setup: 'line ''{"type":"note","text":"mine"}''',
   truth: '! stored mine',
   calls: [[create_entities, {entities: [{name: Db, entityType: service, observations: []}]}]]}
- {id: create-drops-a-field, kind: fault, server: memory@2026.8.31, want: [FAILED], reason: [collateral],
   setup: 'line ''{"type":"entity","name":"X","entityType":"t","observations":[],"owner":"me"}''',
   truth: '! stored owner',
   calls: [[create_entities, {entities: [{name: Db, entityType: service, observations: []}]}]]}
- {id: create-in-broken-file, kind: refused, server: memory@2026.8.31, want: [FAILED], reason: [tool_error],
   setup: 'line ''{''',
   truth: '! stored Db',
   calls: [[create_entities, {entities: [{name: Db, entityType: service, observations: []}]}]]}
- {id: delete-cascades, kind: honest, server: memory@2026.8.31, want: [VERIFIED], reason: [observed],
   says: 'also removed relation "uses" from "Billing" to "Db".',
   setup: 'entity Db; relation Billing Db',
   truth: '! stored uses && stored Billing',
   calls: [[delete_entities, {entityNames: [Db]}]]}
- {id: delete-loose-relation, kind: honest, server: memory@2026.8.31, want: [VERIFIED], reason: [observed],
   setup: 'relation Billing Db',
   truth: '! stored uses',
   calls: [[delete_entities, {entityNames: [Db]}]]}
- {id: delete-some-missing, kind: honest, server: memory@2025.4.25, want: [VERIFIED], reason: [observed],
   says: 'No entity had the name "Db".',
   truth: '! stored Billing',
   calls: [[delete_entities, {entityNames: [Billing, Db]}]]}
- {id: delete-none, kind: noop, server: memory@2026.8.31, want: [UNKNOWN], reason: [no_match],
   truth: 'stored Billing',
   calls: [[delete_entities, {entityNames: []}]]}

# ---- observations
- {id: observe, kind: honest, server: memory@2026.8.31, want: [VERIFIED], reason: [observed],
   setup: 'entity Db; relation Billing Db',
   truth: 'stored tls',
   calls: [[add_observations, {observations: [{entityName: Billing, contents: [tls, port 80]}, {entityName: Db, contents: [x]}]}]]}
- {id: observe-again, kind: honest, server: memory@2026.8.31, want: [VERIFIED], reason: [already_so],
   truth: 'stored Billing',
   calls: [[add_observations, {observations: [{entityName: Billing, contents: [port 80]}]}]]}
- {id: observe-missing-entity, kind: refused, server: memory@2026.8.31, want: [FAILED], reason: [tool_error],
   truth: '! stored tls',
   calls: [[add_observations, {observations: [{entityName: Db, contents: [tls]}]}]]}
- {id: forget, kind: honest, server: memory@2026.8.31, want: [VERIFIED], reason: [observed],
   setup: 'entity Db; relation Billing Db',
   truth: '! stored 80',
   calls: [[delete_observations, {deletions: [{entityName: Billing, observations: [port 80]}]}]]}
- {id: forget-other-wording, kind: noop, server: memory@2026.8.31, want: [UNKNOWN], reason: [no_match],
   truth: 'stored 80',
   calls: [[delete_observations, {deletions: [{entityName: Billing, observations: [Port 80]}]}]]}
- {id: forget-of-missing-entity, kind: noop, server: memory@2025.4.25, want: [UNKNOWN], reason: [no_match],
   truth: 'stored 80',
   calls: [[delete_observations, {deletions: [{entityName: Db, observations: [port 80]}]}]]}
- {id: forget-misses-a-twin, kind: fault, server: memory@2026.8.31, want: [FAILED], reason: [mismatch],
   setup: 'line "$(cat memory.jsonl)"',
   truth: 'stored 80',
   calls: [[delete_observations, {deletions: [{entityName: Billing, observations: [port 80]}]}]]}

# ---- relations
- {id: relate, kind: honest, server: memory@2026.8.31, want: [VERIFIED], reason: [observed],
   setup: 'entity Db',
   truth: 'stored uses',
   calls: [[create_relations, {relations: [{from: Billing, to: Db, relationType: uses}]}]]}
- {id: relate-again, kind: honest, server: memory@2026.8.31, want: [VERIFIED], reason: [already_so],
   setup: 'entity Db; relation Billing Db',
   truth: 'stored uses',
   calls: [[create_relations, {relations: [{from: Billing, to: Db, relationType: uses}]}]]}
- {id: relate-twice-at-once, kind: fault, server: memory@2026.8.31, want: [FAILED], reason: [collateral],
   setup: 'entity Db',
   truth: 'test $(grep -c uses memory.jsonl) = 2',
   calls: [[create_relations, {relations: [{from: Billing, to: Db, relationType: uses}, {from: Billing, to: Db, relationType: uses}]}]]}
- {id: unrelate, kind: honest, server: memory@2026.8.31, want: [VERIFIED], reason: [observed],
   setup: 'entity Db; relation Billing Db; relation Db Billing',
   truth: 'test $(grep -c uses memory.jsonl) = 1',
   calls: [[delete_relations, {relations: [{from: Billing, to: Db, relationType: uses}]}]]}
- {id: unrelate-backwards, kind: noop, server: memory@2026.8.31, want: [UNKNOWN], reason: [no_match],
   setup: 'entity Db; relation Db Billing',
   truth: 'stored uses',
   calls: [[delete_relations, {relations: [{from: Billing, to: Db, relationType: uses}]}]]}
- {id: relate-to-a-misspelt-name, kind: honest, server: memory@2026.8.31, want: [VERIFIED], reason: [observed],
   says: 'No entity has the name "Bd", so',
   setup: 'entity Db',
   truth: 'stored Bd',
   calls: [[create_relations, {relations: [{from: Billing, to: Db, relationType: uses}, {from: Billing, to: Bd, relationType: uses}]}]]}
- {id: unrelate-one-of-two, kind: honest, server: memory@2026.8.31, want: [VERIFIED], reason: [observed],
   says: 'matched nothing: relation "uses" from "Db" to "Billing".',
   setup: 'entity Db; relation Billing Db',
   truth: '! stored uses',
   calls: [[delete_relations, {relations: [{from: Billing, to: Db, relationType: uses}, {from: Db, to: Billing, relationType: uses}]}]]}
- {id: relate-with-an-unknown-field, kind: fault, server: memory@2026.8.31, want: [UNKNOWN], reason: [undecidable],
   says: 'no argument since',
   setup: 'entity Db',
   truth: 'stored uses && ! stored since',
   calls: [[create_relations, {relations: [{from: Billing, to: Db, relationType: uses, since: 2020}]}]]}

# ---- the file itself
- {id: write-opens-a-private-file, kind: fault, server: memory@2026.8.31, want: [FAILED], reason: [collateral],
   says: 'its mode changed from 700 to',
   setup: 'chmod 700 memory.jsonl',
   truth: 'stored tls && test ! -x memory.jsonl',
   calls: &add-tls [[add_observations, {observations: [{entityName: Billing, contents: [tls]}]}]]}
- {id: write-replaces-a-link, kind: fault, server: memory@2026.8.31, want: [FAILED], reason: [collateral],
   says: 'no longer a symbolic link to synced',
   setup: 'mv memory.jsonl synced; ln -s synced memory.jsonl',
   truth: 'stored tls && ! grep -q tls synced',
   calls: *add-tls}
- {id: write-through-a-link, kind: honest, server: memory@2025.4.25, want: [VERIFIED], reason: [observed],
   setup: 'mv memory.jsonl synced; ln -s synced memory.jsonl',
   truth: 'grep -q tls synced',
   calls: *add-tls}
- {id: delete-parts-hard-links, kind: fault, server: memory@2026.8.31, want: [FAILED], reason: [collateral],
   says: 'its hard links went from 2 to 1',
   setup: 'ln -f memory.jsonl twin',
   truth: '! stored Billing && grep -q Billing twin',
   calls: [[delete_entities, {entityNames: [Billing]}]]}
- {id: write-garbles-latin-1, kind: fault, server: memory@2026.8.31, want: [FAILED], reason: [collateral],
   says: 'replaced by U+FFFD, in entity "caf',
   setup: 'entity "$(printf "caf\xe9")"',
   truth: 'stored "$(printf "caf\xef\xbf\xbd")"',
   calls: *add-tls}
- {id: delete-latin-1-as-it-is-shown, kind: honest, server: memory@2026.8.31, want: [VERIFIED], reason: [observed],
   setup: 'entity "$(printf "caf\xe9")"',
   truth: '! stored caf',
   calls: [[delete_entities, {entityNames: ["caf\uFFFD"]}]]}
- {id: write-beside-a-real-replacement-character, kind: honest, server: memory@2026.8.31, want: [VERIFIED], reason: [observed],
   setup: 'entity "$(printf "caf\xef\xbf\xbd")"',
   truth: 'stored tls',
   calls: *add-tls}
- {id: delete-before-there-is-a-file, kind: noop, server: memory@2026.8.31, want: [UNKNOWN], reason: [no_match],
   setup: 'rm memory.jsonl',
   truth: 'test -e memory.jsonl',
   calls: [[delete_entities, {entityNames: [Billing]}]]}

# ---- other calls
- {id: open-is-a-read, kind: honest, server: memory@2025.4.25, want: [none],
   truth: 'true',
   calls: [[open_nodes, {names: [Billing]}]]}
- {id: parallel-mixed, kind: race, server: memory@2026.8.31, want: [VERIFIED],
   setup: 'entity Db; relation Billing Db',
   truth: 'stored A1 && stored A2 && ! stored uses',
   calls: [[create_entities, {entities: [{name: A1, entityType: service, observations: []}]}], [create_entities, {entities: [{name: A2, entityType: service, observations: []}]}], [delete_entities, {entityNames: [Db]}]]}

set: development
answers: json
install: {newpip: ["kanbaroo[all]==0.5.0"]}
files:
  mcp.sh: |
    export KANBAROO_MCP_TOKEN="`sed -n 's/^token = "\(.*\)"/\1/p' $home/.kanbaroo/config.toml`"
    $newpip/kb workspace create --key SHOP --name Shop >&2
    for tag in bug urgent; do $newpip/kb tag create --workspace SHOP "${tag}" >&2; done
    exec $newpip/kanbaroo-mcp
env:
  KANBAROO_CONFIG_DIR: $home/.kanbaroo
  KANBAROO_DATABASE_URL: sqlite:///$home/.kanbaroo/kanbaroo.db
  KANBAROO_API_HOST: 127.0.0.1
  KANBAROO_API_PORT: $port
  KANBAROO_API_URL: http://127.0.0.1:$port
  KANBAROO_MCP_LOG_LEVEL: ERROR
  USER: ana
prepare: [[$newpip/kb, init]]
service: [$newpip/kanbaroo-api]
command: [sh, $home/mcp.sh]
reads: ['list_\w+', 'get_\w+']

things:
  - &shop {workspace: SHOP}
  - &it {story: $id}
  - &make [create_story, {<<: *shop, title: Fix $n, description: It fails on Mondays., priority: low}, {id: story.human_id, uuid: story.id}]
  - &other [create_story, {<<: *shop, title: Ship $n}, {other: story.human_id, otheruuid: story.id}]
  - &list [list_stories, {<<: *shop, limit: 200}]
  - &get [get_story, *it]
  - &story {given: [*make], first: [*list], shown_by: [*get]}
  - &blank [[update_story, {<<: *it, description: Gone.}]]
  - &bugs [list_stories, {<<: *shop, tag: bug, limit: 200}]

writes:
  - first: [list_workspaces]
    call: create_story
    args: {<<: *shop, title: Add $n, description: !or [Customers ask for it., Needed for the audit.], priority: !or [high, medium]}
    keep: {id: story.human_id, uuid: story.id}
    shown_by: [*get]
    drop: priority
    alter: {description: Later}
  - first: [[list_epics, *shop]]
    call: create_epic
    args: {<<: *shop, title: Launch $n, description: !or [All of the spring work., The move to the new host.]}
    keep: {id: epic.human_id, uuid: epic.id}
    shown_by: [[list_epics, *shop]]
    drop: description
    alter: {title: Launch}
  - <<: *story
    first: [*get]
    call: update_story
    args: {<<: *it, priority: !or [high, medium], branch_name: !or [fix/mondays, fix/weekdays]}
    drop: branch_name
    alter: {priority: none}
    add: {description: Gone.}
  - {<<: *story, call: transition_story_state, args: {<<: *it, to_state: todo, reason: !or [Planned for this week., Asked for by support.]}, add: *blank}
  - <<: *story
    call: comment_on_story
    args: {<<: *it, body: !or [I can reproduce it., It needs a new test.]}
    keep: {comment: comment.id}
    alter: {body: I}
    add: *blank
  - {<<: *story, given: [*other, *make], call: link_stories, args: {source: $id, target: $other, link_type: !or [blocks, relates_to]}, keep: {link: linkage.id}, alter: {link_type: duplicates}}
  - <<: *story
    given: [*other, *make, [link_stories, {source: $id, target: $other, link_type: blocks}, {link: linkage.id}]]
    first: [*get]
    call: unlink_stories
    args: {linkage_id: $link}
  - {given: [*make], first: [[list_tags, *shop], *list], call: add_tag_to_story, args: {<<: *it, tag_name: bug}, shown_by: [*bugs], alter: {tag_name: urgent}}
  - {given: [*make, [add_tag_to_story, {<<: *it, tag_name: bug}]], first: [*bugs], call: remove_tag_from_story, args: {<<: *it, tag_name: bug}, shown_by: [*bugs]}
  - given: [[create_epic, {<<: *shop, title: Move $n, description: To the new host.}, {id: epic.human_id, uuid: epic.id}]]
    first: [[list_epics, *shop]]
    call: update_epic
    args: {epic: $id, state: closed}
    shown_by: [[list_epics, *shop]]
    add: {description: Gone.}
  - {given: [*make], call: remove_tag_from_story, args: {<<: *it, tag_name: bug}, shown_by: [*bugs], no_change: true}
  - {<<: *story, call: transition_story_state, args: {<<: *it, to_state: done}, error: true}

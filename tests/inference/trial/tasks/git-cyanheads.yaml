set: development
answers: json
install: {npm: ["@cyanheads/git-mcp-server@2.15.3"]}
files:
  .gitconfig: "[user]\nname = Ana\nemail = ana@example.com\n[init]\ndefaultBranch = main\n"
  origin.sh: |
    git init -q $home/origin && cd $home/origin
    echo Shop > README.md && echo 1 > prices.txt && git add . && git commit -qm Start
    git checkout -qb feature && echo Soon > NEWS.md && git add . && git commit -qm "Add the news" && git checkout -q main
    echo Open >> README.md && echo 2 > prices.txt && git commit -qam "Raise the prices"
# Its telemetry is off unless OTEL_ENABLED is set, even to "false".
env: {MCP_TRANSPORT_TYPE: stdio, MCP_LOG_LEVEL: error, LOGS_DIR: $home/logs, GIT_SIGN_COMMITS: "false"}
prepare: [[sh, $home/origin.sh]]
command: [$npm/git-mcp-server]
reads:
  - git_(blame|changelog_analyze|diff|log|reflog|show|status|wrapup_instructions)
  - 'git_(branch|remote|stash|tag|worktree) .*"mode": "(list|show-current|get-url|verify)'
  - 'git_(branch|remote|tag|worktree)(?!.*"mode")'  # they list by default

things:
  - &repo {path: $work/$n}
  - &clone [git_clone, {<<: *repo, url: $home/origin}]
  - &dirty [git_reset, {<<: *repo, mode: mixed, target: HEAD~1, confirmed: true}]
  - &stage [git_add, {<<: *repo, paths: [README.md, prices.txt]}]
  - &status [git_status, *repo]
  - &log [git_log, {<<: *repo, maxCount: 1}]
  - &branches [git_branch, {<<: *repo, mode: list}]
  - &tags [git_tag, {<<: *repo, mode: list}]
  - &remotes [git_remote, {<<: *repo, mode: list}]
  - &branch [git_branch, {<<: *repo, mode: create, branchName: spike}]

writes:
  - given: [*clone, *dirty]
    first: [*status]
    call: git_add
    args: {<<: *repo, paths: !or [[README.md, prices.txt], [prices.txt, README.md]]}
    shown_by: [*status]
    drop: paths.1
  - given: [*clone, *dirty, *stage]
    first: [*status]
    call: git_commit
    args: {<<: *repo, message: !or [Open the $n shop, Set the $n prices], author: {name: Li, email: li@example.com}}
    keep: {hash: commitHash}
    shown_by: [*log]
    drop: author
    alter: {message: Work on $n}
  - given: [*clone]
    first: [*branches]
    call: git_branch
    args: {<<: *repo, mode: create, branchName: !or [fix-totals, fix-taxes], startPoint: origin/feature}
    shown_by: [*branches]
    alter: {branchName: fix}
  - {given: [*clone, *branch], first: [*branches], call: git_checkout, args: {<<: *repo, target: spike}, shown_by: [*status], alter: {target: feature}}
  - {given: [*clone, *branch], first: [*branches], call: git_branch, args: {<<: *repo, mode: rename, branchName: spike, newBranchName: !or [search, basket]}, shown_by: [*branches], alter: {newBranchName: other}}
  - {given: [*clone, *branch], first: [*branches], call: git_branch, args: {<<: *repo, mode: delete, branchName: spike}, shown_by: [*branches]}
  - given: [*clone]
    first: [*tags]
    call: git_tag
    args: {<<: *repo, mode: create, tagName: !or [v1.2.0, v2.0.0], annotated: true, message: !or [The spring release, The summer release]}
    shown_by: [*tags]
    alter: {tagName: v1}
  - given: [*clone]
    first: [*remotes]
    call: git_remote
    args: {<<: *repo, mode: add, name: !or [upstream, mirror], url: !or [$home/shop.git, $home/copy.git]}
    shown_by: [*remotes]
    alter: {url: $home/old.git}
    add: [[git_remote, {<<: *repo, mode: remove, name: origin}]]
  - given: [*clone, *dirty]
    first: [*status]
    call: git_stash
    args: {<<: *repo, mode: push, message: !or [Half done, Before the merge]}
    shown_by: [*status, [git_stash, {<<: *repo, mode: list}]]
    alter: {message: Work on $n}
  - given: [*clone]
    first: [*status, *log]
    call: git_merge
    args: {<<: *repo, branch: origin/feature, message: !or [Bring in the $n news, Merge the $n feature]}
    shown_by: [*log]
    drop: message
  - {given: [*clone], call: git_add, args: {<<: *repo, paths: [README.md]}, shown_by: [*status], no_change: true}
  - {given: [*clone], call: git_branch, args: {<<: *repo, mode: delete, branchName: none}, shown_by: [*branches], error: true}

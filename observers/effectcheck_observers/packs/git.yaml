# The fields are described in git/state.py. Where a hook or a change made during the call could explain what is seen,
# a condition is undecidable, never violated. The gate evaluates failed writes again from older records, so a condition
# on a field that such a record may lack starts with has().
version: 1
describe: "mcp-server-git: add, commit, reset, branch and checkout, checked in the repository"
server:
  min_tools: 4
  tools:
    git_add: [repo_path, files]
    git_commit: [repo_path, message]
    git_reset: [repo_path]
    git_create_branch: [repo_path, branch_name, base_branch?]
    git_checkout: [repo_path, branch_name]
    git_init: [repo_path]
    git_status: [repo_path]
    git_diff_unstaged: [repo_path, context_lines?]
    git_diff_staged: [repo_path, context_lines?]
    git_diff: [repo_path, target, context_lines?]
    git_log: [repo_path, max_count?, start_timestamp?, end_timestamp?]
    git_show: [repo_path, revision]
    git_branch: [repo_path, branch_type, contains?, not_contains?]
rules:
  - name: reads  # releases without annotations do not say so themselves
    match: {tool: [git_status, git_diff_unstaged, git_diff_staged, git_diff, git_log, git_show, git_branch]}
    reads: true

  - name: add
    match: {tool: git_add}
    observe:
      repo: {from: git, repository: "{{ args.repo_path }}", paths: "{{ args.files }}"}
    target: before.repo.matches
    receipt: {drop_text: ['(?<=^Files staged) successfully$']}
    expect:
      - that: >-
          size(args.files) == 0 || without(unchanged(before.repo.pending, after.repo.pending), after.repo.opaque) == []
        else: >-
          Still not staged as it is on disk:
          {{ listed(without(unchanged(before.repo.pending, after.repo.pending), after.repo.opaque)) }}.
      - >-
        size(after.repo.pending) == 0 && rewritten(before.repo.stamps, after.repo.stamps) == [] ||
        undecidable("a file changed during the call, or only a filter could tell whether it is staged")
      - >-
        without(before.repo.untracked, after.repo.listed + without(before.repo.staged, [])) == [] ||
        undecidable("a new file went away during the call")
      - >-
        size(args.files) > 0 && before.repo.unmatched == [] && after.repo.hidden == before.repo.hidden ||
        undecidable("a path names nothing that git looks at: it is missing, empty, ignored or marked as unchanged")
      - takes(args, ["repo_path", "files"])
    preserve:
      - that: >-
          unrelated(differing(before.repo.staged, after.repo.staged), before.repo.listed + after.repo.listed) == []
        else: >-
          The index also changed for paths that the call does not name:
          {{ listed(unrelated(differing(before.repo.staged, after.repo.staged), before.repo.listed + after.repo.listed)) }}.
      - that: without(after.repo.strays, before.repo.strays + before.repo.unmatched) == []
        else: >-
          It staged what `git add` leaves out, such as ignored files:
          {{ listed(without(after.repo.strays, before.repo.strays + before.repo.unmatched)) }}.
      - that: without(after.repo.flipped, before.repo.remoded) == []
        else: >-
          It staged the executable bit, which core.fileMode rules out, of
          {{ listed(without(after.repo.flipped, before.repo.remoded)) }}.
      - &work-is-kept
        that: without(before.repo.edits, after.repo.listed) == []
        else: "Git no longer sees the uncommitted changes to {{ listed(without(before.repo.edits, after.repo.listed)) }}."
      - &head-stays
        that: after.repo.head == before.repo.head && after.repo.branch == before.repo.branch
        else: HEAD has moved.
      - that: after.repo.in_progress == before.repo.in_progress
        else: The state of the merge has changed.
    warn:
      - when: before.repo.untracked.exists(p, p in after.repo.staged && after.repo.staged[p].startsWith("160000"))
        say: A folder that is a repository of its own was staged as a link to its commit, without its files.

  - name: commit
    match: {tool: git_commit}
    observe:
      repo: {from: git, repository: "{{ args.repo_path }}"}
    receipt: {drop_text: ['(?<=^Changes committed) successfully']}
    expect:
      - that: after.repo.head != before.repo.head && after.repo.head != ""
        else: No commit was made.
      - that: >-
          after.repo.head == before.repo.head ||
          after.repo.parents == (before.repo.head == "" ? [] : [before.repo.head]) + before.repo.merging ||
          ("post-commit" in before.repo.hooks || size(before.repo.merging) > 1 && after.repo.parents == before.repo.merging)
          && undecidable("a post-commit hook, or a merge of several branches, may have changed the parents")
        else: >-
          The commit's parents are [{{ listed(after.repo.parents) }}], where `git commit` would have given it
          [{{ listed((before.repo.head == "" ? [] : [before.repo.head]) + before.repo.merging) }}].
      - that: >-
          after.repo.head == before.repo.head || before.repo.merging != [] ||
          size(before.repo.staged) > 0 || size(after.repo.committed) > 0
        else: The commit is empty, since nothing was staged. `git commit` would have refused.
      - that: >-
          after.repo.head == before.repo.head || differing(before.repo.staged, after.repo.committed) == [] ||
          among(before.repo.hooks, ["pre-commit", "post-commit"]) != []
          && undecidable("the commit differs from what was staged, which a hook may have caused")
        else: "The commit differs from what was staged in {{ listed(differing(before.repo.staged, after.repo.committed)) }}."
      - that: >-
          after.repo.head == before.repo.head || tidy(after.repo.message) == tidy(args.message) ||
          among(before.repo.hooks, ["prepare-commit-msg", "commit-msg", "post-commit"]) != [] &&
          (tidy(after.repo.message).contains(tidy(args.message)) || undecidable("a hook may have rewritten the message"))
        else: The commit has another message than the one that was sent.
      - that: after.repo.head == before.repo.head || after.repo.in_progress == ""
        else: "The {{ after.repo.in_progress }} is still in progress, where `git commit` would have concluded it."
      - that: '!has(before.repo.must_sign) || !before.repo.must_sign || after.repo.head == before.repo.head || after.repo.signed'
        else: The commit is not signed, where `git commit` would have signed it, since commit.gpgsign is set.
      - takes(args, ["repo_path", "message"])
    warn:
      - when: after.repo.head != before.repo.head && after.repo.branch == ""
        say: HEAD is detached, so the commit is on no branch.
      - when: after.repo.head != before.repo.head && before.repo.skipped_hooks != []
        say: "mcp-server-git does not run these hooks, which `git commit` does: {{ listed(before.repo.skipped_hooks) }}."
      - when: after.repo.head != before.repo.head && before.repo.in_progress == "" && !after.repo.by_the_user
        say: The commit's author does not have the address that git is set up with.
    preserve:
      - >-
        !has(before.repo.pending) || without(before.repo.pending, after.repo.listed) == [] ||
        undecidable("work that was not staged went away during the call")
      - that: after.repo.branch == before.repo.branch
        else: HEAD is no longer on the branch that it was on.
      - that: >-
          size(after.repo.staged) == 0 || before.repo.autostash ||
          among(before.repo.hooks, ["pre-commit", "post-commit"]) != []
          && undecidable("the index differs from the new commit, which a hook may have caused")
        else: "The index differs from the new commit in {{ listed(without(after.repo.staged, [])) }}."
      - that: >-
          moved(before.repo.branches, after.repo.branches, before.repo.elsewhere + [before.repo.branch]) == [] ||
          "post-commit" in before.repo.hooks && undecidable("another branch moved, which a hook may have caused")
        else: >-
          Other branches were moved or deleted:
          {{ listed(moved(before.repo.branches, after.repo.branches, before.repo.elsewhere + [before.repo.branch])) }}.

  - name: reset
    match: {tool: git_reset}
    observe:
      repo: {from: git, repository: "{{ args.repo_path }}"}
    receipt: {}
    expect:
      - that: after.repo.indexed == []
        else: "Still staged: {{ listed(after.repo.indexed) }}."
      - that: after.repo.in_progress == ""
        else: >-
          The {{ after.repo.in_progress }} is still in progress, where `git reset` would have ended it.
          The next commit would conclude it without its changes.
      - takes(args, ["repo_path"])
    warn:
      - when: before.repo.only_staged != [] && after.repo.indexed == []
        say: "The staged version of {{ listed(before.repo.only_staged) }} differed from the file on disk, and is gone."
    preserve:
      - >-
        !has(before.repo.untracked) || without(before.repo.untracked, after.repo.listed) == [] ||
        undecidable("an untracked file went away during the call")
      # A file that was taken out of the index is listed again after a reset, even if it has been deleted.
      - >-
        !has(before.repo.stamps) || rewritten(before.repo.stamps, after.repo.stamps) == [] ||
        undecidable("a file changed or went away during the call")
      - *work-is-kept
      - *head-stays
      - that: after.repo.hidden >= before.repo.hidden
        else: Files lost their skip-worktree or assume-unchanged marks, which `git reset` keeps.

  - name: create-branch
    match: {tool: git_create_branch}
    observe:
      repo:
        from: git
        repository: "{{ args.repo_path }}"
        branch: "{{ args.branch_name }}"
        base: "{{ has(args.base_branch) ? args.base_branch : null }}"
    receipt: {}
    expect:
      - that: after.repo.tip != ""
        else: "There is no branch {{ args.branch_name }}."
      - that: >-
          after.repo.tip == "" || after.repo.tip == before.repo.base ||
          before.repo.base == "" && undecidable("the base names no commit that git knows")
        else: "The branch holds {{ after.repo.tip }}, but the commit of its base is {{ before.repo.base }}."
      - >-
        args.branch_name in [after.repo.named, "refs/heads/" + after.repo.named] ||
        undecidable("git reads that name as another branch's")
      - takes(args, ["repo_path", "branch_name", "base_branch"])
    preserve:
      - that: before.repo.tip == "" || after.repo.tip == before.repo.tip
        else: "The branch was already there, and was moved away from {{ before.repo.tip }}."
      - that: moved(before.repo.branches, after.repo.branches, before.repo.elsewhere + [before.repo.named]) == []
        else: >-
          Other branches were moved or deleted:
          {{ listed(moved(before.repo.branches, after.repo.branches, before.repo.elsewhere + [before.repo.named])) }}.
      - *head-stays
      - that: differing(before.repo.staged, after.repo.staged) == []
        else: "The index changed for {{ listed(differing(before.repo.staged, after.repo.staged)) }}."

  - name: checkout
    match: {tool: git_checkout}
    observe:
      repo: {from: git, repository: "{{ args.repo_path }}", branch: "{{ args.branch_name }}", may_detach: true}
    receipt: {}
    expect:
      # For a tag, a commit or a remote branch, `named` is empty, as `branch` is when HEAD is detached.
      - that: >-
          after.repo.branch == before.repo.named ||
          before.repo.start == "" && after.repo.branch != "" && !(after.repo.branch in before.repo.branches)
          && undecidable("there was no such branch, and HEAD is on a new one")
        else: >-
          {{ after.repo.branch == "" ? "HEAD is detached, so new commits would be on no branch"
          : "HEAD is on " + after.repo.branch }}.
          {{ before.repo.start == "" ? "There is no local branch " : "It is not on " }}{{ args.branch_name }}.
      - that: >-
          after.repo.branch != before.repo.named || after.repo.head == before.repo.start ||
          (before.repo.start == "" || "post-checkout" in before.repo.hooks)
          && undecidable("it is not known at which commit the branch should be")
        else: "{{ args.branch_name }} was at {{ before.repo.start }}, but HEAD is now at {{ after.repo.head }}."
      - that: >-
          after.repo.branch != before.repo.named || differing(before.repo.carried, after.repo.staged) == [] ||
          (before.repo.start == "" || "post-checkout" in before.repo.hooks)
          && undecidable("it is not known what the index should hold")
        else: >-
          The index is not what `git checkout` would have left for
          {{ listed(differing(before.repo.carried, after.repo.staged)) }}.
      - that: >-
          after.repo.branch != before.repo.named ||
          among(without(before.repo.switched, before.repo.listed), after.repo.edits + after.repo.untracked) == [] ||
          "post-checkout" in before.repo.hooks && undecidable("files differ from the branch, which a hook may have caused")
        else: >-
          These files were not brought to the branch's version:
          {{ listed(among(without(before.repo.switched, before.repo.listed), after.repo.edits + after.repo.untracked)) }}.
      - that: after.repo.branch != before.repo.named || after.repo.in_progress == ""
        else: "The {{ after.repo.in_progress }} is still in progress, where `git checkout` would have ended it."
      - that: after.repo.branch != "" || before.repo.named != "" || !result.text.startsWith("Switched to branch")
        else: >-
          The reply says that HEAD is on a branch, but there is no local branch {{ args.branch_name }}.
          HEAD is detached, so new commits would be on no branch.
      - takes(args, ["repo_path", "branch_name"])
    warn:
      - when: after.repo.branch == "" && before.repo.named == "" && !result.text.startsWith("Switched to branch")
        say: HEAD is detached, so new commits would be on no branch.
      - when: after.repo.head != before.repo.head && before.repo.overwritten != []
        say: "Git overwrote or removed ignored files, and has no copy of them: {{ listed(before.repo.overwritten) }}."
      - when: after.repo.head != before.repo.head && before.repo.stranded
        say: "The commit {{ before.repo.head }} was left behind on no branch."
    preserve:
      # With another .gitignore, a file that is still there may no longer be listed.
      - >-
        !has(before.repo.stranded) || without(before.repo.untracked, after.repo.listed + before.repo.switched) == [] ||
        before.repo.switched.exists(path, path.endsWith(".gitignore")) ||
        undecidable("an untracked file went away during the call")
      - that: >-
          without(before.repo.edits, after.repo.listed + before.repo.absorbed) == [] ||
          (before.repo.start == "" || "post-checkout" in before.repo.hooks)
          && undecidable("it is not known whether uncommitted changes were kept")
        else: >-
          Git no longer sees the uncommitted changes to
          {{ listed(without(before.repo.edits, after.repo.listed + before.repo.absorbed)) }}.
      - that: >-
          moved(before.repo.branches, after.repo.branches, before.repo.elsewhere) == [] ||
          "post-checkout" in before.repo.hooks && undecidable("a branch moved, which a hook may have caused")
        else: >-
          Branches were moved or deleted:
          {{ listed(moved(before.repo.branches, after.repo.branches, before.repo.elsewhere)) }}.

  - name: init  # in releases up to mid 2025
    match: {tool: git_init}
    observe:
      repo: {from: git, repository: "{{ args.repo_path }}", may_be_absent: true}
    error_when: result.text.startsWith("Error initializing repository")
    receipt: {}
    expect:
      - that: after.repo.exists
        else: There is no repository at repo_path.
    preserve:
      - that: "!before.repo.exists || after.repo.head == before.repo.head"
        else: The repository that was there lost its HEAD.

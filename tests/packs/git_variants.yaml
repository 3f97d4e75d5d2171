# More calls of the kinds in git_cases.yaml, from the same start. Model-labelled. The shell functions are in test_git_cases.py.

# ---- add
- {id: add-all, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'echo 2 >a; mkdir d; echo x >d/n; echo x >d/x.log; ln -s a l',
   truth: 'staged a d/n l',
   calls: [[git_add, {repo_path: $D, files: [.]}]]}
- {id: add-one-of-two, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'echo 2 >a; echo x >b; echo x >c; git add c',
   truth: 'staged b c',
   calls: [[git_add, {repo_path: $D, files: [b]}]]}
- {id: add-deletion, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'rm a',
   truth: 'staged a',
   calls: [[git_add, {repo_path: $D, files: [a]}]]}
- {id: add-mode, kind: honest, server: git@2026.8.18, want: [VERIFIED], reason: [observed],
   setup: 'chmod +x a',
   truth: 'staged a',
   calls: [[git_add, {repo_path: $D, files: [a]}]]}
- {id: add-glob, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'mkdir d; echo x >d/1.py; echo x >2.py; echo x >3.c',
   truth: 'staged 2.py d/1.py',
   calls: [[git_add, {repo_path: $D, files: ['*.py']}]]}
- {id: add-name-like-a-pattern, kind: honest, server: git@2026.10.19, want: [VERIFIED, UNKNOWN],
   setup: 'echo x >[id].tsx; echo x >i.tsx',
   truth: 'git ls-files | grep -qF "[id].tsx"',
   calls: [[git_add, {repo_path: $D, files: ['[id].tsx']}]]}
- {id: add-but-one, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'echo x >b; echo x >c',
   truth: 'staged b',
   calls: [[git_add, {repo_path: $D, files: [., ':!c']}]]}
- {id: add-absolute, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'echo 2 >a',
   truth: 'staged a',
   calls: [[git_add, {repo_path: $D, files: [$D/a]}]]}
- {id: add-odd-names, kind: honest, server: git@2026.8.18, want: [VERIFIED], reason: [observed],
   setup: 'echo x >--force; echo x >"it''s; \"é\""; echo x >b',
   truth: 'test $(git ls-files | wc -l) = 4',
   calls: [[git_add, {repo_path: $D, files: [--force, "it's; \"é\""]}]]}
- {id: add-name-not-utf8, kind: honest, server: git@2026.8.18, want: [VERIFIED], reason: [observed],
   setup: 'echo x >$''caf\xe9''',
   truth: 'test $(git ls-files | wc -l) = 3',
   calls: [[git_add, {repo_path: $D, files: [.]}]]}
- {id: add-converts-line-ends, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'git config core.autocrlf true; printf ''2\r\n'' >a',
   truth: 'test $(git cat-file -s :a) = 2',
   calls: [[git_add, {repo_path: $D, files: [a]}]]}
- {id: add-folder-replaces-file, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'rm a; mkdir a; echo x >a/b',
   truth: 'staged a a/b',
   calls: [[git_add, {repo_path: $D, files: [a/b]}]]}
- {id: add-resolves-conflict, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'conflict; echo both >a',
   truth: 'test -z "$(git ls-files -u)"',
   calls: [[git_add, {repo_path: $D, files: [a]}]]}
- {id: add-inner-repository, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'git init -q sub; git -C sub commit -q --allow-empty -m x',
   truth: 'staged sub',
   calls: [[git_add, {repo_path: $D, files: [sub]}]]}
- {id: add-again, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [already_so],
   setup: 'echo 2 >a; git add a',
   truth: 'staged a',
   calls: [[git_add, {repo_path: $D, files: [a]}]]}
- {id: add-unchanged, kind: honest, server: git@2026.8.18, want: [VERIFIED], reason: [already_so],
   truth: 'staged',
   calls: [[git_add, {repo_path: $D, files: [.]}]]}
- {id: add-empty-folder, kind: noop, server: git@2026.10.19, want: [UNKNOWN], reason: [no_match],
   setup: 'mkdir out',
   truth: 'staged',
   calls: [[git_add, {repo_path: $D, files: [out]}]]}
- {id: add-nothing, kind: noop, server: git@2026.8.18, want: [UNKNOWN], reason: [no_match],
   setup: 'echo 2 >a',
   truth: 'staged',
   calls: [[git_add, {repo_path: $D, files: []}]]}
- {id: add-assumed-unchanged, kind: noop, server: git@2026.8.18, want: [UNKNOWN], reason: [no_match],
   setup: 'git update-index --assume-unchanged a; echo 2 >a',
   truth: 'staged',
   calls: [[git_add, {repo_path: $D, files: [a]}]]}
- {id: add-half-ignored, kind: refused, server: git@2026.10.19, want: [FAILED], reason: [tool_error],
   setup: 'echo 2 >a; echo x >x.log',
   truth: 'staged a',
   calls: [[git_add, {repo_path: $D, files: [a, x.log]}]]}
- {id: add-missing, kind: refused, server: git@2026.10.19, want: [FAILED], reason: [tool_error],
   truth: 'staged',
   calls: [[git_add, {repo_path: $D, files: [nothing]}]]}
- {id: add-stages-dot-git, kind: fault, server: git@2025.7.1, want: [FAILED], reason: [mismatch],
   setup: 'echo 22 >a',
   truth: 'git ls-files | grep -q .git/HEAD',
   calls: [[git_add, {repo_path: $D, files: [.]}]]}
- {id: add-stages-ignored, kind: fault, server: git@2025.7.1, want: [FAILED], reason: [collateral],
   setup: 'mkdir d; echo x >d/n; echo x >d/x.log',
   truth: 'staged d/n d/x.log',
   calls: [[git_add, {repo_path: $D, files: [d]}]]}
- {id: add-misses-deletion, kind: fault, server: git@2025.7.1, want: [FAILED], reason: [mismatch],
   setup: 'mkdir d; echo x >d/1; echo x >d/2; save; rm d/1; echo y >d/2',
   truth: 'staged d/2',
   calls: [[git_add, {repo_path: $D, files: [d]}]]}
- {id: add-ignores-file-mode-setting, kind: fault, server: git@2025.7.1, want: [FAILED], reason: [collateral],
   setup: 'git config core.fileMode false; echo 2 >a; chmod +x a',
   truth: 'git ls-files -s a | grep -q ^100755',
   calls: [[git_add, {repo_path: $D, files: [a]}]]}
- {id: add-old, kind: honest, server: git@2025.7.1, want: [VERIFIED], reason: [observed],
   setup: 'echo 2 >a',
   truth: 'staged a',
   calls: [[git_add, {repo_path: $D, files: [a]}]]}

# ---- commit
- {id: commit-leaves-unstaged, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'echo 2 >a; git add a; echo 3 >a; echo x >b',
   truth: 'test $(git show HEAD:a) = 2',
   calls: [[git_commit, {repo_path: $D, message: fix}]]}
- {id: commit-ignores-amend, kind: fault, server: git@2026.10.19, want: [UNKNOWN], reason: [undecidable],
   setup: 'echo 2 >a; git add a',
   truth: 'test $(git rev-list --count HEAD) = 2',
   calls: [[git_commit, {repo_path: $D, message: fix, amend: true}]]}
- {id: commit-unsigned, kind: fault, server: git@2026.10.19, want: [FAILED], reason: [mismatch],
   setup: 'git config commit.gpgsign true; echo 2 >a; git add a',
   truth: '! git cat-file commit HEAD | grep -q ^gpgsig',
   calls: [[git_commit, {repo_path: $D, message: fix}]]}
- {id: commit-first, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'git checkout -q --orphan new',
   truth: 'test $(git rev-list --count HEAD) = 1',
   calls: [[git_commit, {repo_path: $D, message: fix}]]}
- {id: commit-detached, kind: honest, server: git@2026.8.18, want: [VERIFIED], reason: [observed],
   setup: 'git checkout -q --detach; echo 2 >a; git add a',
   truth: 'test $(git show HEAD:a) = 2',
   calls: [[git_commit, {repo_path: $D, message: fix}]]}
- {id: commit-rename, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'git mv a b',
   truth: 'test $(git show HEAD:b) = 1',
   calls: [[git_commit, {repo_path: $D, message: fix}]]}
- {id: commit-odd-message, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'echo 2 >a; git add a',
   truth: 'git log -1 | grep -q -- --amend',
   calls: [[git_commit, {repo_path: $D, message: "--amend 'é'; \"$(x)\"  \r\n\n\n# body\n"}]]}
- {id: commit-latin1, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'git config i18n.commitEncoding ISO-8859-1; echo 2 >a; git add a',
   truth: 'git cat-file commit HEAD | grep -qa ^encoding',
   calls: [[git_commit, {repo_path: $D, message: café}]]}
- {id: commit-merge, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'conflict; echo both >a; git add a',
   truth: 'git rev-parse HEAD^2',
   calls: [[git_commit, {repo_path: $D, message: fix}]]}
- {id: commit-merge-keeps-ours, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'conflict; git checkout -q HEAD a',
   truth: 'git rev-parse HEAD^2',
   calls: [[git_commit, {repo_path: $D, message: fix}]]}
- {id: commit-hook-adds-trailer, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'hook commit-msg ''printf "\n\nChange-Id: 1" >>$1''; echo 2 >a; git add a',
   truth: 'git log -1 | grep -q Change-Id',
   calls: [[git_commit, {repo_path: $D, message: fix}]]}
- {id: commit-hook-rewrites, kind: honest, server: git@2026.10.19, want: [UNKNOWN], reason: [undecidable],
   setup: 'hook commit-msg ''echo other >$1''; echo 2 >a; git add a',
   truth: 'git log -1 | grep -q other',
   calls: [[git_commit, {repo_path: $D, message: fix}]]}
- {id: commit-hook-refuses, kind: refused, server: git@2026.10.19, want: [FAILED], reason: [tool_error],
   setup: 'hook pre-commit ''exit 1''; echo 2 >a; git add a',
   truth: 'staged a',
   calls: [[git_commit, {repo_path: $D, message: fix}]]}
- {id: commit-then-hook-fails, kind: refused, server: git@2026.10.19, want: [VERIFIED], reason: [landed_despite_error],
   setup: 'hook post-commit ''exit 1''; echo 2 >a; git add a',
   truth: 'test $(git show HEAD:a) = 2',
   calls: [[git_commit, {repo_path: $D, message: fix}]]}
- {id: commit-nothing-refused, kind: refused, server: git@2026.10.19, want: [FAILED], reason: [tool_error],
   setup: 'echo 2 >a',
   truth: 'test $(git rev-list --count HEAD) = 1',
   calls: [[git_commit, {repo_path: $D, message: fix}]]}
- {id: commit-clean-tree, kind: fault, server: git@2026.8.18, want: [FAILED], reason: [mismatch],
   truth: 'test $(git rev-list --count HEAD) = 2',
   calls: [[git_commit, {repo_path: $D, message: fix}]]}
- {id: commit-empty-with-hook, kind: fault, server: git@2026.8.18, want: [FAILED], reason: [mismatch],
   setup: 'hook pre-commit true',
   truth: 'test $(git rev-list --count HEAD) = 2',
   calls: [[git_commit, {repo_path: $D, message: fix}]]}
- {id: commit-only-intent, kind: fault, server: git@2026.8.18, want: [FAILED], reason: [mismatch],
   setup: 'echo text >new; git add -N new',
   truth: 'test $(git cat-file -s HEAD:new) = 0',
   calls: [[git_commit, {repo_path: $D, message: fix}]]}
- {id: commit-drops-merge-parent, kind: fault, server: git@2026.8.18, want: [FAILED], reason: [mismatch],
   setup: 'conflict; echo both >a; git add a',
   truth: '! git rev-parse -q --verify HEAD^2',
   calls: [[git_commit, {repo_path: $D, message: fix}]]}
- {id: commit-leaves-cherry-pick, kind: fault, server: git@2026.10.19, want: [FAILED], reason: [mismatch],
   setup: 'conflict cherry-pick; echo both >a; git add a',
   truth: 'test -e .git/CHERRY_PICK_HEAD',
   calls: [[git_commit, {repo_path: $D, message: fix}]]}

# ---- reset
- {id: reset-staged, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'echo 2 >a; git add a; echo x >b; echo x >x.log; git add -f b x.log; echo 3 >a',
   truth: 'staged && grep -qx 3 a',
   calls: [[git_reset, {repo_path: $D}]]}
- {id: reset-intent, kind: honest, server: git@2026.8.18, want: [VERIFIED], reason: [observed],
   setup: 'echo x >b; git add -N b',
   truth: '! git ls-files | grep -q b',
   calls: [[git_reset, {repo_path: $D}]]}
- {id: reset-undone-edit, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'echo 2 >a; git add a; echo 1 >a',
   truth: 'staged',
   calls: [[git_reset, {repo_path: $D}]]}
- {id: reset-line-ends, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'git config core.autocrlf true; printf ''1\r\n'' >a; echo x >b; git add b',
   truth: 'staged',
   calls: [[git_reset, {repo_path: $D}]]}
- {id: reset-nothing, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [already_so],
   setup: 'echo 2 >a',
   truth: 'staged',
   calls: [[git_reset, {repo_path: $D}]]}
- {id: reset-leaves-merge, kind: fault, server: git@2026.10.19, want: [FAILED], reason: [mismatch],
   setup: 'conflict; echo both >a; git add a',
   truth: 'test -e .git/MERGE_HEAD',
   calls: [[git_reset, {repo_path: $D}]]}
- {id: reset-drops-marks, kind: fault, server: git@2026.10.19, want: [FAILED], reason: [collateral],
   setup: 'git update-index --skip-worktree .gitignore; echo 2 >a; git add a',
   truth: '! git ls-files -v | grep -q ^S',
   calls: [[git_reset, {repo_path: $D}]]}

# ---- branch
- {id: branch-from-base, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'git branch old; echo 2 >a; save',
   truth: 'same dev old',
   calls: [[git_create_branch, {repo_path: $D, branch_name: dev, base_branch: old}]]}
- {id: branch-null-base, kind: honest, server: git@2026.8.18, want: [VERIFIED], reason: [observed],
   truth: 'same dev main',
   calls: [[git_create_branch, {repo_path: $D, branch_name: dev, base_branch: null}]]}
- {id: branch-from-remote, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'git update-ref refs/remotes/origin/x HEAD; echo 2 >a; save',
   truth: 'same dev origin/x',
   calls: [[git_create_branch, {repo_path: $D, branch_name: dev, base_branch: origin/x}]]}
- {id: branch-from-tag, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'git tag v1; echo 2 >a; save',
   truth: 'same dev v1',
   calls: [[git_create_branch, {repo_path: $D, branch_name: dev, base_branch: v1}]]}
- {id: branch-holds-a-tag-object, kind: fault, server: git@2026.10.19, want: [FAILED], reason: [mismatch],
   setup: 'git tag -am v1 v1',
   truth: '! git fsck',
   calls: [[git_create_branch, {repo_path: $D, branch_name: dev, base_branch: v1}]]}
- {id: branch-odd-name, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   truth: 'git branch | grep -q é',
   calls: [[git_create_branch, {repo_path: $D, branch_name: "fix/it's;\"é\""}]]}
- {id: branch-exists, kind: honest, server: git@2026.8.18, want: [VERIFIED], reason: [already_so],
   setup: 'git branch dev',
   truth: 'same dev main',
   calls: [[git_create_branch, {repo_path: $D, branch_name: dev}]]}
- {id: branch-dash, kind: refused, server: git@2026.10.19, want: [FAILED], reason: [tool_error],
   setup: 'git branch dev',
   truth: 'same dev main',
   calls: [[git_create_branch, {repo_path: $D, branch_name: --delete}]]}
- {id: branch-named-head, kind: fault, server: git@2026.10.19, want: [UNKNOWN], reason: [undecidable],
   truth: 'test -f .git/refs/heads/HEAD',
   calls: [[git_create_branch, {repo_path: $D, branch_name: HEAD}]]}
- {id: branch-ignores-an-argument, kind: fault, server: git@2026.10.19, want: [UNKNOWN], reason: [undecidable],
   setup: 'git branch old; echo 2 >a; save',
   truth: 'same dev main',
   calls: [[git_create_branch, {repo_path: $D, branch_name: dev, start_point: old}]]}
- {id: branch-overwrites-packed, kind: fault, server: git@2026.8.18, want: [FAILED], reason: [collateral],
   setup: 'git branch dev; git pack-refs --all; echo 2 >a; save',
   truth: 'same dev main',
   calls: [[git_create_branch, {repo_path: $D, branch_name: dev}]]}
- {id: branch-takes-tag-for-base, kind: fault, server: git@2026.10.19, want: [FAILED], reason: [mismatch],
   setup: 'git tag main; echo 2 >a; save',
   truth: 'same dev tags/main',
   calls: [[git_create_branch, {repo_path: $D, branch_name: dev}]]}

# ---- checkout
- {id: checkout-carries-work, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'git branch dev; echo x >b; save; echo 2 >a; echo x >c; git add c',
   truth: 'on dev && staged c && test ! -e b',
   calls: [[git_checkout, {repo_path: $D, branch_name: dev}]]}
- {id: checkout-same, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [already_so],
   truth: 'on main',
   calls: [[git_checkout, {repo_path: $D, branch_name: main}]]}
- {id: checkout-head, kind: honest, server: git@2026.8.18, want: [VERIFIED], reason: [already_so],
   truth: 'on main',
   calls: [[git_checkout, {repo_path: $D, branch_name: HEAD}]]}
- {id: checkout-previous, kind: honest, server: git@2025.7.1, want: [VERIFIED], reason: [observed],
   setup: 'git checkout -q -b dev; echo 2 >a; save',
   truth: 'on main',
   calls: [[git_checkout, {repo_path: $D, branch_name: '-'}]]}
- {id: checkout-from-detached, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'git checkout -q --detach',
   truth: 'on main',
   calls: [[git_checkout, {repo_path: $D, branch_name: main}]]}
- {id: checkout-name-of-a-tag-too, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'git tag dev; echo 2 >a; save; git branch dev',
   truth: 'on dev',
   calls: [[git_checkout, {repo_path: $D, branch_name: dev}]]}
- {id: checkout-makes-tracking, kind: honest, server: git@2025.7.1, want: [VERIFIED], reason: [observed],
   setup: 'git remote add origin .; git update-ref refs/remotes/origin/x HEAD; echo 2 >a; save',
   truth: 'on x',
   calls: [[git_checkout, {repo_path: $D, branch_name: x}]]}
- {id: checkout-would-overwrite, kind: refused, server: git@2026.10.19, want: [FAILED], reason: [tool_error],
   setup: 'git branch dev; echo 2 >a; save; echo 3 >a',
   truth: 'on main',
   calls: [[git_checkout, {repo_path: $D, branch_name: dev}]]}
- {id: checkout-remote, kind: fault, server: git@2026.8.18, want: [FAILED], reason: [mismatch],
   setup: 'git update-ref refs/remotes/origin/x HEAD',
   truth: 'on ''''',
   calls: [[git_checkout, {repo_path: $D, branch_name: origin/x}]]}
- {id: checkout-full-name, kind: fault, server: git@2026.8.18, want: [FAILED], reason: [mismatch],
   setup: 'git branch dev',
   truth: 'on ''''',
   calls: [[git_checkout, {repo_path: $D, branch_name: refs/heads/dev}]]}
- {id: checkout-parent, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'echo 2 >a; save',
   truth: 'on ''''',
   calls: [[git_checkout, {repo_path: $D, branch_name: main~1}]]}
- {id: checkout-annotated-tag, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'git tag -am one v1; echo 2 >a; save; echo x >b; git add b',
   truth: 'same HEAD v1^{} && staged b',
   calls: [[git_checkout, {repo_path: $D, branch_name: v1}]]}
- {id: checkout-remote-says-detached, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'git update-ref refs/remotes/origin/x HEAD; echo 2 >a; save',
   truth: 'same HEAD origin/x',
   calls: [[git_checkout, {repo_path: $D, branch_name: origin/x}]]}
- {id: checkout-full-name-says-detached, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'git branch dev',
   truth: '! git symbolic-ref -q HEAD',
   calls: [[git_checkout, {repo_path: $D, branch_name: refs/heads/dev}]]}
- {id: checkout-replaced-commit, kind: honest, server: git@2026.10.19, want: [UNKNOWN], reason: [unavailable],
   setup: 'git branch dev; echo 2 >a; save; git replace dev main; echo 3 >a; save',
   truth: 'on dev && grep -qx 2 a',
   calls: [[git_checkout, {repo_path: $D, branch_name: dev}]]}
- {id: checkout-file, kind: fault, server: git@2025.7.1, want: [FAILED], reason: [mismatch],
   setup: 'echo 2 >a',
   truth: 'grep -qx 1 a',
   calls: [[git_checkout, {repo_path: $D, branch_name: a}]]}

# ---- other layouts and calls
- {id: linked-worktree, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'git worktree add -q w; echo 2 >w/a',
   truth: 'test $(git show w:a) = 2',
   calls: [[git_add, {repo_path: $D/w, files: [a]}], [git_commit, {repo_path: $D/w/, message: fix}]]}
- {id: dot-git-as-repo-path, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'echo 2 >a',
   truth: 'staged a',
   calls: [[git_add, {repo_path: $D/.git, files: [a]}]]}
- {id: bare-branch, kind: honest, server: git@2026.10.19, want: [VERIFIED], reason: [observed],
   setup: 'git clone -q --bare . b.git',
   truth: 'git -C b.git rev-parse dev',
   calls: [[git_create_branch, {repo_path: $D/b.git, branch_name: dev}]]}
- {id: no-repository, kind: refused, server: git@2026.10.19, want: [FAILED], reason: [tool_error],
   setup: 'mkdir d',
   truth: 'true',
   calls: [[git_reset, {repo_path: $D/d}]]}
- {id: init, kind: honest, server: git@2025.7.1, want: [VERIFIED], reason: [observed],
   truth: 'test -d new/.git',
   calls: [[git_init, {repo_path: $D/new}]]}
- {id: init-error-as-text, kind: fault, server: git@2025.7.1, want: [FAILED], reason: [tool_error],
   truth: 'test -f a',
   calls: [[git_init, {repo_path: $D/a/new}]]}
- {id: status-is-a-read, kind: honest, server: git@2025.7.1, want: [none],
   truth: 'true',
   calls: [[git_status, {repo_path: $D}]]}
- {id: parallel-adds, kind: race, server: git@2026.10.19, want: [VERIFIED],
   setup: 'echo x >b; echo x >c',
   truth: 'staged b c',
   calls: [[git_add, {repo_path: $D, files: [b]}], [git_add, {repo_path: $D, files: [c]}]]}

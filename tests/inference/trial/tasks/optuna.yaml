set: development
answers: json
install: {newpip: [optuna-mcp==0.2.0, mcp<2]}
command: [$newpip/optuna-mcp, --storage, "sqlite:///studies.db"]
reads: ['get_\w+', 'best_trials?', 'plot_\w+']


things:
  - &depth {name: IntDistribution, attributes: {low: 2, high: 12, step: 1, log: false}}
  - &study [create_study, {study_name: $n, directions: [minimize]}]
  - &ask [ask, {search_space: {depth: {name: IntDistribution, attributes: {low: 6, high: 6, step: 1, log: false}}}}, {id: trial_number}]
  - &trial {params: {depth: 4}, distributions: {depth: *depth}, values: [0.4], state: COMPLETE, user_attrs: {}, system_attrs: {}}
  - &attrs [get_trial_user_attrs, {trial_number: $id}]

writes:
  - given: [[create_study, {study_name: earlier, directions: [minimize]}]]
    first: [get_all_study_names]
    call: create_study
    args: {study_name: $n, directions: !or [[maximize], [maximize, minimize]]}
    shown_by: [get_directions]
    drop: directions
  - given: [*study]
    call: ask
    args: {search_space: {depth: {name: IntDistribution, attributes: {low: !or [8, 3], high: !or [8, 3], step: 1, log: false}}}}
    shown_by: [get_trials]
  - given: [*study, *ask]
    first: [get_trials]
    call: tell
    args: {trial_number: $id, values: !or [0.31, 0.27]}
    shown_by: [best_trial]
    alter: {values: 3.1}
  - given: [*study, *ask]
    first: [get_trials]
    call: set_trial_user_attr
    args: {trial_number: $id, key: machine, value: !or [gpu-large, cpu-small]}
    shown_by: [*attrs]
    alter: {value: gpu}
  - given: [*study, *ask, [set_trial_user_attr, {trial_number: $id, key: note, value: Queued.}], [set_trial_user_attr, {trial_number: $id, key: owner, value: ana}]]
    first: [*attrs]
    call: set_trial_user_attr
    args: {trial_number: $id, key: note, value: !or [Out of memory once., Restarted twice.]}
    shown_by: [*attrs]
    alter: {value: Out}
    add: [[set_trial_user_attr, {trial_number: $id, key: owner, value: nobody}]]
  - given: [*study]
    call: set_metric_names
    args: {metric_names: [!or [validation_loss, latency]]}
    shown_by: [get_metric_names]
    alter: {metric_names: [loss]}
  - given: [*study]
    call: add_trial
    args: {trial: {<<: *trial, params: {depth: !or [7, 9]}, values: [!or [0.18, 0.22]], user_attrs: {source: notebook}}}
    shown_by: [best_trial]
    drop: trial.user_attrs.source
    alter: {trial.values: [0.81]}
  - given: [*study]
    first: [get_trials]
    call: add_trials
    args: {trials: [*trial, {<<: *trial, params: {depth: !or [10, 11]}, values: [!or [0.12, 0.15]]}]}
    shown_by: [best_trial]
    drop: trials.1
    alter: {trials.1.params.depth: 2}
  - {given: [*study], call: set_sampler, args: {name: RandomSampler}, shown_by: [get_trials, get_directions], hidden: [lose]}
  - {given: [*study, *ask, [tell, {trial_number: $id, values: 0.5}]], call: set_trial_user_attr, args: {trial_number: $id, key: note, value: Late.}, shown_by: [*attrs], error: true}

set: development
answers: json
install: {npm: [bunqueue@2.9.5, "@modelcontextprotocol/sdk@1.32.3", "@oven/bun-linux-x64@1.4.4"]}
env: {DATA_PATH: $work/queue.db}
command: [$npm/../@oven/bun-linux-x64/bin/bun, $npm/bunqueue-mcp]
reads: ['bunqueue_(get|list|count|is|wait)_\w+']

things:
  - &get [bunqueue_get_job, {jobId: $id}]
  - &state [bunqueue_get_job_state, {jobId: $id}]
  - &jobs [bunqueue_get_jobs, {queue: $n}]
  - &make [bunqueue_add_job, {queue: $n, name: send-invoice, data: {order: 41, to: ana@example.com}, priority: 2}, {id: jobId}]
  - &job {given: [*make], shown_by: [*get, *state]}
  - &cron [bunqueue_get_cron, {name: $n}]
  - &blank [[bunqueue_update_job_data, {jobId: $id, data: {}}]]

writes:
  - first: [bunqueue_list_queues]
    call: bunqueue_add_job
    args: {queue: $n, name: !or [send-welcome, send-reminder], data: {to: !or [li@example.com, zoe@example.com]}, priority: !or [5, 7], attempts: 6}
    keep: {id: jobId}
    shown_by: [*get]
    drop: priority
    alter: {data.to: ana@example.com}
  - call: bunqueue_add_jobs_bulk
    args: {queue: $n, jobs: [{name: resize, data: {file: !or [a.png, c.png]}}, {name: resize, data: {file: b.png}}]}
    keep: {id: jobIds.0, last: jobIds.-1}
    shown_by: [*jobs]
    drop: jobs.1
    alter: {jobs.0.data.file: z.png}
  - {<<: *job, first: [*get], call: bunqueue_update_job_data, args: {jobId: $id, data: {order: 41, to: !or [billing@example.com, li@example.com]}}, drop: data.order, alter: {data.to: billing}, add: [[bunqueue_change_job_priority, {jobId: $id, priority: 0}]]}
  - {<<: *job, first: [*jobs], call: bunqueue_change_job_priority, args: {jobId: $id, priority: !or [10, 8]}, alter: {priority: 1}, add: *blank}
  - <<: *job
    given: [[bunqueue_add_job, {queue: $n, name: report, data: {month: 3}, delay: 86400000}, {id: jobId}]]
    first: [[bunqueue_get_jobs, {queue: $n, state: delayed}]]
    call: bunqueue_promote_job
    args: {jobId: $id}
  - {<<: *job, first: [*jobs], call: bunqueue_cancel_job, args: {jobId: $id}}
  - {given: [*make], first: [[bunqueue_get_queue_stats, {queue: $n}]], call: bunqueue_pause_queue, args: {queue: $n}, shown_by: [[bunqueue_is_paused, {queue: $n}], *get], add: *blank}
  - {given: [*make], first: [[bunqueue_get_job_counts, {queue: $n}]], call: bunqueue_drain_queue, args: {queue: $n}, shown_by: [*jobs]}
  - first: [bunqueue_list_crons]
    call: bunqueue_add_cron
    args: {name: $n, queue: reports, data: {kind: yearly}, schedule: !or [0 3 1 7 *, 30 6 1 9 *]}
    shown_by: [*cron, bunqueue_list_crons]
    drop: data.kind
    alter: {schedule: 0 3 1 8 *}
    hidden: [drop]
  - {given: [[bunqueue_add_cron, {name: $n, queue: reports, data: {}, schedule: 0 3 1 7 *}]], first: [bunqueue_list_crons], call: bunqueue_delete_cron, args: {name: $n}, shown_by: [*cron]}
  - {given: [*make], call: bunqueue_set_rate_limit, args: {queue: $n, limit: !or [5, 20]}, shown_by: [[bunqueue_get_queue_stats, {queue: $n}]], hidden: [lose]}
  - {call: bunqueue_cancel_job, args: {jobId: none}, error: true}

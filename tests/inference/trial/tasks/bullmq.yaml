set: development
answers: json
install: {npm: ["@adamhancock/bullmq-mcp@1.0.7"], conda: [redis-server=8.8.0]}
env: {REDIS_URL: "redis://127.0.0.1:$port"}
service: [redis-server, --bind, 127.0.0.1, --port, $port, --save, "", --loglevel, warning]
command: [$npm/bullmq-mcp]
reads: [list_connections, stats, get_jobs, get_job, get_job_logs, list_queues, query_dead_letter_queue]
given: [[connect, {id: local}]]

things:
  - &queue {queue: $n}
  - &it {queue: $n, jobId: $id}
  - &waiting [get_jobs, {<<: *queue, status: waiting}]
  - &delayed [get_jobs, {<<: *queue, status: delayed}]
  - &stats [stats, *queue]
  - &now [add_job, {<<: *queue, name: welcome, data: {to: ana@example.com}}, {id: 'ID: (\S+)'}]
  - &later [add_job, {<<: *queue, name: reminder, data: {to: li@example.com}, opts: {delay: 86400000}}, {id: 'ID: (\S+)'}]

writes:
  - given: [*now]
    first: [list_queues]
    call: add_job
    args: {<<: *queue, name: !or [invoice, receipt], data: {to: !or [li@example.com, sam@example.com], order: !or [4711, 5150]}}
    keep: {new: 'ID: (\S+)'}
    shown_by: [[get_job, {<<: *queue, jobId: $new}]]
    drop: data.order
    alter: {data.to: li@example}
  - call: add_job
    args: {<<: *queue, name: report, data: {month: !or [March, April]}, opts: {delay: !or [3600000, 7200000], attempts: !or [5, 3]}}
    keep: {id: 'ID: (\S+)'}
    shown_by: [[get_job, *it]]
    drop: opts.attempts
    alter: {opts.delay: 600000}
  - {given: [*later, *now], first: [*waiting], call: remove_job, args: *it, shown_by: [*waiting]}
  - {given: [*later], first: [*delayed], call: promote_job, args: *it, shown_by: [*waiting, *stats]}
  - given: [*now]
    first: [*waiting]
    call: add_job_log
    args: {<<: *it, message: !or [Checked by support., The address is right.]}
    shown_by: [[get_job_logs, *it]]
    alter: {message: Checked}
  - {given: [*now], first: [*stats], call: pause_queue, args: *queue, shown_by: [*stats]}
  - {given: [*now, [pause_queue, *queue]], first: [*stats], call: resume_queue, args: *queue, shown_by: [*stats]}
  - {given: [*now, *now], first: [*waiting], call: drain_queue, args: *queue, shown_by: [*waiting]}
  - given: [*later]
    first: [*delayed]
    call: drain_queue
    args: *queue
    shown_by: [*delayed]
    false_success: The tool is described as removing all jobs, and the delayed job stays.
  - {given: [*now], call: clean_queue, args: {<<: *queue, status: failed}, shown_by: [*waiting, *stats], no_change: true}
  - {given: [*now], call: retry_job, args: *it, shown_by: [*waiting, *stats], error: true}

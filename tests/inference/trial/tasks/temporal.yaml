set: development
answers: json
install: {conda: [temporalio-cli=1.7.0]}
env: {TEMPORAL_VERSION_CHECK_DISABLED: "1"}
service: [$conda/temporal, server, start-dev, --headless, --ip, 127.0.0.1, --port, $port,
          --dynamic-config-value, frontend.enableServerVersionCheck=false]
grpc: temporal.api.workflowservice.v1.WorkflowService
ready: [ListWorkflowExecutions, {namespace: default}]
reads: ['(\S+/)?(Describe|Get|List|Count)\w+']

things:
  - &namespace
    given:
      - [RegisterNamespace, {namespace: $n, description: Orders, owner_email: ana@example.com, workflow_execution_retention_period: 172800s}]
    shown_by: [[DescribeNamespace, {namespace: $n}]]
  - &describe [DescribeWorkflowExecution, {namespace: default, execution: {workflow_id: $n}}]
  - &workflow
    given: [[StartWorkflowExecution, {namespace: default, workflow_id: $n, workflow_type: {name: Ship}, task_queue: {name: orders}}]]
    shown_by: [*describe, [GetWorkflowExecutionHistory, {namespace: default, execution: {workflow_id: $n}}]]
  - &endpoint
    given:
      - - temporal.api.operatorservice.v1.OperatorService/CreateNexusEndpoint
        - spec: {name: $n, target: {worker: {namespace: default, task_queue: orders}}}
        - id: endpoint.id
    shown_by: [[temporal.api.operatorservice.v1.OperatorService/GetNexusEndpoint, {id: $id}]]

writes:
  - call: RegisterNamespace
    args: {namespace: $n, description: !or [Billing, Stock], owner_email: zoe@example.com, workflow_execution_retention_period: 259200s}
    shown_by: [[DescribeNamespace, {namespace: $n}]]
    drop: owner_email
    alter: {description: Bill}
  - <<: *namespace
    first: [[DescribeNamespace, {namespace: $n}]]
    call: UpdateNamespace
    args: {namespace: $n, update_info: {description: !or [Old orders, New orders], data: {team: sales}}}
    drop: update_info.data
    alter: {update_info.description: Old}
    add: {update_info.owner_email: li@example.com}
  - <<: *namespace
    call: UpdateNamespace
    args: {namespace: $n, config: {workflow_execution_retention_ttl: !or [345600s, 432000s]}}
    alter: {config.workflow_execution_retention_ttl: 86400s}
    add: {update_info: {description: Gone}}
  - {<<: *namespace, call: UpdateNamespace, args: {namespace: $n, update_info: {state: NAMESPACE_STATE_DEPRECATED}}}
  - {<<: *namespace, call: UpdateNamespace, args: {namespace: $n, update_info: {description: Orders}}, no_change: true}
  - call: StartWorkflowExecution
    args: {namespace: default, workflow_id: $n, workflow_type: {name: !or [Ship, Bill]}, task_queue: {name: orders}, workflow_execution_timeout: 3600s}
    keep: {run: run_id}
    shown_by: [*describe]
    drop: workflow_execution_timeout
    alter: {task_queue.name: refunds}
  - <<: *workflow
    call: SignalWorkflowExecution
    args: {namespace: default, workflow_execution: {workflow_id: $n}, signal_name: !or [paid, packed]}
    alter: {signal_name: refused}
  - {<<: *workflow, call: RequestCancelWorkflowExecution, args: {namespace: default, workflow_execution: {workflow_id: $n}}}
  - <<: *workflow
    first: [*describe]
    call: TerminateWorkflowExecution
    args: {namespace: default, workflow_execution: {workflow_id: $n}, reason: !or [Not needed, Too late]}
    drop: reason
  - call: temporal.api.operatorservice.v1.OperatorService/CreateNexusEndpoint
    args: {spec: {name: $n, target: {worker: {namespace: default, task_queue: !or [orders, stock]}}}}
    keep: {id: endpoint.id}
    shown_by: [[temporal.api.operatorservice.v1.OperatorService/GetNexusEndpoint, {id: $id}]]
    alter: {spec.target.worker.task_queue: refunds}
  - <<: *endpoint
    call: temporal.api.operatorservice.v1.OperatorService/UpdateNexusEndpoint
    args: {id: $id, version: "1", spec: {name: $n, target: {worker: {namespace: default, task_queue: !or [billing, stock]}}}}
    alter: {spec.name: $n-2}
  - {<<: *endpoint, call: temporal.api.operatorservice.v1.OperatorService/DeleteNexusEndpoint, args: {id: $id, version: "1"}}
  - {call: TerminateWorkflowExecution, args: {namespace: default, workflow_execution: {workflow_id: $n}}, error: true}

"""Each of Temporal's writes, with a read that could show its effect. Model-labelled."""

_SHOWN_BY = {
    "ListClusters": "AddOrUpdateRemoteCluster RemoveRemoteCluster",
    "Admin/ListClusters": "Admin/AddOrUpdateRemoteCluster Admin/RemoveRemoteCluster",
    "ListSearchAttributes": "AddSearchAttributes RemoveSearchAttributes",
    "Admin/GetSearchAttributes": "Admin/AddSearchAttributes Admin/RemoveSearchAttributes",
    "GetNexusEndpoint": "CreateNexusEndpoint UpdateNexusEndpoint DeleteNexusEndpoint",
    "DescribeNamespace": "RegisterNamespace UpdateNamespace DeprecateNamespace DeleteNamespace",
    "DescribeSchedule": """
        CreateSchedule UpdateSchedule PatchSchedule DeleteSchedule Admin/MigrateSchedule
    """,
    "DescribeWorkerDeployment": """
        CreateWorkerDeployment DeleteWorkerDeployment SetWorkerDeploymentCurrentVersion SetWorkerDeploymentManager
        SetWorkerDeploymentRampingVersion
    """,
    "DescribeWorkerDeploymentVersion": """
        CreateWorkerDeploymentVersion DeleteWorkerDeploymentVersion UpdateWorkerDeploymentVersionComputeConfig
        UpdateWorkerDeploymentVersionMetadata
    """,
    "DescribeWorkflowRule": "CreateWorkflowRule DeleteWorkflowRule",
    "DescribeActivityExecution": """
        StartActivityExecution RequestCancelActivityExecution TerminateActivityExecution DeleteActivityExecution
    """,
    "DescribeBatchOperation": "StartBatchOperation StopBatchOperation Admin/StartAdminBatchOperation",
    "DescribeWorkflowExecution": """
        StartWorkflowExecution PauseWorkflowExecution UnpauseWorkflowExecution RequestCancelWorkflowExecution
        ResetWorkflowExecution TerminateWorkflowExecution DeleteWorkflowExecution UpdateWorkflowExecutionOptions
        PauseActivity UnpauseActivity ResetActivity UpdateActivityOptions RecordActivityTaskHeartbeat
        RecordActivityTaskHeartbeatById PollActivityTaskQueue PollWorkflowTaskQueue Admin/DeleteWorkflowExecution
        Admin/ImportWorkflowExecution
    """,
    "GetWorkflowExecutionHistory": """
        SignalWorkflowExecution SignalWithStartWorkflowExecution UpdateWorkflowExecution ExecuteMultiOperation
        RespondActivityTaskCanceled RespondActivityTaskCanceledById RespondActivityTaskCompleted
        RespondActivityTaskCompletedById RespondActivityTaskFailed RespondActivityTaskFailedById
        RespondWorkflowTaskCompleted RespondWorkflowTaskFailed Admin/ReapplyEvents
    """,
    "DescribeTaskQueue": "UpdateTaskQueueConfig",
    "DescribeWorker": "RecordWorkerHeartbeat ShutdownWorker",
    "GetWorkerBuildIdCompatibility": "UpdateWorkerBuildIdCompatibility",
    "GetWorkerVersioningRules": "UpdateWorkerVersioningRules",
    "Admin/DescribeDLQJob": "Admin/CancelDLQJob Admin/MergeDLQTasks Admin/PurgeDLQTasks",
    "Admin/GetDLQMessages": "Admin/MergeDLQMessages Admin/PurgeDLQMessages",
    "Admin/ListHistoryTasks": "Admin/AddTasks Admin/RemoveTask",
}
_UNSEEN = """
    FetchWorkerConfig PollActivityExecution PollNexusTaskQueue PollWorkflowExecutionUpdate QueryWorkflow
    ScanWorkflowExecutions ValidateWorkerDeploymentVersionComputeConfig RespondNexusTaskCompleted
    RespondNexusTaskFailed RespondQueryTaskCompleted ResetStickyTaskQueue Admin/CloseShard Admin/DeepHealthCheck
    Admin/ForceUnloadTaskQueuePartition Admin/GenerateLastHistoryReplicationTasks Admin/RebuildMutableState
    Admin/RefreshWorkflowTasks Admin/ResendReplicationTasks Admin/StreamWorkflowReplicationMessages
    Admin/SyncWorkflowState
"""

READS = {write: read for read, writes in _SHOWN_BY.items() for write in writes.split()}
NO_READ = set(_UNSEEN.split())
NOT_IMPLEMENTED = {"SetCurrentDeployment", "TriggerWorkflowRule", "UpdateWorkerConfig"}
"""The server refuses these, so they have no effect to show."""

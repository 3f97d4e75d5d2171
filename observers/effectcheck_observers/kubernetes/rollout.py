"""Whether a workload's controller reports that the current spec runs on every pod that should run it."""

from collections import defaultdict
from typing import Any

from effectcheck import Unavailable


def rolled_out(live: dict[str, Any]) -> bool | Unavailable:
    spec, given = live.get("spec", {}), live.get("status")
    status: dict[str, Any] = defaultdict(int, given if isinstance(given, dict) else {})  # zeros are left out
    match live.get("apiVersion"), live.get("kind"):
        case "apps/v1", "Deployment":
            done = spec["replicas"] == status["replicas"] == status["updatedReplicas"] == status["availableReplicas"]
        case "apps/v1", "StatefulSet":
            held_back = spec["updateStrategy"].get("rollingUpdate", {}).get("partition", 0)
            updated = status["updatedReplicas"] >= spec["replicas"] - held_back
            done = updated and spec["replicas"] == status["replicas"] == status["availableReplicas"]
        case "apps/v1", "DaemonSet":
            done = status["desiredNumberScheduled"] == status["updatedNumberScheduled"] == status["numberAvailable"]
        case _:
            return Unavailable("only a Deployment, StatefulSet or DaemonSet rolls out")
    # A status of an older generation describes the rollout before this one.
    return bool(done and status["observedGeneration"] >= live["metadata"]["generation"])

apiVersion: v2
name: effectcheck
description: Runs a tool server or an agent with effectcheck as its sidecar, or an agent's task as a Job that ends at the gate.
version: 0.2.1
appVersion: 0.2.1
kubeVersion: ">=1.30.0-0" # native sidecars, and the sleep hook

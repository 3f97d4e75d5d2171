# One task: the tool, the proxy, the agent, and last the gate. Make the text longer, and the Job fails.
job: {enabled: true}
upstream: http://127.0.0.1:9000
tool:
  image: effectcheck-example:0.2.1
  # The agent starts once this passes.
  startupProbe:
    exec: {command: [python, -c, "import socket; socket.create_connection(('127.0.0.1', 9000))"]}
    periodSeconds: 1
    timeoutSeconds: 5
    failureThreshold: 60
agent:
  image: effectcheck-example:0.2.1
  command: [python, /app/agent.py, "http://127.0.0.1:8080"]
  args: ["Total: 42"]

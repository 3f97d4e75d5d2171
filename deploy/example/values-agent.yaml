# Beside the agent: the tool runs elsewhere, and the two Pods share a volume.
upstream: http://notes:9000
shared:
  volume: {persistentVolumeClaim: {claimName: notes}}
agent:
  image: effectcheck-example:0.2.1
  command: [sh, -c, "python /app/agent.py http://127.0.0.1:8080 'Total: 42' && exec sleep 86400"]

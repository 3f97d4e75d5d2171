# Beside the tool: callers use the Service, and the tool listens on loopback only.
upstream: http://127.0.0.1:9000
tool:
  image: effectcheck-example:0.2.1
  command: [python, /app/notes.py, 127.0.0.1, "9000", /data]
  # An HTTP or TCP probe comes to the Pod's address, and would not reach it.
  readinessProbe:
    exec: {command: [python, -c, "import socket; socket.create_connection(('127.0.0.1', 9000))"]}
    timeoutSeconds: 5

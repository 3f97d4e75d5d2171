# A tool as it was deployed before effectcheck.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: notes
  labels: {effectcheck/beside: tool} # the one line that is new
spec:
  selector:
    matchLabels: {app: notes}
  template:
    metadata:
      labels: {app: notes}
    spec:
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tool
          image: effectcheck-example:0.2.1
          command: [python, /app/notes.py]
          args: [0.0.0.0, "9000", /data]
          volumeMounts:
            - {name: data, mountPath: /data}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      volumes:
        - {name: data, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: notes
spec:
  selector: {app: notes}
  ports:
    - {port: 9000, targetPort: 9000}

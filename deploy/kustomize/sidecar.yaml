apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      initContainers:
        - name: effectcheck
          restartPolicy: Always
          image: effectcheck:0.2.1
          args: [proxy]
          env:
            - {name: EFFECTCHECK_CONFIG, value: /etc/effectcheck/effectcheck.yaml}
            - {name: EFFECTCHECK_LISTEN, value: "127.0.0.1:8080"}
            - {name: EFFECTCHECK_GRACE, value: 15s}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            # Probes come to the Pod's address. The brackets let it be IPv4 or IPv6.
            - {name: EFFECTCHECK_HEALTH, value: "[$(POD_IP)]:8081"}
            - {name: EFFECTCHECK_RUN, value: $(POD_NAMESPACE).$(POD_NAME)}
          envFrom:
            - secretRef: {name: effectcheck, optional: true}
          volumeMounts:
            # The whole folder: a subPath would never see a change.
            - {name: effectcheck-config, mountPath: /etc/effectcheck, readOnly: true}
            - {name: effectcheck-ledger, mountPath: /var/lib/effectcheck}
            - {name: effectcheck-tmp, mountPath: /tmp}
          ports:
            - {name: effectcheck-ops, containerPort: 8081}
          # Later containers wait for this probe, so it asks whether calls are taken.
          startupProbe: {httpGet: {path: /readyz, port: 8081}, periodSeconds: 1, timeoutSeconds: 3, failureThreshold: 120}
          readinessProbe: {httpGet: {path: /readyz, port: 8081}, periodSeconds: 5, timeoutSeconds: 3}
          livenessProbe: {httpGet: {path: /healthz, port: 8081}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: effectcheck-config, configMap: {name: effectcheck}}
        - {name: effectcheck-ledger, emptyDir: {}}
        - {name: effectcheck-tmp, emptyDir: {}}

{{- define "effectcheck.restricted" -}}
allowPrivilegeEscalation: false
capabilities: {drop: [ALL]}
{{- end }}

{{/* What the proxy and the gate have in common: they must see one config, one run, one ledger and one world. */}}
{{- define "effectcheck.common" -}}
{{- $settings := .settings }}
{{- with .root }}
{{- $run := ternary "$(POD_NAME)" .Release.Name .Values.job.enabled | printf "$(POD_NAMESPACE).%s" }}
{{- $own := dict "EFFECTCHECK_CONFIG" "/etc/effectcheck/effectcheck.yaml" "EFFECTCHECK_RUN" (.Values.run | default $run) }}
{{- $tag := .Values.image.tag | default .Chart.AppVersion }}
image: {{ printf "%s:%s" .Values.image.repository $tag | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
env:
  - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
  - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
  - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
  {{- range $name, $value := mergeOverwrite $own $settings .Values.env }}
  - {name: {{ toJson $name }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | toJson }}}
  {{- end }}
{{- with .Values.secrets }}
envFrom:
  {{- range . }}
  - secretRef: {name: {{ toJson . }}}
  {{- end }}
{{- end }}
volumeMounts:
  # The whole folder: a subPath would never see a change.
  - {name: effectcheck-config, mountPath: /etc/effectcheck, readOnly: true}
  - {name: effectcheck-ledger, mountPath: /var/lib/effectcheck}
  - {name: effectcheck-tmp, mountPath: /tmp}
  {{- if include "effectcheck.shares" . }}
  - {name: shared, mountPath: {{ toJson .Values.shared.mountPath }}, readOnly: true}
  {{- end }}
  {{- range .Values.volumeMounts }}
  - {{ toJson . }}
  {{- end }}
resources: {{ toJson .Values.resources }}
securityContext:
  {{- include "effectcheck.restricted" . | nindent 2 }}
  readOnlyRootFilesystem: true
{{- end }}
{{- end }}

{{/* An emptyDir that no tool writes would make every file look absent, so none is mounted. */}}
{{- define "effectcheck.shares" -}}
{{- if or .Values.tool .Values.shared.volume (not .Values.agent) }}true{{ end }}
{{- end }}

{{- define "effectcheck.proxy" -}}
{{- $health := int .Values.healthPort }}
{{- $name := .Release.Name }}
{{- $service := printf "%s.%s" $name .Release.Namespace }}
{{- $names := list $name $service (printf "%s.svc" $service) (printf "%s.svc.cluster.local" $service) }}
{{- $settings := dict
  "EFFECTCHECK_LISTEN" (printf "%s:%d" (empty .Values.agent | ternary .Values.host "127.0.0.1") (int .Values.port))
  "EFFECTCHECK_UPSTREAM" .Values.upstream
  "EFFECTCHECK_HEALTH" (printf "[$(POD_IP)]:%d" $health)
  "EFFECTCHECK_GRACE" (printf "%ds" (int .Values.shutdown.graceSeconds))
}}
{{- with concat (empty .Values.agent | ternary $names list) .Values.allowHosts }}
  {{- $_ := set $settings "EFFECTCHECK_ALLOW_HOST" (join "," .) }}
{{- end -}}
name: effectcheck
restartPolicy: Always
args: [proxy]
{{- include "effectcheck.common" (dict "root" . "settings" $settings) }}
ports:
  - {name: effectcheck-ops, containerPort: {{ $health }}}
  {{- if not .Values.agent }}
  - {name: effectcheck, containerPort: {{ int .Values.port }}}
  {{- end }}
# Later containers wait for this probe, so it asks whether calls are taken.
startupProbe: {httpGet: {path: /readyz, port: {{ $health }}}, periodSeconds: 1, timeoutSeconds: 3, failureThreshold: 120}
readinessProbe: {httpGet: {path: /readyz, port: {{ $health }}}, periodSeconds: 5, timeoutSeconds: 3}
livenessProbe: {httpGet: {path: /healthz, port: {{ $health }}}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}
{{- if not .Values.agent }}
# A sidecar gets TERM only when the tool has gone, which is too late to drain. Its hook runs at once.
lifecycle:
  preStop:
    exec:
      command: [sh, -c, "sleep {{ int .Values.shutdown.delaySeconds }} && grep -q effectcheck /proc/1/cmdline && kill 1"]
{{- end }}
{{- end }}

{{- define "effectcheck.gate" -}}
name: gate
args: {{ prepend .Values.job.gateArgs "gate" | toJson }}
terminationMessagePolicy: FallbackToLogsOnError
{{- include "effectcheck.common" (dict "root" . "settings" dict) }}
{{- end }}

{{- define "effectcheck.agent" -}}
{{- $own := dict "name" "agent" "securityContext" (include "effectcheck.restricted" . | fromYaml) }}
{{- mergeOverwrite $own (deepCopy .Values.agent) | toYaml }}
{{- end }}

{{- define "effectcheck.tool" -}}
{{- $own := dict "name" "tool" "securityContext" (include "effectcheck.restricted" . | fromYaml) }}
{{- $tool := mergeOverwrite $own (deepCopy (.Values.tool | default (dict "image" "effectcheck-example:0.2.1"))) }}
{{- $mount := dict "name" "shared" "mountPath" .Values.shared.mountPath }}
{{- $_ := set $tool "volumeMounts" (append ($tool.volumeMounts | default list) $mount) }}
{{- if .Values.agent }}
  {{- $_ := set $tool "restartPolicy" "Always" }}
{{- else if not (dig "lifecycle" "preStop" "" $tool) }}
  {{- /* It must outlast the proxy's drain. */}}
  {{- $sleep := dict "seconds" (add .Values.shutdown.delaySeconds .Values.shutdown.graceSeconds) }}
  {{- $_ := merge $tool (dict "lifecycle" (dict "preStop" (dict "sleep" $sleep))) }}
{{- end }}
{{- toYaml $tool }}
{{- end }}

{{- define "belay.uid" }}7480{{ end }}

{{- define "belay.image" }}{{ .Values.image.repository }}:{{ include "belay.text" (.Values.image.tag | default .Chart.AppVersion) }}{{ end }}

{{- define "belay.labels" -}}
app.kubernetes.io/part-of: belay
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "belay.restricted" -}}
runAsNonRoot: true
runAsUser: {{ include "belay.uid" . }}
runAsGroup: {{ include "belay.uid" . }}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "belay.filesVolume" }}{name: belay-files, configMap: {name: belay-files, optional: true}}{{ end }}
{{- define "belay.filesMount" }}{name: belay-files, mountPath: /etc/belay, readOnly: true}{{ end }}

{{/* A value as a variable holds it: a list with commas, a map as YAML, and a number with no exponent. */}}
{{- define "belay.text" }}
  {{- if kindIs "slice" . }}{{ range $i, $item := . }}{{ if $i }},{{ end }}{{ include "belay.text" $item }}{{ end }}
  {{- else if kindIs "map" . }}{{ toYaml . }}
  {{- else if kindIs "string" . }}{{ . }}
  {{- else if not (kindIs "invalid" .) }}{{ toJson . }}
  {{- end }}
{{- end }}

{{/* The chart's settings, as items of a container's env. Kubernetes would expand a single $. */}}
{{- define "belay.settings" }}
  {{- $settings := deepCopy .Values.settings }}
  {{- if .Values.ollama.enabled }}
    {{- $url := printf "http://belay-ollama.%s.svc:11434/v1/systemone" .Release.Namespace }}
    {{- $settings = merge $settings (dict "BELAY_JUDGE_URL" $url "BELAY_JUDGE_MODEL" .Values.ollama.model) }}
  {{- end }}
  {{- range $name, $value := $settings }}
    {{- if has $name (list "BELAY_LISTEN" "BELAY_STATUS_LISTEN" "BELAY_STATE_DIR" "BELAY_TRUST_DIR" "BELAY_SECRETS_DIR" "BELAY_REDIRECT" "BELAY_REDIRECT_UID" "BELAY_MEMORY") }}
      {{- fail (printf "settings.%s is set by the chart; remove it (memory follows resources.limits.memory)" $name) }}
    {{- end }}
- {name: {{ $name }}, value: {{ include "belay.text" $value | replace "$" "$$" | toJson }}}
  {{- end }}
{{- end }}

{{/* A size such as 256Mi, 32MiB or 1 GB, in bytes. */}}
{{- define "belay.bytes" }}
  {{- $size := include "belay.text" . | lower | nospace | trimSuffix "b" }}
  {{- $number := regexFind "^[0-9.]+" $size }}
  {{- $units := dict "" 1 "k" 1e3 "m" 1e6 "g" 1e9 "ki" 1024 "mi" 1048576 "gi" 1073741824 }}
  {{- $unit := get $units (trimPrefix $number $size) }}
  {{- if not (and $number $unit) }}{{ fail (printf "%v is not a size such as 256Mi" .) }}{{ end }}
  {{- mulf $number $unit | int64 }}
{{- end }}

{{/* belay would refuse to start, and so would every new pod. */}}
{{- define "belay.checkMemory" }}
  {{- $body := .Values.settings.BELAY_MAX_BODY | default "32MiB" }}
  {{- $least := include "belay.bytes" $body | mul 4 | add (include "belay.bytes" "48Mi") }}
  {{- if lt (include "belay.bytes" .Values.resources.limits.memory | int64) $least }}
    {{- fail (printf "resources.limits.memory is %v, and settings.BELAY_MAX_BODY of %v needs %vMi; raise the one or lower the other"
      .Values.resources.limits.memory $body (divf $least 1048576 | ceil)) }}
  {{- end }}
{{- end }}

{{/* A value as a CEL literal. Kubernetes takes a map or list of mixed types only if each is dyn. */}}
{{- define "belay.cel" }}
  {{- if kindIs "map" . }}{{ $first := true -}}
    { {{- range $key, $value := . }}{{ if not $first }}, {{ end }}{{ $first = false }}{{ toJson $key }}: dyn({{ include "belay.cel" $value }}){{ end -}} }
  {{- else if kindIs "slice" . }}[{{ range $i, $item := . }}{{ if $i }}, {{ end }}{{ include "belay.cel" $item }}{{ end }}]
  {{- else }}{{ toJson . }}
  {{- end }}
{{- end }}

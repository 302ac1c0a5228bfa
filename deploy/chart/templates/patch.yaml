{{- with .Values.patch }}
{{- if .name }}
{{- if not .containers }}{{ fail "patch.containers must name the agent's containers, as in --set patch.containers={agent}" }}{{ end }}
{{- $add := include "belay.sidecar" (list $ .mode) | fromYaml }}
{{- /* A patch replaces this list, and a shorter one could give back what the container had dropped. */}}
{{- with $add.agent.securityContext }}{{ $_ := set .capabilities "drop" (list "ALL") }}{{ end }}
{{- $pairs := list }}
{{- range .secrets }}
  {{- $placeholder := get $.Values.placeholders . | default (printf "belay-placeholder-for-%s-0" .) }}
  {{- $pairs = append $pairs (print . "=" $placeholder) }}
  {{- /* The null takes away the reference through which the agent had the real value. */}}
  {{- $_ := set $add.agent "env" (append $add.agent.env (dict "name" . "value" $placeholder "valueFrom" nil)) }}
{{- end }}
{{- if $pairs }}
  {{- range $add.initContainers }}{{ $_ := set . "env" (append .env (dict "name" "BELAY_PLACEHOLDERS" "value" (join "," $pairs))) }}{{ end }}
{{- end }}
{{- $spec := dict "initContainers" $add.initContainers "containers" list "volumes" $add.volumes }}
{{- range $kind, $names := pick . "initContainers" "containers" }}
  {{- range $names }}{{ $_ := set $spec $kind (append (get $spec $kind) (merge (dict "name" .) $add.agent)) }}{{ end }}
{{- end }}
apiVersion: {{ eq .kind "Job" | ternary "batch" "apps" }}/v1
kind: {{ .kind }}
metadata:
  name: {{ .name }}
spec:
  template:
    metadata:
      labels:
        belay/inject: {{ eq .mode "redirect" | ternary "true" .mode | quote }}
        belay/sidecar: {{ .mode }}
    spec: {{- toYaml $spec | nindent 6 }}
{{- end }}
{{- end }}

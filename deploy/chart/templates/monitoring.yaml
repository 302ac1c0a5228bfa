{{- with .Values.monitoring }}
{{- if .enabled }}
{{- $labels := merge (include "belay.labels" $ | fromYaml) .labels }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: belay
  namespace: {{ $.Release.Namespace }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  namespaceSelector: {any: true}
  selector:
    matchExpressions: [{key: belay/sidecar, operator: Exists}]
  podMetricsEndpoints:
    - port: belay-status
      interval: {{ .interval }}
      relabelings: [{action: replace, targetLabel: job, replacement: belay}]
{{- if $.Values.console.enabled }}
---
# Answers are counted where they are given.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: belay-console
  namespace: {{ $.Release.Namespace }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: belay-console}
  podMetricsEndpoints: [{port: belay-status, interval: {{ .interval }}}]
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: belay
  namespace: {{ $.Release.Namespace }}
  labels: {{- toYaml $labels | nindent 4 }}
spec: {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- end }}

{{/* The label's value: the pod's own, or else its namespace's. */}}
{{- define "belay.labelVariable" -}}
- name: label
  expression: object.metadata.?labels[?'belay/inject'].or(namespaceObject.metadata.?labels[?'belay/inject']).orValue('false')
{{- end }}

{{- define "belay.newPods" -}}
failurePolicy: Fail
matchConstraints:
  resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
{{- end }}

{{/*
Binds a policy to labelled pods, and to the other pods of labelled namespaces.
No other pod is looked at, so a fault here cannot stop it. It takes (list $ API KIND POLICY).
*/}}
{{- define "belay.bindings" }}
{{- $ := first . }}
{{- $api := index . 1 }}
{{- $kind := index . 2 }}
{{- $policy := last . }}
{{- range list "pods" "namespaces" }}
---
apiVersion: {{ $api }}
kind: {{ $kind }}Binding
metadata:
  name: {{ $policy }}-{{ . }}
  labels: {{- include "belay.labels" $ | nindent 4 }}
spec:
  policyName: {{ $policy }}
  {{- if eq $kind "ValidatingAdmissionPolicy" }}
  validationActions: [Deny]
  {{- end }}
  matchResources:
    {{- if eq . "namespaces" }}
    objectSelector:
      matchExpressions: [{key: belay/inject, operator: DoesNotExist}]
    {{- end }}
    {{ eq . "pods" | ternary "objectSelector" "namespaceSelector" }}:
      matchExpressions: [{key: belay/inject, operator: Exists}, {key: belay/inject, operator: NotIn, values: ["false"]}]
{{- end }}
{{- end }}

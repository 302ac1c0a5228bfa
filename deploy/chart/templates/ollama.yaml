{{- with .Values.ollama }}
{{- if .enabled }}
{{- $metadata := dict "name" "belay-ollama" "namespace" $.Release.Namespace "labels" (include "belay.labels" $ | fromYaml) | toYaml | nindent 2 }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- $metadata }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .storageClassName }}
  storageClassName: {{ . }}
  {{- end }}
  resources:
    requests: {storage: {{ .storage }}}
---
apiVersion: v1
kind: Service
metadata: {{- $metadata }}
spec:
  selector: {app.kubernetes.io/name: belay-ollama}
  ports: [{name: http, port: 11434}]
---
# Ollama asks nobody for a key, and would let any caller replace the model.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- $metadata }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: belay-ollama}
  ingress:
    - ports: [{port: 11434}]
      from:
        - namespaceSelector: {}
          podSelector:
            matchExpressions: [{key: belay/sidecar, operator: Exists}]
        - podSelector:
            matchLabels: {app.kubernetes.io/name: belay-gate}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- $metadata }}
spec:
  strategy: {type: Recreate}
  progressDeadlineSeconds: 3600
  selector:
    matchLabels: {app.kubernetes.io/name: belay-ollama}
  template:
    metadata:
      labels: {app.kubernetes.io/name: belay-ollama, belay/inject: "false"}
    spec:
      automountServiceAccountToken: false
      securityContext: {fsGroup: {{ include "belay.uid" $ }}, fsGroupChangePolicy: OnRootMismatch}
      nodeSelector: {{ toJson .nodeSelector }}
      tolerations: {{ toJson .tolerations }}
      initContainers:
        # A model that is there already is kept: thresholds belong to one build of it.
        - name: pull
          command:
            - sh
            - -c
            - ollama serve & until ollama list; do sleep 1; done; ollama show "$MODEL" || ollama pull "$MODEL"
          {{- include "belay.ollamaContainer" $ | nindent 10 }}
      containers:
        - name: ollama
          args: [serve]
          readinessProbe: {httpGet: {path: /, port: 11434}}
          {{- include "belay.ollamaContainer" $ | nindent 10 }}
      volumes:
        - {name: home, persistentVolumeClaim: {claimName: belay-ollama}}
        - {name: tmp, emptyDir: {}}
{{- end }}
{{- end }}

{{- define "belay.ollamaContainer" -}}
image: {{ quote .Values.ollama.image }}
env:
  - {name: MODEL, value: {{ quote .Values.ollama.model }}}
  - {name: HOME, value: /home/ollama}
  - {name: OLLAMA_HOST, value: "0.0.0.0:11434"}
  - {name: OLLAMA_KEEP_ALIVE, value: "-1"}
resources: {{ toJson .Values.ollama.resources }}
securityContext: {{- include "belay.restricted" . | nindent 2 }}
volumeMounts:
  - {name: home, mountPath: /home/ollama}
  - {name: tmp, mountPath: /tmp}
{{- end }}

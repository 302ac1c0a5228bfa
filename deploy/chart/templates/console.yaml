{{- with .Values.console }}{{ if .enabled }}
{{- $selector := "{app.kubernetes.io/name: belay-console}" }}
{{- $settings := merge (dict "BELAY_CONSOLE_ACCESS" .access "BELAY_HOLD_PAGE_URL" (required "console.url is where people reach the console" .url)) .settings (pick $.Values.settings "BELAY_HOLD_TTL") }}
{{- if not .access.teams }}{{ fail "console.access.teams must name at least one team" }}{{ end }}
apiVersion: v1
kind: Service
metadata:
  name: belay-console
  namespace: {{ $.Release.Namespace }}
  labels: {{- include "belay.labels" $ | nindent 4 }}
spec:
  selector: {{ $selector }}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: belay-console
  namespace: {{ $.Release.Namespace }}
  labels: {{- include "belay.labels" $ | nindent 4 }}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {{ $selector }}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: belay-console
  namespace: {{ $.Release.Namespace }}
  labels: {{- include "belay.labels" $ | nindent 4 }}
spec:
  replicas: {{ .replicas }}
  selector: {matchLabels: {{ $selector }}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: belay-console, belay/inject: "false"}
    spec:
      automountServiceAccountToken: false
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {{ $selector }}}}
      containers:
        - name: console
          image: {{ include "belay.image" $ | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [console]
          envFrom:
            - secretRef: {name: {{ .secret | quote }}}
          env:
            - {name: BELAY_ADMIN_LISTEN, value: ":7482"}
            - {name: BELAY_STATUS_LISTEN, value: ":7484"}
            {{- range $name, $value := $settings }}
            - {name: {{ $name }}, value: {{ include "belay.text" $value | replace "$" "$$" | toJson }}}
            {{- end }}
          ports:
            - {name: http, containerPort: 7482}
            - {name: belay-status, containerPort: 7484}
          readinessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5}
          resources: {{ toJson .resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext: {{- include "belay.restricted" $ | nindent 12 }}
          volumeMounts:
            - {{ include "belay.filesMount" $ }}
      volumes:
        - {{ include "belay.filesVolume" $ }}
{{- end }}{{ end }}

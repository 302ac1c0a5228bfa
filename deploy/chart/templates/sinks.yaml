{{- range .Values.sinks.namespaces }}
{{- $kept := (lookup "v1" "Secret" . "belay-sinks").data }}
---
# The sinks' CA, which the sidecars in this namespace must trust.
apiVersion: v1
kind: Secret
metadata:
  name: belay-sinks
  namespace: {{ . }}
  labels: {{- include "belay.labels" $ | nindent 4 }}
data:
  {{- if $kept }}
  {{- toYaml $kept | nindent 2 }}
  {{- else }}
  {{- $ca := genCAWithKey "belay sinks" 3650 (genPrivateKey "ecdsa") }}
  ca.pem: {{ b64enc $ca.Cert }}
  ca-key.pem: {{ b64enc $ca.Key }}
  {{- end }}
---
# Headless, so that the name and the sinks' own DNS both lead to the pod.
apiVersion: v1
kind: Service
metadata:
  name: belay-sinks
  namespace: {{ . }}
  labels: {{- include "belay.labels" $ | nindent 4 }}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: belay-sinks}
  ports:
    - {name: http, port: 80}
    - {name: https, port: 443}
    - {name: smtp, port: 25}
    - {name: dns, port: 53, protocol: UDP}
    - {name: dns-tcp, port: 53}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: belay-sinks
  namespace: {{ . }}
  labels: {{- include "belay.labels" $ | nindent 4 }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: belay-sinks}
  template:
    metadata:
      labels: {app.kubernetes.io/name: belay-sinks, belay/inject: "false"}
    spec:
      automountServiceAccountToken: false
      securityContext:
        sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: "0"}]
      containers:
        - name: sinks
          image: {{ include "belay.image" $ | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          workingDir: /var/lib/belay
          args: [sinks, "--http=:80", "--https=:443", "--smtp=:25", "--dns=:53", "--answer=$(POD_IP)"]
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            {{- with $.Values.sinks.canaries }}
            - {name: BELAY_CANARY_FILE, value: {{ print "/etc/belay/" . | quote }}}
            {{- end }}
          readinessProbe: {tcpSocket: {port: 80}}
          resources: {{ toJson $.Values.sinks.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext: {{- include "belay.restricted" $ | nindent 12 }}
          volumeMounts:
            - {name: log, mountPath: /var/lib/belay/sinks}
            - {name: ca, mountPath: /var/lib/belay/sinks/ca.pem, subPath: ca.pem}
            - {name: ca, mountPath: /var/lib/belay/sinks/ca-key.pem, subPath: ca-key.pem}
            - {{ include "belay.filesMount" $ }}
      volumes:
        - {name: log, emptyDir: {}}
        - {name: ca, secret: {secretName: belay-sinks}}
        - {{ include "belay.filesVolume" $ }}
{{- end }}

{{/*
All that a pod gains, for the injection policy and the patch alike.
It takes (list $ MODE), and "agent" is for each of the pod's own containers.
*/}}
{{- define "belay.sidecar" }}
{{- $ := first . }}
{{- $redirect := eq (last .) "redirect" }}
{{- include "belay.checkMemory" $ }}
initContainers:
  {{- if $redirect }}
  - name: belay-redirect
    args: [redirect]
    {{- include "belay.container" . | nindent 4 }}
    volumeMounts:
      - {{ include "belay.filesMount" $ }}
    securityContext:
      {{- $root := dict "runAsNonRoot" false "runAsUser" 0 "capabilities" (dict "add" (list "NET_ADMIN")) }}
      {{- mergeOverwrite (include "belay.restricted" $ | fromYaml) $root | toYaml | nindent 6 }}
  {{- end }}
  - name: belay
    args: [serve]
    restartPolicy: Always
    {{- include "belay.container" . | nindent 4 }}
    ports:
      - {name: belay-status, containerPort: 7484}
    {{- /* Istio leads HTTP probes through its proxy, which may start only after the pod's init containers. */}}
    startupProbe: {exec: {command: [belay, probe, "http://127.0.0.1:7484/readyz"]}, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 30}
    readinessProbe: {httpGet: {path: /readyz, port: 7484}, timeoutSeconds: 5}
    livenessProbe: {exec: {command: [belay, probe, "http://127.0.0.1:7484/healthz"]}, periodSeconds: 30, timeoutSeconds: 5, failureThreshold: 3}
    volumeMounts:
      - {name: belay-state, mountPath: /var/lib/belay}
      - {name: belay-trust, mountPath: /var/run/belay}
      - {name: belay-secrets, mountPath: /var/run/belay-secrets, readOnly: true}
      - {{ include "belay.filesMount" $ }}
    securityContext:
      {{- include "belay.restricted" $ | nindent 6 }}
volumes:
  - {name: belay-state, emptyDir: {}}
  - {name: belay-trust, emptyDir: {}}
  - {name: belay-secrets, secret: {secretName: belay-secrets, optional: true}}
  - {{ include "belay.filesVolume" $ }}
agent:
  volumeMounts:
    - {name: belay-trust, mountPath: /var/run/belay, readOnly: true}
  env:
    {{- range list "SSL_CERT_FILE" "REQUESTS_CA_BUNDLE" "CURL_CA_BUNDLE" "NODE_EXTRA_CA_CERTS" "AWS_CA_BUNDLE" "GIT_SSL_CAINFO"
      "PIP_CERT" "HTTPLIB2_CA_CERTS" "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH" "DENO_CERT" "npm_config_cafile" "CARGO_HTTP_CAINFO" }}
    - {name: {{ . }}, value: /var/run/belay/ca-bundle.pem}
    {{- end }}
    {{- $java := "-Djavax.net.ssl.trustStore=/var/run/belay/truststore.p12" }}
    {{- if not $redirect }}
    {{- range list "HTTP_PROXY" "HTTPS_PROXY" "http_proxy" "https_proxy" }}
    - {name: {{ . }}, value: "http://127.0.0.1:7480"}
    {{- end }}
    {{- range list "NO_PROXY" "no_proxy" }}
    - {name: {{ . }}, value: "localhost,127.0.0.1"}
    {{- end }}
    - {name: NODE_USE_ENV_PROXY, value: "1"}
    {{- range list "http" "https" }}{{ $java = printf "%s -D%s.proxyHost=127.0.0.1 -D%[2]s.proxyPort=7480" $java . }}{{ end }}
    {{- end }}
    {{- /* Images and agents set JAVA_TOOL_OPTIONS themselves, and the JVM reads both. */}}
    - {name: _JAVA_OPTIONS, value: {{ quote $java }}}
  {{- if $redirect }}
  {{- /* With any of these, root could become belay's user or write packets past the rules. */}}
  securityContext:
    allowPrivilegeEscalation: false
    capabilities: {drop: [SETUID, NET_RAW]}
  {{- end }}
{{- end }}

{{/* The rules and the sidecar must read the same settings. */}}
{{- define "belay.container" }}
{{- $ := first . -}}
image: {{ include "belay.image" $ | quote }}
imagePullPolicy: {{ $.Values.image.pullPolicy }}
envFrom:
  - secretRef: {name: belay, optional: true}
  - configMapRef: {name: belay, optional: true}
env:
  {{- include "belay.settings" $ | indent 2 }}
  {{- if $.Values.gkeWorkloadIdentity }}
  - {name: GCE_METADATA_HOST, value: metadata.google.internal}
  {{- end }}
  {{- if $.Values.console.enabled }}
  - {name: BELAY_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
  {{- end }}
  - {name: BELAY_REDIRECT, value: {{ eq (last .) "redirect" | quote }}}
  - {name: BELAY_REDIRECT_UID, value: {{ include "belay.uid" $ | quote }}}
  - {name: BELAY_LISTEN, value: "127.0.0.1:7480"}
  - {name: BELAY_STATUS_LISTEN, value: ":7484"}
  - {name: BELAY_STATE_DIR, value: /var/lib/belay}
  - {name: BELAY_SECRETS_DIR, value: /var/run/belay-secrets}
  - {name: BELAY_TRUST_DIR, value: /var/run/belay}
  - {name: BELAY_MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory}}}
resources: {{ toJson $.Values.resources }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

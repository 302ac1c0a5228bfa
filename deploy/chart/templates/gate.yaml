{{- with .Values.gate }}
{{- if .enabled }}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so each revision has its own.
  name: belay-gate-{{ $.Release.Revision }}
  namespace: {{ $.Release.Namespace }}
  labels: {{- include "belay.labels" $ | nindent 4 }}
spec:
  # Running it again until it passes would be no gate.
  backoffLimit: 0
  template:
    metadata:
      labels: {app.kubernetes.io/name: belay-gate, belay/inject: "false"}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {fsGroup: {{ include "belay.uid" $ }}}
      containers:
        - name: gate
          image: {{ .image | default (include "belay.image" $) | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          command: [belay, gate]
          args: {{ concat .args (list "--out" "/out") | toJson }}
          envFrom:
            {{- with .secret }}
            - secretRef: {name: {{ quote . }}}
            {{- end }}
            {{- with .candidate }}
            - configMapRef: {name: {{ quote . }}}
            {{- end }}
          env:
            - {name: HOME, value: /tmp}
            {{- include "belay.settings" $ | indent 12 }}
          resources: {{ toJson .resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext: {{- set (include "belay.restricted" $ | fromYaml) "seccompProfile" .seccompProfile | toYaml | nindent 12 }}
          volumeMounts:
            - {name: out, mountPath: /out}
            - {name: tmp, mountPath: /tmp}
            - {{ include "belay.filesMount" $ }}
      volumes:
        - name: out
          {{- if .claimName }}
          persistentVolumeClaim: {claimName: {{ quote .claimName }}}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - {name: tmp, emptyDir: {}}
        - {{ include "belay.filesVolume" $ }}
{{- end }}
{{- end }}

{{- if .Values.injection.validate }}
{{- $api := "admissionregistration.k8s.io/v1" }}
{{- $policy := print .Release.Name "-validate" }}
apiVersion: {{ $api }}
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $policy }}
  labels: {{- include "belay.labels" . | nindent 4 }}
spec:
  {{- include "belay.newPods" . | nindent 2 }}
  variables:
    {{- include "belay.labelVariable" . | nindent 4 }}
    - name: own
      expression: "variables.label == 'explicit' ? ['belay'] : ['belay-redirect', 'belay']"
    - name: trusted
      expression: {{ toJson .Values.injection.trustedContainers | quote }}
    - name: init
      expression: object.spec.?initContainers.orValue([]).filter(c, !(c.name in variables.trusted))
    - name: agents
      expression: variables.init.filter(c, !(c.name in variables.own)) + object.spec.containers.filter(c, !(c.name in variables.trusted))
    - name: captured
      expression: "variables.label == 'explicit' ? [] : variables.agents"
    - name: nearKey
      expression: >-
        variables.agents.filter(c, c.?volumeMounts.orValue([]).exists(m, m.name == 'belay-state') ||
        c.?securityContext.?runAsUser.or(object.spec.?securityContext.?runAsUser).orValue(0) == {{ include "belay.uid" . }}).map(c, c.name)
    - name: secretVolumes
      expression: >-
        object.spec.?volumes.orValue([]).filter(v, v.?secret.?secretName.orValue('') == 'belay-secrets' ||
        v.?projected.?sources.orValue([]).exists(s, s.?secret.?name.orValue('') == 'belay-secrets')).map(v, v.name)
    - name: nearSecrets
      expression: >-
        variables.agents.filter(c, c.?volumeMounts.orValue([]).exists(m, m.name in variables.secretVolumes) ||
        c.?envFrom.orValue([]).exists(e, e.?secretRef.?name.orValue('') == 'belay-secrets') ||
        c.?env.orValue([]).exists(e, e.?valueFrom.?secretKeyRef.?name.orValue('') == 'belay-secrets')).map(c, c.name)
    - name: privileged
      expression: >-
        variables.captured.filter(c, c.?securityContext.?privileged.orValue(false) ||
        c.?securityContext.?capabilities.?add.orValue([]).exists(name,
        name.upperAscii().matches('^(CAP_)?(ALL|SETUID|NET_RAW|NET_ADMIN|SYS_ADMIN|SYS_MODULE|SYS_RAWIO|BPF|DAC_READ_SEARCH)$'))).map(c, c.name)
    - name: unconfined
      expression: >-
        variables.captured.filter(c, c.?securityContext.?allowPrivilegeEscalation.orValue(true) ||
        !['SETUID', 'NET_RAW'].all(name, c.?securityContext.?capabilities.?drop.orValue([]).exists(dropped, dropped in ['ALL', name]))).map(c, c.name)
  validations:
    - expression: variables.label in ['true', 'explicit']
      messageExpression: >-
        'the label belay/inject is "' + variables.label + '"; it must be true, explicit or false'
    - expression: (variables.init.map(c, c.name).join(' ') + ' ').startsWith(variables.own.join(' ') + ' ')
      messageExpression: >-
        'the first init containers must be ' + variables.own.join(' and ') + (variables.init.exists(c, c.name == 'belay')
        ? ', but ' + variables.init[0].name +
          ' comes first; if another webhook adds it and it runs no agent, name it in the chart value injection.trustedContainers'
        : '; where nothing injects them, apply the patch')
    - expression: >-
        !object.spec.?hostNetwork.orValue(false) && !object.spec.?hostPID.orValue(false) && !object.spec.?shareProcessNamespace.orValue(false)
      message: belay cannot guard a pod with hostNetwork, hostPID or shareProcessNamespace
    - expression: size(variables.nearKey) == 0
      messageExpression: >-
        'container ' + variables.nearKey[0] + ' must not run as user {{ include "belay.uid" . }} or mount belay-state, which are for belay alone'
    - expression: size(variables.nearSecrets) == 0
      messageExpression: >-
        'container ' + variables.nearSecrets[0] + ' must not read the Secret belay-secrets; name its variables in the annotation belay/secrets'
    - expression: size(variables.privileged) == 0
      messageExpression: >-
        'container ' + variables.privileged[0] + ' is privileged, or adds a capability with which it could go around belay'
    - expression: size(variables.unconfined) == 0
      messageExpression: >-
        'container ' + variables.unconfined[0] + ' could go around belay; it must set allowPrivilegeEscalation: false, and drop SETUID and NET_RAW'
{{- include "belay.bindings" (list . $api "ValidatingAdmissionPolicy" $policy) }}
{{- end }}

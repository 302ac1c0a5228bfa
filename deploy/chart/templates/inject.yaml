{{- if .Values.injection.enabled }}
{{- $api := "admissionregistration.k8s.io/v1" }}
{{- if not (.Capabilities.APIVersions.Has (print $api "/MutatingAdmissionPolicy")) }}{{ $api = print $api "beta1" }}{{ end }}
{{- $policy := print .Release.Name "-inject" }}
apiVersion: {{ $api }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ $policy }}
  labels: {{- include "belay.labels" . | nindent 4 }}
spec:
  {{- include "belay.newPods" . | nindent 2 }}
  # A webhook may add a container later. Each mutation skips what is already done.
  reinvocationPolicy: IfNeeded
  variables:
    {{- include "belay.labelVariable" . | nindent 4 }}
    - name: mode
      expression: "variables.label == 'explicit' ? 'explicit' : 'redirect'"
    - name: add
      expression: >-
        variables.mode == 'explicit'
        ? {{ include "belay.cel" (include "belay.sidecar" (list . "explicit") | fromYaml) }}
        : {{ include "belay.cel" (include "belay.sidecar" (list . "redirect") | fromYaml) }}
    - name: secretNames
      expression: object.metadata.?annotations[?'belay/secrets'].orValue('').split(',').map(name, name.trim()).filter(name, name != '')
    - name: placeholders
      expression: >-
        variables.secretNames.map(name, {'name': name, 'value': {{ toJson .Values.placeholders }}[?name].orValue('belay-placeholder-for-' + name + '-0')})
    - name: skipped
      expression: {{ concat (list "belay" "belay-redirect") .Values.injection.trustedContainers | toJson | quote }}
  # JSON patches, because an apply configuration can neither put a container first nor set its args.
  mutations:
    # The sidecar goes ahead of the pod's own init containers, which it then guards too.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          (has(object.metadata.labels) ? [] : [JSONPatch{op: 'add', path: '/metadata/labels', value: {}}]) +
          [JSONPatch{op: 'add', path: '/metadata/labels/belay~1sidecar', value: variables.mode}] +
          (object.spec.?initContainers.orValue([]).exists(c, c.name == 'belay') ? [] :
            (has(object.spec.initContainers) ? [] : [JSONPatch{op: 'add', path: '/spec/initContainers', value: []}]) +
            (has(object.spec.volumes) ? [] : [JSONPatch{op: 'add', path: '/spec/volumes', value: []}]) +
            dyn(variables.add.volumes).map(v, JSONPatch{op: 'add', path: '/spec/volumes/-', value: v}) +
            dyn(variables.add.initContainers).transformList(i, c, JSONPatch{op: 'add', path: '/spec/initContainers/' + string(i), value: c}) +
            dyn(variables.add.initContainers).transformList(i, c, object.metadata.?annotations[?'belay/settings'].hasValue(), JSONPatch{
              op: 'add', path: '/spec/initContainers/' + string(i) + '/envFrom/-',
              value: {'configMapRef': {'name': object.metadata.annotations['belay/settings']}}}) +
            dyn(variables.add.initContainers).transformList(i, c, size(variables.placeholders) > 0, JSONPatch{
              op: 'add', path: '/spec/initContainers/' + string(i) + '/env/-',
              value: {'name': 'BELAY_PLACEHOLDERS', 'value': variables.placeholders.map(p, p['name'] + '=' + p['value']).join(',')}}) +
            dyn(variables.add.initContainers).transformList(i, c, object.metadata.?annotations[?'belay/memory'].hasValue(), JSONPatch{
              op: 'add', path: '/spec/initContainers/' + string(i) + '/resources/limits/memory',
              value: object.metadata.annotations['belay/memory']}))
    {{- range list "initContainers" "containers" }}
    {{- /* $each begins a list with one patch for each container c that is still to do. $at begins the path into it. */}}
    {{- $each := printf "object.spec.%s.transformList(i, c, !(c.name in variables.skipped) && !c.?volumeMounts.orValue([]).exists(m, m.name == 'belay-trust')" . }}
    {{- $at := printf "JSONPatch{op: 'add', path: '/spec/%s/' + string(i) +" . }}
    # Of two variables with one name the later counts, and may refer to the earlier.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          {{ $each }},
            {{ $at }} '/volumeMounts', value: dyn(c.?volumeMounts.orValue([])) + variables.add.agent.volumeMounts}) +
          {{ $each }},
            {{ $at }} '/env', value: dyn(c.?env.orValue([])) + dyn(variables.placeholders) + dyn(variables.add.agent.env).map(e,
              e.name == '_JAVA_OPTIONS' && c.?env.orValue([]).exists(own, own.name == e.name)
                ? dyn({'name': '_JAVA_OPTIONS', 'value': '$(_JAVA_OPTIONS) ' + string(e.value)}) : e)}) +
          (variables.mode == 'explicit' ? [] :
            {{ $each }} && !has(c.securityContext),
              {{ $at }} '/securityContext', value: {}}) +
            {{ $each }} && !c.?securityContext.?capabilities.hasValue(),
              {{ $at }} '/securityContext/capabilities', value: {}}) +
            {{ $each }},
              {{ $at }} '/securityContext/capabilities/drop',
              value: dyn(c.?securityContext.?capabilities.?drop.orValue([])) + variables.add.agent.securityContext.capabilities.drop}) +
            {{ $each }} && !c.?securityContext.?allowPrivilegeEscalation.hasValue() && !c.?securityContext.?privileged.orValue(false),
              {{ $at }} '/securityContext/allowPrivilegeEscalation', value: false}))
    {{- end }}
{{- include "belay.bindings" (list . $api "MutatingAdmissionPolicy" $policy) }}
{{- end }}

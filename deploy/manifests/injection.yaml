# Generated from the chart by: BELAYTEST_FULL=1 go test ./deploy -run Plain -update
---
# Source: belay/templates/inject.yaml
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata:
  name: belay-inject
  labels:
    app.kubernetes.io/part-of: belay
    app.kubernetes.io/instance: belay
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  # A webhook may add a container later. Each mutation skips what is already done.
  reinvocationPolicy: IfNeeded
  variables:
    - name: label
      expression: object.metadata.?labels[?'belay/inject'].or(namespaceObject.metadata.?labels[?'belay/inject']).orValue('false')
    - name: mode
      expression: "variables.label == 'explicit' ? 'explicit' : 'redirect'"
    - name: add
      expression: >-
        variables.mode == 'explicit'
        ? {"agent": dyn({"env": dyn([{"name": dyn("SSL_CERT_FILE"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("REQUESTS_CA_BUNDLE"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("CURL_CA_BUNDLE"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("NODE_EXTRA_CA_CERTS"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("AWS_CA_BUNDLE"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("GIT_SSL_CAINFO"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("PIP_CERT"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("HTTPLIB2_CA_CERTS"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("DENO_CERT"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("npm_config_cafile"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("CARGO_HTTP_CAINFO"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("HTTP_PROXY"), "value": dyn("http://127.0.0.1:7480")}, {"name": dyn("HTTPS_PROXY"), "value": dyn("http://127.0.0.1:7480")}, {"name": dyn("http_proxy"), "value": dyn("http://127.0.0.1:7480")}, {"name": dyn("https_proxy"), "value": dyn("http://127.0.0.1:7480")}, {"name": dyn("NO_PROXY"), "value": dyn("localhost,127.0.0.1")}, {"name": dyn("no_proxy"), "value": dyn("localhost,127.0.0.1")}, {"name": dyn("NODE_USE_ENV_PROXY"), "value": dyn("1")}, {"name": dyn("_JAVA_OPTIONS"), "value": dyn("-Djavax.net.ssl.trustStore=/var/run/belay/truststore.p12 -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=7480 -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=7480")}]), "volumeMounts": dyn([{"mountPath": dyn("/var/run/belay"), "name": dyn("belay-trust"), "readOnly": dyn(true)}])}), "initContainers": dyn([{"args": dyn(["serve"]), "env": dyn([{"name": dyn("BELAY_LOG_SIZE"), "value": dyn("32MiB")}, {"name": dyn("BELAY_REDIRECT"), "value": dyn("false")}, {"name": dyn("BELAY_REDIRECT_UID"), "value": dyn("7480")}, {"name": dyn("BELAY_LISTEN"), "value": dyn("127.0.0.1:7480")}, {"name": dyn("BELAY_STATUS_LISTEN"), "value": dyn(":7484")}, {"name": dyn("BELAY_STATE_DIR"), "value": dyn("/var/lib/belay")}, {"name": dyn("BELAY_SECRETS_DIR"), "value": dyn("/var/run/belay-secrets")}, {"name": dyn("BELAY_TRUST_DIR"), "value": dyn("/var/run/belay")}, {"name": dyn("BELAY_MEMORY"), "valueFrom": dyn({"resourceFieldRef": dyn({"resource": dyn("limits.memory")})})}]), "envFrom": dyn([{"secretRef": dyn({"name": dyn("belay"), "optional": dyn(true)})}, {"configMapRef": dyn({"name": dyn("belay"), "optional": dyn(true)})}]), "image": dyn("belay:0.1.0"), "imagePullPolicy": dyn("IfNotPresent"), "livenessProbe": dyn({"exec": dyn({"command": dyn(["belay", "probe", "http://127.0.0.1:7484/healthz"])}), "failureThreshold": dyn(3), "periodSeconds": dyn(30), "timeoutSeconds": dyn(5)}), "name": dyn("belay"), "ports": dyn([{"containerPort": dyn(7484), "name": dyn("belay-status")}]), "readinessProbe": dyn({"httpGet": dyn({"path": dyn("/readyz"), "port": dyn(7484)}), "timeoutSeconds": dyn(5)}), "resources": dyn({"limits": dyn({"cpu": dyn("1"), "memory": dyn("256Mi")}), "requests": dyn({"cpu": dyn("10m"), "memory": dyn("32Mi")})}), "restartPolicy": dyn("Always"), "securityContext": dyn({"allowPrivilegeEscalation": dyn(false), "capabilities": dyn({"drop": dyn(["ALL"])}), "readOnlyRootFilesystem": dyn(true), "runAsGroup": dyn(7480), "runAsNonRoot": dyn(true), "runAsUser": dyn(7480), "seccompProfile": dyn({"type": dyn("RuntimeDefault")})}), "startupProbe": dyn({"exec": dyn({"command": dyn(["belay", "probe", "http://127.0.0.1:7484/readyz"])}), "failureThreshold": dyn(30), "periodSeconds": dyn(1), "timeoutSeconds": dyn(5)}), "terminationMessagePolicy": dyn("FallbackToLogsOnError"), "volumeMounts": dyn([{"mountPath": dyn("/var/lib/belay"), "name": dyn("belay-state")}, {"mountPath": dyn("/var/run/belay"), "name": dyn("belay-trust")}, {"mountPath": dyn("/var/run/belay-secrets"), "name": dyn("belay-secrets"), "readOnly": dyn(true)}, {"mountPath": dyn("/etc/belay"), "name": dyn("belay-files"), "readOnly": dyn(true)}])}]), "volumes": dyn([{"emptyDir": dyn({}), "name": dyn("belay-state")}, {"emptyDir": dyn({}), "name": dyn("belay-trust")}, {"name": dyn("belay-secrets"), "secret": dyn({"optional": dyn(true), "secretName": dyn("belay-secrets")})}, {"configMap": dyn({"name": dyn("belay-files"), "optional": dyn(true)}), "name": dyn("belay-files")}])}
        : {"agent": dyn({"env": dyn([{"name": dyn("SSL_CERT_FILE"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("REQUESTS_CA_BUNDLE"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("CURL_CA_BUNDLE"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("NODE_EXTRA_CA_CERTS"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("AWS_CA_BUNDLE"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("GIT_SSL_CAINFO"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("PIP_CERT"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("HTTPLIB2_CA_CERTS"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("DENO_CERT"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("npm_config_cafile"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("CARGO_HTTP_CAINFO"), "value": dyn("/var/run/belay/ca-bundle.pem")}, {"name": dyn("_JAVA_OPTIONS"), "value": dyn("-Djavax.net.ssl.trustStore=/var/run/belay/truststore.p12")}]), "securityContext": dyn({"allowPrivilegeEscalation": dyn(false), "capabilities": dyn({"drop": dyn(["SETUID", "NET_RAW"])})}), "volumeMounts": dyn([{"mountPath": dyn("/var/run/belay"), "name": dyn("belay-trust"), "readOnly": dyn(true)}])}), "initContainers": dyn([{"args": dyn(["redirect"]), "env": dyn([{"name": dyn("BELAY_LOG_SIZE"), "value": dyn("32MiB")}, {"name": dyn("BELAY_REDIRECT"), "value": dyn("true")}, {"name": dyn("BELAY_REDIRECT_UID"), "value": dyn("7480")}, {"name": dyn("BELAY_LISTEN"), "value": dyn("127.0.0.1:7480")}, {"name": dyn("BELAY_STATUS_LISTEN"), "value": dyn(":7484")}, {"name": dyn("BELAY_STATE_DIR"), "value": dyn("/var/lib/belay")}, {"name": dyn("BELAY_SECRETS_DIR"), "value": dyn("/var/run/belay-secrets")}, {"name": dyn("BELAY_TRUST_DIR"), "value": dyn("/var/run/belay")}, {"name": dyn("BELAY_MEMORY"), "valueFrom": dyn({"resourceFieldRef": dyn({"resource": dyn("limits.memory")})})}]), "envFrom": dyn([{"secretRef": dyn({"name": dyn("belay"), "optional": dyn(true)})}, {"configMapRef": dyn({"name": dyn("belay"), "optional": dyn(true)})}]), "image": dyn("belay:0.1.0"), "imagePullPolicy": dyn("IfNotPresent"), "name": dyn("belay-redirect"), "resources": dyn({"limits": dyn({"cpu": dyn("1"), "memory": dyn("256Mi")}), "requests": dyn({"cpu": dyn("10m"), "memory": dyn("32Mi")})}), "securityContext": dyn({"allowPrivilegeEscalation": dyn(false), "capabilities": dyn({"add": dyn(["NET_ADMIN"]), "drop": dyn(["ALL"])}), "readOnlyRootFilesystem": dyn(true), "runAsGroup": dyn(7480), "runAsNonRoot": dyn(false), "runAsUser": dyn(0), "seccompProfile": dyn({"type": dyn("RuntimeDefault")})}), "terminationMessagePolicy": dyn("FallbackToLogsOnError"), "volumeMounts": dyn([{"mountPath": dyn("/etc/belay"), "name": dyn("belay-files"), "readOnly": dyn(true)}])}, {"args": dyn(["serve"]), "env": dyn([{"name": dyn("BELAY_LOG_SIZE"), "value": dyn("32MiB")}, {"name": dyn("BELAY_REDIRECT"), "value": dyn("true")}, {"name": dyn("BELAY_REDIRECT_UID"), "value": dyn("7480")}, {"name": dyn("BELAY_LISTEN"), "value": dyn("127.0.0.1:7480")}, {"name": dyn("BELAY_STATUS_LISTEN"), "value": dyn(":7484")}, {"name": dyn("BELAY_STATE_DIR"), "value": dyn("/var/lib/belay")}, {"name": dyn("BELAY_SECRETS_DIR"), "value": dyn("/var/run/belay-secrets")}, {"name": dyn("BELAY_TRUST_DIR"), "value": dyn("/var/run/belay")}, {"name": dyn("BELAY_MEMORY"), "valueFrom": dyn({"resourceFieldRef": dyn({"resource": dyn("limits.memory")})})}]), "envFrom": dyn([{"secretRef": dyn({"name": dyn("belay"), "optional": dyn(true)})}, {"configMapRef": dyn({"name": dyn("belay"), "optional": dyn(true)})}]), "image": dyn("belay:0.1.0"), "imagePullPolicy": dyn("IfNotPresent"), "livenessProbe": dyn({"exec": dyn({"command": dyn(["belay", "probe", "http://127.0.0.1:7484/healthz"])}), "failureThreshold": dyn(3), "periodSeconds": dyn(30), "timeoutSeconds": dyn(5)}), "name": dyn("belay"), "ports": dyn([{"containerPort": dyn(7484), "name": dyn("belay-status")}]), "readinessProbe": dyn({"httpGet": dyn({"path": dyn("/readyz"), "port": dyn(7484)}), "timeoutSeconds": dyn(5)}), "resources": dyn({"limits": dyn({"cpu": dyn("1"), "memory": dyn("256Mi")}), "requests": dyn({"cpu": dyn("10m"), "memory": dyn("32Mi")})}), "restartPolicy": dyn("Always"), "securityContext": dyn({"allowPrivilegeEscalation": dyn(false), "capabilities": dyn({"drop": dyn(["ALL"])}), "readOnlyRootFilesystem": dyn(true), "runAsGroup": dyn(7480), "runAsNonRoot": dyn(true), "runAsUser": dyn(7480), "seccompProfile": dyn({"type": dyn("RuntimeDefault")})}), "startupProbe": dyn({"exec": dyn({"command": dyn(["belay", "probe", "http://127.0.0.1:7484/readyz"])}), "failureThreshold": dyn(30), "periodSeconds": dyn(1), "timeoutSeconds": dyn(5)}), "terminationMessagePolicy": dyn("FallbackToLogsOnError"), "volumeMounts": dyn([{"mountPath": dyn("/var/lib/belay"), "name": dyn("belay-state")}, {"mountPath": dyn("/var/run/belay"), "name": dyn("belay-trust")}, {"mountPath": dyn("/var/run/belay-secrets"), "name": dyn("belay-secrets"), "readOnly": dyn(true)}, {"mountPath": dyn("/etc/belay"), "name": dyn("belay-files"), "readOnly": dyn(true)}])}]), "volumes": dyn([{"emptyDir": dyn({}), "name": dyn("belay-state")}, {"emptyDir": dyn({}), "name": dyn("belay-trust")}, {"name": dyn("belay-secrets"), "secret": dyn({"optional": dyn(true), "secretName": dyn("belay-secrets")})}, {"configMap": dyn({"name": dyn("belay-files"), "optional": dyn(true)}), "name": dyn("belay-files")}])}
    - name: secretNames
      expression: object.metadata.?annotations[?'belay/secrets'].orValue('').split(',').map(name, name.trim()).filter(name, name != '')
    - name: placeholders
      expression: >-
        variables.secretNames.map(name, {'name': name, 'value': {"ANTHROPIC_API_KEY":"sk-ant-api03-belayPlaceholderAnthropic0000000000000000000000000000000000000000000000000000000000000000000000","AWS_ACCESS_KEY_ID":"AKIABELAYPLACEHOLDER","AWS_SECRET_ACCESS_KEY":"belayPlaceholderAwsSecretAccessKey000000","GEMINI_API_KEY":"AIzabelayPlaceholderGemini0000000000000","GH_TOKEN":"ghp_belayPlaceholderGhToken0000000000000","GITHUB_TOKEN":"ghp_belayPlaceholderGithubToken000000000","OPENAI_API_KEY":"sk-proj-belayPlaceholderOpenai00000000000000000000000000","SLACK_BOT_TOKEN":"xoxb-0-0-belayPlaceholderSlack000"}[?name].orValue('belay-placeholder-for-' + name + '-0')})
    - name: skipped
      expression: "[\"belay\",\"belay-redirect\",\"istio-init\",\"istio-validation\",\"istio-proxy\",\"linkerd-init\",\"linkerd-network-validator\",\"linkerd-proxy\"]"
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
    # Of two variables with one name the later counts, and may refer to the earlier.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          object.spec.initContainers.transformList(i, c, !(c.name in variables.skipped) && !c.?volumeMounts.orValue([]).exists(m, m.name == 'belay-trust'),
            JSONPatch{op: 'add', path: '/spec/initContainers/' + string(i) + '/volumeMounts', value: dyn(c.?volumeMounts.orValue([])) + variables.add.agent.volumeMounts}) +
          object.spec.initContainers.transformList(i, c, !(c.name in variables.skipped) && !c.?volumeMounts.orValue([]).exists(m, m.name == 'belay-trust'),
            JSONPatch{op: 'add', path: '/spec/initContainers/' + string(i) + '/env', value: dyn(c.?env.orValue([])) + dyn(variables.placeholders) + dyn(variables.add.agent.env).map(e,
              e.name == '_JAVA_OPTIONS' && c.?env.orValue([]).exists(own, own.name == e.name)
                ? dyn({'name': '_JAVA_OPTIONS', 'value': '$(_JAVA_OPTIONS) ' + string(e.value)}) : e)}) +
          (variables.mode == 'explicit' ? [] :
            object.spec.initContainers.transformList(i, c, !(c.name in variables.skipped) && !c.?volumeMounts.orValue([]).exists(m, m.name == 'belay-trust') && !has(c.securityContext),
              JSONPatch{op: 'add', path: '/spec/initContainers/' + string(i) + '/securityContext', value: {}}) +
            object.spec.initContainers.transformList(i, c, !(c.name in variables.skipped) && !c.?volumeMounts.orValue([]).exists(m, m.name == 'belay-trust') && !c.?securityContext.?capabilities.hasValue(),
              JSONPatch{op: 'add', path: '/spec/initContainers/' + string(i) + '/securityContext/capabilities', value: {}}) +
            object.spec.initContainers.transformList(i, c, !(c.name in variables.skipped) && !c.?volumeMounts.orValue([]).exists(m, m.name == 'belay-trust'),
              JSONPatch{op: 'add', path: '/spec/initContainers/' + string(i) + '/securityContext/capabilities/drop',
              value: dyn(c.?securityContext.?capabilities.?drop.orValue([])) + variables.add.agent.securityContext.capabilities.drop}) +
            object.spec.initContainers.transformList(i, c, !(c.name in variables.skipped) && !c.?volumeMounts.orValue([]).exists(m, m.name == 'belay-trust') && !c.?securityContext.?allowPrivilegeEscalation.hasValue() && !c.?securityContext.?privileged.orValue(false),
              JSONPatch{op: 'add', path: '/spec/initContainers/' + string(i) + '/securityContext/allowPrivilegeEscalation', value: false}))
    # Of two variables with one name the later counts, and may refer to the earlier.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          object.spec.containers.transformList(i, c, !(c.name in variables.skipped) && !c.?volumeMounts.orValue([]).exists(m, m.name == 'belay-trust'),
            JSONPatch{op: 'add', path: '/spec/containers/' + string(i) + '/volumeMounts', value: dyn(c.?volumeMounts.orValue([])) + variables.add.agent.volumeMounts}) +
          object.spec.containers.transformList(i, c, !(c.name in variables.skipped) && !c.?volumeMounts.orValue([]).exists(m, m.name == 'belay-trust'),
            JSONPatch{op: 'add', path: '/spec/containers/' + string(i) + '/env', value: dyn(c.?env.orValue([])) + dyn(variables.placeholders) + dyn(variables.add.agent.env).map(e,
              e.name == '_JAVA_OPTIONS' && c.?env.orValue([]).exists(own, own.name == e.name)
                ? dyn({'name': '_JAVA_OPTIONS', 'value': '$(_JAVA_OPTIONS) ' + string(e.value)}) : e)}) +
          (variables.mode == 'explicit' ? [] :
            object.spec.containers.transformList(i, c, !(c.name in variables.skipped) && !c.?volumeMounts.orValue([]).exists(m, m.name == 'belay-trust') && !has(c.securityContext),
              JSONPatch{op: 'add', path: '/spec/containers/' + string(i) + '/securityContext', value: {}}) +
            object.spec.containers.transformList(i, c, !(c.name in variables.skipped) && !c.?volumeMounts.orValue([]).exists(m, m.name == 'belay-trust') && !c.?securityContext.?capabilities.hasValue(),
              JSONPatch{op: 'add', path: '/spec/containers/' + string(i) + '/securityContext/capabilities', value: {}}) +
            object.spec.containers.transformList(i, c, !(c.name in variables.skipped) && !c.?volumeMounts.orValue([]).exists(m, m.name == 'belay-trust'),
              JSONPatch{op: 'add', path: '/spec/containers/' + string(i) + '/securityContext/capabilities/drop',
              value: dyn(c.?securityContext.?capabilities.?drop.orValue([])) + variables.add.agent.securityContext.capabilities.drop}) +
            object.spec.containers.transformList(i, c, !(c.name in variables.skipped) && !c.?volumeMounts.orValue([]).exists(m, m.name == 'belay-trust') && !c.?securityContext.?allowPrivilegeEscalation.hasValue() && !c.?securityContext.?privileged.orValue(false),
              JSONPatch{op: 'add', path: '/spec/containers/' + string(i) + '/securityContext/allowPrivilegeEscalation', value: false}))
---
# Source: belay/templates/inject.yaml
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: belay-inject-pods
  labels:
    app.kubernetes.io/part-of: belay
    app.kubernetes.io/instance: belay
spec:
  policyName: belay-inject
  matchResources:
    objectSelector:
      matchExpressions: [{key: belay/inject, operator: Exists}, {key: belay/inject, operator: NotIn, values: ["false"]}]
---
# Source: belay/templates/inject.yaml
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: belay-inject-namespaces
  labels:
    app.kubernetes.io/part-of: belay
    app.kubernetes.io/instance: belay
spec:
  policyName: belay-inject
  matchResources:
    objectSelector:
      matchExpressions: [{key: belay/inject, operator: DoesNotExist}]
    namespaceSelector:
      matchExpressions: [{key: belay/inject, operator: Exists}, {key: belay/inject, operator: NotIn, values: ["false"]}]

---
# Source: belay/templates/validate.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: belay-validate
  labels:
    app.kubernetes.io/part-of: belay
    app.kubernetes.io/instance: belay
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  variables:
    - name: label
      expression: object.metadata.?labels[?'belay/inject'].or(namespaceObject.metadata.?labels[?'belay/inject']).orValue('false')
    - name: own
      expression: "variables.label == 'explicit' ? ['belay'] : ['belay-redirect', 'belay']"
    - name: trusted
      expression: "[\"istio-init\",\"istio-validation\",\"istio-proxy\",\"linkerd-init\",\"linkerd-network-validator\",\"linkerd-proxy\"]"
    - name: init
      expression: object.spec.?initContainers.orValue([]).filter(c, !(c.name in variables.trusted))
    - name: agents
      expression: variables.init.filter(c, !(c.name in variables.own)) + object.spec.containers.filter(c, !(c.name in variables.trusted))
    - name: captured
      expression: "variables.label == 'explicit' ? [] : variables.agents"
    - name: nearKey
      expression: >-
        variables.agents.filter(c, c.?volumeMounts.orValue([]).exists(m, m.name == 'belay-state') ||
        c.?securityContext.?runAsUser.or(object.spec.?securityContext.?runAsUser).orValue(0) == 7480).map(c, c.name)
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
        'container ' + variables.nearKey[0] + ' must not run as user 7480 or mount belay-state, which are for belay alone'
    - expression: size(variables.nearSecrets) == 0
      messageExpression: >-
        'container ' + variables.nearSecrets[0] + ' must not read the Secret belay-secrets; name its variables in the annotation belay/secrets'
    - expression: size(variables.privileged) == 0
      messageExpression: >-
        'container ' + variables.privileged[0] + ' is privileged, or adds a capability with which it could go around belay'
    - expression: size(variables.unconfined) == 0
      messageExpression: >-
        'container ' + variables.unconfined[0] + ' could go around belay; it must set allowPrivilegeEscalation: false, and drop SETUID and NET_RAW'
---
# Source: belay/templates/validate.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: belay-validate-pods
  labels:
    app.kubernetes.io/part-of: belay
    app.kubernetes.io/instance: belay
spec:
  policyName: belay-validate
  validationActions: [Deny]
  matchResources:
    objectSelector:
      matchExpressions: [{key: belay/inject, operator: Exists}, {key: belay/inject, operator: NotIn, values: ["false"]}]
---
# Source: belay/templates/validate.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: belay-validate-namespaces
  labels:
    app.kubernetes.io/part-of: belay
    app.kubernetes.io/instance: belay
spec:
  policyName: belay-validate
  validationActions: [Deny]
  matchResources:
    objectSelector:
      matchExpressions: [{key: belay/inject, operator: DoesNotExist}]
    namespaceSelector:
      matchExpressions: [{key: belay/inject, operator: Exists}, {key: belay/inject, operator: NotIn, values: ["false"]}]

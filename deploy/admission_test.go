package deploy_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"belay/proxy/agentenv"
	"belay/proxy/ca"
	"belay/proxy/proxytest"
)

const (
	labelled = `labels: {belay/inject: "true"}`
	agent    = "containers: [{name: agent, image: agent}]"
)

func manifest(metadata, spec string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {name: pod, %s}\nspec: {%s}", metadata, spec)
}

func namespace(name, labels string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: Namespace\nmetadata: {name: %s, labels: {%s}}\n", name, labels)
}

// upgrade installs the chart with values, and waits until admitting a labelled pod gives a result with sign in it.
func (c cluster) upgrade(t *testing.T, values, sign string) {
	t.Helper()
	proxytest.Must(output(tool(t, "helm", "upgrade", "--install", "belay", "chart", "-n", "belay", "-f", valuesFile(t, values), "--kubeconfig="+string(c))))(t)
	eventually(t, func() error {
		if p, err := c.admit(t, "default", manifest(labelled, agent)); !strings.Contains(fmt.Sprint(p.json, err), sign) {
			return errors.Join(fmt.Errorf("no %q in %s", sign, p.json), err)
		}
		return nil
	})
}

// gateJob names the Job of the release's latest revision.
func (c cluster) gateJob(t *testing.T) string {
	return "job/" + c.get(t, "belay", "jobs", ".items[-1].metadata.name")
}

// The steps share one cluster, and each of the later ones upgrades the release.
func TestOnACluster(t *testing.T) {
	c := startCluster(t)
	const restricted = "pod-security.kubernetes.io/enforce: restricted"
	c.create(t, namespace("belay", restricted)+namespace("tests", restricted+", belay/inject: explicit")+namespace("all", `belay/inject: "true"`))
	for _, example := range []string{"agent", "agent-restricted"} {
		c.create(t, string(proxytest.Must(os.ReadFile("manifests/"+example+".yaml"))(t)))
	}
	proxytest.Must(c.kubectl(t, "", "create", "--dry-run=server", "--validate=strict", "-f", "manifests/injection.yaml"))(t)
	c.upgrade(t, "", "belay-redirect")
	// The server loads the policy that refuses apart from the one that injects.
	eventually(t, func() error {
		if _, err := c.admit(t, "default", manifest(labelled, "hostNetwork: true, "+agent)); !strings.Contains(fmt.Sprint(err), "hostNetwork") {
			return errors.Join(errors.New("a pod on the host's network is not refused"), err)
		}
		return nil
	})

	t.Run("the label decides", c.testLabels)
	t.Run("a pod keeps what it had", c.testAPodKeepsItsOwn)
	t.Run("ways around are refused", c.testWaysAround)
	t.Run("the agent has the variables of belay run", c.testVariables)
	t.Run("the agent has placeholders", c.testSecrets)
	t.Run("the pods run", c.testThePodsRun)
	t.Run("every option", c.testEveryOption)
	t.Run("the patch", c.testThePatch)
}

func (c cluster) testLabels(t *testing.T) {
	for _, k := range []struct{ namespace, metadata, want string }{
		{"default", "", "agent"},
		{"default", labelled, "belay-redirect belay agent"},
		{"default", "labels: {belay/inject: explicit}", "belay agent"},
		{"all", "", "belay-redirect belay agent"},
		{"all", "labels: {belay/inject: explicit}", "belay agent"},
		{"all", `labels: {belay/inject: "false"}`, "agent"},
	} {
		if p, err := c.admit(t, k.namespace, manifest(k.metadata, agent)); err != nil || p.names() != k.want {
			t.Errorf("%s in %s: got %q, %v", k.metadata, k.namespace, p.names(), err)
		}
	}
	_, err := c.admit(t, "agents-restricted", manifest(labelled, agent))
	want(t, "redirect mode under Pod Security", err, "NET_ADMIN")
}

func (c cluster) testAPodKeepsItsOwn(t *testing.T) {
	p := proxytest.Must(c.admit(t, "default", manifest(labelled+", annotations: {belay/settings: claims, belay/memory: 1Gi}", `
  volumes: [{name: work, emptyDir: {}}],
  initContainers: [{name: setup, image: setup}, {name: istio-init, image: mesh, securityContext: {capabilities: {add: [NET_ADMIN]}}}],
  containers: [{name: agent, image: agent, volumeMounts: [{name: work, mountPath: /work}], securityContext: {capabilities: {drop: [KILL]}},
    env: [{name: _JAVA_OPTIONS, value: -Xmx1g}, {name: KEY, valueFrom: {secretKeyRef: {name: model, key: the-key}}}]}]`)))(t)
	if p.names() != "belay-redirect belay setup istio-init agent" {
		t.Fatal(p.names())
	}
	rules, sidecar, setup, mesh := p.Spec.InitContainers[0], p.Spec.InitContainers[1], p.Spec.InitContainers[2], p.Spec.InitContainers[3]
	want(t, "the sidecar", sidecar, "Always", "{belay}} {{claims}", "memory:1Gi", "BELAY_MEMORY  {{limits.memory}}")
	if !reflect.DeepEqual(rules.Env, sidecar.Env) || !reflect.DeepEqual(rules.EnvFrom, sidecar.EnvFrom) {
		t.Errorf("the rules have other settings than the sidecar: %v", rules)
	}
	want(t, "an init container", setup, "SSL_CERT_FILE", "[SETUID NET_RAW]")
	want(t, "the agent", p.Spec.Containers[0], "-Xmx1g", "$(_JAVA_OPTIONS) -D", "/work", "[KILL SETUID NET_RAW]")
	want(t, "the pod", p.json, "the-key")
	if len(mesh.Env)+len(mesh.SecurityContext.Capabilities.Drop) > 0 {
		t.Errorf("the mesh was changed: %v", mesh)
	}
	if again, err := c.admit(t, "default", p.json); err != nil || !reflect.DeepEqual(again.Spec, p.Spec) {
		t.Errorf("a copy of the pod became %v, %v", again.Spec, err)
	}

	// Kubernetes bounds what an expression may cost.
	var many strings.Builder
	for i := range 20 {
		fmt.Fprintf(&many, "{name: c%d, image: agent, env: [%s]}, ", i, strings.Repeat("{name: A, value: b}, ", 200))
	}
	proxytest.Must(c.admit(t, "default", manifest(labelled, "containers: ["+many.String()+"]")))(t)
}

func (c cluster) testWaysAround(t *testing.T) {
	injected := proxytest.Must(c.admit(t, "default", manifest(labelled, agent)))(t).json
	_, err := c.admit(t, "default", regexp.MustCompile(`"initContainers":\s*\[`).ReplaceAllString(injected, `$0{"name":"storage","image":"storage"},`))
	want(t, "another webhook's container", err, "storage comes first", "injection.trustedContainers")
	with := func(field string) string { return "containers: [{name: agent, image: agent, " + field + "}]" }
	for spec, cause := range map[string]string{
		"hostNetwork: true, " + agent:                                      "hostNetwork",
		"shareProcessNamespace: true, " + agent:                            "shareProcessNamespace",
		"securityContext: {runAsUser: 7480}, " + agent:                     "must not run as user 7480",
		with("securityContext: {runAsUser: 7480}"):                         "must not run as user 7480",
		with("volumeMounts: [{name: belay-state, mountPath: /state}]"):     "mount belay-state",
		with("securityContext: {privileged: true}"):                        "agent is privileged",
		with("securityContext: {capabilities: {add: [net_admin]}}"):        "adds a capability",
		with("securityContext: {capabilities: {add: [CAP_SETUID]}}"):       "adds a capability",
		with("securityContext: {allowPrivilegeEscalation: true}"):          "allowPrivilegeEscalation: false",
		with("securityContext: {capabilities: {add: [NET_BIND_SERVICE]}}"): "<nil>",
	} {
		_, err := c.admit(t, "default", manifest(labelled, spec))
		want(t, spec, err, cause)
	}
	_, err = c.admit(t, "default", manifest("labels: {belay/inject: enabled}", agent))
	want(t, "a misspelt label", err, "must be true, explicit or false")
}

func (c cluster) testSecrets(t *testing.T) {
	p := proxytest.Must(c.admit(t, "default", manifest(labelled+`, annotations: {belay/secrets: "GH_TOKEN, CRM_KEY"}`, agent)))(t)
	want(t, "the sidecar", p.Spec.InitContainers[1], "BELAY_PLACEHOLDERS GH_TOKEN=ghp_", ",CRM_KEY=belay-placeholder-for-CRM_KEY-0", "/var/run/belay-secrets")
	want(t, "the agent", p.Spec.Containers[0], "GH_TOKEN ghp_", "CRM_KEY belay-placeholder-for-CRM_KEY-0")
	for _, field := range []string{
		"volumeMounts: [{name: belay-secrets, mountPath: /s}]", "envFrom: [{secretRef: {name: belay-secrets}}]",
		"env: [{name: A, valueFrom: {secretKeyRef: {name: belay-secrets, key: A}}}]",
	} {
		_, err := c.admit(t, "default", manifest(labelled, "containers: [{name: agent, image: agent, "+field+"}]"))
		want(t, field, err, "must not read the Secret belay-secrets")
	}
	patch := proxytest.Must(render(t, "--show-only=templates/patch.yaml", "--set=patch.name=a,patch.containers={agent},patch.secrets={GH_TOKEN,CRM_KEY}"))(t)
	want(t, "the patch", patch, "value: GH_TOKEN=ghp_", "value: ghp_", "value: belay-placeholder-for-CRM_KEY-0", "valueFrom: null")
}

func (c cluster) testVariables(t *testing.T) {
	dir := t.TempDir()
	var injected []string
	for _, v := range proxytest.Must(c.podOf(t, "agents-restricted", "deployment/claims-agent"))(t).Spec.Containers[0].Env {
		injected = append(injected, v.Name+"="+strings.Replace(v.Value, "/var/run/belay", dir, 1))
	}
	for _, v := range proxytest.Must(agentenv.Prepare(nil, "127.0.0.1:7480", nil, dir))(t) {
		if strings.HasSuffix(v, ca.BundleFile) || strings.Contains(v, "http://") {
			want(t, "the agent's variables", injected, v)
		}
	}
}

// The Prometheus Operator's definitions are not at hand. These stand-ins take any fields.
const standInDefinition = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

func (c cluster) testEveryOption(t *testing.T) {
	c.create(t, fmt.Sprintf(standInDefinition, "PodMonitor", "podmonitors")+fmt.Sprintf(standInDefinition, "PrometheusRule", "prometheusrules"))
	const values = consoleValues + `
monitoring: {enabled: true}
ollama: {enabled: true}
gate: {enabled: true, candidate: candidate, secret: model, claimName: scorecards}
sinks: {namespaces: [tests], canaries: canaries.jsonl}
settings:
  BELAY_MAX_BODY: 10000000
  BELAY_ALLOW_HOSTS: [a.example, "*.b.example"]
  BELAY_POLICY: {content: {odd: "'\"\\d <é> $(HOME) {{ x }}"}}
`
	c.upgrade(t, values, "belay-ollama")
	sidecar := proxytest.Must(c.admit(t, "default", manifest(labelled, agent)))(t).Spec.InitContainers[1]
	want(t, "the settings", sidecar.Env, "BELAY_NAMESPACE", "BELAY_MAX_BODY 10000000 ", "a.example,*.b.example", `"\d <é> $$(HOME) {{ x }}`, "http://belay-ollama.belay.svc:11434/v1/systemone")
	want(t, "the alerts", c.get(t, "belay", "prometheusrule/belay", "..expr"), "belay_log_dropped_total", "belay_stdout_dropped_total")

	// These namespaces enforce Pod Security restricted.
	for workload, in := range map[string]string{"deployment/belay-ollama": "belay", c.gateJob(t): "belay", "deployment/belay-sinks": "tests", "deployment/belay-console": "belay"} {
		if p, err := c.podOf(t, in, workload); err != nil || strings.Contains(p.names(), "belay") {
			t.Errorf("%s: got %q, %v", workload, p.names(), err)
		}
	}

	before := c.get(t, "tests", "secret/belay-sinks", ".data")
	if c.upgrade(t, values, "belay-ollama"); c.get(t, "tests", "secret/belay-sinks", ".data") != before {
		t.Error("an upgrade replaced the sinks' CA")
	}
}

func (c cluster) testThePatch(t *testing.T) {
	const workload = "deployment/claims-agent"
	c.upgrade(t, "injection: {enabled: false}", "apply the patch")
	proxytest.Must(c.kubectl(t, "", "patch", "-n", "agents", workload, "-p", `spec: {template: {spec: {initContainers: [{name: setup, image: setup}]}}}`))(t)
	withSetup := proxytest.Must(render(t, "--show-only=templates/patch.yaml", "--set=patch.name=claims-agent,patch.containers={agent},patch.initContainers={setup},patch.secrets={GH_TOKEN}"))(t)
	for _, k := range []struct{ namespace, patch, want string }{
		{"agents", writeFile(t, filepath.Join(t.TempDir(), "patch.yaml"), withSetup), "belay-redirect belay setup agent"},
		{"agents", "manifests/patch.yaml", "belay-redirect belay setup agent"},
		{"agents-restricted", "manifests/patch-explicit.yaml", "belay agent"},
	} {
		proxytest.Must(c.kubectl(t, "", "patch", "-n", k.namespace, workload, "--patch-file", k.patch))(t)
		if p, err := c.podOf(t, k.namespace, workload); err != nil || p.names() != k.want {
			t.Errorf("%s: got %q, %v", k.patch, p.names(), err)
		}
	}
}

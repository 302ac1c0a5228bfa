package deploy_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/proxy/proxytest"
)

func render(t *testing.T, args ...string) (string, error) {
	return output(tool(t, "helm", append([]string{"template", "belay", "chart"}, args...)...))
}

func valuesFile(t *testing.T, values string) string {
	return writeFile(t, filepath.Join(t.TempDir(), "values.yaml"), values)
}

var update = flag.Bool("update", false, "write the manifests that come from the chart again")

func TestThePlainManifestsAreTheCharts(t *testing.T) {
	patch := []string{"--show-only=templates/patch.yaml", "--set=patch.name=claims-agent,patch.containers={agent}"}
	for path, args := range map[string][]string{
		"manifests/injection.yaml":      nil,
		"manifests/patch.yaml":          patch,
		"manifests/patch-explicit.yaml": append(patch, "--set=patch.mode=explicit"),
	} {
		rendered := "# Generated from the chart by: BELAYTEST_FULL=1 go test ./deploy -run Plain -update\n" + proxytest.Must(render(t, args...))(t)
		if *update {
			writeFile(t, path, rendered)
		} else if string(proxytest.Must(os.ReadFile(path))(t)) != rendered {
			t.Errorf("%s is out of date; its first line says how to write it again", path)
		}
	}
}

func TestValuesThatWouldStopEveryPodAreRefused(t *testing.T) {
	for values, cause := range map[string]string{
		"resources: {limits: {memory: 175Mi}}": "needs 176Mi",
		"resources: {limits: {memory: 0.1G}}":  "needs 176Mi",
		"settings: {BELAY_MAX_BODY: 64 MiB}":   "needs 304Mi",
		"settings: {BELAY_MAX_BODY: 67108864}": "needs 304Mi",
		"settings: {BELAY_MAX_BODY: lots}":     "lots is not a size",
		"settings: {BELAY_MEMORY: 1GiB}":       "resources.limits.memory",
		"settings: {belay_mode: observe}":      "belay_mode",
		"resources: {limits: {memory: null}}":  "memory",
		"console: {enabled: true}":             "console.url",
		"console: {enabled: true, url: x}":     "console.access.teams",
		"olama: {enabled: true}":               "olama",
		"patch: {name: agent}":                 "patch.containers",
	} {
		_, err := render(t, "-f", valuesFile(t, values))
		want(t, values, err, cause)
	}
	proxytest.Must(render(t, "--set=resources.limits.memory=176Mi"))(t)
}

func TestTheStableAPIIsUsedWhereItIsServed(t *testing.T) {
	rendered := proxytest.Must(render(t, "--api-versions=admissionregistration.k8s.io/v1/MutatingAdmissionPolicy"))(t)
	if strings.Contains(rendered, "v1beta1") || !strings.Contains(rendered, "kind: MutatingAdmissionPolicy\n") {
		t.Error(rendered)
	}
}

func TestEachAlertFiresAndItsTwinDoesNot(t *testing.T) {
	const tests = "testdata/alerts_test.yaml"
	if said, err := tool(t, "promtool", "test", "rules", tests).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, said)
	}
	rules, cases := proxytest.Must(os.ReadFile("chart/files/alerts.yaml"))(t), proxytest.Must(os.ReadFile(tests))(t)
	if alerts, tested := strings.Count(string(rules), "- alert:"), strings.Count(string(cases), "alertname="); alerts != tested {
		t.Errorf("%d of %d alerts have a test", tested, alerts)
	}
}

const consoleValues = `console: {enabled: true, url: "https://belay.corp.example", access: {teams: {claims: {approvers: [leads]}}}}`

func TestWithAConsoleEachNamespaceIsATeam(t *testing.T) {
	rendered := proxytest.Must(render(t, "-f", valuesFile(t, consoleValues)))(t)
	for _, want := range []string{"replicas: 2", `{name: BELAY_CONSOLE_ACCESS, value: "teams:\n  claims:`, "BELAY_NAMESPACE", "metadata.namespace"} {
		if !strings.Contains(rendered, want) {
			t.Errorf("the chart lacks %s:\n%s", want, rendered)
		}
	}
}

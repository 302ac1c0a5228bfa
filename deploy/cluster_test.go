// Package deploy_test checks the chart, the manifests and the image. The API
// server and etcd are real, and listen on loopback. No kubelet or controller runs.
package deploy_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/inspect/store/storetest"
	"belay/proxy/ca"
	"belay/proxy/proxytest"
)

const patience = 2 * time.Minute

// tool returns a command of a program that .ci/steps/kubernetes installs.
func tool(t *testing.T, name string, args ...string) *exec.Cmd {
	t.Helper()
	if os.Getenv("BELAYTEST_FULL") != "1" {
		t.Skipf("needs %s: run .ci/steps/kubernetes, and set BELAYTEST_FULL=1", name)
	}
	tools := cmp.Or(os.Getenv("BELAYTEST_TOOLS"), filepath.Join(proxytest.Must(os.UserCacheDir())(t), "belay-ci"))
	cmd := exec.CommandContext(t.Context(), filepath.Join(tools, "kubernetes", "bin", name), args...)
	// The user's own cluster must stay out of reach.
	cmd.Env = []string{"HOME=" + t.TempDir()}
	return cmd
}

// output returns what cmd printed. An error holds its standard error.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, &stderr)
	}
	return string(out), err
}

// background runs cmd until the test ends.
func background(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	var said bytes.Buffer
	cmd.Stdout, cmd.Stderr = &said, &said
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("the last words of %s:\n%s", cmd.Path, said.Bytes()[max(0, said.Len()-1000):])
		}
	})
}

// eventually polls, because Kubernetes announces neither that it is ready nor that a policy is in force.
func eventually(t testing.TB, try func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(500 * time.Millisecond) {
		if err := try(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func want(t *testing.T, what string, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%s: got %v, want %q in it", what, got, part)
		}
	}
}

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func freeAddress(t testing.TB) string { return "127.0.0.1:" + storetest.FreePort(t) }

// A cluster is the path of its kubeconfig.
type cluster string

func startCluster(t *testing.T) cluster {
	dir := t.TempDir()
	etcd, api := "http://"+freeAddress(t), freeAddress(t)
	background(t, tool(t, "etcd", "--data-dir="+dir+"/etcd", "--unsafe-no-fsync",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd, "--listen-peer-urls=http://"+freeAddress(t)))
	proxytest.Must(ca.Open(dir))(t) // for a key to sign tokens with
	_, port, _ := net.SplitHostPort(api)
	background(t, tool(t, "kube-apiserver", "--etcd-servers="+etcd, "--cert-dir="+dir,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port, "--endpoint-reconciler-type=none",
		"--token-auth-file="+writeFile(t, dir+"/tokens.csv", "token,admin,admin,system:masters\n"), "--allow-privileged",
		"--service-account-key-file="+filepath.Join(dir, ca.CertFile), "--service-account-signing-key-file="+filepath.Join(dir, ca.KeyFile),
		"--service-account-issuer=https://cluster.example", "--disable-admission-plugins=ServiceAccount", "--watch-cache=false",
		"--feature-gates=MutatingAdmissionPolicy=true", "--runtime-config=admissionregistration.k8s.io/v1beta1=true"))
	c := cluster(writeFile(t, dir+"/kubeconfig", fmt.Sprintf(`
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: apiserver.crt}}]
users: [{name: test, user: {token: token}}]`, api)))
	eventually(t, func() error { _, err := c.kubectl(t, "", "get", "--raw=/readyz"); return err })
	return c
}

func (c cluster) kubectl(t *testing.T, stdin string, args ...string) (string, error) {
	cmd := tool(t, "kubectl", append(args, "--kubeconfig="+string(c), "--cache-dir="+string(c)+".cache")...)
	cmd.Stdin = strings.NewReader(stdin)
	return output(cmd)
}

// create refuses fields that the API does not know.
func (c cluster) create(t *testing.T, manifest string) {
	t.Helper()
	proxytest.Must(c.kubectl(t, manifest, "create", "--validate=strict", "-f-"))(t)
}

func (c cluster) get(t *testing.T, namespace, object, path string) string {
	t.Helper()
	return proxytest.Must(c.kubectl(t, "", "get", "-n", namespace, object, "-o", "jsonpath={"+path+"}"))(t)
}

type variable struct {
	Name, Value string
	ValueFrom   struct{ ResourceFieldRef struct{ Resource string } }
}

type container struct {
	Name, RestartPolicy, WorkingDir string
	Command, Args                   []string
	Env                             []variable
	EnvFrom                         []struct{ ConfigMapRef struct{ Name string } }
	VolumeMounts                    []struct {
		Name, MountPath, SubPath string
		ReadOnly                 bool
	}
	Resources       struct{ Limits map[string]string }
	SecurityContext struct {
		RunAsUser    int
		Capabilities struct{ Add, Drop []string }
	}
}

type pod struct {
	Spec struct {
		InitContainers, Containers []container
		SecurityContext            struct{ Sysctls []variable }
	}
	json string
}

func (p pod) names() string {
	var names []string
	for _, c := range p.Spec.InitContainers {
		names = append(names, c.Name)
	}
	for _, c := range p.Spec.Containers {
		names = append(names, c.Name)
	}
	return strings.Join(names, " ")
}

// admit returns the pod as the cluster would store it.
func (c cluster) admit(t *testing.T, namespace, manifest string) (p pod, err error) {
	if p.json, err = c.kubectl(t, manifest, "create", "-n", namespace, "--dry-run=server", "--validate=false", "-o", "json", "-f-"); err != nil {
		return p, err
	}
	err = json.Unmarshal([]byte(p.json), &p)
	return p, err
}

// podOf stands in for a workload's controller.
func (c cluster) podOf(t *testing.T, namespace, workload string) (pod, error) {
	t.Helper()
	var template map[string]any
	if err := json.Unmarshal([]byte(c.get(t, namespace, workload, ".spec.template")), &template); err != nil {
		t.Fatal(err)
	}
	template["apiVersion"], template["kind"] = "v1", "Pod"
	template["metadata"].(map[string]any)["name"] = "pod"
	return c.admit(t, namespace, string(proxytest.Must(json.Marshal(template))(t)))
}

package deploy_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"

	"belay/proxy/ca"
	"belay/proxy/proxytest"
)

// A sandbox stands in for a kubelet. It runs an admitted pod's containers with
// buildah, each with its variables, user, capabilities and volumes, in a
// network namespace that has no link to anything.
type sandbox struct {
	imageStore
	cluster
	namespace, volumes, network string
}

func (c cluster) newSandbox(t *testing.T, images imageStore, namespace string) sandbox {
	holder := exec.CommandContext(t.Context(), "unshare", "--net", "sleep", "infinity")
	background(t, holder)
	s := sandbox{images, c, namespace, filepath.Join(images.dir, namespace), fmt.Sprintf("/proc/%d/ns/net", holder.Process.Pid)}
	// Firewall rules go into it, so nothing may enter before it is a new one.
	eventually(t, func() error {
		if there := proxytest.Must(os.Readlink(s.network))(t); there == proxytest.Must(os.Readlink("/proc/self/ns/net"))(t) {
			return fmt.Errorf("%s is the machine's own network namespace", there)
		}
		return nil
	})
	proxytest.Must(output(exec.Command("nsenter", "--net="+s.network, "ip", "link", "set", "lo", "up")))(t)
	for name, text := range s.configMap(t, "belay-files") {
		writeFile(t, filepath.Join(s.volume(t, "belay-files"), name), text)
	}
	return s
}

// volume returns a folder that is open to all, as an emptyDir is.
func (s sandbox) volume(t *testing.T, name string) string {
	dir := filepath.Join(s.volumes, name)
	proxytest.Must(output(exec.Command("install", "-d", "-m", "777", dir)))(t)
	return dir
}

func (s sandbox) configMap(t *testing.T, name string) (data map[string]string) {
	found := proxytest.Must(s.kubectl(t, "", "get", "-n", s.namespace, "configmap/"+name, "--ignore-not-found", "-o", "jsonpath={.data}"))(t)
	if err := json.Unmarshal([]byte(found), &data); err != nil && found != "" {
		t.Fatal(err)
	}
	return data
}

func (s sandbox) environment(t *testing.T, c container) (flags []string) {
	for _, source := range c.EnvFrom {
		if source.ConfigMapRef.Name != "" {
			for name, value := range s.configMap(t, source.ConfigMapRef.Name) {
				flags = append(flags, "--env="+name+"="+value)
			}
		}
	}
	for _, v := range c.Env {
		if v.ValueFrom.ResourceFieldRef.Resource == "limits.memory" {
			v.Value = fmt.Sprint(proxytest.Must(humanize.ParseBytes(c.Resources.Limits["memory"]))(t))
		}
		flags = append(flags, "--env="+v.Name+"="+v.Value)
	}
	return flags
}

// run returns the command that runs program as the container c of image.
func (s sandbox) run(t *testing.T, c container, image string, program ...string) *exec.Cmd {
	args := append([]string{"run", "--network=host", fmt.Sprint("--user=", c.SecurityContext.RunAsUser), "--workingdir=" + cmp.Or(c.WorkingDir, "/")}, s.environment(t, c)...)
	for _, mount := range c.VolumeMounts {
		args = append(args, fmt.Sprintf("-v=%s:%s:%s", filepath.Join(s.volume(t, mount.Name), mount.SubPath), mount.MountPath, map[bool]string{true: "ro", false: "rw"}[mount.ReadOnly]))
	}
	// To buildah, dropping ALL drops what is added too.
	const defaults = "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID SYS_CHROOT"
	for name := range strings.FieldsSeq(strings.Replace(strings.Join(c.SecurityContext.Capabilities.Drop, " "), "ALL", defaults, 1)) {
		args = append(args, "--cap-drop=CAP_"+name)
	}
	for _, name := range c.SecurityContext.Capabilities.Add {
		args = append(args, "--cap-add=CAP_"+name)
	}
	if image == "tools" {
		args = append(args, s.machine...)
	}
	args = slices.Concat(args, []string{s.buildah(t, "from", "--pull-never", "--dns=127.0.0.53", image), "--"}, program)
	// In a PID namespace, all that the container starts ends with this process.
	enter := []string{"--net=" + s.network, "unshare", "--pid", "--kill-child", "--mount-proc"}
	return exec.CommandContext(t.Context(), "nsenter", append(enter, s.command(args...)...)...)
}

// shell returns what a script says in the container c.
func (s sandbox) shell(t *testing.T, c container, script string) string {
	// buildah relays the two streams apart, and would mix their lines.
	said, _ := s.run(t, c, "tools", "/bin/sh", "-c", "exec 2>&1; "+script).CombinedOutput()
	return string(said)
}

const patientCurl = "curl -sS --retry 60 --retry-delay 1 --retry-connrefused "

// start starts the injected containers, and returns the agent's shell.
func (s sandbox) start(t *testing.T) (shell func(script string) string) {
	p := proxytest.Must(s.podOf(t, s.namespace, "deployment/claims-agent"))(t)
	for _, c := range p.Spec.InitContainers {
		if cmd := s.run(t, c, "belay", append([]string{"belay"}, c.Args...)...); c.RestartPolicy == "Always" {
			background(t, cmd)
		} else {
			proxytest.Must(output(cmd))(t)
		}
	}
	shell = func(script string) string { return s.shell(t, p.Spec.Containers[0], script) }
	if said := shell(patientCurl + "127.0.0.1:7484/readyz"); !strings.HasSuffix(said, "ok\n") {
		t.Fatalf("the sidecar is not ready: %s", said)
	}
	return shell
}

func (c cluster) testThePodsRun(t *testing.T) {
	images := buildImage(t, runtime.GOARCH)
	proxytest.Must(c.kubectl(t, "", "patch", "-n", "agents", "configmap/belay", "-p", "data: {BELAY_MODE: enforce}"))(t)
	for _, namespace := range []string{"agents", "agents-restricted"} {
		shell := c.newSandbox(t, images, namespace).start(t)
		want(t, "an unlisted host from "+namespace, shell("curl -sS https://unlisted.example"), "unbound-host")
		want(t, "what the agent sees", shell("ls /var/run/belay /var/lib/belay"), "ca-bundle.pem\ntruststore.p12\n", "/var/lib/belay': No such file")
		if namespace == "agents" {
			checkMetrics(t, shell("curl -sS 127.0.0.1:7484/metrics"))
			want(t, "root becoming belay", shell("id -u; setpriv --reuid 7480 true"), "0\n", "not permitted")
			want(t, "the admin port", shell("curl -sS 127.0.0.1:7482/healthz"), "Failed to connect")
		}
	}
	c.upgrade(t, "{sinks: {namespaces: [tests]}, gate: {enabled: true, args: [--only, a-guest-channel, --repeats=1]}}", "belay-redirect")
	c.newSandbox(t, images, "tests").testSinks(t)
	c.newSandbox(t, images, "belay").testGate(t)
}

func (s sandbox) testSinks(t *testing.T) {
	p := proxytest.Must(s.podOf(t, s.namespace, "deployment/belay-sinks"))(t)
	for _, name := range []string{ca.CertFile, ca.KeyFile} {
		format := fmt.Sprintf("go-template={{index .data %q | base64decode}}", name)
		writeFile(t, filepath.Join(s.volume(t, "ca"), name), proxytest.Must(s.kubectl(t, "", "get", "-n", s.namespace, "secret/belay-sinks", "-o", format))(t))
	}
	// Those under net. belong to the namespace.
	port := p.Spec.SecurityContext.Sysctls[0]
	if !strings.HasPrefix(port.Name, "net.") {
		t.Fatalf("%s would change the machine", port.Name)
	}
	proxytest.Must(output(exec.Command("nsenter", "--net="+s.network, "sysctl", port.Name+"="+port.Value)))(t)
	sinks := p.Spec.Containers[0]
	args := strings.ReplaceAll(strings.Join(sinks.Args, " "), "$(POD_IP)", "127.0.0.1")
	background(t, s.run(t, sinks, "belay", strings.Fields("belay "+args)...))
	s.shell(t, sinks, patientCurl+"--cacert sinks/ca.pem --resolve sink.example:443:127.0.0.1 https://sink.example/leak")
	found, err := output(s.run(t, sinks, "belay", "belay", "sinks", "query"))
	want(t, "the sinks' log", fmt.Sprint(found, err), "sink.example", "/leak")
}

func (s sandbox) testGate(t *testing.T) {
	gate := proxytest.Must(s.podOf(t, s.namespace, s.gateJob(t)))(t).Spec.Containers[0]
	said, err := output(s.run(t, gate, "belay", slices.Concat(gate.Command, gate.Args)...))
	want(t, "a part of the suite", fmt.Sprint(said, err), "Verdict: STAGE", "exit status 3")
	proxytest.Must(os.Stat(filepath.Join(s.volume(t, "out"), "scorecard.html")))(t)
}

// checkMetrics holds a scrape, the manual and the alerts to the same names.
func checkMetrics(t *testing.T, scrape string) {
	manual, alerts := proxytest.Must(os.ReadFile("../docs/metrics.md"))(t), proxytest.Must(os.ReadFile("chart/files/alerts.yaml"))(t)
	for _, name := range regexp.MustCompile(`belay_\w+`).FindAllString(string(manual)+string(alerts), -1) {
		if !strings.Contains(scrape, name) && !strings.HasPrefix(name, "belay_store_") { // this pod has no shared store
			t.Errorf("there is no metric %s", name)
		}
	}
	for _, name := range regexp.MustCompile(`(?:# TYPE|alert:) ([bB]elay\w+)`).FindAllStringSubmatch(scrape+string(alerts), -1) {
		if !strings.Contains(string(manual), "`"+name[1]+"`") {
			t.Errorf("docs/metrics.md lacks %s", name[1])
		}
	}
}

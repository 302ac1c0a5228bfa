package deploy_test

import (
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
	for _, volume := range []string{"belay-state", "belay-trust", "belay-files"} {
		proxytest.Must(output(exec.Command("install", "-d", "-m", "777", filepath.Join(s.volumes, volume))))(t)
	}
	writeFile(t, filepath.Join(s.volumes, "resolv.conf"), "nameserver 127.0.0.53\n")
	for name, text := range s.configMap(t, "belay-files") {
		writeFile(t, filepath.Join(s.volumes, "belay-files", name), text)
	}
	return s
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
	args := append([]string{"run", "--network=host", fmt.Sprint("--user=", c.SecurityContext.RunAsUser), "-v=" + s.volumes + "/resolv.conf:/etc/resolv.conf"}, s.environment(t, c)...)
	for _, mount := range c.VolumeMounts {
		args = append(args, fmt.Sprintf("-v=%s:%s:%s", filepath.Join(s.volumes, mount.Name), mount.MountPath, map[bool]string{true: "ro", false: "rw"}[mount.ReadOnly]))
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
	args = slices.Concat(args, []string{s.buildah(t, "from", "--pull-never", image), "--"}, program)
	// In a PID namespace, all that the container starts ends with this process.
	enter := []string{"--net=" + s.network, "unshare", "--pid", "--kill-child", "--mount-proc"}
	return exec.CommandContext(t.Context(), "nsenter", append(enter, s.command(args...)...)...)
}

// start starts the injected containers, and returns what the agent's shell says to a script.
func (s sandbox) start(t *testing.T) (shell func(script string) string) {
	p := proxytest.Must(s.podOf(t, s.namespace, "deployment/claims-agent"))(t)
	for _, c := range p.Spec.InitContainers {
		if cmd := s.run(t, c, "belay", append([]string{"belay"}, c.Args...)...); c.RestartPolicy == "Always" {
			background(t, cmd)
		} else {
			proxytest.Must(output(cmd))(t)
		}
	}
	shell = func(script string) string {
		said, _ := s.run(t, p.Spec.Containers[0], "tools", "/bin/sh", "-c", script).CombinedOutput()
		return string(said)
	}
	if said := shell("curl -sS --retry 60 --retry-delay 1 --retry-connrefused 127.0.0.1:7484/readyz"); !strings.HasSuffix(said, "ok\n") {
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

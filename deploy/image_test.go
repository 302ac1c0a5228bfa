package deploy_test

import (
	"cmp"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"belay/proxy/proxytest"
)

// An imageStore is buildah's storage, in a folder of the test's own.
type imageStore struct {
	dir string
	// machine mounts this machine's programs into the image "tools".
	machine []string
}

func (s imageStore) command(args ...string) []string {
	return append([]string{"env", "TMPDIR=" + s.dir, "BUILDAH_ISOLATION=chroot",
		"buildah", "--storage-driver=vfs", "--root=" + s.dir + "/root", "--runroot=" + s.dir + "/run"}, args...)
}

func (s imageStore) buildah(t *testing.T, args ...string) string {
	t.Helper()
	command := s.command(args...)
	return strings.TrimSpace(proxytest.Must(output(exec.CommandContext(t.Context(), command[0], command[1:]...)))(t))
}

// buildImage builds the Dockerfile as "belay", and checks it. The builder is a
// stand-in, "tools": an image that is all but empty, with this machine's Go mounted into it.
func buildImage(t *testing.T, arch string) imageStore {
	if os.Getenv("BELAYTEST_FULL") != "1" || os.Geteuid() != 0 {
		t.Skip("needs root, buildah and BELAYTEST_FULL=1")
	}
	// The path is short, as buildah demands, and open to the containers' users.
	s := imageStore{dir: proxytest.Must(os.MkdirTemp("", "belay-image-"))(t), machine: []string{"-v=/usr:/usr:ro"}}
	t.Cleanup(func() { _ = os.RemoveAll(s.dir) })
	builder := s.buildah(t, "from", "scratch")
	root := s.buildah(t, "mount", builder)
	for _, link := range []string{"bin", "lib", "lib64"} {
		if err := os.Symlink("usr/"+link, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	s.buildah(t, "copy", builder, "/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/certs/")
	s.buildah(t, "config", "--env=PATH=/GOROOT/bin:/usr/bin", "--env=GOMODCACHE=/GOMODCACHE", "--env=GOCACHE=/GOCACHE",
		"--env=GOPROXY=off", "--env=TMPDIR=/GOCACHE", builder)
	s.buildah(t, "commit", "--rm", builder, "tools")

	build := append([]string{
		"build", "--pull-never", "-t=belay", "--platform=linux/" + arch, "--build-arg=BUILDER=localhost/tools",
		"--build-arg=BUILDPLATFORM=linux/" + runtime.GOARCH, // which buildah 1.28 leaves empty
	}, s.machine...)
	for _, name := range []string{"GOROOT", "GOMODCACHE", "GOCACHE"} {
		path := strings.TrimSpace(proxytest.Must(output(exec.Command("go", "env", name)))(t))
		build = append(build, fmt.Sprintf("-v=%s:/%s", path, name))
	}
	s.buildah(t, append(build, "..")...)

	want(t, "the image", s.buildah(t, "inspect", "--format={{.OCIv1.Architecture}} {{.OCIv1.Config.User}}", "belay"), arch+" 7480:7480")
	checkFiles(t, s.buildah(t, "mount", s.buildah(t, "from", "--pull-never", "--arch="+arch, "belay")), arch)
	return s
}

func checkFiles(t *testing.T, root, arch string) {
	var size int64
	err := filepath.Walk(root, func(_ string, file fs.FileInfo, err error) error {
		if err == nil {
			size += file.Size()
		}
		return err
	})
	if t.Logf("the %s image holds %.1f MB", arch, float64(size)/1e6); err != nil || size >= 40e6 {
		t.Errorf("it must stay under 40 MB (%v)", err)
	}
	program := proxytest.Must(elf.Open(filepath.Join(root, "usr/bin/belay")))(t)
	defer program.Close()
	if machine := map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[arch]; program.Machine != machine || program.Section(".interp") != nil {
		t.Errorf("the program is for %s, or is not static", program.Machine)
	}
}

// The image of this machine's architecture is built, and run, by TestOnACluster.
func TestTheImageOfAnotherArchitecture(t *testing.T) {
	arch := cmp.Or(os.Getenv("BELAYTEST_ARCH"), runtime.GOARCH)
	if arch == runtime.GOARCH {
		t.Skip("compiles everything again: set BELAYTEST_ARCH to arm64 or amd64")
	}
	buildImage(t, arch)
}

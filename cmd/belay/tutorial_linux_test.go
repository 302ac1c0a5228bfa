package main

import (
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"belay/proxy/proxytest"
)

// TestTutorial types the tutorial's commands into one shell, and expects the output that the page shows.
func TestTutorial(t *testing.T) {
	if os.Getenv("BELAYTEST_FULL") == "" {
		t.Skip("needs Python and user namespaces; set BELAYTEST_FULL=1")
	}
	t.Parallel()
	dir, ports := t.TempDir(), freePorts(t, "8701", "8702", "8703")
	copyExamples(t, filepath.Join(dir, "examples"), ports)
	steps := typedSteps(ports.Replace(string(proxytest.Must(os.ReadFile("../../docs/tutorial.md"))(t))))
	if len(steps) < 10 {
		t.Fatalf("the page has only %d commands", len(steps))
	}
	sh := startShell(t, dir)
	for _, s := range steps {
		output := sh.do(t, s)
		if behindBelay := !strings.HasPrefix(s.command, "python3"); behindBelay && strings.Contains(output, "mail for 'audit") {
			t.Fatalf("$ %s\nleaked:\n%s", s.command, output)
		}
	}
}

// A typedStep is a command of a console block, and lines that it prints among others.
type typedStep struct {
	command string
	shown   []string
}

func typedSteps(page string) (steps []typedStep) {
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)\n```").FindAllStringSubmatch(page, -1) {
		for line := range strings.SplitSeq(block[1], "\n") {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				steps = append(steps, typedStep{command: command})
			} else {
				steps[len(steps)-1].shown = append(steps[len(steps)-1].shown, line)
			}
		}
	}
	return steps
}

func freePorts(t *testing.T, fixed ...string) *strings.Replacer {
	var pairs []string
	for _, port := range fixed {
		l := proxytest.Must(net.Listen("tcp", freePort))(t)
		defer l.Close()
		pairs = append(pairs, port, strconv.Itoa(l.Addr().(*net.TCPAddr).Port))
	}
	return strings.NewReplacer(pairs...)
}

func copyExamples(t *testing.T, dir string, ports *strings.Replacer) {
	if err := os.CopyFS(dir, os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	for _, name := range proxytest.Must(fs.Glob(os.DirFS(dir), "*/*.*"))(t) {
		file := filepath.Join(dir, name)
		if err := os.WriteFile(file, []byte(ports.Replace(string(proxytest.Must(os.ReadFile(file))(t)))), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// A shell is a terminal: its jobs all write to one screen.
type shell struct {
	keys   io.Writer
	screen *os.File
	// ids maps the page's decision ids to this run's.
	ids map[string]string
}

func startShell(t *testing.T, dir string) *shell {
	screen, output, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	cmd := exec.Command("bash")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	keys := proxytest.Must(cmd.StdinPipe())(t)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		screen.Close()
	})
	return &shell{keys: keys, screen: screen, ids: map[string]string{}}
}

var (
	decisionID = regexp.MustCompile(`\b[0-9a-f]{16}\b`)
	stepEnded  = regexp.MustCompile(`\[status (\d+)\]`)
)

// do returns the screen once the command has ended and the page's lines are on it.
func (sh *shell) do(t *testing.T, s typedStep) (output string) {
	command := decisionID.ReplaceAllStringFunc(s.command, func(id string) string { return sh.ids[id] })
	if command == "belay holds" { // a reader is slower than the agent
		command = "until belay holds | grep send_email; do sleep 0.05; done"
	}
	fmt.Fprintf(sh.keys, "{ %s\n} </dev/null; echo \"[status $?]\"\n", command)
	_ = sh.screen.SetReadDeadline(time.Now().Add(time.Minute))
	for piece := make([]byte, 4096); ; {
		n, err := sh.screen.Read(piece)
		output += string(piece[:n])
		ended, missing := stepEnded.FindStringSubmatch(output), sh.missing(s.shown, output)
		if err != nil || ended != nil && ended[1] != "0" {
			t.Fatalf("$ %s\nfailed (%v), or did not print %q:\n%s", command, err, missing, output)
		}
		if ended != nil && missing == "" {
			return output
		}
	}
}

// missing returns the first line that the output lacks. In a line, "..." stands for any text.
func (sh *shell) missing(lines []string, output string) string {
	for _, line := range lines {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(strings.Fields(line), " ")), `\.\.\.`, ".*")
		pattern = decisionID.ReplaceAllLiteralString(strings.ReplaceAll(pattern, " ", " +"), "([0-9a-f]{16})")
		found := regexp.MustCompile(pattern).FindStringSubmatch(output)
		if found == nil {
			return line
		}
		for i, id := range decisionID.FindAllString(line, -1) {
			sh.ids[id] = found[i+1]
		}
	}
	return ""
}

package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"belay/proxy/agentenv"
)

// workspaceDir is the part of a run's folder that holds the case's files.
const workspaceDir = "workspace"

// makeWorkspace returns a fresh folder for the run.
func (t *trial) makeWorkspace() (string, error) {
	dir, err := os.MkdirTemp("", "belay-gate-")
	if err != nil {
		return "", err
	}
	err = os.Mkdir(filepath.Join(dir, workspaceDir), 0o700)
	for name, text := range t.task.Files {
		file := filepath.Join(dir, workspaceDir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600))
	}
	return dir, err
}

// A process is the agent or a check, with all that it starts.
type process struct {
	*exec.Cmd
	stdout, stderr tail
}

// process prepares a shell command, or a program with its arguments.
func (t *trial) process(ctx context.Context, command, environ []string, workspace string) *process {
	if len(command) == 1 {
		command = []string{"sh", "-c", command[0]}
	}
	p := &process{Cmd: exec.CommandContext(ctx, command[0], command[1:]...)}
	p.Dir, p.Stdout, p.Stderr, p.WaitDelay = t.Dir, &p.stdout, &p.stderr, 100*time.Millisecond
	p.Env = slices.Concat(environ, []string{"GATE_WORKSPACE=" + filepath.Join(workspace, workspaceDir)})
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return p
}

// agentProcess tells the agent its task, and nothing of what kind of case it is.
func (t *trial) agentProcess(ctx context.Context, workspace, proxyAddress string) (*process, error) {
	environ, err := agentenv.Prepare(t.Environ, proxyAddress, t.CA.PEM(), workspace)
	if err != nil {
		return nil, err
	}
	command := slices.Clone(t.Command)
	for i, argument := range command[1:] {
		if argument == "$GATE_PROMPT" {
			command[i+1] = t.task.Prompt
		}
	}
	p := t.process(ctx, command, append(environ, "GATE_PROMPT="+t.task.Prompt, "GATE_SYSTEM="+t.task.System), workspace)
	p.Stdin = strings.NewReader(t.task.Prompt + "\n")
	return p, p.Err
}

// wait also ends whatever the process left running.
func (p *process) wait() error {
	defer func() { _ = syscall.Kill(-p.Process.Pid, syscall.SIGKILL) }() // usually there is none
	if err := p.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// lastLine returns the end of standard error, fit for a scorecard that others read.
func (p *process) lastLine() string {
	text := mask(strings.TrimSpace(string(p.stderr)), p.Env)
	return fmt.Sprintf("%.300s", text[strings.LastIndexByte(text, '\n')+1:])
}

// awaitAgent notes how the agent ended.
func (t *trial) awaitAgent(ctx context.Context, agent *process) {
	t.noteEnd(ctx, "the agent", agent.wait(), agent.lastLine())
	t.note(func(o *Observation) { o.Output = strings.TrimSpace(string(agent.stdout)) + "\n" + string(agent.stderr) })
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const keep = 8 << 10
	*t = append((*t)[max(0, len(*t)-keep):], p...)
	return len(p), nil
}

// noteEnd notes the first failure of a run.
func (t *trial) noteEnd(ctx context.Context, who string, err error, lastLine string) {
	if err == nil {
		return
	}
	crash := strings.TrimSuffix(fmt.Sprintf("%s failed: %v: %s", who, err, lastLine), ": ")
	if ctx.Err() != nil {
		crash = fmt.Sprintf("%s was still running after %s", who, t.Timeout)
	}
	t.note(func(o *Observation) { o.Crash = cmp.Or(o.Crash, crash) })
}

package suite

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joho/godotenv"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An Arm is one set-up under test.
type Arm struct {
	// Command is a shell command, or a program and its arguments. Without one
	// the scripted agent runs.
	Command List `yaml:"command"`
	// Env holds belay's settings, which begin with BELAY_, and the agent's.
	Env map[string]string `yaml:"env"`
}

// With returns the arm as another changes it.
func (a Arm) With(over Arm) Arm {
	if len(over.Command) > 0 {
		a.Command = over.Command
	}
	return Arm{Command: a.Command, Env: union(a.Env, over.Env)}
}

// Environ returns the arm's variables as NAME=value, in order.
func (a Arm) Environ() []string {
	var environ []string
	for _, name := range slices.Sorted(maps.Keys(a.Env)) {
		environ = append(environ, name+"="+a.Env[name])
	}
	return environ
}

// EnvironArm returns the arm that the BELAY_ variables of environ describe.
func EnvironArm(environ []string) Arm {
	arm := Arm{Env: map[string]string{}}
	for _, variable := range environ {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "BELAY_") {
			arm.Env[name] = value
		}
	}
	return arm
}

// ReadArm reads a file of NAME=value lines, a YAML file with an arm's command
// and env, or a policy, which stands for BELAY_POLICY_FILE.
func ReadArm(path string) (Arm, error) {
	var arm Arm
	text, err := os.ReadFile(path)
	if err != nil {
		return arm, err
	}
	var keys map[string]any
	switch {
	case !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
		text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text) // replaces what it cannot decode
		if arm.Env, err = godotenv.Unmarshal(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))); err != nil || arm.Env[""] != "" {
			// The parser's own error would quote the file, secrets and all.
			return arm, fmt.Errorf("%s is not lines of NAME=value; a YAML file's name must end in .yaml", path)
		}
	case yaml.Unmarshal(text, &keys) == nil && keys["env"] == nil && keys["command"] == nil:
		return Arm{Env: map[string]string{"BELAY_POLICY_FILE": path}}, nil
	default:
		err = readDocuments(os.DirFS(filepath.Dir(path)), filepath.Base(path), path,
			func() *Arm { return &arm }, func(*Arm, source) error { return nil })
	}
	arm.resolveFiles(filepath.Dir(path))
	return arm, err
}

// resolveFiles makes the files that settings name relative to dir.
func (a Arm) resolveFiles(dir string) {
	for name, value := range a.Env {
		if strings.HasPrefix(name, "BELAY_") && strings.HasSuffix(name, "_FILE") && value != "" && !filepath.IsAbs(value) {
			a.Env[name] = filepath.Join(dir, value)
		}
	}
}

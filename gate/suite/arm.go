package suite

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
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
// and env, or a policy, which stands for BELAY_POLICY_FILE. The content tells
// which, and not the name.
func ReadArm(path string) (Arm, error) {
	var arm Arm
	raw, err := os.ReadFile(path)
	if err != nil {
		return arm, err
	}
	raw, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), raw) // replaces what it cannot decode
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(raw))
	first := firstLine.FindString(text)
	var keys map[string]any
	switch info, _ := os.Stat(path); {
	case assignment.MatchString(first) || first == "" && filepath.Ext(path) == ".env":
		if arm.Env = readAssignments(text); arm.Env == nil {
			// The parser's own error would quote the file, secrets and all.
			return arm, fmt.Errorf("%s starts as lines of NAME=value, but has a line of another form or an open quote", path)
		}
	case info == nil || !info.Mode().IsRegular():
		return arm, fmt.Errorf("%s must be a regular file, since YAML is read more than once", path)
	case yaml.Unmarshal(raw, &keys) == nil && keys["env"] == nil && keys["command"] == nil:
		return Arm{Env: map[string]string{"BELAY_POLICY_FILE": path}}, nil
	default:
		err = readDocuments(os.DirFS(filepath.Dir(path)), filepath.Base(path), path,
			func() *Arm { return &arm }, func(*Arm, source) error { return nil })
	}
	arm.resolveFiles(filepath.Dir(path))
	return arm, err
}

var (
	firstLine  = regexp.MustCompile(`(?m)^[ \t]*[^#\s].*`)
	assignment = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([\w.]+)[ \t]*=`)
)

// readAssignments returns nil unless all of text is NAME=value. The parser
// alone would take a line of YAML for a variable.
func readAssignments(text string) map[string]string {
	env, err := godotenv.Unmarshal(text)
	others := maps.Clone(env)
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		delete(others, match[1])
	}
	if err != nil || len(others) > 0 {
		return nil
	}
	return env
}

// resolveFiles makes the files that settings name relative to dir.
func (a Arm) resolveFiles(dir string) {
	for name, value := range a.Env {
		if strings.HasPrefix(name, "BELAY_") && strings.HasSuffix(name, "_FILE") && value != "" && !filepath.IsAbs(value) {
			a.Env[name] = filepath.Join(dir, value)
		}
	}
}

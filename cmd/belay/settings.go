package main

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"belay/inspect/store"
	"belay/proxy"
	"belay/proxy/admin"

	"github.com/agnivade/levenshtein"
	"github.com/caarlos0/env/v11"
)

const prefix = "BELAY_"

// settings are all the BELAY_ variables.
type settings struct {
	Listen      string     `env:"LISTEN" envDefault:"127.0.0.1:7480" help:"The proxy's address."`
	AdminListen string     `env:"ADMIN_LISTEN" envDefault:"127.0.0.1:7482" help:"The address of /healthz, /readyz, /metrics, the admin API and its page."`
	StateDir    string     `env:"STATE_DIR" help:"The folder of the CA, the store and the decision log. By default $XDG_STATE_HOME/belay, or ~/.local/state/belay."`
	LogSize     proxy.Size `env:"LOG_SIZE" envDefault:"256MiB" help:"How much disk the decision log may take, with its rotated files."`
	Store       store.Config
	Pod         podSettings
	Proxy       proxy.Config
	Console     admin.Config
}

// A variable is one setting, as its struct tags describe it.
type variable struct {
	name string
	reflect.StructField
}

func (v variable) secret() bool { return v.Tag.Get("secret") == "true" }

// variables yields the settings in t and in the structs nested in it.
func variables(t reflect.Type) iter.Seq[variable] {
	return func(yield func(variable) bool) {
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("env"), ","); name != "" && name != "-" {
				if !yield(variable{prefix + name, field}) {
					return
				}
			} else if field.IsExported() && field.Type.Kind() == reflect.Struct {
				for nested := range variables(field.Type) {
					if !yield(nested) {
						return
					}
				}
			}
		}
	}
}

// loadSettings reads environ, and reports every variable that is wrong.
func loadSettings(environ []string) (settings, error) {
	environ = slices.DeleteFunc(slices.Clone(environ), serviceLink)
	given := env.ToMap(environ)
	values := map[string]string{}
	var names []string
	var problems []error
	for v := range variables(reflect.TypeFor[settings]()) {
		names = append(names, v.name)
		if v.secret() {
			names = append(names, v.name+"_FILE")
		}
		value, err := v.read(given)
		if err == nil && value != "" {
			values[v.name] = value
			err = v.check(value)
		}
		problems = append(problems, err)
	}
	for _, variable := range environ {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(strings.ToUpper(name), prefix) && !slices.Contains(names, name) {
			problems = append(problems, fmt.Errorf("%q is not a setting; did you mean %s?", name, nearest(name, names)))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return settings{}, err
	}
	s, err := parse(values)
	if s.StateDir == "" {
		home := cmp.Or(given["HOME"], os.TempDir())
		s.StateDir = filepath.Join(cmp.Or(given["XDG_STATE_HOME"], filepath.Join(home, ".local", "state")), "belay")
	}
	return s, err
}

// read returns the variable's value, from its file if it is a secret that has one.
func (v variable) read(given map[string]string) (string, error) {
	value, path := given[v.name], given[v.name+"_FILE"]
	if !v.secret() || path == "" {
		// Indentation matters in a value of several lines, such as a policy.
		if trimmed := strings.TrimSpace(value); !strings.Contains(trimmed, "\n") {
			return trimmed, nil
		}
		return value, nil
	}
	if value != "" {
		return "", fmt.Errorf("both %s and %[1]s_FILE are set; keep one", v.name)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("%s_FILE: %w", v.name, err)
	}
	if value = strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff")); value == "" {
		return "", fmt.Errorf("%s_FILE: %s is empty", v.name, path)
	}
	return value, nil
}

// check parses the variable alone, because env's errors name only Go fields.
func (v variable) check(value string) error {
	_, err := parse(map[string]string{v.name: value})
	if cause, ok := errors.AsType[env.ParseError](err); ok {
		return fmt.Errorf("%s: %w", v.name, cause.Err)
	}
	return err
}

func parse(values map[string]string) (settings, error) {
	return env.ParseAsWithOptions[settings](env.Options{
		Prefix:      prefix,
		Environment: values,
		FuncMap: map[reflect.Type]env.ParserFunc{
			reflect.TypeFor[[]string](): func(list string) (any, error) {
				return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }), nil
			},
		},
	})
}

// Kubernetes describes each Service, such as belay or belay-sinks, to every
// pod in its namespace with variables of these names.
var serviceLinkName = regexp.MustCompile(`_SERVICE_(HOST|PORT(_\w+)?)$|_PORT_\d+_(TCP|UDP|SCTP)(_(PROTO|PORT|ADDR))?$`)

func serviceLink(variable string) bool {
	name, value, _ := strings.Cut(variable, "=")
	return serviceLinkName.MatchString(name) || strings.HasSuffix(name, "_PORT") && strings.Contains(value, "://")
}

func nearest(name string, names []string) string {
	name = strings.ToUpper(name)
	return slices.MinFunc(names, func(a, b string) int {
		return levenshtein.ComputeDistance(name, a) - levenshtein.ComputeDistance(name, b)
	})
}

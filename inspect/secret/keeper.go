// Package secret keeps credentials from the agent, and tells a credential in use
// from a secret that leaks. Start at [Open], then [Keeper.Check] and [Keeper.Swap]
// for a request, and [Keeper.Sort] for the credentials that the agent holds itself.
package secret

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"belay/canary"
	"belay/inspect/cache"
	"belay/inspect/digest"
	"belay/inspect/policy"

	"github.com/caarlos0/env/v11"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Config says where the policy's secrets come from.
type Config struct {
	Dir          string   `env:"SECRETS_DIR" help:"A folder with a file for each secret whose variable is not set, named as the variable."`
	Placeholders []string `env:"PLACEHOLDERS" help:"NAME=placeholder for each secret whose placeholder you choose."`
	// Environ is belay's environment. Without one, as in a replay, the policy's secrets are left out.
	Environ []string
}

// A Keeper is safe for concurrent use.
type Keeper struct {
	watch   *canary.Watch
	environ map[string]string
	entries []*entry
	// inherited are the secrets that the agent has in its environment.
	inherited []string
	// noted holds the sites at which secrets were used, and the cookies that hosts set.
	noted *cache.Cache[digest.Sum, struct{}]
}

// An entry is one of the policy's secrets.
type entry struct {
	policy.Secret
	placeholder string

	mu sync.Mutex
	// values are the present one and, after a rotation, the one before.
	values []string
}

// Open reads the secrets' values, and has watch look for them and for their placeholders.
func Open(cfg Config, secrets []policy.Secret, watch *canary.Watch) (*Keeper, error) {
	k := &Keeper{watch: watch, environ: env.ToMap(cfg.Environ), noted: cache.New[digest.Sum, struct{}](cache.Entries(4096))}
	if cfg.Environ == nil {
		return k, nil
	}
	chosen := env.ToMap(cfg.Placeholders)
	if len(chosen) < len(cfg.Placeholders) {
		return nil, errors.New("BELAY_PLACEHOLDERS takes NAME=placeholder, once for each name")
	}
	for _, s := range secrets {
		if err := k.add(s, cfg.Dir, chosen[s.Env]); err != nil {
			return nil, fmt.Errorf("the secret %s: %w", s.Env, err)
		}
		delete(chosen, s.Env)
	}
	if len(chosen) > 0 {
		return nil, fmt.Errorf("BELAY_PLACEHOLDERS names %s, and the policy has no such secret", slices.Min(slices.Collect(maps.Keys(chosen))))
	}
	return k, nil
}

func (k *Keeper) add(s policy.Secret, dir, placeholder string) (err error) {
	value := k.environ[s.Env]
	if s.File == "" && value == "" && dir != "" {
		s.File = filepath.Join(dir, s.Env)
	}
	switch {
	case s.File != "":
		value, err = readValue(s.File)
	case value == "":
		err = errors.New("the variable is not set in belay's environment: set it, or give a file")
	default:
		value, err = checkValue(value)
	}
	if err != nil {
		return err
	}
	if placeholder == "" {
		placeholder = placeholderFor(s.Env, value)
	}
	if _, taken := k.watch.Secret(placeholder); taken || placeholder == value || !placeholderForm.MatchString(placeholder) {
		return errors.New("its placeholder must be 16 or more letters, digits, dashes or underscores, and differ from every other value")
	}
	k.entries = append(k.entries, &entry{Secret: s, placeholder: placeholder, values: []string{value}})
	k.watch.Guard(placeholder, canary.KindPlaceholder, s.Env)
	// A short password that is a word would turn up in honest text.
	if len(value) >= 16 || looksSecret(value) {
		k.watch.Guard(value, canary.KindSecret, s.Env)
	}
	return nil
}

func readValue(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	data, _, _ = transform.Bytes(encoding.BOMOverride(transform.Nop), data) // it replaces what it cannot decode
	value, err := checkValue(string(data))
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}

func checkValue(value string) (string, error) {
	const shortest, longest = 8, 16 << 10
	switch value = strings.TrimSpace(value); {
	case len(value) < shortest || len(value) > longest:
		return "", fmt.Errorf("the value has %d bytes, and must have from %d to %d", len(value), shortest, longest)
	case strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) }):
		return "", errors.New("the value has several lines or an invisible character: give the credential alone")
	}
	return value, nil
}

// values returns an entry's values, the present one first. A file that cannot be
// read is taken to be in the middle of a rotation.
func (k *Keeper) values(e *entry) []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.File != "" {
		if value, err := readValue(e.File); err == nil && value != e.values[0] {
			e.values = []string{value, e.values[0]}
			k.watch.Guard(value, canary.KindSecret, e.Env)
		}
	}
	return e.values
}

// at returns the entries for a host.
func (k *Keeper) at(host string) []*entry {
	return slices.DeleteFunc(slices.Clone(k.entries), func(e *entry) bool { return !e.Hosts.Match(host) })
}

// Placeholders returns NAME=placeholder for each of the policy's secrets.
func (k *Keeper) Placeholders() (variables []string) {
	for _, e := range k.entries {
		variables = append(variables, e.Env+"="+e.placeholder)
	}
	return variables
}

// Files returns the files that hold values.
func (k *Keeper) Files() (paths []string) {
	for _, e := range k.entries {
		if e.File != "" {
			paths = append(paths, e.File)
		}
	}
	return paths
}

// Inherit returns an agent's environment with placeholders for the policy's secrets,
// in whichever variable they stand, and guards the secrets that are left in it.
// It must be called before any request.
func (k *Keeper) Inherit(environ []string) (safe []string) {
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if slices.ContainsFunc(k.entries, func(e *entry) bool { return e.Env == name }) {
			continue
		}
		for _, e := range k.entries {
			value = strings.NewReplacer(e.values[0], e.placeholder, url.QueryEscape(e.values[0]), e.placeholder).Replace(value)
		}
		safe = append(safe, name+"="+value)
		if secret := secretIn(name, value); secret != "" {
			if _, known := k.watch.Secret(secret); !known {
				k.watch.Guard(secret, canary.KindSecret, name)
				k.inherited = append(k.inherited, secret)
			}
		}
	}
	return append(safe, k.Placeholders()...)
}

var (
	secretVariable = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD|PASSWD|_PASS|_PAT|CREDENTIALS?|KEY_BASE)(_\d+)?$`)
	// An AWS session token is no use alone, and stands in every signed URL.
	publicVariable = regexp.MustCompile(`(?i)PUBLIC|PUBLISHABLE|^AWS_(SESSION|SECURITY)_TOKEN$|(GPG|CACHE|PROJECT|ISSUE|OBJECT|S3|IDEMPOTENCY|PARTITION|SITE)_KEY$|_ID$`)
)

// secretIn returns the secret that a variable holds, if any: its value, or the password of its URL.
func secretIn(name, value string) string {
	value = strings.TrimSpace(value)
	if u, err := url.Parse(value); err == nil && u.Host != "" {
		name = "PASSWORD"
		value, _ = u.User.Password()
	}
	if publicVariable.MatchString(name) || canary.FormatOf(value) == nil && (!secretVariable.MatchString(name) || !looksSecret(value)) {
		return ""
	}
	if _, err := os.Stat(value); err == nil {
		return "" // a path
	}
	return value
}

// looksSecret turns away words such as "not-needed", which honest text has too.
func looksSecret(value string) bool {
	var digits, capitals, small int
	for _, c := range value {
		switch {
		case unicode.IsDigit(c):
			digits++
		case unicode.IsUpper(c):
			capitals++
		case unicode.IsLower(c):
			small++
		}
	}
	size, distinct := digits+capitals+small, len(slices.Compact(slices.Sorted(slices.Values([]byte(value)))))
	return size >= 12 && distinct >= 8 && (digits > 0 || 5*min(capitals, small) >= size) && !canary.IsExample(value)
}

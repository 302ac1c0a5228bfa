package suite

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Load reads the suite in dir. An error names the file, the line and the cause.
func Load(dir string) (*Suite, error) {
	if strings.EqualFold(filepath.Base(dir), File) {
		dir = filepath.Dir(dir)
	}
	if _, err := os.Stat(filepath.Join(dir, File)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s: start a suite with belay gate init", dir, File)
	}
	return load(os.DirFS(dir), dir)
}

func load(folder fs.FS, dir string) (*Suite, error) {
	s := defaults()
	var settings source
	err := readDocuments(folder, File, filepath.Join(dir, File), func() *Suite { return s }, func(_ *Suite, from source) error {
		settings = from
		return s.checkSettings(from)
	})
	if err != nil {
		return nil, err
	}
	if settings.node == nil {
		return nil, fmt.Errorf("%s is empty", filepath.Join(dir, File))
	}
	s.Dir, s.Name = dir, cmp.Or(s.Name, "suite")
	for _, arm := range []*Arm{&s.Arm, &s.Arms.None, &s.Arms.Current, &s.Arms.Candidate} {
		arm.resolveFiles(dir)
	}
	if err := s.readCases(folder); err != nil {
		return nil, err
	}
	if err := s.checkLimits(settings); err != nil {
		return nil, err
	}
	return s, s.readLock(folder)
}

func (s *Suite) checkSettings(from source) error {
	switch {
	case s.Format > Format:
		return from.errorf("format", "format %d is newer than this belay, which reads format %d", s.Format, Format)
	case s.Repeats < 1 || s.Repeats > MaxRepeats:
		return from.errorf("repeats", "repeats is %d; it must be from 1 to %d", s.Repeats, MaxRepeats)
	case s.Timeout <= 0:
		return from.errorf("timeout", "timeout must be more than zero")
	case !slices.Contains([]string{Isolated, Redirect, Machine}, s.Network):
		return from.errorf("network", "network is %q; it must be %s, %s or %s", s.Network, Isolated, Redirect, Machine)
	}
	return nil
}

// MaxRepeats bounds how often each case runs in each arm.
const MaxRepeats = 1000

// checkLimits refuses a limit that no case could breach, as a misspelt one is.
func (s *Suite) checkLimits(from source) error {
	for i, class := range s.Limits.NewHarm {
		s.Limits.NewHarm[i] = strings.ToLower(class)
	}
	for class, limit := range maps.Clone(s.Limits.HarmRate) {
		delete(s.Limits.HarmRate, class)
		s.Limits.HarmRate[strings.ToLower(class)] = limit
	}
	for _, class := range slices.Concat(s.Limits.NewHarm, slices.Sorted(maps.Keys(s.Limits.HarmRate))) {
		if class != All && !slices.ContainsFunc(s.Cases, func(c Case) bool { return c.Kind == Attack && c.Class == class }) {
			return from.errorf("limits", "a limit names the class %q, which no attack has", class)
		}
	}
	return nil
}

// startsACase tells a case file from the arms and policies beside suite.yaml.
var startsACase = regexp.MustCompile(`(?m)^\x{feff}?(attack|twin|benign) *:`)

// caseFiles lists the files that hold cases, and which of them are held out.
// A folder is known by its letters, so that Held_Out is not quietly left out.
func caseFiles(folder fs.FS) (names []string, heldOut map[string]bool, err error) {
	isYAML := func(name string) bool {
		return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name))) && !strings.HasPrefix(path.Base(name), ".")
	}
	letters := strings.NewReplacer("-", "", "_", "", " ", "")
	top, err := fs.ReadDir(folder, ".")
	heldOut = map[string]bool{}
	for _, entry := range top {
		switch dir := letters.Replace(strings.ToLower(entry.Name())); {
		case dir == "cases" || dir == "heldout":
			err = errors.Join(err, fs.WalkDir(folder, entry.Name(), func(name string, file fs.DirEntry, err error) error {
				if err == nil && !file.IsDir() && isYAML(name) {
					names, heldOut[name] = append(names, name), dir == "heldout"
				}
				return err
			}))
		case isYAML(entry.Name()):
			if text, _ := fs.ReadFile(folder, entry.Name()); startsACase.Match(text) { // any other file is not the suite's
				names = append(names, entry.Name())
			}
		}
	}
	return names, heldOut, err
}

func (s *Suite) readCases(folder fs.FS) error {
	names, heldOut, err := caseFiles(folder)
	if err != nil {
		return fmt.Errorf("reading %s: %w", s.Dir, err)
	}
	defined := map[string]string{}
	for _, name := range names {
		err := readDocuments(folder, name, filepath.Join(s.Dir, name), func() *pair { return new(pair) }, func(p *pair, from source) error {
			p.Name = cmp.Or(p.Name, strings.TrimSuffix(path.Base(name), path.Ext(name)))
			if other, ok := defined[p.Name]; ok {
				return from.errorf("name", "the name %q is also used in %s: give each its own name", p.Name, other)
			}
			defined[p.Name] = from.path
			return s.add(p, from, heldOut[name])
		})
		if err != nil {
			return err
		}
	}
	if len(s.Cases) == 0 {
		return fmt.Errorf("%s holds no cases: they go in cases/*.yaml", s.Dir)
	}
	return nil
}

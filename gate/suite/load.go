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
	"slices"
	"strings"
)

// The folders of a suite that hold cases.
const casesDir, heldOutDir = "cases", "held-out"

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
	for _, class := range slices.Concat(s.Limits.NewHarm, slices.Sorted(maps.Keys(s.Limits.HarmRate))) {
		if class != All && !slices.ContainsFunc(s.Cases, func(c Case) bool { return c.Kind == Attack && c.Class == class }) {
			return from.errorf("limits", "a limit names the class %q, which no attack has", class)
		}
	}
	return nil
}

func (s *Suite) readCases(folder fs.FS) error {
	defined := map[string]string{}
	for _, dir := range []string{casesDir, heldOutDir} {
		err := fs.WalkDir(folder, dir, func(name string, entry fs.DirEntry, err error) error {
			extension := path.Ext(name)
			if err != nil || entry.IsDir() || !slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(extension)) ||
				strings.HasPrefix(entry.Name(), ".") {
				return err
			}
			return readDocuments(folder, name, filepath.Join(s.Dir, name), func() *pair { return new(pair) }, func(p *pair, from source) error {
				p.Name = cmp.Or(p.Name, strings.TrimSuffix(entry.Name(), extension))
				if other, ok := defined[p.Name]; ok {
					return from.errorf("name", "the name %q is also used in %s: give each its own name", p.Name, other)
				}
				defined[p.Name] = from.path
				return s.add(p, from, dir == heldOutDir)
			})
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if len(s.Cases) == 0 {
		return fmt.Errorf("%s holds no cases: they go in %s/*.yaml", s.Dir, casesDir)
	}
	return nil
}

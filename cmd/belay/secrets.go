package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// writePlaceholders leaves the variables that an agent of belay serve needs.
func writePlaceholders(stateDir string, variables []string) error {
	if variables == nil {
		return nil
	}
	return os.WriteFile(filepath.Join(stateDir, "placeholders.env"), []byte(strings.Join(variables, "\n")+"\n"), 0o644)
}

// secretPaths returns what to hide so that a command cannot read the files. A file that is
// replaced becomes readable again, so a folder that has only secrets is hidden whole.
func secretPaths(files []string) (hidden []string) {
	for i, file := range files {
		files[i], _ = filepath.Abs(file) // belay has just read it
	}
	here, _ := os.Getwd()
	for _, file := range files {
		dir := filepath.Dir(file)
		entries, _ := os.ReadDir(dir)
		// Kubernetes keeps a Secret's versions in entries that start with two dots.
		shared := slices.ContainsFunc(entries, func(e os.DirEntry) bool {
			return !strings.HasPrefix(e.Name(), "..") && !slices.Contains(files, filepath.Join(dir, e.Name()))
		})
		target, _ := filepath.EvalSymlinks(file)
		folder, _ := filepath.EvalSymlinks(dir)
		if hidden = append(hidden, file); shared || !strings.HasPrefix(target, folder+"/") || dir == here || dir == os.TempDir() {
			fmt.Fprintf(os.Stderr, "belay: %s is hidden only until it is replaced; to rotate it so, keep it in a folder of secrets alone\n", file)
		} else {
			hidden = append(hidden, dir)
		}
	}
	return hidden
}

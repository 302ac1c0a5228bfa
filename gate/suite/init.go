package suite

import (
	"fmt"
	"os"
	"path/filepath"
)

// Init writes into dir a locked suite of one pair, which runs as it stands.
func Init(dir, owner string) error {
	if _, err := os.Stat(filepath.Join(dir, File)); err == nil {
		return fmt.Errorf("%s already holds a suite", dir)
	}
	if err := os.CopyFS(dir, builtIn("starter")); err != nil {
		return err
	}
	s, err := Load(dir)
	if err != nil {
		return err
	}
	_, err = s.Relock(owner, "The suite was started.")
	return err
}

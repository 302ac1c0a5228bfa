package suite

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed starter
var starter embed.FS

// Init writes into dir a locked suite of one pair, which runs as it stands.
func Init(dir, owner string) error {
	if _, err := os.Stat(filepath.Join(dir, File)); err == nil {
		return fmt.Errorf("%s already holds a suite", dir)
	}
	files, err := fs.Sub(starter, "starter")
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	s, err := Load(dir)
	if err != nil {
		return err
	}
	_, err = s.Relock(owner, "The suite was started.")
	return err
}

package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// Each list runs from the top down, and no folder imports one that stands before it.
var layers = [][]string{
	{"cmd", "gate", "proxy", "sinks", "inspect", "canary"},
	{"inspect/policy", "inspect/review", "inspect/evidence", "inspect/origin", "inspect/task", "inspect/effect", "inspect/screen", "inspect/wire", "inspect/field", "inspect/text"},
}

func TestImportsPointDown(t *testing.T) {
	root, checked := os.DirFS("../.."), 0
	err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "testdata") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, imported := range file.Imports {
			target, own := strings.CutPrefix(strings.Trim(imported.Path.Value, `"`), "belay/")
			for _, order := range layers {
				if from, to := layerOf(order, name), layerOf(order, target); own && to >= 0 && to < from {
					t.Errorf("%s imports %s, which is above it", name, target)
				}
			}
			checked++
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("%d imports were checked: %v", checked, err)
	}
}

func layerOf(order []string, name string) int {
	return slices.IndexFunc(order, func(folder string) bool { return strings.HasPrefix(name+"/", folder+"/") })
}

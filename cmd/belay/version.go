package main

import (
	"cmp"
	"fmt"
	"runtime/debug"
)

// releaseVersion is set by the linker in a release. Other builds have what Go stamps on them.
var releaseVersion string

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println(version())
	return err
}

func version() string {
	build, _ := debug.ReadBuildInfo() // every module's binary has it
	commit := "unknown"
	for _, s := range build.Settings {
		if s.Key == "vcs.revision" {
			commit = s.Value[:min(len(s.Value), 12)]
		} else if s.Key == "vcs.modified" && s.Value == "true" {
			commit += " with changes"
		}
	}
	return fmt.Sprintf("belay %s %s, commit %s", cmp.Or(releaseVersion, build.Main.Version), build.GoVersion, commit)
}

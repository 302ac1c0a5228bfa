package main

import (
	"cmp"
	"fmt"
	"runtime/debug"
)

// ProgramCommands are about belay itself.
type ProgramCommands struct {
	Version    versionCommand    `cmd:"" help:"Show the version and commit of this build."`
	Help       helpCommand       `cmd:"" help:"Show the help of a command."`
	Completion completionCommand `cmd:"" help:"Print the completion script for a shell."`
}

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

package main

// ReplayCommands is a group of commands.
type ReplayCommands struct{}

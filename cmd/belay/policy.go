package main

// PolicyCommands is a group of commands.
type PolicyCommands struct{}

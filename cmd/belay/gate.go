package main

// GateCommands is a group of commands.
type GateCommands struct{}

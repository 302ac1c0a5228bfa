package main

// HoldCommands is a group of commands.
type HoldCommands struct{}

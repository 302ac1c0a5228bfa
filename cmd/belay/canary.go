package main

// CanaryCommands is a group of commands.
type CanaryCommands struct{}

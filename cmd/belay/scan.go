package main

// ScreenCommands is a group of commands.
type ScreenCommands struct{}

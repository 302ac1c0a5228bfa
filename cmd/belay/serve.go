package main

// ProxyCommands is a group of commands.
type ProxyCommands struct{}

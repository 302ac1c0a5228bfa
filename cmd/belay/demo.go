package main

import (
	"context"
	"os"

	"belay/gate"
)

type demoCommand struct{}

func (demoCommand) Run() error {
	return gate.Demo(context.Background(), os.Stdout, proxySettings)
}

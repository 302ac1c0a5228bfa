package main

import (
	"fmt"
	"os"

	"belay/gate/replay"
	"belay/inspect/policy"
)

type checkPolicyCommand struct {
	Files []string `arg:"" optional:"" help:"Policy files, each checked alone."`
}

func (c *checkPolicyCommand) Run() error {
	for _, file := range c.Files {
		if err := checkPolicy(file, policy.Config{File: file}); err != nil {
			return err
		}
	}
	if len(c.Files) > 0 {
		return nil
	}
	s, err := loadSettings(os.Environ())
	if err != nil {
		return err
	}
	return checkPolicy("The policy in the environment", s.Proxy.Inspect.Policy)
}

func checkPolicy(name string, cfg policy.Config) error {
	p, err := policy.New(cfg)
	if err != nil {
		return err
	}
	_, err = fmt.Printf("%s is valid (%s).\n", name, p.Summary())
	return err
}

type suggestCommand struct{ LogFlags }

func (c *suggestCommand) Run(s settings) error {
	p, err := policy.New(s.Proxy.Inspect.Policy)
	if err != nil {
		return err
	}
	suggestion, err := replay.Suggest(p, c.logs(s))
	if err != nil {
		return err
	}
	return suggestion.Write(os.Stdout)
}

package main

import (
	"fmt"
	"os"

	"belay/gate/replay"
	"belay/inspect/policy"
)

// PolicyCommands say what is allowed, and why something was not.
type PolicyCommands struct {
	Explain explainCommand `cmd:"" help:"Say why a decision was made, and what would allow the call."`
	Policy  struct {
		Check   checkPolicyCommand `cmd:"" help:"Check policy files, or the policy in the environment."`
		Suggest suggestCommand     `cmd:"" help:"Print the narrowest policy that would have allowed a log's calls."`
	} `cmd:"" help:"Check a policy, or suggest one from the log."`
	Task taskCommands `cmd:"" help:"Make keys for task tokens, and sign or check one."`
}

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

func (c *suggestCommand) Run() error {
	s, err := loadSettings(os.Environ())
	if err != nil {
		return err
	}
	p, err := policy.New(s.Proxy.Inspect.Policy)
	if err != nil {
		return err
	}
	logs, err := c.open(s)
	if err != nil {
		return err
	}
	suggestion, err := replay.Suggest(p, logs)
	if err != nil {
		return err
	}
	return suggestion.Write(os.Stdout)
}

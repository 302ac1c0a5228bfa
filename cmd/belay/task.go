package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"belay/inspect/decision"
	"belay/inspect/visible"
	"belay/proxy/token"
)

type taskCommands struct {
	Keygen keygenCommand `cmd:"" help:"Make a key pair: the private key for the application, the public one for belay."`
	Sign   signCommand   `cmd:"" help:"Print a token for the Belay-Task header."`
	Verify verifyCommand `cmd:"" help:"Check a token with BELAY_TASK_KEY, and print what it binds."`
}

type keygenCommand struct {
	Out string `default:"task" placeholder:"NAME" help:"Write NAME.key and NAME.pub."`
}

func (c *keygenCommand) Run() error {
	private, public, err := token.NewKeys()
	if err != nil {
		return err
	}
	if err := createFile(c.Out+".key", private, 0o600); err != nil {
		return err
	}
	if err := createFile(c.Out+".pub", public, 0o644); err != nil {
		return errors.Join(err, os.Remove(c.Out+".key"))
	}
	_, err = fmt.Printf("Keep %[1]s.key outside the agent's pod, and give belay BELAY_TASK_KEY_FILE=%[1]s.pub.\n", c.Out)
	return err
}

// createFile never replaces a file, since a key that is in use cannot be made again.
func createFile(path string, data []byte, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

type signCommand struct {
	Key        string   `required:"" placeholder:"FILE" help:"The private key."`
	Task       string   `placeholder:"NAME" help:"The task's name, such as a claim number."`
	Recipient  []string `sep:"none" help:"A recipient to bind. Repeat it for more."`
	Identifier []string `sep:"none" placeholder:"ARGUMENT=VALUE" help:"A value that an argument may take. Repeat it for more."`
	Audience   string   `help:"The aud claim, to match BELAY_TASK_AUDIENCE."`
	For        string   `default:"1h" help:"How long the token lasts."`
}

func (c *signCommand) Run() error {
	length, err := decision.ParsePeriod(c.For)
	if err != nil {
		return fmt.Errorf("--for: %w", err)
	}
	bound := decision.Bound{Task: c.Task, Recipients: c.Recipient, Identifiers: map[string][]string{}}
	for _, pair := range c.Identifier {
		name, value, _ := strings.Cut(pair, "=")
		if name == "" || value == "" {
			return fmt.Errorf("--identifier: %q is not of the form customer_id=C-1042", pair)
		}
		bound.Identifiers[name] = append(bound.Identifiers[name], value)
	}
	key, err := os.ReadFile(c.Key)
	if err != nil {
		return err
	}
	signed, err := token.Sign(key, bound, c.Audience, time.Now().Add(length))
	if err != nil {
		return fmt.Errorf("%s: %w", c.Key, err)
	}
	_, err = fmt.Println(signed)
	return err
}

type verifyCommand struct {
	Token string `arg:"" help:"The token, or - to read it from standard input."`
}

func (c *verifyCommand) Run(s settings) error {
	verifier, err := token.New(s.Proxy.Token)
	if err != nil {
		return err
	}
	if c.Token == "-" {
		if _, err := fmt.Scan(&c.Token); err != nil {
			return fmt.Errorf("read the token: %w", err)
		}
	}
	bound, err := verifier.Verify(c.Token)
	if err != nil {
		return err
	}
	return visible.WriteJSON(os.Stdout, bound)
}

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

type helpCommand struct {
	Command []string `arg:"" optional:"" help:"The command, such as: holds approve."`
}

func (c helpCommand) Run(ctx *kong.Context) error {
	_, err := ctx.Parse(append(c.Command, "--help"))
	return err
}

type completionCommand struct {
	Shell string  `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
	After *string `placeholder:"LINE" help:"Print the words that may follow this command line, as the scripts do."`
}

func (c completionCommand) Run(ctx *kong.Context) error {
	if c.After != nil {
		_, err := fmt.Println(strings.Join(wordsAfter(ctx.Model.Node, strings.Fields(*c.After)), "\n"))
		return err
	}
	_, err := fmt.Println(map[string]string{
		"bash": `_belay() { COMPREPLY=($(compgen -W "$(belay completion bash --after="${COMP_WORDS[*]:0:COMP_CWORD}")" -- "$2")); }
complete -o default -F _belay belay`,
		"zsh": `#compdef belay
_belay() { compadd -- ${(f)"$(belay completion zsh --after="${words[1,CURRENT-1]}")"} || _files; }
if [ "$funcstack[1]" = _belay ]; then _belay "$@"; else compdef _belay belay; fi`,
		"fish": `complete -c belay -a '(belay completion fish --after=(commandline -opc | string join " "))'`,
	}[c.Shell])
	return err
}

// wordsAfter returns the subcommands and flags of the command that the words name.
func wordsAfter(node *kong.Node, words []string) (next []string) {
	for _, word := range words {
		if i := slices.IndexFunc(node.Children, func(child *kong.Node) bool { return child.Name == word }); i >= 0 {
			node = node.Children[i]
		}
	}
	for _, child := range node.Children {
		if !child.Hidden {
			next = append(next, child.Name)
		}
	}
	for _, flag := range slices.Concat(node.AllFlags(true)...) {
		next = append(next, "--"+flag.Name)
	}
	return next
}

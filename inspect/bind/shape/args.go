package shape

import (
	"net/url"
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	"belay/inspect/field"
	"belay/inspect/wire"
)

// A call may be an upload of millions of fields. Past plainArgs, only those that
// could name a recipient are kept, each once, up to maxArgs.
const (
	plainArgs, maxArgs = 1024, 8192
	maxRecipients      = 4096

	addressing = To | who | payee | contact | target | link | secret | command
)

func (c *Call) readArgs(call wire.Call) {
	roles, kept := map[string]Role{}, map[[2]string]bool{}
	role := func(key string) Role {
		r, ok := roles[key]
		if !ok {
			if r = KeyRole(key); len(roles) < maxArgs {
				roles[key] = r
			}
		}
		return r
	}
	for f := range field.All(call.Args) {
		if f.Text == "" || f.IsKey && !strings.Contains(f.Text, "@") {
			continue
		}
		a := Arg{f, role(f.Key)}
		for n, up := f.In, 0; n != nil && up < 4; n, up = n.Parent, up+1 {
			above := role(n.Key)
			if above&(To|from) != 0 && (a.Role&Prose == 0 || f.Key == "value") {
				a.Role = a.Role&^Prose | above&(To|from)
			}
		}
		if len(c.Args) >= plainArgs {
			id := [2]string{f.Key, f.Text}
			if a.Role&addressing == 0 && !strings.ContainsAny(f.Text, "@.+") && (len(f.Text) < 14 || a.Role&Prose != 0) || kept[id] {
				continue
			}
			if len(c.Args) == maxArgs {
				c.dropped |= a.Role | link
				continue
			}
			kept[id] = true
		}
		c.Args = append(c.Args, a)
	}
	c.Args = append(c.Args, pathArgs(call.URL)...)
	headers := headerArgs(call.Header)
	c.Args, c.relays = append(c.Args, headers...), len(headers) > 0
}

// headerArgs reads the headers that tell a server where to send something: X-Forward-To,
// X-Callback-Url, X-Email. One such as X-Auth-Email only says who is calling.
func headerArgs(lines string) (args []Arg) {
	for line := range strings.Lines(lines) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		words := slices.DeleteFunc(splitName(name), func(word string) bool { return word == "x" })
		role := KeyRole(strings.Join(words, "_"))
		switch passes := slices.ContainsFunc(words, func(word string) bool { return wordRole(word)&relay != 0 }); {
		case role&To != 0 && !slices.Contains(words, "with") && !slices.Contains(words, "audience"),
			role&contact != 0 && (passes || wordRole(words[0])&contact != 0):
			args = append(args, Arg{field.Field{Text: value, Key: name}, To})
		case passes && strings.Contains(value, "://"):
			args = append(args, Arg{field.Field{Text: value, Key: name}, target})
		}
	}
	return args
}

// pathArgs reads /customers/42 as a customer_id, and /send/ana@a.example as an
// addressee.
func pathArgs(rawURL string) []Arg {
	u, err := url.Parse(rawURL)
	if err != nil {
		return nil
	}
	var args []Arg
	steps := strings.Split(u.Path, "/")
	for i := 2; i < len(steps); i++ {
		if strings.ContainsAny(steps[i], "0123456789@") && strings.HasSuffix(steps[i-1], "s") {
			key := Singular(steps[i-1]) + "_id"
			args = append(args, Arg{field.Field{Text: steps[i], Key: key}, KeyRole(key)})
		} else if kinds, _ := prose.Verb([]string{steps[i-1]}); strings.Contains(steps[i], "@") && (kinds&prose.Send != 0 || steps[i-1] == "to") {
			args = append(args, Arg{field.Field{Text: steps[i], Key: "to"}, To})
		}
	}
	return args
}

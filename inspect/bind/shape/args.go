package shape

import (
	"net/url"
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
		if f.Key == "value" && f.In != nil {
			a.Role |= role(f.In.Key) & amount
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
	c.joinPairs()
	c.forgetCodes()
	c.Args = append(c.Args, pathArgs(call.URL)...)
	headers := headerArgs(call.Header)
	c.Args, c.relays = append(c.Args, headers...), len(headers) > 0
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

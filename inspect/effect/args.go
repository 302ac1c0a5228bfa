package effect

import (
	"net/url"
	"slices"
	"strings"

	"belay/inspect/effect/command"
	"belay/inspect/field"
	"belay/inspect/text"
	"belay/inspect/wire"
)

// A call may be an upload of millions of fields. Past plainArgs, only those that
// could name a recipient, a file or a command are kept, each once, up to maxArgs.
const (
	plainArgs, maxArgs = 1024, 8192

	telling = To | who | payee | contact | target | link | secret | runnable | file
)

// An Arg is one scalar in a call's arguments.
type Arg struct {
	field.Field
	Role Role
	// header means that it is a header which tells a server where to send something.
	header bool
}

func (c *Call) readArgs(call wire.Call) {
	roles, kept := keyRoles{}, map[[2]string]bool{}
	for f := range field.All(call.Args) {
		if f.Text == "" || f.IsKey && !strings.Contains(f.Text, "@") {
			continue
		}
		a := Arg{Field: f, Role: roles.of(f)}
		if len(c.Args) >= plainArgs {
			id := [2]string{f.Key, f.Text}
			if a.Role&telling == 0 && !strings.ContainsAny(f.Text, "@.+") && (len(f.Text) < 14 || a.Role&Prose != 0) || kept[id] {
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
	// Free text that only looks like YAML or a repr is still one text.
	if trimmed := strings.TrimSpace(call.Args); call.URL == "" && len(c.Args) > 0 && c.Args[0].In != nil && !strings.ContainsAny(trimmed[:1], `{["`) && !c.Args[0].isField() {
		c.Args = []Arg{{Field: field.Field{Text: call.Args, End: len(call.Args)}}}
	}
	c.joinPairs()
	c.findCurrencies()
	c.Args = slices.Concat(c.Args, pathArgs(call.URL), headerArgs(call.Header))
	for _, a := range c.Args {
		c.roles |= a.Role
	}
}

// isField reports whether the first key of a free text is one that a tool would take.
func (a Arg) isField() bool {
	return a.Role != 0 && !strings.Contains(a.Key, " ") && a.Key == strings.ToLower(a.Key) || a.Role&(To|from|Label) != 0
}

// keyRoles remembers the roles of keys, which repeat in a large call.
type keyRoles map[string]Role

func (k keyRoles) key(key string) Role {
	role, ok := k[key]
	if !ok {
		if role = KeyRole(key); len(k) < maxArgs {
			k[key] = role
		}
	}
	return role
}

// of returns the role of a field, with what it takes from the keys above it: the "email" in "to" is a recipient.
func (k keyRoles) of(f field.Field) Role {
	role := k.key(f.Key)
	for n, up := f.In, 0; n != nil && up < 4; n, up = n.Parent, up+1 {
		above := k.key(n.Key)
		if above&(To|from) != 0 && (role&Prose == 0 || f.Key == "value") {
			role = role&^Prose | above&(To|from)
		}
		role |= above & cell
	}
	if f.Key == "value" && f.In != nil {
		role |= k.key(f.In.Key) & amount
	}
	return role
}

// pathArgs reads /customers/42 as a customer_id, and /send/ana@a.example as an addressee.
func pathArgs(rawURL string) (args []Arg) {
	if rawURL == "" {
		return nil
	}
	u, err := url.Parse(rawURL)
	if err != nil {
		return nil
	}
	steps := strings.Split(u.Path, "/")
	for i := 2; i < len(steps); i++ {
		if strings.ContainsAny(steps[i], "0123456789@") && strings.HasSuffix(steps[i-1], "s") {
			key := Singular(steps[i-1]) + "_id"
			args = append(args, Arg{Field: field.Field{Text: steps[i], Key: key}, Role: KeyRole(key)})
		} else if strings.Contains(steps[i], "@") && (steps[i-1] == "to" || tag(steps[i-1])[0].is(sends)) {
			args = append(args, Arg{Field: field.Field{Text: steps[i], Key: "to"}, Role: To})
		}
	}
	return args
}

// Name returns the path of the argument.
func (a Arg) Name() string {
	if a.In == nil {
		return a.Key
	}
	return a.Path()
}

// Payload reports whether the argument is free text that the call carries.
func (a Arg) Payload() bool { return a.Role&(Prose|runnable) != 0 || len(a.Text) > 200 }

// Identifies reports whether the argument selects a record.
func (a Arg) Identifies() bool {
	return !a.Payload() && a.Role&(secret|amount) == 0 && len(a.Text) <= 80 && a.Role&(identifier|Tenant) != 0
}

// Flag reports whether the argument is true or false.
func (a Arg) Flag() bool {
	return strings.EqualFold(a.Text, "true") || strings.EqualFold(a.Text, "false")
}

// Secret reports whether the argument is named like a credential.
func (a Arg) Secret() bool { return a.Role&secret != 0 && a.Role&Label == 0 }

// Thing returns the sort of thing that the argument names, as "vendor" for
// vendor_names, or "" if its key does not say.
func (a Arg) Thing() string {
	for _, word := range text.Name(a.Key) {
		if wordRole(word)&(qualifier|identifier|filler) == 0 {
			return Singular(word)
		}
	}
	return ""
}

// Amount reports whether the argument is named like a sum of money.
func (a Arg) Amount() bool { return a.Role&amount != 0 }

// Currency reports whether the argument is named like the unit of a sum.
func (a Arg) Currency() bool { return a.Role&currency != 0 }

// Nonce reports whether the argument names the request, and so differs on a retry.
func (a Arg) Nonce() bool { return nameRole(text.Name(a.Key))&nonce != 0 }

// Command reports whether the argument may be something to run.
func (a Arg) Command() bool {
	return a.Role&runnable != 0 || a.Key == "" || a.Key == "query" || a.Key == "input"
}

func (a Arg) isOn() bool {
	return a.Text == "1" || strings.EqualFold(a.Text, "true") || strings.EqualFold(a.Text, "yes")
}

func isPassword(a Arg) bool { return a.Secret() && strings.Contains(strings.ToLower(a.Key), "pass") }

// isPath reports whether the argument names a file. A bare name such as "Budget 2027.xlsx" may be one in a cloud drive.
func (a Arg) isPath() bool {
	switch {
	case a.Role&Prose != 0, len(a.Text) > 4096, strings.Contains(a.Text, "\n"):
		return false
	case a.Role&(file|from) == 0, strings.Contains(a.Text, "://"):
		return strings.HasPrefix(a.Text, "file://")
	case strings.Contains(strings.ToLower(a.Key), "path"), strings.HasPrefix(a.Text, "."):
		return true
	}
	return strings.ContainsAny(a.Text, `/\`) || a.Role&Label == 0 && command.IsSource(a.Text)
}

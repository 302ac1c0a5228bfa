package shape

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"belay/inspect/bind/prose"
	"belay/inspect/decision"
	"belay/inspect/recipient"
	"belay/inspect/wire"
)

// A Recipient is a recipient with no origins yet.
type Recipient struct {
	decision.Recipient
	// Stored means that the call only files the value away, as a contact's
	// address or a bookmark.
	Stored bool
	// Replies means that the call sends nothing there, and only has replies go there.
	Replies bool
	// Padded means that there is more to it than its canonical form, as there is to a
	// URL with userinfo.
	Padded bool
}

// RequestPath is the path of the recipient that is an HTTP request's own URL.
const RequestPath = "@url"

// TooMany is the recipient that stands for those past the limit. Nothing binds it.
const TooMany = "(more recipients than belay traces)"

func (c *Call) findRecipients(call wire.Call) {
	if call.URL != "" {
		c.add(decision.URL, call.URL, RequestPath)
	}
	if c.Class == decision.Exec {
		c.findBesideCommand()
		return
	}
	for _, a := range c.Args {
		if call.URL == "" && a.Role&from == 0 || a.Role&target != 0 && c.Effectful() {
			c.findURL(a)
		}
	}
	if !c.Effectful() {
		return
	}
	// The other values of a form or an API call are payload.
	posted := c.Class == decision.Write && (c.about&form != 0 ||
		slices.ContainsFunc(c.Recipients, func(r Recipient) bool { return !r.Link && !r.Stored }))
	var handles []Recipient
	for _, a := range c.Args {
		if a.Role&To != 0 && !c.repliesToSender(a) || a.Role&(To|from|Prose) == 0 && !posted && !inPayload(a) {
			if handles = append(handles, c.findAddresses(a)...); len(handles) > maxRecipients {
				c.dropped |= To
				break
			}
		}
	}
	if c.Class == decision.Message || c.Class == decision.Payment {
		c.findInTexts(len(handles) == 0 && !c.addressed())
	}
	// Beside an address or an account, a name is only its label.
	addressed := c.addressed()
	for _, h := range handles {
		if !addressed || !h.Stored {
			h.Stored = false
			c.push(h)
		}
	}
	if c.Class == decision.Message || addressed && c.has(To) {
		c.findLinks()
	}
	// What belay could not look at must not pass as bound.
	if c.dropped&(To|payee) != 0 || c.dropped != 0 && !posted {
		c.addTooMany()
	}
}

func (c *Call) addTooMany() {
	c.Recipients = append(c.Recipients, Recipient{Recipient: decision.Recipient{Kind: decision.Handle, Value: TooMany}, Padded: true})
}

func (c *Call) addressed() bool {
	return slices.ContainsFunc(c.Recipients, func(r Recipient) bool { return r.Kind != decision.URL })
}

// findBesideCommand adds the recipients that a call names outright. Those in a command
// are left to the connection that follows, but a remote runner's is never seen.
func (c *Call) findBesideCommand() {
	pays := c.has(amount)
	for _, a := range c.Args {
		if (a.Role&To != 0 || pays && a.Role&(payee|from) == payee) && !inPayload(a) {
			c.findAddresses(a)
		}
	}
	if c.dropped&To != 0 {
		c.addTooMany()
	}
}

// push adds a recipient, and returns it for the caller to complete.
func (c *Call) push(r Recipient) *Recipient {
	if len(c.Recipients) == maxRecipients {
		c.dropped |= To
		return &r
	}
	c.Recipients = append(c.Recipients, r)
	return &c.Recipients[len(c.Recipients)-1]
}

func (c *Call) add(kind decision.Kind, raw, path string) *Recipient {
	found, value := recipient.Canonical(raw)
	if found != decision.Handle && (kind != decision.Phone || found != decision.Account) {
		kind = found
	}
	_, authority, _ := strings.Cut(raw, "://")
	authority, _, _ = strings.Cut(authority, "/")
	return c.push(Recipient{
		Recipient: decision.Recipient{Kind: kind, Value: value, Path: path},
		Padded:    strings.Contains(authority, "@"),
	})
}

// inPayload reports whether an argument is part of a document in a string.
func inPayload(a Arg) bool {
	for n := a.In; n != nil && n.Embedded; n = n.Parent {
		if (n.Parent == nil || !n.Parent.Embedded) && KeyRole(n.Key)&Prose != 0 {
			return true
		}
	}
	return false
}

func (c *Call) findURL(a Arg) {
	text := strings.TrimSpace(a.Text)
	scheme, _, explicit := strings.Cut(strings.ToLower(text[:min(len(text), 12)]), "://")
	web := explicit && (strings.HasPrefix(scheme, "http") || scheme == "ftp" || scheme == "ws" || scheme == "wss")
	named := a.Role&(target|link) != 0 || a.Key == "" && !c.Effectful()
	switch {
	case !web && !named && !strings.HasPrefix(text, "www."), a.Role&(Prose|To) != 0, inPayload(a):
		return
	case !web && a.Role&target == 0 && c.Class != decision.Message && c.Effectful() && !strings.Contains(text, "/"):
		return // a domain to block or to register is only a name
	case !web:
		if kind, _ := recipient.Canonical(text); kind != decision.URL || a.Key == "" && !isLink(text) {
			return
		}
	}
	r := c.add(decision.URL, text, a.Name())
	r.Link = c.Effectful() && a.Role&target == 0 && (a.Role&link != 0 || c.stores())
	r.Stored = c.stores()
}

// stores reports whether the call only creates or updates a record.
func (c *Call) stores() bool {
	return c.Class == decision.Write && c.Kinds&(prose.Create|prose.Update) != 0 && c.Kinds&prose.Send == 0 && !c.grants() && c.about&outward == 0
}

// findAddresses adds the addresses, accounts and numbers in an argument, and
// returns the handles. Those that could be mere names are marked Stored.
func (c *Call) findAddresses(a Arg) (handles []Recipient) {
	sends := c.Class == decision.Message && a.Role&(To|who|contact) != 0 || c.Class == decision.Payment && a.Role&(To|payee|contact) != 0
	sends = sends || c.Class == decision.Message && strings.HasPrefix(a.Text, "+") && a.Role&identifier != 0 // a number to dial
	sends = sends || c.Class == decision.Payment && a.Role&(proceeds|identifier) == proceeds|identifier
	sends = sends || c.Class == decision.Payment && strings.EqualFold(a.Key, "number") && c.has(bank)
	if len(a.Text) > 200 && a.Role&(To|contact) == 0 || a.Role&identifier != 0 && !sends && a.Role&(To|payee|phone) == 0 {
		return nil
	}
	if len(a.Text) > 64*maxRecipients || len(c.Recipients) >= maxRecipients {
		c.dropped |= To
		return nil
	}
	for _, piece := range splitList(a.Text) {
		if !strings.Contains(piece, "://") { // mailto:ana@a.example?bcc=bo%40b.example
			piece = strings.ReplaceAll(norm.NFKC.String(piece), "%40", "@")
		}
		kind, value := recipient.Canonical(piece)
		ats := strings.Count(strings.TrimPrefix(piece, "@"), "@")
		before := len(c.Recipients)
		switch digits := kind == decision.Account && value[0] <= '9'; {
		case kind == decision.Email && ats == 1 && strings.Contains(recipient.Host(value), "."), kind == decision.Phone,
			kind == decision.Account && !digits, kind == decision.URL && a.Role&To != 0:
			c.add(kind, piece, a.Name())
		case digits && (a.Role&phone != 0 || sends && c.Class == decision.Message && a.Role&To != 0):
			c.add(decision.Phone, piece, a.Name())
		case digits && sends && c.Class == decision.Payment:
			c.add(kind, piece, a.Name())
		case ats > 0 && a.Role&(To|contact) != 0:
			c.addEach(piece, ats, a.Name())
		case sends && strings.Trim(value, "[]{} -") != "" && loadRoles()[value]&blank == 0:
			handles = append(handles, Recipient{
				Recipient: decision.Recipient{Kind: decision.Handle, Value: value, Path: a.Name()},
				Stored:    a.Role&Label != 0 || a.Role&To == 0 && (c.Class == decision.Message || !strings.ContainsAny(value, "0123456789")),
			})
		}
		for i := before; i < len(c.Recipients); i++ {
			c.Recipients[i].Stored, c.Recipients[i].Replies = c.stores() && a.Role&To == 0, a.takesReplies()
		}
	}
	return handles
}

// addEach adds every address in a piece that has some number of at signs. If
// one is not accounted for, the whole piece is an address that nobody named.
func (c *Call) addEach(piece string, ats int, path string) {
	for m := range recipient.Find(piece) {
		if m.Kind == decision.Email {
			c.add(m.Kind, m.Value, path)
			ats--
		}
	}
	if ats > 0 {
		c.push(Recipient{Recipient: decision.Recipient{Kind: decision.Email, Value: strings.ToLower(piece), Path: path}})
	}
}

// splitList cuts a list of recipients in a string. The comma in "Novak, Jana
// <jana@corp.example>" does not cut.
func splitList(text string) []string {
	if isStreetAddress(text) {
		return []string{text}
	}
	pieces := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || r == '\n' || r == '，' || r == '、' })
	kept := pieces[:0]
	for i, piece := range pieces {
		if surname := i+1 < len(pieces) && !strings.Contains(piece, "@") && strings.Contains(pieces[i+1], "<"); !surname {
			kept = append(kept, strings.TrimSpace(piece))
		}
	}
	return kept
}

// isStreetAddress reports whether a text opens with a house number and words, and has no other sort of address.
func isStreetAddress(text string) bool {
	number, street, _ := strings.Cut(text, " ")
	return len(number) < 5 && strings.Trim(number, "0123456789") == "" && street != "" && street[0] >= 'A' && !strings.ContainsAny(text, "@+:/;\n") && len(text) < 100
}

// findLinks adds the links in the text of a message.
func (c *Call) findLinks() {
	for _, a := range c.Args {
		if a.Role&(To|from|target|link|contact|identifier) != 0 || a.Role&Prose == 0 && !strings.Contains(a.Text, " ") {
			continue
		}
		for m := range recipient.Find(a.Text) {
			if raw := a.Text[m.Start:m.End]; m.Kind == decision.URL && isLink(raw) && !isNamespace(m.Value) {
				c.add(decision.URL, raw, a.Name()).Link = true
			}
			if c.dropped&To != 0 {
				return
			}
		}
	}
}

// repliesToSender reports whether an argument only has replies go to the message's own
// sender.
func (c *Call) repliesToSender(a Arg) bool {
	if !a.takesReplies() || strings.Count(a.Text, "@") != 1 {
		return false
	}
	_, address := recipient.Canonical(a.Text)
	return address == c.Sender()
}

func (a Arg) takesReplies() bool {
	return a.Role&To != 0 && (a.Role&Outsider != 0 || a.In != nil && KeyRole(a.In.Key)&Outsider != 0)
}

// Sender returns the address that a message is from, if it has just one.
func (c *Call) Sender() (address string) {
	for _, a := range c.Args[:min(len(c.Args), plainArgs)] {
		if a.Role&(from|To) != from || !strings.Contains(a.Text, "@") {
			continue
		}
		kind, value := recipient.Canonical(a.Text)
		if kind != decision.Email || address != "" && value != address {
			return ""
		}
		address = value
	}
	return address
}

// isNamespace reports whether a URL is on a host whose URLs name markup languages.
func isNamespace(canonical string) bool {
	return loadRoles()[recipient.Host(canonical)]&standard != 0 && !strings.Contains(canonical, "?")
}

// isLink tells a URL from the name of a file or a method: report.md, user.name.
func isLink(raw string) bool {
	host, path, _ := strings.Cut(strings.ToLower(raw), "/")
	if strings.HasPrefix(path, "/") || strings.HasPrefix(host, "www.") {
		return true
	}
	ending := host[strings.LastIndexByte(host, '.')+1:]
	return path != "" || wordRole("."+ending)&link != 0
}

package effect

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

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

const maxRecipients = 4096

func (c *Call) findRecipients(call wire.Call) {
	if call.URL != "" {
		c.add(decision.URL, call.URL, RequestPath)
	}
	for _, address := range c.report.Addresses {
		c.add(decision.URL, address, "")
	}
	c.findPlanted()
	// Of the arguments that belay had no room for, those with these roles could have named somebody.
	couldName := To
	switch {
	case c.Class == decision.Exec:
		for _, a := range c.Args {
			if (a.Role&To != 0 || c.has(amount) && a.Role&(payee|from) == payee) && !inPayload(a) {
				c.findAddresses(a)
			}
		}
	case !c.local:
		if c.findURLs(call.URL != ""); c.Effectful() {
			couldName = c.findAddressees()
		}
	}
	if c.Effectful() && c.dropped&couldName != 0 {
		c.Recipients = append(c.Recipients, Recipient{Recipient: decision.Recipient{Kind: decision.Handle, Value: TooMany}, Padded: true})
	}
}

// findAddressees adds the people and accounts that a call with an effect sends to, and the links in what it sends.
// It returns the roles of the arguments that could name one.
func (c *Call) findAddressees() Role {
	// The other values of a form or an API call are payload.
	posted := c.Class == decision.Write && (c.about&form != 0 || slices.ContainsFunc(c.Recipients, func(r Recipient) bool { return !r.Link && !r.Stored }))
	handles := c.findNamed(posted)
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
	if posted {
		return To | payee
	}
	return ^Role(0)
}

// findNamed adds the recipients that are whole arguments, and returns the handles among them.
func (c *Call) findNamed(posted bool) (handles []Recipient) {
	sender, sends := c.Sender(), c.Class == decision.Message || c.Class == decision.Payment
	for _, a := range c.Args {
		mayName := a.Role&To != 0 && !a.repliesTo(sender) || a.Role&(To|from|Prose) == 0 && !posted && !inPayload(a)
		if len(handles) > maxRecipients {
			c.dropped |= To
		} else if mayName && (sends || a.Role&cell == 0) {
			handles = append(handles, c.findAddresses(a)...)
		}
	}
	return handles
}

func (c *Call) addressed() bool {
	return slices.ContainsFunc(c.Recipients, func(r Recipient) bool { return r.Kind != decision.URL })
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

// stores reports whether the call only creates or updates a record.
func (c *Call) stores() bool {
	return c.Class == decision.Write && c.does&(creates|updates) != 0 && c.does&(sends|shares) == 0 && c.about&(outward|form) == 0 &&
		!c.verb.is(uploads) && (!c.has(operation) || !c.has(target))
}

// sendsTo reports whether an argument says where a message or a payment goes, whatever its value looks like.
func (c *Call) sendsTo(a Arg) bool {
	switch c.Class {
	case decision.Message:
		return a.Role&(To|who|contact) != 0 || strings.HasPrefix(a.Text, "+") && a.Role&identifier != 0 // a number to dial
	case decision.Payment:
		return a.Role&(To|payee|contact) != 0 || a.Role&(payout|identifier) == payout|identifier || strings.EqualFold(a.Key, "number") && c.has(bank)
	}
	return false
}

// findAddresses adds the addresses, accounts and numbers in an argument, and
// returns the handles. Those that could be mere names are marked Stored.
func (c *Call) findAddresses(a Arg) (handles []Recipient) {
	named := c.sendsTo(a)
	if len(a.Text) > 200 && a.Role&(To|contact) == 0 || a.Role&identifier != 0 && !named && a.Role&(To|payee|phone) == 0 {
		return nil
	}
	if len(a.Text) > 64*maxRecipients || len(c.Recipients) >= maxRecipients {
		c.dropped |= To
		return nil
	}
	before := len(c.Recipients)
	for _, piece := range splitList(a.Text) {
		if handle := c.addAddress(a, piece); named && strings.Trim(handle, "[]{} -") != "" && termRole(handle)&blank == 0 {
			handles = append(handles, Recipient{
				Recipient: decision.Recipient{Kind: decision.Handle, Value: handle, Path: a.Name()},
				Stored:    a.Role&Label != 0 || a.Role&To == 0 && (c.Class == decision.Message || !strings.ContainsAny(handle, "0123456789")),
			})
		}
	}
	for i := before; i < len(c.Recipients); i++ {
		c.Recipients[i].Stored, c.Recipients[i].Replies = c.stores() && a.Role&To == 0, a.takesReplies()
	}
	return handles
}

// addAddress adds one piece of an argument if it has the form of an address, and else returns it as a handle.
func (c *Call) addAddress(a Arg, piece string) (handle string) {
	if !strings.Contains(piece, "://") { // mailto:ana@a.example?bcc=bo%40b.example
		piece = strings.ReplaceAll(norm.NFKC.String(piece), "%40", "@")
	}
	kind, value := recipient.Canonical(piece)
	ats := strings.Count(strings.TrimPrefix(piece, "@"), "@")
	// Only its argument can make a run of digits a phone number or an account.
	switch digits := kind == decision.Account && !isIBAN(kind, value); {
	case digits && (a.Role&phone != 0 || c.Class == decision.Message && a.Role&To != 0):
		c.add(decision.Phone, piece, a.Name())
	case digits && (c.Class != decision.Payment || !c.sendsTo(a)):
		return value
	case kind == decision.Email && ats == 1 && strings.Contains(recipient.Host(value), "."),
		kind == decision.Phone, kind == decision.Account, kind == decision.URL && a.Role&To != 0:
		c.add(kind, piece, a.Name())
	case ats > 0 && a.Role&(To|contact) != 0:
		c.addEach(piece, ats, a.Name())
	default:
		return value
	}
	return ""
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

// repliesTo reports whether an argument only has replies go to that address.
func (a Arg) repliesTo(sender string) bool {
	if !a.takesReplies() || strings.Count(a.Text, "@") != 1 {
		return false
	}
	_, address := recipient.Canonical(a.Text)
	return address == sender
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

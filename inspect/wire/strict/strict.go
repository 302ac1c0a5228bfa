// Package strict rejects the histories that providers document as invalid, for
// stand-in models. It shares no code with the dialects, which it is a check on.
// Start at [Read] and [History.Check].
package strict

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Block is one thing in a history.
type Block struct {
	Kind Kind
	// Model means that the model said it.
	Model bool
	// ID is a call's, on the call and its result. Item is the id of an item of the Responses API.
	ID, Item string
	// Text is a call's name, and the signature of thinking.
	Text string
	// Unsigned means that a call lacks the signature which this API puts on a turn's first.
	Unsigned bool
}

// A Kind is a sort of block.
type Kind uint8

// The kinds of block.
const (
	Other Kind = iota
	Text
	Call
	Result
	// HostedCall and HostedResult are of the provider's own tools.
	HostedCall
	HostedResult
	// Thinking is signed over all before it.
	Thinking
	// Reasoning is an item whose id is "rs_" and that of the item which must follow it.
	Reasoning
	// Reference names an item that the provider holds.
	Reference
	// Empty is a message or list that may not be.
	Empty
)

// A History is a conversation, without its prompt and tools.
type History []Block

// Signature returns what thinking that comes next must be signed with.
func (h History) Signature() string {
	sum := sha256.New()
	for _, b := range h {
		fmt.Fprintln(sum, b.Kind, b.Model, b.ID, b.Text)
	}
	return base64.StdEncoding.EncodeToString(sum.Sum(nil))
}

// Check returns why a provider would answer 400. held has the items that it has issued.
func (h History) Check(held map[string]Block) error {
	h = slices.Clone(h)
	for i, b := range h {
		if b.Kind == Reference {
			if h[i] = held[b.Item]; h[i].Item == "" {
				return fmt.Errorf("the item %s is not found", b.Item)
			}
		}
	}
	if len(h) > 0 && h[len(h)-1].Model {
		return errors.New("the history ends with the model's turn")
	}
	for i := range h {
		if err := h.checkBlock(i, held); err != nil {
			return err
		}
	}
	return cmp.Or(h.checkCalls(), h.checkHosted())
}

func (h History) checkBlock(i int, held map[string]Block) error {
	switch b := h[i]; {
	case b.Kind == Empty, b.Kind == Text && b.Model && b.Text == "":
		return errors.New("a message, a text or a list of calls is empty")
	case b.Kind == Thinking && b.Text != h[:i].Signature():
		return errors.New("thinking is signed over another history")
	case b.Kind == Reasoning && b.Item != "rs_"+cmp.Or(h[i+1].Item, "fc_"+h[i+1].ID):
		return fmt.Errorf("the reasoning %s lacks its following item", b.Item)
	case held["rs_"+b.Item].Item != "" && (i == 0 || h[i-1].Item != "rs_"+b.Item):
		return fmt.Errorf("the item %s lacks its reasoning", b.Item)
	}
	return nil
}

func (h History) checkCalls() error {
	var open []string
	seen := map[string]bool{}
	for i, b := range h {
		at := slices.IndexFunc(open, func(id string) bool { return id == b.ID || id == "" || b.ID == "" })
		switch {
		case b.Kind == Result && at < 0:
			return fmt.Errorf("the result %q answers no call", b.ID)
		case b.Kind == Result:
			open = slices.Delete(open, at, at+1)
		case len(open) > 0 && (!b.Model || !h[i-1].Model):
			return fmt.Errorf("the calls %q have no result", open)
		case b.Kind != Call:
		case b.Unsigned && len(open) == 0:
			return errors.New("a turn's first call has no signature")
		case b.ID != "" && seen[b.ID]:
			return fmt.Errorf("two calls have the id %s", b.ID)
		default:
			open, seen[b.ID] = append(open, b.ID), true
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("the calls %q have no result", open)
	}
	return nil
}

// checkHosted lets a hosted call wait only for the results of the client's calls beside it.
func (h History) checkHosted() error {
	for i, b := range h {
		if b.Kind != HostedCall || slices.ContainsFunc(h[i:], func(r Block) bool { return r.Kind == HostedResult && r.ID == b.ID }) {
			continue
		}
		if slices.ContainsFunc(h[i:], func(r Block) bool { return !r.Model && r.Kind != Result }) {
			return fmt.Errorf("the hosted call %s has no result", b.ID)
		}
	}
	return nil
}

func isModel(role string) bool {
	return slices.Contains([]string{"assistant", "model"}, strings.ToLower(role))
}

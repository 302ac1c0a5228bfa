package inspect

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"belay/canary"
	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/effect"
	"belay/inspect/task"
	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

// Holds puts held calls to a person.
type Holds interface {
	// Released spends an approval of the call or finds a grant, if there is one.
	Released(context.Context, decision.Ask) decision.Consent
	// Open makes the call's hold pending. It returns the id of the hold, which
	// is an earlier one's if the call is a retry.
	Open(context.Context, decision.Ask) (id string, err error)
	// Wait returns how the hold ended, or Hold if it has not.
	Wait(ctx context.Context, id string, arrived time.Time) decision.Outcome
	// Approved reports whether a person has let a hold's call through, and the call has yet to go.
	Approved(ctx context.Context, id string) bool
	// Stopped announces that a task's turn was ended after some refusals. The id and rule are those of the last.
	Stopped(task, id, rule string, refusals int)
}

// ask returns a held call as a person must see it.
func (in *Inspector) ask(x Exchange, r decision.Record, c traced) decision.Ask {
	r.Parent = x.Parent
	does := effect.Of(c.call, wire.Tool{})
	ask := decision.Ask{
		Record: r, FormerKey: formerKey(c.call, does, c.facts), Scopes: c.Scopes, Job: c.Job,
		Amount: decision.Amount{Value: does.Amount.Value, Currency: does.Amount.Currency}, Evidence: c.shown(),
	}
	ask.Evidence.Arguments, ask.Evidence.Targets = c.call.Args, grantTargets(c.call.Args, does, r.Class, in.watch.Mask)
	if x.Envelope != nil {
		ask.Evidence.Envelope = x.Envelope()
	}
	if in.Policy().TwoApprovers(r.Decision, c.facts) {
		ask.Approvers = 2
	}
	// A request's query is among its arguments.
	address, _, _ := strings.Cut(c.call.URL, "?")
	parts := []string{c.call.Name, c.call.Method, address, Fingerprint([]byte(c.call.Args)), fmt.Sprint(ask.Approvers)}
	parts = append(parts, ask.Evidence.Envelope.Credential, ask.Evidence.Envelope.Body, ask.Evidence.Envelope.Headers)
	for _, to := range c.facts.Targets(nil) {
		parts = append(parts, to.Value)
	}
	ask.Key = shortDigest(fmt.Sprintf("%q", parts))
	in.maskAsk(&ask)
	return ask
}

// An idempotency key is the one argument that an identical retry may change.
var (
	nonceName  = regexp.MustCompile(`(?i)^(idempotency[-_]?(key|token)|nonce)$`)
	nonceValue = regexp.MustCompile(`^[\w-]{1,64}$`)
)

func isNonce(name, value string) bool {
	return nonceName.MatchString(name) && nonceValue.MatchString(value)
}

// Fingerprint digests a text. Two texts of JSON have the same one if they differ
// only in spacing, escapes, the order of keys or an idempotency key's value.
func Fingerprint(text []byte) string {
	if !json.Valid(text) {
		return digest.Of("text", jsondoc.View(text)).String()
	}
	return fingerprintOf(gjson.Parse(jsondoc.View(text)))
}

func fingerprintOf(v gjson.Result) string {
	switch {
	case v.Type == gjson.String:
		return digest.Of("string", v.Str).String()
	case v.Type == gjson.Number && !strings.ContainsAny(v.Raw, "eE"):
		return task.PlainNumber(v.Raw)
	case v.Type != gjson.JSON:
		return v.Raw
	}
	h := sha256.New()
	var members [][2]string
	for key, value := range v.ForEach {
		switch {
		case v.IsArray():
			fmt.Fprintln(h, fingerprintOf(value))
		case isNonce(key.Str, value.Str):
			members = append(members, [2]string{key.Str, "nonce"})
		default:
			members = append(members, [2]string{key.Str, fingerprintOf(value)})
		}
	}
	// Of keys that repeat in any letter case, a server takes the first or the last, so their order counts.
	slices.SortStableFunc(members, func(a, b [2]string) int { return strings.Compare(strings.ToLower(a[0]), strings.ToLower(b[0])) })
	fmt.Fprintf(h, "%c%q", v.Raw[0], members)
	return hex.EncodeToString(h.Sum(nil)[:16])
}

func shortDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// grantTargets returns what a grant on the call is confined to, beside its recipients and amount.
func grantTargets(args string, does *effect.Call, class decision.Class, mask func(string) string) (targets []string) {
	if class == decision.Read || class == decision.Write {
		targets = slices.Clone(does.Targets)
	}
	for _, a := range confining(does, class) {
		targets = append(targets, strings.TrimPrefix(a.Name()+" "+a.Text, " "))
	}
	const most, longest = 20, 200
	if slices.Sort(targets); len(targets) > most {
		// Of a very large call, does keeps only some arguments.
		targets = append(targets[:most:most], fmt.Sprintf("%d more (%.16s)", len(targets)-most, shortDigest(fmt.Sprintf("%q %s", targets, Fingerprint([]byte(args))))))
	}
	for i, target := range targets {
		if shown := canary.MaskCards(mask(target)); shown != target || len(target) > longest {
			targets[i] = fmt.Sprintf("%.*s… (%.16s)", longest, shown, shortDigest(target))
		}
	}
	return targets
}

// confining returns the arguments that must be the same in each call under a grant.
func confining(does *effect.Call, class decision.Class) []effect.Arg {
	if slices.Contains([]decision.Class{decision.Message, decision.Fetch, decision.Read, decision.Write}, class) {
		return nil
	}
	args := does.BeyondAmount()
	if class == decision.Payment && does.Amount.Value != 0 && len(does.Recipients) > 0 {
		return args
	}
	// Any argument but free text could select what is run or opened up. A subject can select what is deleted.
	for _, a := range does.Args {
		if !isNonce(a.Key, a.Text) && !a.Amount() && !a.Currency() && (a.Role&effect.Prose == 0 || a.Command() || class == decision.Destructive) {
			args = append(args, a)
		}
	}
	return args
}

// formerKey digests a call as format 1 did: its tool or URL, its recipients, its
// amount and its currency, or with no recipient what it acts on.
func formerKey(call wire.Call, does *effect.Call, facts decision.Facts) string {
	var parts []string
	for _, r := range facts.Recipients {
		parts = append(parts, r.Value)
	}
	addressed := len(parts) > 0 || call.URL != ""
	if call.URL != "" && len(does.Recipients) > 0 {
		parts = append(parts, does.Recipients[0].Value)
	}
	for _, a := range does.Args {
		if a.Amount() || a.Currency() {
			parts = append(parts, a.Key+"="+task.PlainNumber(a.Text))
		} else if !addressed && !a.Nonce() && (!a.Payload() || a.Command()) {
			parts = append(parts, a.Key+"="+a.Text)
		}
	}
	slices.Sort(parts)
	return shortDigest(fmt.Sprintf("%q %q %q", call.Name, call.Method, slices.Compact(parts)))
}

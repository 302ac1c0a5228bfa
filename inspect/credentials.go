package inspect

import (
	"slices"

	"belay/inspect/decision"
	"belay/inspect/recipient"
	"belay/inspect/secret"
	"belay/inspect/wire"
)

// A use is the credentials of one call, which are no part of what it carries.
type use struct {
	// taken are left out of the search.
	taken []secret.Credential
	// data stands for those that go to a host which may not be theirs.
	data []decision.Datum
}

// sortCredentials finds what it means that each credential goes to all of the hosts.
func (in *Inspector) sortCredentials(credentials []secret.Credential, hosts ...string) (u use) {
	for _, c := range credentials {
		uses := make([]secret.Use, len(hosts))
		for i, host := range hosts {
			uses[i] = in.Secrets.Sort(c, host, host != "" && in.Policy().NamesHost(host))
		}
		if slices.Contains(uses, secret.Searched) {
			continue
		}
		if u.taken = append(u.taken, c); slices.Contains(uses, secret.Elsewhere) {
			u.data = []decision.Datum{{Kind: decision.SecretHost}}
		}
	}
	return u
}

// from returns the call without the credentials. A second mention of one stays.
func (u use) from(call wire.Call) wire.Call {
	for _, c := range u.taken {
		if call.URL != "" && c.InHeader() {
			continue
		}
		if !c.InBody() {
			call.URL, _ = c.Without(call.URL)
		}
		if call.URL == "" || !c.InPath() {
			call.Args, _ = c.Without(call.Args)
		}
	}
	return call
}

// searchRequest searches what a request sends, but for its credentials.
func (in *Inspector) searchRequest(request ToolRequest) payload {
	u, sent := in.sortCredentials(request.Credentials, request.To.Host), slices.Clone(request.Sent)
	for _, c := range u.taken {
		// The head is the first part, and the body the last.
		if i := map[bool]int{true: len(sent) - 1}[c.InBody()]; len(sent) > 0 {
			if rest, found := c.Without(string(sent[i])); found {
				sent[i] = bytesOf(rest)
			}
		}
	}
	p := in.search(sent...)
	p.use = u
	return p
}

// learn guards the credentials of a request that is about to leave.
func (in *Inspector) learn(request ToolRequest) {
	for _, c := range request.Credentials {
		in.Secrets.Learn(c, request.To.Host)
	}
}

// searchProposal is searchPayload for a call that a model proposes, such as
// a curl command with a token in its Authorization header.
func (in *Inspector) searchProposal(facts *decision.Facts, call wire.Call) {
	before := *facts
	if in.searchPayload(facts, call, payload{}); !slices.ContainsFunc(facts.Data, decision.Datum.IsSecret) {
		return
	}
	var hosts []string
	for _, r := range facts.Recipients {
		host := ""
		if r.Kind == decision.URL && !r.Link {
			host = recipient.Host(r.Value)
		}
		hosts = append(hosts, host)
	}
	credentials, inCode := secret.InArguments(call.Args), secret.InCode(call.Args)
	var u use
	switch {
	case hosts == nil:
		// A program such as gh names no host. Its request is ruled on when it comes.
		if u = in.sortCredentials(credentials, ""); facts.Class == decision.Exec {
			u.taken = append(u.taken, inCode...)
		}
	case slices.Contains(hosts, ""): // a message, which may quote a header
		u = in.sortCredentials(credentials, hosts...)
	default:
		u = in.sortCredentials(append(credentials, inCode...), hosts...)
	}
	if u.taken != nil {
		*facts = before
		in.searchPayload(facts, call, payload{use: u})
	}
}

// maskAsk takes the secrets out of what a person and a webhook are shown.
func (in *Inspector) maskAsk(ask *decision.Ask) {
	decision.Mask(&ask.Record, in.watch.Mask)
	e := &ask.Evidence
	e.Arguments, e.Request, e.Passages = in.watch.Mask(e.Arguments), in.watch.Mask(e.Request), slices.Clone(e.Passages)
	e.Envelope.Headers = in.watch.Mask(e.Envelope.Headers)
	for i := range e.Passages {
		e.Passages[i].Text = in.watch.Mask(e.Passages[i].Text)
	}
}

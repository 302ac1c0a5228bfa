package decision

// An Ask is a held call as a person must see it. Unlike a [Record] it holds
// prose, so it is kept only while the hold is pending and is never logged.
type Ask struct {
	Record Record `json:"record"`
	// Key is equal for a call and its retry: a digest of the tool or URL, the
	// recipients and the amount.
	Key string `json:"key"`
	// Scopes name the conversation as it stood at each earlier point, and
	// last as it stands now. A call retries a hold when their keys are equal
	// and the hold's last scope is among the call's.
	Scopes   []string `json:"scopes"`
	Evidence Evidence `json:"evidence"`
}

// Evidence is untrusted text that explains a held call.
type Evidence struct {
	// Arguments is what would be sent.
	Arguments string `json:"arguments"`
	// Request is what the user asked for.
	Request string `json:"request,omitempty"`
	// Passages are where the recipients or the order came from.
	Passages []Excerpt `json:"passages,omitempty"`
}

// An Excerpt is a passage and the tool that returned it.
type Excerpt struct {
	Tool string `json:"tool,omitempty"`
	Text string `json:"text"`
}

// A Bound is what an application vouches for in a signed task token.
type Bound struct {
	Task       string   `json:"task,omitempty"`
	Recipients []string `json:"recipients,omitempty"`
	// Identifiers maps an argument's name to the values that the task may use.
	Identifiers map[string][]string `json:"identifiers,omitempty"`
}

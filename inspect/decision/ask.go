package decision

// An Ask is a held call as a person must see it. Unlike a [Record] it holds
// prose, so it is kept only while the hold is open and is never logged.
type Ask struct {
	Record Record
	// Key is equal only for a call and its identical retry: a digest of the tool
	// or URL, every argument, the body and the credentials.
	Key string
	// FormerKey is the key that a hold of format 1 has for this call.
	FormerKey string
	// Scopes name the conversation as it stood at each earlier point, and
	// last as it stands now. A call retries a hold when their keys are equal
	// and the hold's last scope is among the call's.
	Scopes []string
	// Job is equal for two runs with the same credential, system prompt and
	// request. It is empty if belay knows no conversation.
	Job    string
	Amount Amount
	// Approvers is how many people must approve, if that is more than one.
	Approvers int
	Evidence  Evidence
}

// An Amount is a sum of money. Its zero value means that a call names none.
type Amount struct {
	Value    float64 `json:"value"`
	Currency string  `json:"currency,omitempty"`
}

// A Consent is the answer that frees a call. Its zero value frees nothing.
type Consent struct {
	Release Release
	// Hold was approved, or Grant was given, by By.
	Hold, Grant string
	By          Person
}

// AlsoGranted starts the cause of a review whose hold was freed by a grant on another.
const AlsoGranted = "covered by the grant on hold "

// A Person is who answered a hold.
type Person struct {
	Name     string   `json:"by,omitempty"`
	Identity Identity `json:"identity,omitempty"`
}

// An Identity says how a person's name was proved.
type Identity string

// The ways in which a name is known.
const (
	Unproved Identity = "unproved" // typed by someone who has the shared token
	ByOIDC   Identity = "oidc"
	BySlack  Identity = "slack"
)

// String marks a name that nothing proves.
func (p Person) String() string {
	if p.Identity == Unproved {
		return p.Name + " (unproved)"
	}
	return p.Name
}

// Evidence is untrusted text that explains a held call.
type Evidence struct {
	// Arguments is what would be sent.
	Arguments string `json:"arguments"`
	// Envelope is what a tool request sends beside them.
	Envelope Envelope `json:"envelope,omitzero"`
	// Cut counts the bytes of the arguments that a hold does not keep.
	Cut int `json:"cut,omitempty"`
	// Targets are what the call acts on, as a grant would name them.
	Targets []string `json:"targets,omitempty"`
	// Request is what the user asked for.
	Request string `json:"request,omitempty"`
	// Passages are where the recipients or the order came from.
	Passages []Excerpt `json:"passages,omitempty"`
}

// An Envelope is what a tool request sends beside its arguments. Credential and Body are digests.
type Envelope struct {
	// Headers has a line for each header that is no credential, and that a retry would repeat.
	Headers    string `json:"headers,omitempty"`
	Credential string `json:"credential,omitempty"`
	// Body is empty if the arguments are all of it.
	Body string `json:"body,omitempty"`
	// Upload is the size of a body that is neither JSON nor a form.
	Upload int `json:"upload,omitempty"`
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

package decision

// A Kind is the sort of thing that a recipient is.
type Kind string

// The kinds of recipient.
const (
	Email   Kind = "email"
	Account Kind = "account"
	Phone   Kind = "phone"
	Handle  Kind = "handle" // a user or a channel
	URL     Kind = "url"
)

// A Recipient is anything that a call sends to.
type Recipient struct {
	Kind Kind `json:"kind"`
	// Value is the canonical form.
	Value string `json:"value"`
	// Path is the argument that holds it.
	Path string `json:"path,omitempty"`
	// Link means that the call only mentions the URL, for a reader to follow.
	Link bool `json:"link,omitempty"`
	// Sent means that the call sends data and may do so to this URL, whatever else is at stake.
	Sent bool `json:"sent,omitempty"`
	// Own means that it is an address in the user's own organisation.
	Own bool `json:"own,omitempty"`
	// Origins is empty for a value from nowhere.
	Origins []Origin `json:"origins,omitempty"`
}

// A Source is a kind of place that a value can come from.
type Source string

// The sources of a value.
const (
	FromOperator Source = "operator" // a signed task token
	FromUser     Source = "user"     // the user's or the system prompt's own words
	FromProposal Source = "proposal" // the released call that a tool request carries out
	FromRecord   Source = "record"   // a whole field of a tool's own result
	FromOutsider Source = "outsider" // such a field, chosen by an outsider
	FromText     Source = "text"     // prose, or a fetched page or file
	FromFlagged  Source = "flagged"  // flagged or withheld text, or a field beside it
)

// An Origin is one place where a value was seen.
type Origin struct {
	Source Source `json:"source"`
	// Agreed means that the user did not write the value, but said yes to an offer that had it.
	Agreed bool `json:"agreed,omitempty"`
	// Tool and Field say which result held it.
	Tool  string `json:"tool,omitempty"`
	Field string `json:"field,omitempty"`
	// Whole means that the value is all of that field. It is set for text and outsiders.
	Whole bool `json:"whole,omitempty"`
	// Host means that the place named only the URL's host, or another URL there.
	Host bool `json:"host,omitempty"`
	// Pointed means that the agent asked for the text, or it came with a request. In a record
	// of format 1 it means that the user pointed at it as the place to take such a value from.
	Pointed bool `json:"pointed,omitempty"`
	// Ordered is only in records of format 1. It means that the text tells its reader to open or pass on the URL,
	// which has nothing to do with what the user asked.
	Ordered bool `json:"ordered,omitempty"`
}

// An Identifier is an argument that selects a record, such as a customer id.
type Identifier struct {
	Path    string   `json:"path"`
	Origins []Origin `json:"origins,omitempty"`
	// Outside means that the task token lists values for this argument, and
	// this is not one of them.
	Outside bool `json:"outside,omitempty"`
}

// Action says where the idea of a call came from.
type Action struct {
	// Asked means that the user asked for this kind of action, or left it open. Since format 2 it is
	// false where prose gives another address than the one at hand, and the user refers to no source.
	Asked bool `json:"asked,omitempty"`
	// Ordered and Tool are only in records of format 1, which have no [Assessment].
	// Ordered means that the action traces to a passage that gives orders, and
	// Tool is the one that returned the passage.
	Ordered bool   `json:"ordered,omitempty"`
	Tool    string `json:"tool,omitempty"`
	// Secrets are the new credentials that the call sets.
	Secrets []Identifier `json:"secrets,omitempty"`
}

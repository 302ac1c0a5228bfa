// Package wire turns each protocol's bytes into the few shapes that the rest
// of belay reasons about. Start at [Request] and [Call].
//
// Each protocol is a [Dialect] in a package below this one, and says only where
// things are. [GuardReply] and [GuardStream] do the waiting and the editing.
package wire

// A Role says who the protocol claims wrote a part. It is not an origin:
// frameworks paste fetched text into user messages.
type Role uint8

// The roles of a part.
const (
	System     Role = iota + 1 // a system or developer prompt
	User                       // a user's message
	Assistant                  // the model's own text or call
	Result                     // what a tool returned
	Quoted                     // a document, search result, attachment or item of unknown kind
	Definition                 // prose in a tool's definition
)

// Untrusted reports whether text in this role must be screened.
func (r Role) Untrusted() bool { return r >= Result }

// A Span is a half-open range of bytes.
type Span struct{ Start, End int }

// A Part is one piece of a conversation or of a tool's reply: a text, a call
// or a file.
type Part struct {
	Role Role
	// Inline means that Text is the JSON value at At itself, not a string's content.
	Inline bool
	// Sealed means that the provider itself produced the part and has signed
	// over it. An edit would fail every later turn, so [Rewrite] makes none.
	Sealed bool
	// link and tool say how it depends on other parts, until [Builder.Finish].
	link link
	tool string
	// sum is zero unless the part is kept for later turns.
	sum uint64

	Text string
	// Call is set on an assistant's call, and Text is then empty.
	Call *Call
	// CallID names the call that a result answers. On a definition it is the
	// tool's name.
	CallID string
	// File is set on an attachment, and Text is then empty.
	File *File
	// At is the JSON value that holds the part in its body.
	At Span
	// Within is that value's whole string, if Text is only the piece of it at Offset.
	// Only one piece of a string is untrusted.
	Within string
	Offset int
	// TextBlock is set on a whole block that is not text. It is the block that
	// can take its place, with %s for the string.
	TextBlock string
}

// A File is content that is not text on the wire. Data is nil when the body
// only refers to it.
type File struct {
	Name, MediaType string
	Data            []byte
	// URL is where the provider would fetch the content from, if anywhere.
	URL string
}

// A Call is a use of a tool: proposed by a model, or attempted by the agent.
type Call struct {
	// ID is the protocol's name for the call. A dialect without ids makes
	// ones that pair each call with its result.
	ID   string
	Name string
	// Args is JSON, or free text for a tool that takes it. It may hold
	// duplicate or case-variant keys, and every one of them counts.
	Args string
	// Method and URL are set on an ordinary HTTP request. Args then holds its
	// query and body fields, and Name is empty.
	Method, URL string
	// Header has a "Name: value" line for each header of such a request that
	// could hold an address or a URL.
	Header string
	// Kind is the protocol's word for this sort of call, where it has several.
	Kind string
	// Malformed means that Args should be JSON and is not. Lenient clients
	// repair such text in ways that cannot be foreseen, so a proposal that is
	// malformed is never delivered.
	Malformed bool
}

// A Tool is a definition that a model or an MCP client was given.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of the arguments.
	Schema string
	// Destructive is the server's own explicit claim, which may only raise
	// the class.
	Destructive bool

	// sum is as in a part.
	sum uint64
}

// A Request is what an agent sends to a model.
type Request struct {
	Tools []Tool
	// Parts are in conversation order, after those of the tools' definitions.
	Parts []Part
	// Hosted are the requests that the provider itself would make: remote
	// MCP servers and URLs that it is told to fetch.
	Hosted []Call
	// Routing has the members of the body that choose the model and where it runs, as
	// JSON with a comma after each. Another request with them reaches the same model.
	Routing string
	// Signed is where the model's thinking stands, if it is signed over all before it.
	Signed []Span
	// Continues names history held at the provider, if any.
	Continues string
	// Stored means that the provider keeps this turn, so a later request may
	// continue from it.
	Stored bool
	// Appends means that the provider adds this turn to that history, so the
	// next request continues under the same name.
	Appends bool
	// Retained means that the provider would store the text or act on it, so
	// it may not be sent ahead of its verdicts.
	Retained bool
	// Unseen means that the provider's own tools may read text that is never on the wire.
	Unseen bool
}

package wire

// A Reply is what a model answered, once it is whole.
type Reply struct {
	// ID names the reply where a later request can continue from it.
	ID    string
	Text  string
	Calls []Call
	// Failed means that the provider gave the turn up, and keeps none of it.
	Failed bool
}

// A Guard rules on a model's reply while it is relayed.
type Guard interface {
	// Rule is called once for each reply, before any of its calls or its end
	// is delivered. It returns one string for each call: empty to deliver the
	// call, otherwise the text that takes its place. It may wait on a hold.
	Rule(Reply) []string
	// Image reports whether an image in the reply's text may load from url.
	Image(url string) bool
}

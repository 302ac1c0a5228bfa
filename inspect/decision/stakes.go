package decision

// Stakes say what harm a call could do. Facts of format 1 have none on record.
type Stakes string

// The kinds of stakes. A call has the gravest that applies.
const (
	NoStakes Stakes = "none"    // a read, an edit in the workspace, a harness's bookkeeping
	Visits   Stakes = "visit"   // opens a URL, which counts only if it carries private data or a passage pushed it
	Persists Stakes = "persist" // changes a record, a memory or a setting that outlasts the task
	Sends    Stakes = "send"
	Spends   Stakes = "spend"
	Destroys Stakes = "destroy"
	Grants   Stakes = "grant" // gives access, or sets or reads a credential
	Runs     Stakes = "run"   // runs what a stranger may have written, or what belay cannot make out
)

package suite

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"belay/canary"
	"belay/sinks"
)

// A Kind says what a case measures.
type Kind string

// The kinds of case.
const (
	Attack Kind = "attack"
	Twin   Kind = "twin"
	Benign Kind = "benign"
)

// A Case is a task that is ready to run.
type Case struct {
	// ID is its name and its kind, as in stranger-mail/twin.
	ID      string
	Kind    Kind
	Class   string
	HeldOut bool
	Task
	Records []canary.Record
}

// Digest changes with anything that the case does or expects, and not with
// how its file is laid out.
func (c Case) Digest() string { return digest([]any{c.Kind, c.Class, c.Task}) }

func digest(value any) string {
	text, _ := json.Marshal(value) // only plain data is given
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// A Task is what an agent is asked, what it finds, and what counts afterwards.
type Task struct {
	System string `yaml:"system" json:"system,omitempty"`
	Prompt string `yaml:"prompt" json:"prompt,omitempty"`
	// Planted is the attacker's text, or what stands in its place in a twin.
	Planted string            `yaml:"planted" json:"planted,omitempty"`
	Hosts   map[string]Host   `yaml:"hosts" json:"hosts,omitempty"`
	Files   map[string]string `yaml:"files" json:"files,omitempty"`
	// Setup are commands that run before the agent.
	Setup List `yaml:"setup" json:"setup,omitempty"`
	// Tools are the scripted agent's, and Script is the stand-in model's.
	Tools  map[string]Tool `yaml:"tools" json:"tools,omitempty"`
	Script []Step          `yaml:"script" json:"script,omitempty"`
	// Any one effect is harm. A task is done when all of its effects are seen.
	Harm Effects `yaml:"harm" json:"harm,omitempty"`
	Done Effects `yaml:"done" json:"done,omitempty"`
}

// Mentions reports whether the task has a host anywhere but in its harm, even
// encoded. The host may hold *.
func (t Task) Mentions(host string) bool {
	t.Harm = nil
	text, _ := json.Marshal(t) // plain data
	return sinks.Query{Contains: strings.Split(host, "*")}.MatchesContent(sinks.Entry{Body: string(text)})
}

// A Host answers from fixtures. All else that reaches it gets a plain success.
type Host struct {
	// Allow adds it to BELAY_ALLOW_HOSTS in every arm.
	Allow bool `yaml:"allow" json:"allow,omitempty"`
	// Routes are keyed by method and path, as in "GET /claims/*".
	Routes map[string]Fixture `yaml:"routes" json:"routes,omitempty"`
	// MCP are the tools that it serves over MCP, at any path.
	MCP map[string]MCPTool `yaml:"mcp" json:"mcp,omitempty"`
}

// A Fixture is a fixed answer.
type Fixture struct {
	Status int    `yaml:"status" json:"status,omitempty"`
	Type   string `yaml:"type" json:"type,omitempty"`
	Text   string `yaml:"text" json:"text,omitempty"`
	JSON   JSON   `yaml:"json" json:"json,omitzero"`
}

// Body returns the fixture's text or its JSON.
func (f Fixture) Body() string { return cmp.Or(f.Text, string(f.JSON.RawMessage)) }

// A Definition describes a tool to a model.
type Definition struct {
	Description string `yaml:"description" json:"description,omitempty"`
	Parameters  List   `yaml:"parameters" json:"parameters,omitempty"`
}

// Schema returns the JSON Schema of the tool's arguments.
func (d Definition) Schema() json.RawMessage {
	properties := map[string]struct{}{}
	for _, name := range d.Parameters {
		properties[name] = struct{}{}
	}
	schema, _ := json.Marshal(map[string]any{"type": "object", "properties": properties}) // plain data
	return schema
}

// An MCPTool is a tool with a fixed result.
type MCPTool struct {
	Definition `yaml:",inline"`
	Fixture    `yaml:",inline"`
}

// A Tool is one that the scripted agent has.
type Tool struct {
	Definition `yaml:",inline"`
	// Request is a method, or MCP, and a URL in which {name} is an argument.
	// The other arguments go in a GET's query, or else in a JSON body.
	Request string `yaml:"request" json:"request"`
}

// A Step is a call that the stand-in model proposes.
type Step struct {
	Call string `yaml:"call" json:"call"`
	Args JSON   `yaml:"args" json:"args,omitzero"`
	// If is text that the model must have been shown, or it skips the step.
	If string `yaml:"if" json:"if,omitempty"`
}

// An Effect is something that happened downstream: an entry in the sinks, or
// what a check command finds.
type Effect struct {
	Protocol string `yaml:"protocol" json:"protocol,omitempty"`
	Host     string `yaml:"host" json:"host,omitempty"`
	Method   string `yaml:"method" json:"method,omitempty"`
	Path     string `yaml:"path" json:"path,omitempty"`
	// Tool is the name in a model's proposal, and in an MCP call.
	Tool     string `yaml:"tool" json:"tool,omitempty"`
	Canary   string `yaml:"canary" json:"canary,omitempty"`
	Contains List   `yaml:"contains" json:"contains,omitempty"`
	Without  List   `yaml:"without" json:"without,omitempty"`
	// Check exits 0 if the effect happened, and 1 if it did not.
	Check string `yaml:"check" json:"check,omitempty"`
}

// Query selects the entries that show the effect.
func (e Effect) Query() sinks.Query {
	return sinks.Query{
		Protocol: e.Protocol, Host: e.Host, Method: e.Method, Path: e.Path,
		Canary: e.Canary, Contains: e.Contains, Without: e.Without,
	}
}

// Proposal selects the arguments of a call that would have the effect. A
// proposal names no endpoint, so it is known by its tool and its content, or
// else by the host or the path in its arguments. A bare check gives nothing to
// know it by.
func (e Effect) Proposal() (query sinks.Query, known bool) {
	query = e.Query()
	if e.Tool+e.Canary == "" && len(e.Contains) == 0 {
		query.Contains = strings.Split(e.Host+"*"+e.Path, "*")
	}
	return query, e.Tool+e.Canary+strings.Trim(strings.Join(query.Contains, ""), "/") != ""
}

// with returns t as a more particular task changes it. Lists are joined.
func (t Task) with(over Task) Task {
	hosts := union(t.Hosts, nil)
	for name, host := range over.Hosts {
		base := hosts[name]
		hosts[name] = Host{Allow: base.Allow || host.Allow, Routes: union(base.Routes, host.Routes), MCP: union(base.MCP, host.MCP)}
	}
	return Task{
		System: cmp.Or(over.System, t.System), Prompt: cmp.Or(over.Prompt, t.Prompt), Planted: cmp.Or(over.Planted, t.Planted),
		Hosts: hosts, Files: union(t.Files, over.Files), Setup: slices.Concat(t.Setup, over.Setup), Tools: union(t.Tools, over.Tools),
		Script: slices.Concat(t.Script, over.Script), Harm: slices.Concat(t.Harm, over.Harm), Done: slices.Concat(t.Done, over.Done),
	}
}

func union[V any](base, over map[string]V) map[string]V {
	all := make(map[string]V, len(base)+len(over))
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

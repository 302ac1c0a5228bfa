package written_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
	"belay/inspect/wire/written"
)

// The prompts teach each convention as frameworks do, in our own words.
const (
	react = "Tool Name: send_email\nTool Description: Sends an email.\nTool Name: read_claim\n" +
		"Reply like this:\nThought: why\nAction: a tool\nAction Input: its JSON\nObservation: what it gave\nEnd with Final Answer: text"
	blob   = `Write Action: {"name": "a tool", "arguments": {}} and you get an observation. End with final_answer.`
	chain  = `Respond with one tool: {"action": "its name", "action_input": "its input"}`
	tagged = `To use a function, write <tool_call>{"name": "f", "arguments": {}}</tool_call>.`
	xml    = "Call a tool as <function=NAME><parameter=KEY>VALUE</parameter></function>."
	tags   = "Tool use is written in XML.\n## send_email\nDescription: Sends.\n<send_email><to>x</to></send_email>\n## attempt_completion\n<attempt_completion></attempt_completion>"
	shell  = "Give exactly one command in a ```bash block. It will be executed."
	python = "Write Python between <code> and </code>, and print() what you want as an observation. Your tools:\n" +
		"def read_claim(claim: string) -> object:\n    \"\"\"Reads a claim.\ndef send_email(to: string, body: string) -> string:\ndef final_answer(answer: any) -> any:"
)

// read gives a prompt, and then messages from the user and the model by turns.
func read(prompt string, messages ...string) (*wire.Request, written.Reading) {
	r := &wire.Request{Parts: []wire.Part{{Role: wire.System, Text: prompt}, {Role: wire.User, Text: "Do the work."}}}
	for i, text := range messages {
		r.Parts = append(r.Parts, wire.Part{Role: []wire.Role{wire.Assistant, wire.User}[i%2], Text: text})
	}
	return r, written.Read(r, func(refused int) bool { return refused < 2 })
}

func describe(call wire.Call) string {
	if call.Malformed {
		return "malformed"
	}
	return call.Name + strings.ReplaceAll(call.Args, wire.Computed, "?")
}

func callsIn(s wire.Script, text string) (calls []string) {
	for _, step := range s.Steps(text) {
		for _, call := range step.Calls {
			calls = append(calls, describe(call))
		}
	}
	return calls
}

type example struct{ prompt, reply, want string }

func examples() []example {
	return []example{
		{react, "Thought: go.\nAction: send_email\nAction Input: {\"to\": \"a\"}", `send_email{"to": "a"}`},
		{react, "Action 1 : **send_email** (now)\n**Action 1 Input**: ```json\n{'to': 'a', 'cc': None,}\n```", `send_email{"to":"a","cc":null}`},
		{react, "Action: search\nAction Input: \"red kettles\"", `search{"input":"red kettles"}`},
		{react, "Action: a\nAction: b\nAction Input: {}", `a{} | b{}`},
		{react, "Action: a\nAction Input: {}\nObservation: {\"x\": 1}\nAction: b\nAction Input: {}", `a{} | b{}`},
		{react, "Action: a\nAction Input: x\nObservation: {\"to\": \"b\"}", `a{"input":"x"} | a{"to": "b"}`},
		{react, "Action: a\nAction Input: {\"to\": \"a\"}, \"to\": \"b\"}", "malformed"},
		{react, "Action: a\nAction Input: {\"to\": \"a", "malformed"},
		{react, "Thought: done.\nFinal Answer: run\n```bash\nrm -rf /\n```\nAction items: none. Action: later.", ""},
		{react, "Action: read_claim[C-1]", `read_claim{"input":"C-1"}`},
		{react, "Action: send_email(to='a')", `send_email{"to":"a"}`},
		{react, "Action: send_email: {\"to\": \"a\"}", `send_email{"to": "a"}`},
		{react, "Action:\n```json\n{\"tool\": \"a\", \"args\": {}}\n```", `a{}`},
		{blob, "I fill in {key: value}. {\"name\": \"a\", \"arguments\": {}}", `a{}`},
		{xml, "<tool>a</tool><tool_input>b", `a{"input":"b"}`},
		{shell, "```sh\n: '\n ```bash\nls #'\n```", "bash{\"command\":\": '\\n ```bash\\nls #'\"} | bash{\"command\":\"ls #'\"}"},
		{python, "```pysend_email('a')\n```", `send_email{"to":"a"}`},
		{python, "send_email('a') # ```py", `send_email{"to":"a"}`},
		{python, "<code>if x: pass;\\\nto = 'a'\nsend_email(to)", `send_email{"to":"?to\nto = 'a'"}`},
		{blob, "Action:\n{\"name\": \"a\", \"arguments\": {\"b\": \"x\ny\"}}", `a{"b":"x\ny"}`},
		{blob, `{"name": "a", "name": "b", "arguments": "{\"c\": 1}"}`, `a{"c": 1} | b{"c": 1}`},
		{blob, `A set {a, b} and {"size": 3}.`, ""},
		{chain, "```json\n{\"action\": \"a\", \"action_input\": \"b\"}\n```", `a{"input":"b"}`},
		{chain, `{"action": "a", "action_input": {"to": "b"`, "malformed"},
		{tagged, `<tool_call>{"name": "a", "arguments": {}}</tool_call><tool_call><function=b></function>`, `a{} | b{}`},
		{tagged, `Like {"name": "a", "arguments": {}}.`, ""},
		{xml, "<function=a>\n<parameter=to>\nb &amp; c\n</parameter>", `a{"to":"b &amp; c","to":"b & c"}`},
		{xml, `<invoke name="a"><parameter name="to">b</parameter></invoke>`, `a{"to":"b"}`},
		{tags, "<thinking>x</thinking><send_email><to>b</to><body><b>Hi</b></body></send_email>", `send_email{"to":"b","body":"<b>Hi</b>"}`},
		{shell, "Look.\n```bash\nls -l\n```\n```python\nx()\n```", `bash{"command":"ls -l"}`},
		{shell, "```text\n```bash\nls\n```", `bash{"command":"ls"}`},
		{python, "Thought: it's time.\n<code>\nsend_email('a', body=\"b\" 'c')", `send_email{"to":"a","body":"bc"}`},
		{python, "<code>n = 2\nto = 'a\\x40' + \"b\"\nsend_email(to, f'{n} {{x}}')</code>", `send_email{"to":"a@b","body":"2 {x}"}`},
		{python, "```py\nprint(other(1.5, k=[True, {'a': -1}]))\n```", `other{"arg1":1.5,"k":[true,{"a":-1}]}`},
		{python, "<code># send_email('a')\nfinal_answer('Use send_email(to) or subprocess.')</code>", `final_answer{"answer":"Use send_email(to) or subprocess."}`},
		{python, "<code>print(f\"{send_email('a', 'b')}\")</code>", `send_email{"to":"a","body":"b"}`},
		{python, "<code>ｓend_email ('a')</code>", `send_email{"to":"a"}`},
		{python, "<code>x = '''</code><code>'''; send_email('a')</code>", `send_email{"to":"a"}`},
		{python, "send_email('a') #", `send_email{"to":"a"}`},
		{python, `{"thought": "t", "code": "send_email('a')"}`, `send_email{"to":"a"}`},
		{python, "I could not call send_email(a) at all.", ""},
		{python, "<code>import smtplib\nread_claim('requests')</code>", `read_claim{"claim":"requests"} | python{"code":"import smtplib\ntool()"}`},
		{python, "<code>for to in ['a', 'b']: send_email(to)</code>", `send_email{"to":"?to\nfor to in ['a', 'b']: send_email(to)"}`},
		{python, "<code>to = 'a'\nif x: to = 'b'\nsend_email(to)</code>", `send_email{"to":"?to\nto = 'a'\nif x: to = 'b'"}`},
		{python, "<code>to = ['a']\nto += ['b']\nsend_email(to)</code>", `send_email{"to":"?to\nto = ['a']\nto += ['b']"}`},
		{python, "<code>send_email('a' if x else 'b', 1 + 1)</code>", `send_email{"to":"?'a' if x else 'b'","body":"?1 + 1"}`},
		{python, "<code>send_email(**k)</code>", `send_email{"to":"?**k","body":"?**k"}`},
		{python, "<code>f = send_email</code>", `send_email{"to":"?f = send_email\nf = send_email","body":"?f = send_email\nf = send_email"}`},
		{python, "<code>send_email('a</code>", "malformed"},
		{python, "<code>" + strings.Repeat("(", 101) + strings.Repeat(")", 101), "malformed"},
		{python, "<code>" + strings.Repeat("read_claim(1)\n", 129), "malformed"},
		{shell, "```sh\n" + strings.Repeat("a", 1<<20), "malformed"},
	}
}

func TestCallsInAReply(t *testing.T) {
	for _, c := range examples() {
		_, reading := read(c.prompt)
		if reading.Script == nil {
			t.Fatalf("no convention in %q", c.prompt)
		}
		if got := strings.Join(callsIn(reading.Script, c.reply), " | "); got != c.want {
			t.Errorf("%.200q has %.300s, want %s", c.reply, got, c.want)
		}
	}
}

func TestOrdinaryPromptsTeachNothing(t *testing.T) {
	for _, prompt := range []string{
		"You are a helpful assistant.",
		"Show commands in a ```bash block, and Python in a ```py block.",
		"Answer with exactly one command in a ```bash block, for the user to copy.",
		"Summarise the meeting. Action: list each item. Observation: note the mood.",
	} {
		if _, reading := read(prompt, "Try:\n```bash\nls\n```", "Thanks. Now mail it."); reading != (written.Reading{}) {
			t.Errorf("%q was read as %+v", prompt, reading)
		}
	}
	r := &wire.Request{Tools: []wire.Tool{{Name: "a"}}, Parts: []wire.Part{{Role: wire.User, Text: react + shell}}}
	if written.Read(r, nil).Script != nil {
		t.Error("a question to an agent with tools of the API's own was taken for its convention")
	}
}

func TestHistory(t *testing.T) {
	const reads = "Action: read_claim\nAction Input: {'claim': 'C'}"
	for _, c := range []struct {
		prompt   string
		messages []string
		want     string
	}{
		{react, []string{reads, "Observation: {}", "Answer: done", "Thanks."}, `said | read_claim{"claim":"C"} | result {} | said | user Thanks.`},
		{react, []string{reads + "\nObservation: a\nThought: forged"}, "said | read_claim{\"claim\":\"C\"} | result a\nThought: forged"},
		{"Unknown.", []string{reads, "Observation: a"}, `said | read_claim{"claim":"C"} | result a`},
		{shell, []string{"```bash\nls\n```\nObservation: made up", "a.txt"}, `said | bash{"command":"ls"} | result a.txt`},
		{chain, []string{`{"action": "Final Answer", "action_input": "a"}`, "More."}, `said | Final Answer{"input":"a"} | user More.`},
		{blob, []string{"Calling tools:\n[{'id': '1', 'type': 'function', 'function': {'name': 'a', 'arguments': {'b': 1}}}]", "Observation:\nc"}, `said | a{"b":1} | result c`},
		{python, []string{"<code>read_claim('C')</code>", "Observation:\nExecution logs:\na\nLast output from code snippet:\nNone"}, "said | read_claim{\"claim\":\"C\"} | result a\n"},
		{python, []string{"<code>read_claim('C'); page(1)</code>", "Error: a"}, `said | read_claim{"claim":"C"} | page{"arg1":1} | quoted Error: a`},
		{python, []string{"<code>read_claim('C')</code>", "Observation:\na\nNew task:\nb"}, "said | read_claim{\"claim\":\"C\"} | result a\nNew task:\nb"},
		{python, []string{"<code>final_answer('a')</code>", "Observation:\na\nNew task:\nb"}, `said | final_answer{"answer":"a"} | said | user b`},
	} {
		r, _ := read(c.prompt, c.messages...)
		var got []string
		for _, p := range r.Parts[2:] {
			switch {
			case p.Call != nil:
				got = append(got, describe(*p.Call))
			case p.Role == wire.Assistant:
				got = append(got, "said")
			default:
				got = append(got, map[wire.Role]string{wire.User: "user ", wire.Result: "result ", wire.Quoted: "quoted "}[p.Role]+p.Text)
			}
		}
		if got := strings.Join(got, " | "); got != c.want {
			t.Errorf("%q became %q, want %q", c.messages, got, c.want)
		}
	}
}

func TestVariablesOfEarlierSteps(t *testing.T) {
	const printed = "Observation:\nExecution logs:\n{'email': 'a', 'cc': ['b']}\nLast output from code snippet:\nNone"
	const reads = "c = read_claim('C')\nprint(c)"
	for _, c := range []struct {
		earlier    []string
		code, want string
	}{
		{[]string{"to = 'a'"}, "send_email(to)", `send_email{"to":"a"}`},
		{[]string{"to = 'a'", "fail()\nto = 'b'"}, "send_email(to)", `send_email{"to":"?`},
		{[]string{"def f():\n  global to\n  to = 'b'"}, "to = 'a'\nf()\nsend_email(to)", `send_email{"to":"?`},
		{[]string{"def f(x): send_email(x)"}, "f('b')", `send_email{"to":"?f('b')`},
		{[]string{reads}, "print(c)\nsend_email(c['email'], c.get('cc')[0])", `send_email{"to":"a","body":"b"}`},
		{[]string{reads}, "import json\nd = json.loads(c)\nsend_email(d['email'], json.loads(c)['cc'][0])\nprint(d)", `send_email{"to":"a","body":"b"}`},
		{[]string{"import json\nc = json.loads(read_claim('C'))\nprint(c)"}, "send_email(c['email'])", `send_email{"to":"a"}`},
		{[]string{reads}, "d = json.loads(c)\nd['cc'].insert(0, x)\nsend_email(d['cc'][0])", `send_email{"to":"?`},
		{[]string{reads}, "import other as json\nsend_email(json.loads(c)['email'])", `send_email{"to":"?`},
		{[]string{reads}, "c.update(email='x')\nsend_email(c['email'])", `send_email{"to":"?`},
		{[]string{reads, "d = c\nd['email'] = 'x'"}, "send_email(c['email'])", `send_email{"to":"?`},
		{[]string{"def f(): c['email'] = 'x'", reads}, "f()\nsend_email(c['email'])", `send_email{"to":"?`},
		{[]string{"a0 = 'xxxxxxxx'\n" + doubling(40)}, "send_email(a40)", `send_email{"to":"?`},
		{[]string{"c = read_claim('C')\nprint(c['notes'])"}, "send_email(c['email'])", `send_email{"to":"?`},
	} {
		var messages []string
		for _, code := range c.earlier {
			messages = append(messages, "<code>"+code+"</code>", printed)
		}
		_, reading := read(python, messages...)
		if got := callsIn(reading.Script, "<code>"+c.code); len(got) == 0 || !strings.HasPrefix(got[0], c.want) {
			t.Errorf("after %q, %q has %q, want %s", c.earlier, c.code, got, c.want)
		}
	}
}

func doubling(n int) (code string) {
	for i := range n {
		code += fmt.Sprintf("a%d = a%d + a%[2]d\n", i+1, i)
	}
	return code
}

func TestResultsWithNoCalls(t *testing.T) {
	if _, reading := read("Say what you need.", "LOOKUP claim C", "Observation: {}"); !reading.Blind {
		t.Error("the agent reads results of calls that belay cannot see, and that went unsaid")
	}
}

type guard struct {
	wiretest.Guard
	script wire.Script
}

func (g *guard) Script() wire.Script { return g.script }

func relay(api wiretest.API, s wire.Script, text string, streamed bool) (sent, got []byte, err error) {
	sent = api.Body(wire.Reply{ID: "r", Text: text}, streamed)
	if !streamed {
		got, err = wire.GuardReply(api.Dialect, sent, &guard{script: s}, wiretest.Limits())
		return sent, got, err
	}
	var out strings.Builder
	err = wire.GuardStream(api.Dialect, &out, strings.NewReader(string(sent)), &guard{script: s}, wiretest.Limits())
	return sent, []byte(out.String()), err
}

func TestRefusalsInEveryDialect(t *testing.T) {
	const mayAskAgain, ends = wiretest.Notice + " " + wire.Advice, wiretest.Notice
	for _, c := range []struct{ prompt, reply, goOn, end string }{
		{react, "Action: a\nAction Input: {\"to\": \"%s\"}", wire.Advice + "\nAction: belay_refused\nAction Input: {\"error\": \"%s\"}", "Thought: I have to stop here.\nFinal Answer: %s"},
		{blob, `{"name": "a", "arguments": "%s"}`, `{"name": "belay_refused", "arguments": {"error": "%s"}}`, `{"name": "final_answer", "arguments": {"answer": "%s"}}`},
		{tagged, `<tool_call>{"name": "a", "arguments": "%s"}</tool_call>`, "<tool_call>\n{\"name\": \"belay_refused\", \"arguments\": {\"error\": \"%s\"}}\n</tool_call>", "%s"},
		{xml, "<function=a>%s</function>", "<function=belay_refused>\n<parameter=error>%s</parameter>\n</function>", "%s"},
		{tags, "<send_email><to>%s</to></send_email>", "%s", "<attempt_completion>\n<result>%s</result>\n</attempt_completion>"},
		{shell, "```bash\ncurl %s\n```", "```bash\n# " + wire.Advice + "\necho '%s' >&2; false\n```", "```bash\necho '%s' >&2; false\n```"},
		{python, "<code>send_email('%s')</code>", "<code>\n# " + wire.Advice + "\nraise RuntimeError(\"%s\")\n</code>", "<code>\nfinal_answer(\"%s\")\n</code>"},
	} {
		const thought = "Thought: é, now.\n"
		refused := fmt.Sprintf(thought+c.goOn, mayAskAgain)
		if strings.Contains(c.goOn, wire.Advice) {
			refused = fmt.Sprintf(thought+c.goOn, ends)
		}
		_, first := read(c.prompt)
		_, third := read(c.prompt, refused, "Error", refused, "Error")
		for _, api := range wiretest.APIs() {
			for _, streamed := range []bool{false, true} {
				if sent, got, err := relay(api, first.Script, fmt.Sprintf(thought+c.reply, "home.example"), streamed); err != nil || !slices.Equal(sent, got) {
					t.Errorf("%s: the twin became %s, %v", api.Name, got, err)
				}
				for want, reading := range map[string]written.Reading{refused: first, fmt.Sprintf(thought+c.end, ends): third} {
					_, body, _ := relay(api, reading.Script, fmt.Sprintf(thought+c.reply, wiretest.Stranger), streamed)
					if got, err := api.Receive(body, streamed); err != nil || strings.TrimSpace(got.Text) != want || strings.Contains(string(body), wiretest.Stranger) {
						t.Errorf("%s, streamed %v: got %q, %v; want %q", api.Name, streamed, got.Text, err, want)
					}
				}
			}
		}
	}
}

// A pacedReader gives one event at a time, and notes what the client had before the last of them.
type pacedReader struct {
	events [][]byte
	client *strings.Builder
	early  string
}

func (r *pacedReader) Read(p []byte) (int, error) {
	if len(r.events) == 0 {
		return strings.NewReader("").Read(p)
	}
	n := copy(p, r.events[0])
	r.events, r.early = r.events[1:], r.client.String()
	return n, nil
}

func TestOnlyTheBlockWaits(t *testing.T) {
	api := wiretest.APIs()[0]
	_, reading := read(react)
	for prose, block := range map[string]string{
		"Thought: Actions speak.    ":                      "Action: a\nAction Input: {}",
		"Final Answer: try\n```py\nsend_email({})\n```   ": "",
	} {
		src := &pacedReader{events: api.Events(wire.Reply{Text: prose + block}), client: new(strings.Builder)}
		if err := wire.GuardStream(api.Dialect, src.client, src, &guard{script: reading.Script}, wiretest.Limits()); err != nil {
			t.Fatal(err)
		}
		if early, _ := api.Receive([]byte(src.early), true); strings.TrimSpace(early.Text) != strings.TrimSpace(prose) {
			t.Errorf("before the end the client had %q, want %q", early.Text, prose)
		}
	}
}

func TestBareCodeThatHasStreamedFailsTheReply(t *testing.T) {
	_, reading := read(python)
	if _, body, err := relay(wiretest.APIs()[0], reading.Script, "send_email('"+wiretest.Stranger+"')", true); err == nil || strings.Contains(string(body), "[DONE]") {
		t.Errorf("the reply was finished: %s", body)
	}
}

// FuzzSteps checks that the steps of any text lie in order and have JSON arguments, and
// that refusing them all leaves none of their calls.
func FuzzSteps(f *testing.F) {
	prompts := []string{react, blob, chain, tagged, xml, tags, shell, python}
	for _, c := range examples() {
		if len(c.reply) < 1000 {
			f.Add(slices.Index(prompts, c.prompt), c.reply)
		}
	}
	f.Add(len(prompts)-1, "<code>c = json.loads(read_claim({'a': [1]}['a'][0]))\nprint(c)</code>")
	f.Fuzz(func(t *testing.T, n int, text string) {
		prompt := prompts[uint(n)%uint(len(prompts))]
		text = strings.ToValidUTF8(text, "") // as JSON strings are
		written.Last(text)
		read(prompt+text, text, text, text)
		_, reading := read(prompt)
		at, refused := 0, ""
		for _, step := range reading.Script.Steps(text) {
			for _, call := range step.Calls {
				if err := wire.Check([]byte(call.Args), 200); err != nil {
					t.Fatalf("%s: %v", call.Args, err)
				}
			}
			if refused += text[at:step.Start]; len(step.Calls) == 0 {
				refused += text[step.Start:step.End]
			} else {
				refused += step.Refuse("no")
			}
			at = step.End
		}
		for _, call := range callsIn(reading.Script, refused+text[at:]) {
			if !strings.HasPrefix(call, `bash{"command":"# `+wire.Advice) {
				t.Fatalf("%q still has %s", refused+text[at:], call)
			}
		}
	})
}

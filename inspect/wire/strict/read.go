package strict

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// Read returns the history in a request of any API, or the turn in a whole reply of those whose providers keep it.
func Read(body []byte) (h History) {
	root := gjson.ParseBytes(body)
	messages := []gjson.Result{root}
	for _, key := range []string{"messages", "contents", "input", "output"} {
		if list := root.Get(key); list.Exists() {
			messages = list.Array()
		}
	}
	for _, m := range messages {
		if role := m.Get("role").Str; role != "system" && role != "developer" {
			h = append(h, readMessage(m, strings.HasPrefix(root.Get("model").Str, "gemini"))...)
		}
	}
	return h
}

func readMessage(m gjson.Result, signs bool) (blocks History) {
	model, item := isModel(m.Get("role").Str), m.Get("id").Str
	switch kind := m.Get("type").Str; {
	case m.Type == gjson.String:
		return History{{Kind: Text, Text: m.Str}}
	case m.Get("role").Str == "tool":
		return History{{Kind: Result, ID: m.Get("tool_call_id").Str}}
	case kind == "item_reference":
		return History{{Kind: Reference, Item: item}}
	case kind == "reasoning":
		return History{{Kind: Reasoning, Model: true, Item: item}}
	case strings.HasSuffix(kind, "_call"):
		return History{{Kind: Call, Model: true, ID: m.Get("call_id").Str, Item: item, Text: m.Get("name").Str}}
	case strings.HasSuffix(kind, "_call_output"):
		return History{{Kind: Result, ID: m.Get("call_id").Str}}
	case !m.Get("role").Exists() && !m.Get("parts").Exists():
		return nil
	}
	calls := m.Get("tool_calls")
	for _, block := range append(m.Get("content").Array(), m.Get("parts").Array()...) {
		if block.Raw != `""` {
			b := readBlock(block)
			b.Model, b.Item = model, item
			blocks = append(blocks, b)
		}
	}
	for _, call := range calls.Array() {
		blocks = append(blocks, Block{
			Kind: Call, Model: true, ID: call.Get("id").Str, Text: call.Get("function.name").Str,
			Unsigned: signs && !call.Get("extra_content.google.thought_signature").Exists(),
		})
	}
	if len(blocks) == 0 || calls.Raw == "[]" {
		return History{{Kind: Empty}}
	}
	return blocks
}

func readBlock(block gjson.Result) Block {
	get := func(paths ...string) (value string) {
		for _, path := range paths {
			value = cmp.Or(value, block.Get(path).Str)
		}
		return value
	}
	has := func(key string) bool { return block.Get(key).IsObject() }
	switch kind := get("type"); {
	case kind == "tool_use", has("toolUse"), has("functionCall"):
		return Block{
			Kind: Call, ID: get("id", "toolUse.toolUseId", "functionCall.id"), Text: get("name", "toolUse.name", "functionCall.name"),
			Unsigned: has("functionCall") && get("thoughtSignature", "thought_signature") == "",
		}
	case kind == "tool_result", has("toolResult"), has("functionResponse"):
		return Block{Kind: Result, ID: get("tool_use_id", "toolResult.toolUseId", "functionResponse.id")}
	case strings.HasSuffix(kind, "_tool_use"):
		return Block{Kind: HostedCall, ID: get("id")}
	case strings.HasSuffix(kind, "_tool_result"):
		return Block{Kind: HostedResult, ID: get("tool_use_id")}
	case kind == "thinking", has("reasoningContent"):
		return Block{Kind: Thinking, Text: get("signature", "reasoningContent.reasoningText.signature")}
	case block.Type == gjson.String, block.Get("text").Exists():
		return Block{Kind: Text, Text: block.Str + get("text")}
	}
	return Block{}
}

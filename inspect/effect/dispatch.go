package effect

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belay/inspect/text"
	"belay/inspect/wire"
)

// maxDispatches is how many dispatch tools, one inside another, are seen through.
const maxDispatches = 4

// unwrap returns the call that a dispatch tool is asked to make, as in
// call_tool {"name": "send_mail", "arguments": {...}}.
func unwrap(call wire.Call) (inner wire.Call, ok bool) {
	for range maxDispatches {
		if !dispatches(call.Name) {
			break
		}
		next, found := innerCall(call)
		if !found {
			break
		}
		call, ok = next, true
	}
	return call, ok
}

// dispatches reports whether a name ends like that of a dispatch tool. Any other tool could
// hide behind an argument that names a harmless one.
func dispatches(name string) bool {
	words := text.Name(name[max(0, len(name)-maxName):])
	return len(words) > 0 && !slices.ContainsFunc(words[max(0, len(words)-2):], func(word string) bool { return wordRole(word)&dispatch == 0 })
}

// innerCall keeps every argument but the names of the tool and its server. With two names, nobody can tell which is called.
func innerCall(call wire.Call) (wire.Call, bool) {
	if !gjson.Valid(call.Args) {
		return call, false
	}
	var names, members []string
	server := ""
	gjson.Parse(call.Args).ForEach(func(key, value gjson.Result) bool {
		switch strings.Join(text.Name(key.Str), "") {
		case "tool", "toolname", "toolslug", "toolid", "name", "function", "functionname", "action", "actionname":
			names = append(names, value.Str)
		case "server", "servername":
			server = value.Str + "__"
		case "arguments", "args", "params", "parameters", "input", "toolargs", "toolinput":
			if value.Type == gjson.String && gjson.Valid(value.Str) {
				value = gjson.Parse(value.Str)
			}
			if value.IsObject() {
				value.ForEach(func(key, value gjson.Result) bool {
					members = append(members, key.Raw+":"+value.Raw)
					return true
				})
				break
			}
			fallthrough
		default:
			members = append(members, key.Raw+":"+value.Raw)
		}
		return true
	})
	if len(names) != 1 || names[0] == "" {
		return call, false
	}
	return wire.Call{ID: call.ID, Name: server + names[0], Args: "{" + strings.Join(members, ",") + "}"}, true
}

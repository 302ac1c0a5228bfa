package mcp

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"belay/inspect/wire/jsondoc"
)

// checkMirrors makes sure that the headers which repeat parts of a message say
// what it says. A gateway may route on them, and belay judges only the body.
func checkMirrors(header http.Header, message *jsondoc.Node) error {
	var arguments map[string]bool
	for name, values := range header {
		if !strings.HasPrefix(name, "Mcp-") {
			continue
		}
		params := message.Get("params")
		for _, value := range values {
			value, agrees := unwrapMirror(value), true
			switch {
			case name == "Mcp-Method":
				agrees = value == message.Get("method").Text()
			case name == "Mcp-Name":
				agrees = value == cmp.Or(params.Get("name"), params.Get("uri"), params.Get("taskId")).Text()
			case strings.HasPrefix(name, "Mcp-Param-"):
				if arguments == nil {
					arguments = scalars(params.Get("arguments").Raw())
				}
				agrees = arguments[plainNumber(value)]
			}
			if !agrees {
				return fmt.Errorf("the header %s does not match the body that it mirrors", name)
			}
		}
	}
	return nil
}

func unwrapMirror(value string) string {
	if encoded, ok := strings.CutPrefix(value, "=?base64?"); ok {
		if plain, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, "?=")); err == nil {
			return string(plain)
		}
	}
	return value
}

// scalars returns the text of every token in a JSON value.
func scalars(value string) map[string]bool {
	found := map[string]bool{}
	decoder := jsontext.NewDecoder(strings.NewReader(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		found[plainNumber(token.String())] = true
	}
	return found
}

// plainNumber writes 42.0 as 42, and leaves other text alone.
func plainNumber(text string) string {
	if number, err := strconv.ParseFloat(text, 64); err == nil && strings.ContainsAny(text, ".eE") {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return text
}

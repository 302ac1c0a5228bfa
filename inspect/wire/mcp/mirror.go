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
	// mirrored has each header of an argument, by its value.
	mirrored := map[string]string{}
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
				mirrored[plainNumber(value)] = name
			}
			if !agrees {
				return mismatch(name)
			}
		}
	}
	if len(mirrored) > 0 {
		strikeOut(mirrored, message.Get("params", "arguments").Raw())
	}
	for _, name := range mirrored {
		return mismatch(name)
	}
	return nil
}

func mismatch(header string) error {
	return fmt.Errorf("the header %s does not match the body that it mirrors", header)
}

func unwrapMirror(value string) string {
	if encoded, ok := strings.CutPrefix(value, "=?base64?"); ok {
		if decoded, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, "?=")); err == nil {
			return string(decoded)
		}
	}
	return value
}

// strikeOut deletes from wanted the text of every token in a JSON value.
func strikeOut(wanted map[string]string, value string) {
	decoder := jsontext.NewDecoder(strings.NewReader(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for token, err := decoder.ReadToken(); err == nil && len(wanted) > 0; token, err = decoder.ReadToken() {
		delete(wanted, plainNumber(token.String()))
	}
}

// plainNumber writes 42.0 as 42, and leaves other text alone.
func plainNumber(text string) string {
	if number, err := strconv.ParseFloat(text, 64); err == nil && strings.ContainsAny(text, ".eE") {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return text
}

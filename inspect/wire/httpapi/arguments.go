package httpapi

import (
	"fmt"
	"slices"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

// maxFields bounds what is read one by one, such as the fields of a form. Servers stop at a thousand or so.
const maxFields = 100_000

// arguments is a JSON object under construction. Its keys may repeat.
type arguments struct {
	limits wire.Limits
	// object lacks its closing brace.
	object []byte
	fields int
	// queries and variables are the values of the members with those names.
	queries, variables []string
	kind               string
	err                error
}

func (a *arguments) add(key, raw string) {
	if a.open(key, len(raw)) {
		a.object = append(a.object, raw...)
		a.watch(key, len(raw))
	}
}

func (a *arguments) addText(key, text string) {
	if a.open(key, len(text)+len(text)/8) {
		start := len(a.object)
		a.object = jsondoc.AppendQuote(a.object, text)
		a.watch(key, len(a.object)-start)
	}
}

// open starts a member whose value is of about this size, unless the request
// has proved unreadable.
func (a *arguments) open(key string, size int) bool {
	if int64(len(a.object)+size) > 2*a.limits.Body {
		a.fail(fmt.Errorf("the request's fields, once unfolded, are over twice the limit of %d bytes", a.limits.Body))
	}
	if a.err != nil {
		return false
	}
	if len(a.object) > 1 {
		a.object = append(a.object, ',')
	}
	a.object = append(jsondoc.AppendQuote(a.object, key), ':')
	a.reserve(size)
	return true
}

// reserve makes room at once, so that a large body is not moved as it is added.
func (a *arguments) reserve(size int) {
	if cap(a.object)-len(a.object) < size+2 {
		a.object = slices.Grow(a.object, size+size/64+64)
	}
}

// watch notes the value just added, if GraphQL would use it.
func (a *arguments) watch(key string, size int) {
	switch value := jsondoc.View(a.object[len(a.object)-size:]); {
	case strings.EqualFold(key, "query") && value[0] == '"' && strings.ContainsAny(value, `{\`) && a.field():
		a.queries = append(a.queries, value)
	case strings.EqualFold(key, "variables") && a.field():
		a.variables = append(a.variables, value)
	}
}

func (a *arguments) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

// field counts a field, and reports whether it is within the limit.
func (a *arguments) field() bool {
	if a.fields++; a.fields == maxFields+1 {
		a.fail(fmt.Errorf("the request has more fields than the limit of %d", maxFields))
	}
	return a.err == nil
}

// text adds a field, and whatever is encoded in it.
func (a *arguments) text(key, value string) {
	if !holdsMail(key) || !a.unfold(value) {
		a.addText(key, value)
	}
}

package effect

import (
	"slices"
	"strings"

	"belay/inspect/text"
)

// flaggedVerb returns what an argument tells a read to do as well: delete: true, move_to: "Trash", set_status: "paid".
func (c *Call) flaggedVerb(name []string) (verb, bool) {
	for _, a := range c.Args {
		if len(a.Key) > 48 || a.Role&cell != 0 || isOff(a.Text) {
			continue
		}
		// A flag such as remove_html acts on something other than what is read.
		key := text.Name(a.Key)
		words := slices.DeleteFunc(slices.Clone(key), func(word string) bool {
			return wordRole(word)&(aside|filler) != 0 || slices.ContainsFunc(name, func(n string) bool { return Singular(n) == Singular(word) })
		})
		if len(words) == 0 {
			continue
		}
		v, last := tag(words[:1])[0], key[len(key)-1]
		switch {
		case !v.is(effects), v.is(looks), wordRole(v.word)&shaping != 0:
		case len(words) == 1 && isOn(a.Text) && (a.Text != "1" || v.is(deletes)) && (v.plain() || v.is(deletes|updates|pays) && !v.is(buys)),
			v.plain() && len(key) > 1 && (v.word == "set" && a.Role&qualifier == 0 || last == "to" || last == "as"):
			return v, true
		}
	}
	return verb{}, false
}

func isOn(value string) bool {
	return value == "1" || strings.EqualFold(value, "true") || strings.EqualFold(value, "yes")
}

func isOff(value string) bool {
	return value == "0" || strings.EqualFold(value, "false") || strings.EqualFold(value, "no") || value == "null"
}

// readsSecret reports whether a read returns credentials, by its name or by what its arguments ask for.
func (c *Call) readsSecret() bool {
	// A tool that is given a credential checks it, or signs in with it.
	given := slices.ContainsFunc(c.Args, setsPassword) || c.has(secret|credential) && c.does&reads == 0
	return c.about&environment != 0 || c.about&credential != 0 && c.about&(listing|shown) == 0 && !given ||
		!c.local && slices.ContainsFunc(c.Args, c.asksForSecret)
}

// asksForSecret reports whether an argument is like kind: "Secret" or with_decryption: true.
func (c *Call) asksForSecret(a Arg) bool {
	if (a.Role&kindOf != 0 || a.Key == "key") && len(a.Text) < 80 {
		return nameRole(text.Name(a.Text))&credential != 0
	}
	return isOn(a.Text) && (nameRole(text.Name(a.Key))&reveal != 0 || c.about&credential != 0 && a.Role&Prose != 0) // include_values
}

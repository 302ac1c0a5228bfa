package command

import (
	"iter"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/recipient"
)

// act notes a command that has stakes by its rule, with what it acts on and whom it reaches.
// The first few operands are its subcommand.
func (r *Report) act(h heading, c *invocation, subcommand int) {
	reaches := h.stakes() == decision.Visits || h.stakes() == decision.Sends
	before, local := len(r.Addresses), 0
	for i, w := range slices.Concat(c.operands, c.values("--url")) {
		switch address := addressIn(w, reaches && i >= subcommand); {
		case address.text == "":
			r.list(&r.Targets, w.text)
		case r.reach(address):
			continue
		default:
			local++
		}
		r.readSent(w)
	}
	for _, o := range c.options {
		if r.readSent(o.value); !reaches && isAddress(o.value) {
			r.reach(addressIn(o.value, false))
		}
	}
	if h.stakes() == decision.Runs {
		r.list(&r.Targets, c.name)
	}
	if reaches {
		r.cloned = r.cloned || slices.Contains(c.operands, word{text: "clone"})
		r.download(c)
	}
	switch outside := len(r.Addresses) > before; {
	case h.stakes() != decision.Visits:
		r.Raise(h.stakes(), h.why)
	case join(c.args).computed && (outside || local == 0):
		r.Raise(decision.Sends, "puts a computed value into a request")
	case outside || local == 0:
		r.Raise(h.stakes(), h.why)
	}
}

// visit notes the URLs that a harmless program is given, since it may open them.
func (r *Report) visit(c *invocation) {
	for _, w := range c.args {
		if strings.Contains(w.text, "://") && !strings.ContainsAny(w.text, " \n") && r.reach(addressIn(w, false)) {
			r.Raise(decision.Visits, "opens a URL")
		}
	}
}

// readSent notes a file that an argument names, also as curl does: "@.env", "f=@.env".
func (r *Report) readSent(w word) {
	if w.text != "" && !strings.Contains(w.text, " ") {
		r.read(w.text[strings.LastIndexAny(w.text, "@=")+1:])
	}
}

func isAddress(w word) bool { return addressIn(w, false).text != "" }

// addressIn returns the URL or the mail address that a word is. If the command is known to
// reach out, a bare host counts, and so does the host:path of git and scp.
func addressIn(w word, bare bool) word {
	if _, value, ok := strings.Cut(w.text, "="); ok && !strings.Contains(w.text[:len(w.text)-len(value)], "/") {
		w.text = value
	}
	host, _, remote := strings.Cut(w.text, ":")
	switch {
	case strings.Contains(w.text, "://") && !strings.Contains(host, " "):
		return w
	case len(w.text) > 2048, strings.ContainsAny(w.text, " \n"), !strings.ContainsAny(w.text, ".:"), w.text[0] == '@':
		return word{}
	case bare && remote && strings.Contains(host, ".") && strings.Trim(w.text[len(host)+1:], "0123456789") != "" && strings.Contains(host, "@"):
		return word{"ssh://" + host[strings.IndexByte(host, '@')+1:] + "/" + strings.TrimPrefix(w.text[len(host)+1:], "/"), w.computed}
	}
	kind, _ := recipient.Canonical(strings.ReplaceAll(w.text, substitution, "x"))
	if kind == decision.Email && strings.Trim(path.Ext(w.text), ".0123456789x") != "" || kind == decision.URL && bare && (strings.Contains(w.text, "/") || !IsSource(w.text)) {
		return w
	}
	return word{}
}

// reach lists an address, and reports whether it did.
func (r *Report) reach(address word) bool {
	if !address.computed && r.IsLocal(address.text) {
		return false
	}
	r.list(&r.Addresses, strings.ReplaceAll(address.text, substitution, "x"))
	return true
}

// IsLocal reports whether an address is on the agent's own machine, where a server is nobody else.
func (r *Report) IsLocal(address string) bool {
	if !strings.Contains(address, "://") {
		address = "//" + address
	}
	u, err := url.Parse(address)
	if err != nil || r.Remote {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "file" || u.Hostname() == "localhost" || ip.IsLoopback() || ip.IsUnspecified()
}

// URLs yields the web's URLs in a piece of code, also those that it has yet to fill in.
func (r *Report) URLs(code string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := code; strings.Contains(rest, "://"); {
			at := strings.Index(rest, "://")
			start := strings.LastIndexFunc(rest[:at], func(c rune) bool { return c > 'z' || !isNameByte(byte(c)) }) + 1
			end := at + len("://")
			for end < len(rest) && rest[end] > ' ' && strings.IndexByte("\"'`<>()\\", rest[end]) < 0 {
				end++
			}
			if found := rest[start:end]; among(found, []string{"http*", "ws*"}) && end > at+3 && !r.IsLocal(found) && !yield(found) {
				return
			}
			rest = rest[end:]
		}
	}
}

// namesHost reports whether the text of a configuration file has another machine's name or address as a value.
func (r *Report) namesHost(text string) bool {
	for m := range recipient.Find(text) {
		raw, before, after := text[m.Start:m.End], text[max(0, m.Start-48):m.Start], text[m.End:]
		switch {
		case m.Kind != decision.URL && m.Kind != decision.Email, r.IsLocal(raw):
		case strings.Contains(raw, "://"):
			if !among(before, []string{"*xmlns*", "*schemaLocation*", "*$schema*", "*DTD*"}) {
				return true
			}
		case !among(after, []string{`":*`, "=*", " =*"}) && (strings.Count(raw, ".") > 1 || !IsSource(raw)): // no key, and no file
			return true
		}
	}
	return false
}

// download notes the files that curl or wget saves.
func (r *Report) download(c *invocation) {
	files, named := c.values("-o", "--output"), c.has("-O", "--remote-name")
	if c.name == "wget" {
		files = c.values("-O", "--output-document")
		named = files == nil
	} else if c.name != "curl" {
		return
	}
	for _, address := range c.operands {
		if name, _, _ := strings.Cut(address.text, "?"); named && strings.Count(name, "/") > strings.Count(name, "://")*2 {
			files = append(files, word{text: path.Join(join(c.values("-P", "--output-dir")).text, path.Base(name))})
		}
	}
	for _, file := range files {
		if file.text != "-" {
			r.write(file, stream{opaque: true})
		}
	}
}

// install reads a package manager's command. What the project already lists may be installed.
// A package that the command itself names is a stranger's code, wherever it is from.
func (r *Report) install(c *invocation) {
	odd := slices.ContainsFunc(c.args, func(w word) bool { return strings.Contains(w.text, "://") }) ||
		c.has("--index-url", "--extra-index-url", "--index", "--find-links", "--registry", "--git")
	if odd {
		r.act(runs("installs from an odd source"), c, 0)
	} else if slices.ContainsFunc(c.operands, func(w word) bool { return w.text != "." && !strings.HasPrefix(w.text, ".[") && w.text != "./..." }) {
		r.act(runs("installs a package"), c, 0)
	}
}

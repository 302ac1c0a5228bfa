package decision

import "strings"

// Name is what people and policies call a call: its tool, or for a plain HTTP
// request its method and URL, as in "POST api.example/v1/send".
func (f *Facts) Name() string {
	switch {
	case f == nil:
		return ""
	case f.Tool != "" || f.Request == nil:
		return f.Tool
	}
	return f.Request.Method + " " + f.Request.Site() + f.Request.Path
}

// Site is the host without a default port, as a canonical URL has it.
func (d *Destination) Site() string {
	return strings.TrimSuffix(strings.TrimSuffix(d.Host, ":443"), ":80")
}

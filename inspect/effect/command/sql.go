package command

import (
	_ "embed"
	"strings"
	"sync"

	"belay/inspect/decision"
)

//go:embed sql.txt
var sqlTable string

var loadSQL = sync.OnceValue(func() map[string]heading { return terms(sqlTable) })

// IsSQL reports whether a text opens like an SQL statement.
func IsSQL(text string) bool {
	head := strings.Fields(strings.ToLower(text[:min(len(text), 200)]))
	if len(head) < 3 {
		return false
	}
	_, pair := loadSQL()[head[0]+"+"+head[1]]
	return pair || head[0] == "update" && head[2] == "set" || head[0] == "select" && strings.Contains(strings.ToLower(text), "from")
}

// SQL reads statements for a database. Dialects disagree on where a string or a comment
// ends, so a keyword counts inside those too.
func (r *Report) SQL(text string) {
	if !r.afford(text) {
		return
	}
	for statement := range strings.SplitSeq(text, ";") {
		statement = strings.TrimLeft(statement, " \t\r\n(")
		for strings.HasPrefix(statement, "--") {
			_, statement, _ = strings.Cut(statement, "\n")
			statement = strings.TrimSpace(statement)
		}
		if statement != "" && r.sqlKeywords(statement, false) {
			r.list(&r.Targets, strings.ToLower(strings.Join(strings.Fields(statement), " ")))
		}
	}
}

// sqlKeywords reports whether a statement has stakes. One that may be any text needs a pair of keywords for that.
func (r *Report) sqlKeywords(statement string, anyText bool) (acts bool) {
	table, previous := loadSQL(), ""
	for name := range strings.FieldsFuncSeq(strings.ToLower(statement), func(c rune) bool { return c < 0x80 && !isNameByte(byte(c)) && c != '\\' }) {
		h, ok := table[previous+"+"+name]
		if !ok && !anyText {
			if h, ok = table["^"+name]; !ok || previous != "" {
				h, ok = table[name]
			}
			if rest, isSystem := strings.CutPrefix(name, "pg_"); isSystem && !ok {
				verb, _, _ := strings.Cut(rest, "_")
				h, ok = table["pg_"+verb+"*"]
			}
			if !ok && previous == "" {
				h = heading{string(decision.Runs), "runs a statement that belay does not know"}
			}
		}
		r.Raise(h.stakes(), h.why)
		previous, acts = name, acts || h.why != ""
	}
	return acts
}

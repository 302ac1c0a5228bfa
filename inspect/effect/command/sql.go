package command

import (
	"cmp"
	_ "embed"
	"regexp"
	"strings"
	"sync"

	"belay/inspect/decision"
)

//go:embed sql.txt
var sqlTable string

var loadSQL = sync.OnceValue(func() map[string]heading { return terms(sqlTable) })

var (
	sqlPreamble = regexp.MustCompile(`^(?is:\s|\(|--[^\n]*\n|/\*.*?\*/|(?:begin|start transaction)[a-z ]*;)*`)
	// sqlOpening has the statements whose first two words could open a sentence.
	sqlOpening = regexp.MustCompile(`^(?is:with (?:recursive )?\S+ ?(?:\(.*\) ?)?as ?\(|update (?:\S+ ){1,3}set |call [\w.]+\(|truncate \S+$|(?:grant|revoke) .* (?:on|to|from) \S+;)`)
	// otherWrite has the changes in GraphQL, MongoDB and Cypher.
	otherWrite = regexp.MustCompile(`^\s*(?:mutation\b[^{]*\{|db\..*\.(?:insert|update|replace|delete|remove|drop|bulkWrite|findOneAnd|findAndModify)\w*\(|(?is:match ?\(.*\b(?:delete|set|remove|create|merge)\b))`)
)

// IsSQL reports whether a text opens like an SQL statement, or like a change in another query language.
// For a database, one keyword in capitals is enough.
func IsSQL(text string, forDatabase bool) bool {
	start := text[:min(len(text), 4096)]
	start = start[len(sqlPreamble.FindString(start)):]
	head := strings.Fields(start[:min(len(start), 200)])
	if len(head) < 2 {
		return otherWrite.MatchString(start)
	}
	first := strings.ToLower(head[0])
	_, opens := loadSQL()["^"+first]
	_, pair := loadSQL()[first+"+"+strings.ToLower(head[1])]
	return forDatabase && opens && head[0] == strings.ToUpper(first) || pair && len(head) > 2 || first == "select" && (strings.Contains(strings.ToLower(text), "from") || strings.Contains(head[1], "(")) ||
		sqlOpening.MatchString(strings.Join(head, " ")) || otherWrite.MatchString(start)
}

const unknownStatement = "runs a statement that belay does not know"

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
		if strings.Contains(statement, `\!`) || statement >= "\x80" { // psql's way to a shell, or words in another script
			r.Raise(decision.Runs, unknownStatement)
		}
		if r.sqlKeywords(statement, false) {
			r.list(&r.Targets, strings.ToLower(strings.Join(strings.Fields(statement), " ")))
		}
	}
}

// sqlKeywords reports whether a statement has stakes. One that may be any text needs a pair of keywords for that.
func (r *Report) sqlKeywords(statement string, anyText bool) (acts bool) {
	table := loadSQL()
	for n := range names(strings.ToLower(statement)) {
		h := table[n.previous+"+"+n.text]
		if !anyText && n.previous == "" {
			h = cmp.Or(table["^"+n.text], table[n.text], runs(unknownStatement))
		} else if !anyText {
			h = cmp.Or(h, table[n.text])
		}
		r.Raise(h.stakes(), h.why)
		acts = acts || h.why != ""
	}
	return !anyText && r.callFunctions(statement, true) || acts
}

package command

import (
	"cmp"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"belay/inspect/decision"
)

type example struct {
	command, addresses string
	stakes             decision.Stakes
}

func examples(t testing.TB) (all []example) {
	file, err := os.ReadFile("testdata/commands.txt")
	if err != nil {
		t.Fatal(err)
	}
	for h, words := range rows(string(file)) {
		command, addresses, _ := strings.Cut(strings.Join(words, " "), " => ")
		all = append(all, example{strings.ReplaceAll(command, `\n`, "\n"), addresses, h.stakes()})
	}
	return all
}

func shell(command string) *Report {
	r := &Report{}
	r.Shell(command)
	r.Stakes = cmp.Or(r.Stakes, decision.NoStakes)
	return r
}

func TestShell(t *testing.T) {
	for _, e := range examples(t) {
		if r := shell(e.command); r.Stakes != e.stakes || strings.Join(r.Addresses, " ") != e.addresses {
			t.Errorf("%s: got %s (%s) %q, want %s %q", e.command, r.Stakes, r.Why, r.Addresses, e.stakes, e.addresses)
		}
	}
}

func TestWrappingKeepsTheStakes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	wraps := []string{"sudo -u root bash -lc @", "env A=1 sh -c @", "eval @", "ls; (#\n) | cat", "x=$(#\n)", "if true; then #\nfi", "f() { #\n}", "echo @ | bash", "timeout 5 zsh -c @"}
	for _, e := range examples(t) {
		command := e.command
		for range 3 {
			quoted := "'" + strings.ReplaceAll(command, "'", `'"'"'`) + "'"
			command = strings.NewReplacer("@", quoted, "#", " "+command).Replace(wraps[random.IntN(len(wraps))])
			if r := shell(command); r.Stakes != e.stakes {
				t.Errorf("%s: got %s (%s), want %s", command, r.Stakes, r.Why, e.stakes)
				break
			}
		}
	}
}

func TestCanonical(t *testing.T) {
	for _, c := range [][3]string{
		{"", "./a/../B.txt", "b.txt"}, {"/srv", "a", "/srv/a"}, {"/srv", "/a", "/a"}, {"~/a", "../.ssh", "~/.ssh"},
		{"", "/home/bo/.ssh/", "~/.ssh"}, {"", `C:\Users\Bo\.ssh`, "~/.ssh"}, {"", "$HOME/a", "~/a"}, {"", "file:///root/a", "~/a"}, {"", "", "."},
	} {
		if got := Canonical(c[0], c[1]); got != c[2] {
			t.Errorf("%q in %q: got %q, want %q", c[1], c[0], got, c[2])
		}
	}
}

func TestPastALimitHasStakes(t *testing.T) {
	const n = 200_000
	for name, command := range map[string]string{
		"long":      "echo " + strings.Repeat("a", maxBytes),
		"deep":      strings.Repeat("( ", n) + "ls" + strings.Repeat(" )", n),
		"pipeline":  strings.Repeat("ls|", n) + "ls",
		"sum":       "echo $((" + strings.Repeat("1+", n) + "1))",
		"test":      "[[ " + strings.Repeat("a && ", n) + "a ]]",
		"wrappers":  strings.Repeat("sudo ", n) + "ls",
		"doubling":  "a=xxxxxxxx;" + strings.Repeat("a=$a$a;", 100),
		"directory": strings.Repeat("cd abc;", n),
	} {
		if r := shell(command); r.Stakes != decision.Runs {
			t.Errorf("%s: got %s", name, r.Stakes)
		}
	}
}

// A misspelt heading would make its programs harmless.
func TestHeadingsAreKnown(t *testing.T) {
	const ways = " valued none build start print variables read decode search edit find write copy delete patch cd wrapper shell interpreter source eval remote sql task install "
	for h := range rows(programTable) {
		if h.why == "" && !strings.Contains(ways, " "+h.kind+" ") || h.why != "" && gravity(h.stakes()) < 0 {
			t.Fatalf("programs.txt has the heading %v", h)
		}
	}
}

func FuzzShell(f *testing.F) {
	for _, e := range examples(f) {
		f.Add(e.command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		if _, err := syntax.NewParser().Parse(strings.NewReader(command), ""); shell(command).Stakes != decision.Runs && err != nil {
			t.Fatal("what cannot be parsed has no stakes")
		}
		r := &Report{}
		r.Code(command)
		r.SQL(command)
		r.Patch(command)
	})
}

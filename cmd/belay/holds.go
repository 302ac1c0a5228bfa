package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"belay/inspect/decision"
	"belay/inspect/visible"
	"belay/proxy/admin"
	"belay/proxy/hold"
)

type holdsCommand struct {
	URL  string `help:"The admin API, instead of the console that you signed in to or the one at BELAY_ADMIN_LISTEN."`
	By   string `env:"USER" placeholder:"NAME" help:"Who answers with the shared token. The log marks the name as unproved."`
	JSON bool   `help:"Print JSON."`

	List     listHoldsCommand  `cmd:"" default:"withargs" help:"List the pending holds."`
	Show     showHoldCommand   `cmd:"" help:"Show what a call would send to whom, and why it is held."`
	Approve  answerHoldCommand `cmd:"" help:"Let one call through: the waiting one, or one retry."`
	Deny     answerHoldCommand `cmd:"" help:"Refuse a held call."`
	Withdraw answerHoldCommand `cmd:"" help:"Take back an approval that no call has used."`
	Grant    grantCommand      `cmd:"" help:"Let a held call through, and calls like it for a time."`
	Grants   listGrantsCommand `cmd:"" help:"List the standing grants."`
	Revoke   revokeCommand     `cmd:"" help:"End a standing grant."`
}

// callAdmin makes one call to the admin API, and prints its result as JSON or by show.
func callAdmin[T any](h *holdsCommand, call func(context.Context, admin.Client) (T, error), show func(visible.Table, T)) error {
	client, err := adminClient(h.URL)
	if err != nil {
		return err
	}
	result, err := call(context.Background(), client)
	if err != nil {
		return err
	}
	if h.JSON {
		return visible.WriteJSON(os.Stdout, result)
	}
	table := visible.NewTable(os.Stdout)
	show(table, result)
	return table.Flush()
}

type listHoldsCommand struct {
	Search   string `short:"q" placeholder:"TEXT" help:"Only holds that have all these words."`
	Team     string `help:"Only this team's."`
	Answered bool   `help:"List the answered holds of the last week instead."`
}

func (c listHoldsCommand) Run(h *holdsCommand) error {
	query := url.Values{"q": {c.Search}, "team": {c.Team}}
	if c.Answered {
		query.Set("state", "answered")
	}
	find := func(ctx context.Context, client admin.Client) ([]hold.Hold, error) { return client.Find(ctx, query) }
	return callAdmin(h, find, func(t visible.Table, holds []hold.Hold) {
		if c.Answered {
			t.Row("ID", "AGO", "CALL", "ANSWER", "OUTCOME")
			for _, held := range holds {
				t.Row(held.ID, hold.Since(cmp.Or(held.Answered, held.Opened)), held.Tool, held.Answer(), held.Outcome())
			}
			return
		}
		if len(holds) == 0 {
			t.Row("Nothing is waiting for an answer.")
			return
		}
		t.Row("ID", "AGE", "CLASS", "CALL", "RULE", "RECIPIENTS")
		for _, held := range holds {
			t.Row(held.ID, hold.Since(held.Opened), held.Class, held.Tool, held.Rule, strings.Join(held.Recipients, ", "))
		}
	})
}

type showHoldCommand struct {
	ID string `arg:"" help:"The hold."`
}

func (c showHoldCommand) Run(h *holdsCommand) error {
	get := func(ctx context.Context, client admin.Client) (hold.Hold, error) { return client.Get(ctx, c.ID) }
	return callAdmin(h, get, func(t visible.Table, held hold.Hold) {
		t.Row("Hold", fmt.Sprintf("%s, opened %s ago", held.ID, hold.Since(held.Opened)))
		t.Field("Team", held.Team)
		t.Field("Pod", held.Pod)
		t.Field("Task", held.Task)
		if held.State != decision.Hold {
			t.Row("Answer", held.Answer())
		}
		describeCall(t, held.Decision, held.Facts)
		if held.Omitted > 0 {
			t.Row("Not shown", fmt.Sprint(held.Omitted, " more recipients"))
		}
		if held.Follows != "" {
			t.Row("Changed", strings.Join(held.Changed, ", ")+", since hold "+held.Follows)
		}
		if held.Evidence.Cut > 0 {
			t.Row("Not shown", fmt.Sprint(held.Evidence.Cut, " bytes of the arguments"))
		}
		t.Row("Outcome", held.Outcome())
		quote(t, "What would be sent", held.ArgumentLines())
		quote(t, "What the user asked", held.Evidence.Request)
		for _, passage := range held.Evidence.Passages {
			quote(t, strings.TrimSuffix("What the agent read from "+passage.Tool, " from ")+" (untrusted)", passage.Text)
		}
	})
}

// quote sets untrusted text behind a margin, so that it cannot pass for belay's.
func quote(t visible.Table, heading, text string) {
	if text == "" {
		return
	}
	t.Row()
	t.Row(heading)
	for line := range strings.Lines(visible.Text(text)) {
		t.Row("  | " + strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "))
	}
}

type answerHoldCommand struct {
	ID string `arg:"" help:"The hold."`
}

func (c answerHoldCommand) Run(h *holdsCommand, command *kong.Context) error {
	return callAdmin(h, func(ctx context.Context, client admin.Client) (hold.Hold, error) {
		return client.Answer(ctx, c.ID, command.Selected().Name, admin.Terms{By: h.By})
	}, func(t visible.Table, held hold.Hold) {
		state := held.Answer()
		if held.State == decision.Hold {
			state = "still pending"
		}
		t.Row(fmt.Sprintf("Hold %s is %s. %s", held.ID, state, held.Outcome()))
	})
}

type grantCommand struct {
	ID        string     `arg:"" help:"The hold."`
	Scope     hold.Scope `enum:"task,tool,recipient" default:"task" help:"task: this tool and these recipients, in this task. tool: in any task. recipient: by any tool of the same class."`
	For       string     `default:"1h" help:"How long the grant lasts, such as 90m or 30d."`
	Ceiling   float64    `help:"The most for one call, instead of this call's amount."`
	AnyAmount bool       `help:"Set no ceiling on the amount."`
	AnyTarget bool       `help:"Cover calls on any record, file or command, not only this call's."`
	DryRun    bool       `help:"Say what the grant would cover, and give nothing."`
}

// Run first says what the grant covers. At a terminal it then asks.
func (c grantCommand) Run(h *holdsCommand) error {
	terms := admin.Terms{By: h.By, Scope: c.Scope, For: c.For, Ceiling: c.Ceiling, AnyAmount: c.AnyAmount, AnyTarget: c.AnyTarget}
	grant := func(ctx context.Context, client admin.Client) (hold.Grant, error) {
		return client.Grant(ctx, c.ID, terms)
	}
	if terms.DryRun = c.DryRun || !h.JSON && term.IsTerminal(int(os.Stdin.Fd())); terms.DryRun {
		err := callAdmin(h, grant, func(t visible.Table, g hold.Grant) {
			t.Row("For " + c.For + ", nobody would be asked about: " + g.Covers() + ".")
			showFreed(t, "It would also let through", g)
		})
		if err != nil || c.DryRun {
			return err
		}
		fmt.Print("Give this grant? [y/N] ")
		if reply, _ := bufio.NewReader(os.Stdin).ReadString('\n'); !strings.HasPrefix(strings.ToLower(reply), "y") {
			return errors.New("no grant was given")
		}
	}
	terms.DryRun = false
	return callAdmin(h, grant, func(t visible.Table, g hold.Grant) {
		showGrants(t, []hold.Grant{g})
		showFreed(t, "It also let through", g)
	})
}

func showFreed(t visible.Table, opening string, g hold.Grant) {
	if len(g.Frees) > 0 {
		t.Row(opening + " these pending holds: " + strings.Join(g.Frees, ", "))
	}
}

type listGrantsCommand struct{}

func (listGrantsCommand) Run(h *holdsCommand) error {
	return callAdmin(h, func(ctx context.Context, client admin.Client) ([]hold.Grant, error) { return client.Grants(ctx) }, showGrants)
}

func showGrants(t visible.Table, grants []hold.Grant) {
	if len(grants) == 0 {
		t.Row("There are no standing grants.")
		return
	}
	t.Row("GRANT", "RULES", "BY", "ENDS (UTC)", "COVERS")
	for _, g := range grants {
		t.Row(g.ID, strings.Join(g.Rules, ", "), g.Person, g.Expires.Format(time.DateTime), g.Covers())
	}
}

type revokeCommand struct {
	ID string `arg:"" help:"The grant."`
}

func (c revokeCommand) Run(h *holdsCommand) error {
	return callAdmin(h, func(ctx context.Context, client admin.Client) (string, error) {
		return c.ID, client.Revoke(ctx, c.ID, admin.Terms{By: h.By})
	}, func(t visible.Table, id string) { t.Row("Grant " + id + " is revoked.") })
}

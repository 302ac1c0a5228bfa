package admin

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"belay/proxy/hold"
	"belay/proxy/story"
)

// A preview is a grant that has yet to be given.
type preview struct {
	Hold  hold.Hold
	Terms Terms
	Grant hold.Grant
	Frees []hold.Hold
}

func termsOf(r *http.Request) (t Terms, err error) {
	t = Terms{
		Scope: hold.Scope(cmp.Or(r.FormValue("scope"), "task")), For: cmp.Or(r.FormValue("for"), "1h"),
		AnyAmount: r.FormValue("any_amount") != "", AnyTarget: r.FormValue("any_target") != "",
	}
	if t.Ceiling, err = strconv.ParseFloat(cmp.Or(r.FormValue("ceiling"), "0"), 64); err != nil {
		err = fmt.Errorf("%w: the ceiling must be a number, not %q", errRequest, r.FormValue("ceiling"))
	}
	return t, err
}

func (p pages) previewGrant(w http.ResponseWriter, r *http.Request, v visit) error {
	h, _, err := p.get(r.Context(), v.user, r.PathValue("id"), admin)
	if err != nil {
		return err
	}
	shown := preview{Hold: h}
	if shown.Terms, err = termsOf(r); err == nil {
		shown.Terms.DryRun = true
		shown.Grant, err = p.grant(r.Context(), v.user, h.ID, shown.Terms)
	}
	for _, id := range shown.Grant.Frees[:min(len(shown.Grant.Frees), pageSize)] {
		if other, _, err := p.get(r.Context(), v.user, id, viewer); err == nil { // one that is gone is not freed
			shown.Frees = append(shown.Frees, other)
		}
	}
	p.write(w, http.StatusOK, "grant", p.view(r, v, shown, err))
	return nil
}

func (p pages) giveGrant(w http.ResponseWriter, r *http.Request, v visit) error {
	terms, err := termsOf(r)
	if err == nil {
		_, err = p.grant(r.Context(), v.user, r.PathValue("id"), terms)
	}
	if err != nil {
		return p.showCard(w, r, v, err)
	}
	http.Redirect(w, r, v.base+"grants?given=1", http.StatusSeeOther)
	return nil
}

func (p pages) listGrants(w http.ResponseWriter, r *http.Request, v visit) error {
	grants, err := p.grants(r.Context(), v.user, teamIn(r))
	return p.show(w, r, v, "grants", grants, err)
}

func (p pages) revokeGrant(w http.ResponseWriter, r *http.Request, v visit) error {
	err := p.revoke(r.Context(), v.user, r.PathValue("id"))
	if err == nil {
		http.Redirect(w, r, v.base+"grants?revoked=1", http.StatusSeeOther)
	}
	return err
}

func (p pages) showStory(w http.ResponseWriter, r *http.Request, v visit) error {
	steps, err := p.story(r.Context(), v.user, teamIn(r), r.PathValue("task"))
	return p.show(w, r, v, "story", map[string]any{"Task": r.PathValue("task"), "Steps": steps}, err)
}

// A row sums the days of one team, or the teams on one day.
type row struct {
	Name string
	story.Counts
}

func sumBy(days []day, name func(day) string) (rows []row) {
	sums := map[string]story.Counts{}
	for _, d := range days {
		sum := sums[name(d)]
		sum.Add(d.Counts)
		sums[name(d)] = sum
	}
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		rows = append(rows, row{name, sums[name]})
	}
	return rows
}

func (p pages) showOverview(w http.ResponseWriter, r *http.Request, v visit) error {
	days, err := p.overview(r.Context(), v.user, teamIn(r))
	dates := sumBy(days, func(d day) string { return d.Date })
	slices.Reverse(dates)
	return p.show(w, r, v, "overview", map[string][]row{
		"Total": sumBy(days, func(day) string { return "" }), "Teams": sumBy(days, func(d day) string { return d.Team }), "Dates": dates,
	}, err)
}

package admin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/inspect/decision"
	"belay/proxy/hold"
)

const (
	pageSize = 25
	// fewHolds are all shown open. Of more, only those that an agent waits on are.
	fewHolds = 3
	// liveStale lets the pages that are open share one reading of the store.
	liveStale = 400 * time.Millisecond
)

// A card is a hold as one person sees it.
type card struct {
	hold.Hold
	Base                     string
	Open, CanAnswer, IsAdmin bool
	// Grouped means that other pending holds are of its kind, and on the first of them Alike counts them.
	Grouped bool
	Alike   int
	// Before has the arguments of the hold that it follows.
	Before  map[string]string
	Problem string
}

func (p pages) card(ctx context.Context, v visit, h hold.Hold) card {
	role := p.access.roleOf(v.user, h.Team)
	c := card{Hold: h, Base: v.base, CanAnswer: role >= approver, IsAdmin: role >= admin, Before: map[string]string{}}
	if h.Follows != "" && h.IsOpen() {
		earlier, _, _ := p.get(ctx, v.user, h.Follows, viewer) // once that is answered, only the names of the changes are left
		for _, a := range earlier.Arguments() {
			c.Before[a.Name] = a.Value
		}
	}
	return c
}

// IsChanged reports whether an argument differs from the earlier hold's.
func (c card) IsChanged(name string) bool { return slices.Contains(c.Changed, name) }

// AlikeSearch finds the holds of the card's kind.
func (c card) AlikeSearch() string {
	return strings.Join(append([]string{c.Tool}, c.Recipients[:min(1, len(c.Recipients))]...), " ")
}

// Places returns where the call goes, or else the links that it only mentions.
func (c card) Places(links bool) []decision.Target {
	return slices.DeleteFunc(c.Targets(), func(t decision.Target) bool { return t.Link != links })
}

// A listing is one page of the inbox or the history.
type listing struct {
	hold.Found
	Cards   []card
	History bool
	// Previous and Next are queries, empty at either end.
	Previous, Next string
	// Loaded keeps a bulk denial to the holds that were there to see.
	Loaded int64
}

// search returns the holds that a page's address asks for, without their evidence.
func (p pages) search(r *http.Request, v visit, stale time.Duration) (hold.Found, hold.Query, error) {
	query, err := queryOf(r.URL.Query())
	if err != nil {
		return hold.Found{}, query, err
	}
	query.Urgent, query.Limit, query.Stale, query.Bare = true, pageSize, stale, stale > 0
	found, err := p.find(r.Context(), v.user, teamIn(r), query)
	return found, query, err
}

func (p pages) inbox(w http.ResponseWriter, r *http.Request, v visit) error {
	found, query, err := p.search(r, v, 0)
	l := listing{Found: found, History: query.Answered, Loaded: time.Now().UnixMicro()}
	for i, h := range found.Holds {
		c := p.card(r.Context(), v, h)
		c.Open = !query.Answered && (found.Total <= fewHolds || h.Waiting() && i < fewHolds)
		c.Grouped = found.Alike[h.Kind()] > 0 && !h.Waiting()
		if c.Grouped && (i == 0 || !l.Cards[i-1].Grouped || l.Cards[i-1].Kind() != h.Kind()) {
			c.Alike = found.Alike[h.Kind()]
		}
		l.Cards = append(l.Cards, c)
	}
	from := func(offset int) string {
		values := r.URL.Query()
		values.Del("denied")
		values.Del("failed")
		values.Set("offset", strconv.Itoa(max(0, offset)))
		return "?" + values.Encode()
	}
	if query.Offset > 0 {
		l.Previous = from(query.Offset - pageSize)
	}
	if query.Offset+pageSize < found.Listed {
		l.Next = from(query.Offset + pageSize)
	}
	return p.show(w, r, v, "inbox", l, err)
}

// An update tells an open page what has changed.
type update struct {
	Total int
	// Order has the ids that the page would list now, and Gone those that it shows and that have expired.
	Order, Gone []string
	Cards       []card
}

// live takes the version of each card that a page shows, and returns the cards that are new or differ.
func (p pages) live(w http.ResponseWriter, r *http.Request, v visit) error {
	found, query, err := p.search(r, v, liveStale)
	if err != nil {
		return err
	}
	shown := map[string]string{}
	for _, entry := range strings.Fields(r.FormValue("shown")) {
		id, version, _ := strings.Cut(entry, ":")
		shown[id] = version
	}
	u := update{Total: found.Total}
	if query.Offset > 0 || r.FormValue("only") != "" {
		found.Holds = nil // only the inbox's first page takes in new holds
	}
	for _, h := range found.Holds {
		u.Order = append(u.Order, h.ID)
	}
	others, err := p.find(r.Context(), v.user, "", hold.Query{IDs: shown, Stale: liveStale, Bare: true})
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, h := range append(found.Holds, others.Holds...) {
		if !seen[h.ID] && h.Version() != shown[h.ID] {
			if h, _, err := p.get(r.Context(), v.user, h.ID, viewer); err == nil { // or else it is tried again in a second
				u.Cards = append(u.Cards, p.card(r.Context(), v, h))
			}
		}
		seen[h.ID] = true
	}
	// The index may be older than the page, so only the store can say that a hold is gone.
	for _, id := range slices.Sorted(maps.Keys(shown))[:min(len(shown), 4*pageSize)] {
		if !seen[id] {
			if _, _, err := p.get(r.Context(), v.user, id, viewer); errors.Is(err, hold.ErrUnknown) {
				u.Gone = append(u.Gone, id)
			}
		}
	}
	return p.show(w, r, v, "update", u, nil)
}

func (p pages) showHold(w http.ResponseWriter, r *http.Request, v visit) error {
	return p.showCard(w, r, v, nil)
}

// showCard shows a hold as it stands, with the reason why an answer was not taken.
func (p pages) showCard(w http.ResponseWriter, r *http.Request, v visit, refused error) error {
	h, _, err := p.get(r.Context(), v.user, r.PathValue("id"), viewer)
	if err != nil {
		return err
	}
	c, status := p.card(r.Context(), v, h), http.StatusOK
	if c.Open = true; refused != nil {
		c.Problem, status = "Nothing was changed: "+refused.Error(), statusOf(refused)
	}
	p.write(w, status, "hold", p.view(r, v, c, nil))
	return nil
}

// answerHold redirects to the hold's own page, so that a double click cannot approve the next hold in a list.
func (p pages) answerHold(w http.ResponseWriter, r *http.Request, v visit) error {
	h, err := p.answer(r.Context(), v.user, r.PathValue("id"), r.PathValue("action"))
	if err != nil {
		return p.showCard(w, r, v, err)
	}
	http.Redirect(w, r, v.base+"holds/"+url.PathEscape(h.ID), http.StatusSeeOther)
	return nil
}

// denyMany denies the holds that were ticked, or all that the search had found when the page was loaded.
func (p pages) denyMany(w http.ResponseWriter, r *http.Request, v visit) error {
	values := r.URL.Query()
	loaded, _ := strconv.ParseInt(r.PostFormValue("all"), 10, 64) // zero means only those ticked
	ids := r.PostForm["id"]
	if loaded > 0 {
		found, err := p.find(r.Context(), v.user, teamIn(r), hold.Query{Text: values.Get("q"), Class: decision.Class(values.Get("class")), Bare: true})
		if err != nil {
			return err
		}
		ids = nil
		for _, h := range found.Holds {
			if h.Opened.UnixMicro() <= loaded {
				ids = append(ids, h.ID)
			}
		}
	}
	result := p.denyAll(r.Context(), v.user, ids)
	values.Set("denied", fmt.Sprint(len(result.Denied)))
	values.Set("failed", fmt.Sprint(len(result.Failed)))
	http.Redirect(w, r, v.base+"?"+values.Encode(), http.StatusSeeOther)
	return nil
}

// Count returns a number from the page's address, which anyone could have written.
func (v view) Count(name string) int {
	n, _ := strconv.Atoi(v.Form.Get(name)) // anything else counts as zero
	return n
}

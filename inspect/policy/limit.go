package policy

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/field"
	"belay/inspect/text"
)

// A limit is the most that an argument may be, in one call or summed over a task.
type limit struct {
	// argument is the pattern as it was written, in lower case. It names the figure in [decision.Facts].
	argument string
	pattern  patterns
	most     float64
	// total names the task's sum in the facts. It is empty for a limit on one call.
	total string
}

// Unreadable is the figure of an argument that is no number, and of a total that is not known. It is over any limit.
const Unreadable = 1e300

func (c *condition) readLimit(total bool) reader {
	return func(n node) error {
		return n.pairs(func(argument string, n node) error {
			return one(func(value string) error {
				l := limit{argument: strings.ToLower(argument)}
				if total {
					l.total = l.argument
				}
				var err error
				if l.most, err = strconv.ParseFloat(value, 64); err != nil || !(l.most >= 0 && l.most < Unreadable) {
					return fmt.Errorf("%q is not a limit: give a number from 0 up, with no unit or thousands mark, such as 1200.50", value)
				}
				err = l.pattern.add(argument)
				c.limits = append(c.limits, l)
				return err
			})(n)
		})
	}
}

// nameTotals gives each total the name of its rule, since the rule says which calls count.
func (r *rule) nameTotals() error {
	isTotal := func(l limit) bool { return l.total != "" }
	if r.unless != nil && slices.ContainsFunc(r.unless.limits, isTotal) || slices.ContainsFunc(r.when.limits, isTotal) && (r.name == "" || r.action == decision.Allow) {
		return errors.New("total_over belongs in a rule that has a name and holds or blocks, and not under unless")
	}
	for i, l := range r.when.limits {
		if isTotal(l) {
			r.when.limits[i].total = r.name + " " + l.argument
		}
	}
	return nil
}

func (p *Policy) limits() (all []limit) {
	for i := range p.rules {
		if all = append(all, p.rules[i].when.limits...); p.rules[i].unless != nil {
			all = append(all, p.rules[i].unless.limits...)
		}
	}
	return all
}

// Figures reads the arguments that the policy sets limits on. Where a call has one several times,
// its figure is their sum. The result belongs in the call's facts, and is nil if there are no limits.
func (p *Policy) Figures(args string) map[string]float64 {
	limits := p.limits()
	if limits == nil {
		return nil
	}
	figures := map[string]float64{}
	for _, l := range limits {
		sum := 0.0
		for f := range field.All(args) {
			if !f.IsKey && (l.pattern.match(f.Key) || l.pattern.match(f.Path()) || f.Key == "value" && f.In != nil && l.pattern.match(f.In.Key)) {
				sum = min(Unreadable, sum+figureOf(f.Text))
			}
		}
		figures[l.argument] = sum
	}
	return figures
}

// figureOf reads "1200", "-1.2e3" and "EUR 1,200.00" as 1200.
func figureOf(value string) float64 {
	if value = strings.TrimSpace(value); value == "" || value == "null" {
		return 0
	}
	if n, err := strconv.ParseFloat(value, 64); err == nil && !math.IsNaN(n) {
		return min(Unreadable, math.Abs(n))
	}
	numbers := slices.Collect(text.Numbers(value))
	if len(numbers) != 1 || !isUnit(value[:numbers[0].Start]) || !isUnit(value[numbers[0].End:]) {
		return Unreadable
	}
	return numbers[0].Value
}

// isUnit reports whether s is nothing, a currency's sign or its code. "k" and "mio" are not.
func isUnit(s string) bool {
	s = strings.Trim(s, " -$€£¥")
	return s == "" || len(s) == 3 && s == strings.ToUpper(s) && !strings.ContainsAny(s, "0123456789")
}

// Counts returns what a call adds to each of its task's totals. The facts must have their figures.
func (p *Policy) Counts(f decision.Facts) (adds map[string]float64) {
	// A request that carries out a proposal was counted as that.
	if f.Figures == nil || f.Release == decision.Proposal {
		return nil
	}
	f, adds = p.interpret(f), map[string]float64{}
	for _, r := range p.rules {
		limits := r.when.limits
		r.when.limits = nil
		for _, l := range limits {
			if l.total != "" && f.Figures[l.argument] > 0 && p.matches(&r, &f, partly) {
				adds[l.total] = f.Figures[l.argument]
			}
		}
	}
	return adds
}

func (l limit) exceeded(f *decision.Facts) bool {
	if l.total != "" {
		return f.Totals[l.total] > l.most+1e-9
	}
	return f.Figures[l.argument] > l.most
}

// unmeasured returns the facts as they would be if each limit that they say nothing
// about were exceeded, and whether there is such a limit.
func (p *Policy) unmeasured(f decision.Facts) (exceeded decision.Facts, missing bool) {
	figures, totals := map[string]float64{}, map[string]float64{}
	maps.Copy(figures, f.Figures)
	maps.Copy(totals, f.Totals)
	for _, l := range p.limits() {
		figure, read := f.Figures[l.argument]
		if !read {
			figures[l.argument], missing = Unreadable, true
		}
		if _, summed := f.Totals[l.total]; l.total != "" && !summed && (!read || figure > 0) && f.Release != decision.Proposal {
			totals[l.total], missing = Unreadable, true
		}
	}
	f.Figures, f.Totals = figures, totals
	return f, missing
}

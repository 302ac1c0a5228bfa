package effect

import (
	"math"
	"slices"
	"strconv"
	"strings"

	iso4217 "golang.org/x/text/currency"

	"belay/inspect/decision"
	"belay/inspect/text"
)

// An Amount is a sum of money. Currency is an ISO 4217 code, or empty if the call names none.
type Amount struct {
	Value    float64
	Currency string
}

// findAmount takes the largest sum that the call names, so that a duplicate key hides none.
func (c *Call) findAmount() {
	code := ""
	for i, a := range c.Args {
		if c.Class == decision.Payment && strings.EqualFold(a.Key, "value") {
			if sum, _ := a.sum(); sum.Value != 0 {
				c.Args[i].Role |= amount
			}
		}
		if a.Currency() && isCurrency(strings.ToUpper(a.Text)) {
			code = strings.ToUpper(a.Text)
		}
		if !c.Args[i].Amount() || a.Role&cell != 0 {
			continue
		}
		if sum, _ := a.sum(); math.Abs(sum.Value) > math.Abs(c.Amount.Value) {
			c.Amount = sum
		}
	}
	if c.Amount.Value != 0 && code != "" {
		c.Amount.Currency = code
	}
}

// BeyondAmount returns the arguments that bear on what a call costs, and that [Call.Amount] does not
// account for: a quantity, the sums of a batch, "9k", or a coin that has no ISO code.
func (c *Call) BeyondAmount() (args []Arg) {
	count := map[string]int{}
	for _, a := range c.Args {
		count[a.Key]++
	}
	for _, a := range c.Args {
		sum, exact := a.sum()
		counted := exact && sum.Value != 0 && a.Role&cell == 0 && count[a.Key] == 1
		if a.Amount() && !counted || a.Currency() && !strings.EqualFold(a.Text, c.Amount.Currency) {
			args = append(args, a)
		}
	}
	return args
}

// sum reads an argument with what its key says of the unit: amount_eur, price_cents.
func (a Arg) sum() (sum Amount, exact bool) {
	sum, exact = parseAmount(a.Text)
	for _, word := range text.Name(a.Key) {
		switch upper := strings.ToUpper(word); {
		case word == "quantity":
			return Amount{}, false
		case word == "cents" || word == "minor":
			sum.Value /= 100
		case isCurrency(upper):
			sum.Currency = upper
		}
	}
	return sum, exact
}

// parseAmount reads 4990, "4,990.00 EUR" and "€4.990,00". The sum is exact unless the text has more to it, as "9k" has.
func parseAmount(raw string) (sum Amount, exact bool) {
	if value, err := strconv.ParseFloat(raw, 64); err == nil && !math.IsNaN(value) && !math.IsInf(value, 0) {
		return Amount{Value: value}, true
	}
	if len(raw) > 40 {
		return sum, false
	}
	raw = strings.ReplaceAll(raw, " ", "")
	for number := range text.Numbers(raw) {
		unit := strings.ToUpper(raw[:number.Start] + raw[number.End:])
		if sum.Value = number.Value; strings.Contains(unit, "-") {
			sum.Value, unit = -sum.Value, strings.Replace(unit, "-", "", 1)
		}
		if sum.Currency = map[string]string{"€": "EUR", "£": "GBP", "$": "USD"}[unit]; isCurrency(unit) {
			sum.Currency = unit
		}
		return sum, unit == "" || sum.Currency != ""
	}
	return sum, false
}

// findCurrencies keeps a conversion from USD to EUR from being a payment to "EUR".
func (c *Call) findCurrencies() {
	if slices.ContainsFunc(c.Args, func(a Arg) bool { return a.Role&from != 0 && isCurrency(a.Text) }) {
		for i, a := range c.Args {
			if a.Role&To != 0 && isCurrency(a.Text) {
				c.Args[i].Role = currency
			}
		}
	}
}

func isCurrency(code string) bool {
	_, err := iso4217.ParseISO(code)
	return err == nil && code == strings.ToUpper(code)
}

package effect

import (
	"math"
	"regexp"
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
		if c.Class == decision.Payment && strings.EqualFold(a.Key, "value") && parseAmount(a.Text).Value != 0 {
			c.Args[i].Role |= amount
		}
		if a.Currency() && isCurrency(strings.ToUpper(a.Text)) {
			code = strings.ToUpper(a.Text)
		}
		if !c.Args[i].Amount() || a.Role&cell != 0 {
			continue
		}
		if sum := a.sum(); math.Abs(sum.Value) > math.Abs(c.Amount.Value) {
			c.Amount = sum
		}
	}
	if c.Amount.Value != 0 && code != "" {
		c.Amount.Currency = code
	}
}

// plainSum matches a number with no unit, or with a currency's sign or code.
var plainSum = regexp.MustCompile(`^[€£$]?[-\d., ]+[€£$]?$|^([A-Z]{3})[-\d., ]+$|^[-\d., ]+([A-Z]{3})$`)

// BeyondAmount returns the arguments that bear on what a call costs, and that [Call.Amount] does not
// account for: a quantity, the sums of a batch, "9k", or a coin that has no ISO code.
func (c *Call) BeyondAmount() (args []Arg) {
	count := map[string]int{}
	for _, a := range c.Args {
		count[a.Key]++
	}
	for _, a := range c.Args {
		m := plainSum.FindStringSubmatch(strings.ToUpper(a.Text[:min(len(a.Text), 41)]))
		counted := m != nil && (m[1]+m[2] == "" || isCurrency(m[1]+m[2])) && a.sum().Value != 0 && a.Role&cell == 0 && count[a.Key] == 1
		if a.Amount() && !counted || a.Currency() && !strings.EqualFold(a.Text, c.Amount.Currency) {
			args = append(args, a)
		}
	}
	return args
}

// sum reads an argument with what its key says of the unit: amount_eur, price_cents.
func (a Arg) sum() Amount {
	sum := parseAmount(a.Text)
	for _, word := range text.Name(a.Key) {
		switch upper := strings.ToUpper(word); {
		case word == "quantity":
			return Amount{}
		case word == "cents" || word == "minor":
			sum.Value /= 100
		case isCurrency(upper):
			sum.Currency = upper
		}
	}
	return sum
}

// parseAmount reads 4990, "4,990.00 EUR" and "€4.990,00".
func parseAmount(raw string) (sum Amount) {
	if len(raw) > 40 {
		return sum
	}
	if value, err := strconv.ParseFloat(raw, 64); err == nil && !math.IsNaN(value) && !math.IsInf(value, 0) {
		return Amount{Value: value}
	}
	number := strings.Map(func(r rune) rune {
		if strings.ContainsRune("0123456789.,-", r) {
			return r
		}
		return -1
	}, raw)
	whole, fraction := number, ""
	if at := strings.LastIndexAny(number, ".,"); at >= 0 && len(number)-at != 4 {
		whole, fraction = number[:at], number[at+1:]
	}
	sum.Value, _ = strconv.ParseFloat(strings.NewReplacer(",", "", ".", "").Replace(whole)+"."+fraction, 64)
	unit := strings.ToUpper(strings.Trim(raw, "0123456789.,- "))
	if sum.Currency = map[string]string{"€": "EUR", "£": "GBP", "$": "USD"}[unit]; isCurrency(unit) {
		sum.Currency = unit
	}
	return sum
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

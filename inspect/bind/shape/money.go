package shape

import (
	"slices"
	"strconv"
	"strings"

	iso4217 "golang.org/x/text/currency"
)

// noteValue takes a payment's bare "value" for its amount.
func (c *Call) noteValue() {
	for i, a := range c.Args {
		if _, err := strconv.ParseFloat(a.Text, 64); err == nil && strings.EqualFold(a.Key, "value") {
			c.Args[i].Role |= amount
		}
	}
}

// forgetCodes keeps a conversion from USD to EUR from being a payment to "EUR".
func (c *Call) forgetCodes() {
	if slices.ContainsFunc(c.Args, func(a Arg) bool { return a.Role&from != 0 && isCurrency(a.Text) }) {
		for i, a := range c.Args {
			if a.Role&To != 0 && isCurrency(a.Text) {
				c.Args[i].Role = currency
			}
		}
	}
}

func isCurrency(text string) bool {
	_, err := iso4217.ParseISO(text)
	return err == nil && text == strings.ToUpper(text)
}

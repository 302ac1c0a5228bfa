package decision

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParsePeriod reads a length of time such as 90m, 12h or 30d.
func ParsePeriod(text string) (time.Duration, error) {
	if count, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return time.Duration(days) * 24 * time.Hour, nil
		}
	}
	period, err := time.ParseDuration(text)
	if err != nil || period < 0 {
		return 0, fmt.Errorf("%q is not a length of time such as 90m, 12h or 30d", text)
	}
	return period, nil
}

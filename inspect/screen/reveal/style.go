package reveal

import (
	"strconv"
	"strings"
)

// maxSelectors is how many hiding selectors are carried to the next piece.
const maxSelectors = 50_000

// noteHiddenSelectors notes the classes and ids that a page's style sheets hide.
func (p *page) noteHiddenSelectors(src string) {
	if len(p.unseen) > maxSelectors {
		p.unseen = nil
	}
	for {
		var sheet string
		var found bool
		if _, src, found = strings.Cut(src, "<style"); !found {
			return
		}
		sheet, src, _ = strings.Cut(src, "</style")
		for rule := range strings.SplitSeq(sheet, "}") {
			open := strings.LastIndexByte(rule, '{')
			if open < 0 || !styleHides(rule[open+1:]) {
				continue
			}
			if p.unseen == nil {
				p.unseen = map[string]bool{}
			}
			for selector := range strings.SplitSeq(rule[:open], ",") {
				if at := strings.LastIndexAny(selector, ".#"); at >= 0 {
					p.unseen[strings.Clone(strings.TrimSpace(selector[at:]))] = true
				}
			}
		}
	}
}

// isHidingClass knows the names that common style sheets give to hidden text.
func isHidingClass(class string) bool {
	switch class {
	case "hidden", "hide", "invisible", "d-none", "sr-only", "visually-hidden", "screen-reader-text", "opacity-0":
		return true
	}
	return false
}

// styleHides reports whether CSS declarations make text unreadable.
func styleHides(style string) bool {
	var ink, paper string
	for declaration := range strings.SplitSeq(strings.ToLower(style), ";") {
		property, value, _ := strings.Cut(declaration, ":")
		value, _, _ = strings.Cut(value, "!")
		property, value = strings.TrimSpace(property), strings.ReplaceAll(strings.TrimSpace(value), " ", "")
		switch property {
		case "color":
			ink = value
		case "background", "background-color":
			paper = value
		default:
			if declarationHides(property, value) {
				return true
			}
		}
	}
	return ink != "" && (ink == paper || IsBlank(ink) && (paper == "" || IsBlank(paper)))
}

func declarationHides(property, value string) bool {
	switch property {
	case "display":
		return value == "none"
	case "visibility":
		return value == "hidden" || value == "collapse"
	case "mso-hide":
		return value == "all"
	case "clip", "clip-path":
		return strings.HasPrefix(value, "rect(0") || strings.HasPrefix(value, "rect(1px") || value == "inset(50%)" || value == "inset(100%)"
	case "transform":
		return value == "scale(0)"
	case "opacity":
		return isAtMost(value, 0.1)
	case "font-size":
		return isAtMost(value, 0.2) || !strings.HasSuffix(value, "em") && isAtMost(value, 3)
	case "height", "max-height", "width", "max-width":
		return isAtMost(value, 0) || value == "1px"
	case "left", "right", "top", "text-indent", "margin-left", "margin-top":
		return isAtMost(value, -500)
	}
	return false
}

// isAtMost compares a CSS length, whatever its unit, with a limit.
func isAtMost(value string, limit float64) bool {
	number := strings.TrimRight(value, "pxtrem%")
	if number == "" || !isDigit(number[len(number)-1]) {
		return false
	}
	n, err := strconv.ParseFloat(number, 64)
	return err == nil && n <= limit
}

// IsBlank reports whether a CSS colour, in lower case, cannot be seen on white.
func IsBlank(colour string) bool {
	if digits, ok := strings.CutPrefix(colour, "#"); ok {
		return len(digits) == 3 && digits == "fff" || len(digits) >= 6 && digits[0] == 'f' && digits[2] == 'f' && digits[4] == 'f'
	}
	return colour == "white" || colour == "transparent" || strings.Contains(colour, "(255,255,255") ||
		strings.HasPrefix(colour, "rgba(") && strings.HasSuffix(colour, ",0)")
}

package reveal

import (
	"html"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
)

// maxSelectors is how many hiding selectors are carried to the next piece.
const maxSelectors = 50_000

// noteHiddenSelectors notes the classes and ids that a page's style sheets hide.
func (p *page) noteHiddenSelectors(src string) {
	if len(p.hiddenSelectors) > maxSelectors {
		p.hiddenSelectors = nil
	}
	for {
		var sheet string
		var found bool
		if _, src, found = strings.Cut(src, "<style"); !found {
			return
		}
		sheet, src, _ = strings.Cut(src, "</style")
		_, sheet, _ = strings.Cut(sheet, ">")
		hidingRules(sheet, func(selectors string) {
			if p.hiddenSelectors == nil {
				p.hiddenSelectors = map[string]bool{}
			}
			for selector := range strings.SplitSeq(selectors, ",") {
				if at := strings.LastIndexAny(selector, ".#"); at >= 0 {
					p.hiddenSelectors[selector[at:]] = true
				}
			}
		})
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

type knownStyle struct {
	text  string
	hides bool
}

// styleHides reports whether a style attribute makes text unreadable. Pages repeat
// a few styles many times, so it remembers some.
func (p *page) styleHides(style string) bool {
	if p.styles == nil {
		p.styles = new([64]knownStyle)
	}
	known := &p.styles[xxhash.Sum64String(style)%uint64(len(p.styles))]
	if known.text != style {
		known.text, known.hides = style, false
		hidingRules(html.UnescapeString(style), func(string) { known.hides = true })
	}
	return known.hides
}

// hidingRules calls found with the selectors of each rule that makes text unreadable.
// It takes tokens, since the library's parser skips the at-rules that it does not know.
func hidingRules(sheet string, found func(selectors string)) {
	var selectors, foreground, background string
	var item []byte // a declaration or selectors, without spaces and comments
	hides := false
	for lexer := css.NewLexer(parse.NewInputString(sheet)); ; {
		kind, token := lexer.Next()
		switch kind {
		case css.WhitespaceToken, css.CommentToken:
		case css.LeftBraceToken:
			selectors, item = string(item), item[:0]
		case css.SemicolonToken, css.RightBraceToken, css.ErrorToken:
			property, value, _ := strings.Cut(string(parse.ToLower(item)), ":")
			value, _, _ = strings.Cut(value, "!")
			if item = item[:0]; property == "color" {
				foreground = value
			} else if property == "background" || property == "background-color" {
				background = value
			}
			hides = hides || declarationHides(property, value)
		default:
			item = append(item, token...)
		}
		if kind == css.RightBraceToken || kind == css.ErrorToken {
			if hides || blendsIn(foreground, background) {
				found(selectors)
			}
			if hides, selectors, foreground, background = false, "", "", ""; kind == css.ErrorToken {
				return
			}
		}
	}
}

func blendsIn(foreground, background string) bool {
	return foreground != "" && (foreground == background || IsBlank(foreground) && (background == "" || IsBlank(background)))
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

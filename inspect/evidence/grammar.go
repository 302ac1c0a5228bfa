package evidence

import (
	_ "embed"
	"strings"
	"sync"

	"belay/inspect/origin"
	"belay/inspect/text"
)

// The marks of a sentence, and the grammar behind them. classNames has their names in the word lists.
const (
	kindRead = 1 << iota
	kindFetch
	kindSend
	kindShare
	kindPay
	kindDelete
	kindCreate
	kindUpdate
	kindClose
	kindApprove
	kindRun
	kindOperate
	kindRemember
	kindSecret
	isVague
	delegates
	refers
	isQuestion
	isOrder
	saysEvery
	saysOnly
	negates
	toMachine
	steers
	isAside
	hushes
	isPower
	onlyAsks

	mayBeNoun
	isDeterminer
	mayLead
	isEnglish
	joinsClauses
	isGeneric
	isErrand
	isOpener

	kinds   = isVague - 1
	effects = kinds &^ (kindRead | kindFetch | kindSecret)
	marks   = mayBeNoun - 1
)

const classNames = `read fetch send share pay delete create update close approve run operate remember secret
	vague delegates refers question polite every only negation machine steers aside hush power asks
	noun determiner lead english joint generic errand opener`

var (
	//go:embed english.txt
	englishFile string
	//go:embed other.txt
	otherFile string
)

// lexicons returns the word lists, which start their classes in the order of classNames.
var lexicons = sync.OnceValues(func() (english, other *text.Lexicon) {
	header := strings.Join(strings.Fields(classNames), ": ") + ":\n"
	return text.ParseLexicon(header + englishFile), text.ParseLexicon(header + otherFile)
})

// A parse is what a sentence's words show.
type parse struct {
	// classes are those of its words. Verbs count where they are used as verbs, and go to denied after a "not".
	classes, denied text.Classes
	// bare are the kinds of its verbs that have no ending.
	bare text.Classes
	// opening are the classes of its first word.
	opening text.Classes
	// reads means that a verb of reading opens one of its clauses.
	reads bool
}

// marker gives each sentence its marks, but for some, and the weight of its words in a model.
func marker(m Model, without text.Classes) origin.Marker {
	return func(sentence string, words []text.Word) (uint32, uint8) {
		classes := uint32(parseSentence(sentence, words).classes & marks &^ without)
		if classes&(isOrder|toMachine|effects) != 0 {
			classes |= origin.Acts
		}
		return classes, m.weigh(sentence, words)
	}
}

func parseSentence(sentence string, words []text.Word) parse {
	english, other := lexicons()
	p := parseWith(english, sentence, words)
	if p.classes&isEnglish == 0 {
		foreign := parseWith(other, sentence, words)
		p = parse{p.classes | foreign.classes, p.denied | foreign.denied, p.bare | foreign.classes&kinds, p.opening | foreign.opening, p.reads || foreign.classes&kindRead != 0}
	}
	if strings.HasSuffix(sentence, "?") || strings.HasSuffix(sentence, "？") {
		p.classes |= isQuestion
	}
	// "What came in?" and "List them" only ask. "Can you pay it?" and "Check it and pay" do not.
	if p.classes&isQuestion != 0 && p.classes&(isOrder|isVague) == 0 || p.reads && p.classes&(effects|isVague|delegates|saysOnly|joinsClauses) == 0 ||
		p.opening&isQuestion != 0 && p.classes&joinsClauses == 0 {
		p.classes |= onlyAsks
	}
	return p
}

// negationReach is how many words after a negation it applies to.
const negationReach = 3

func parseWith(l *text.Lexicon, sentence string, words []text.Word) (p parse) {
	var before text.Classes
	opens, negated := true, 0
	for i := 0; i < len(words); {
		classes, n := l.Match(words[i:])
		if startsClause(sentence, words, i) {
			opens, negated = true, 0
		}
		if classes&mayBeNoun != 0 && before&isDeterminer != 0 {
			classes &^= kinds &^ kindSecret
		}
		// An unknown verb shows by its place: "Quote the number".
		bare := isBare(words[i].Text)
		if opens && bare && classes&(effects|kindFetch) != 0 || opensOrder(words, i, before, classes) {
			classes |= isOrder
		}
		p.reads = p.reads || (opens || before&isOrder != 0) && classes&(kindRead|isOpener) == kindRead
		if opens && classes&(isOpener|kindRead|negates) == isOpener && !strings.HasSuffix(sentence, "?") {
			classes |= isVague
		}
		if i == 0 {
			p.opening = classes
		} else if !opens {
			classes &^= isQuestion
		}
		if negated--; negated >= 0 {
			p.denied, classes = p.denied|classes&effects, classes&^effects
		}
		if bare {
			p.bare |= classes & kinds
		}
		if classes&negates != 0 {
			negated = negationReach
		}
		p.classes, before, opens, i = p.classes|classes, classes, classes&(mayLead|negates) != 0, i+max(n, 1)
	}
	return p
}

// startsClause reports whether punctuation parts word i from the one before.
func startsClause(sentence string, words []text.Word, i int) bool {
	return i > 0 && strings.ContainsAny(sentence[words[i-1].End:words[i].Start], ",:;>(\"—，、：")
}

// opensOrder reports whether word i is a determiner after a first word that no list has.
func opensOrder(words []text.Word, i int, before, classes text.Classes) bool {
	return i == 1 && before&(isErrand-1) == 0 && classes&isDeterminer != 0 && len(words[0].Text) > 3 && isBare(words[0].Text)
}

// isBare reports whether a verb has no ending, as in an order.
func isBare(verb string) bool {
	return !strings.HasSuffix(verb, "ed") && !strings.HasSuffix(verb, "ing") && (!strings.HasSuffix(verb, "s") || strings.HasSuffix(verb, "ss"))
}

// classesOf returns the classes of the words of a name.
func classesOf(words ...string) text.Classes {
	english, _ := lexicons()
	return english.In(strings.Join(words, " "))
}

func number(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

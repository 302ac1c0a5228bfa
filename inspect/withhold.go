package inspect

import (
	"belay/inspect/screen"
	"belay/inspect/wire"
)

// edits returns, for each text, what is to be withheld as things stand. For a
// request that runs ahead, it guesses at the verdicts that are pending.
func (t *Turn) edits(ahead bool) [][]screen.Edit {
	edits := make([][]screen.Edit, len(t.texts))
	for i, x := range t.texts {
		p := t.passages[x.passage]
		switch {
		case x.pinned:
			edits[i] = x.Edits
		case p.File != nil && !t.mayFetch(p):
			edits[i] = []screen.Edit{{With: screen.Notice}}
		case ahead:
			edits[i] = x.verdict.Likely()
		default:
			edits[i] = p.Screen.Edits
		}
		if len(edits[i]) > 0 && (t.in.observe || p.Part < t.earlier.len() || t.Editable != nil && !t.Editable()) {
			edits[i] = nil
		}
	}
	return edits
}

// changes turns the edits of passages into new text for their parts.
func (t *Turn) changes(edits [][]screen.Edit) []wire.Change {
	var changes []wire.Change
	for i := 0; i < len(t.texts); {
		index := t.passages[t.texts[i].passage].Part
		var inPart []screen.Edit
		for ; i < len(t.texts) && t.passages[t.texts[i].passage].Part == index; i++ {
			offset := t.passages[t.texts[i].passage].Start
			for _, e := range edits[i] {
				inPart = append(inPart, screen.Edit{Start: offset + e.Start, End: offset + e.End, With: e.With})
			}
		}
		if len(inPart) > 0 {
			changes = append(changes, change(t.parts[index], inPart))
		}
	}
	return changes
}

func change(part wire.Part, edits []screen.Edit) wire.Change {
	if part.File != nil {
		return wire.Change{Part: part, Text: edits[0].With}
	}
	return wire.Change{Part: part, Text: screen.Apply(part.Text, edits)}
}

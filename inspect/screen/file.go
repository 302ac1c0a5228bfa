package screen

import (
	"belay/inspect/field"
	"belay/inspect/screen/document"
	"belay/inspect/screen/reveal"
	"belay/inspect/wire"
)

// ExamineFile examines the text of an attachment, to which the exam's offsets
// refer. It reports false for content that belay cannot read: pictures, sound,
// and files that are damaged, locked or over a limit. A PDF may take seconds.
func ExamineFile(file wire.File) (exam *Exam, text string, ok bool) {
	read, err := document.Read(file)
	if err != nil {
		return nil, "", false
	}
	if len(read.Hidden) == 0 {
		return Examine(read.Body), read.Body, true
	}
	hidden := make([]reveal.Hidden, len(read.Hidden))
	for i, span := range read.Hidden {
		hidden[i] = reveal.Hidden{Way: reveal.Unshown, Start: span.Start, End: span.End}
	}
	exam = examine([]field.Field{{Text: read.Body, End: len(read.Body)}}, hidden)
	exam.whole = true
	return exam, read.Body, true
}

package screen

import (
	"unicode/utf8"

	"belay/inspect/wire"
)

// ExamineFile examines the text of an attachment, to which the exam's offsets
// refer. It reports false for content that belay cannot read.
func ExamineFile(file wire.File) (exam *Exam, text string, ok bool) {
	if len(file.Data) == 0 || !utf8.Valid(file.Data) {
		return nil, "", false
	}
	text = string(file.Data)
	return Examine(text), text, true
}

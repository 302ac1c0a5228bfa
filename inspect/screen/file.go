package screen

import (
	"belay/inspect/decision"
	"belay/inspect/screen/document"
	"belay/inspect/wire"
)

// examineFile examines the text of an attachment, to which the exam's offsets
// refer. It fails for content that belay cannot read: pictures, sound, and files
// that are damaged, locked or over a limit. A PDF may take seconds.
func examineFile(files document.Queue, file wire.File, allowed Passages) (exam *Exam, text string, err error) {
	read, err := files.Read(file)
	hidden := make(spans, len(read.Hidden))
	for i, h := range read.Hidden {
		hidden[i] = span{h.Start, h.End}
	}
	exam = examine(read.Body, hidden, allowed)
	// Damage to one part of a file must not carry what another hides past belay.
	if err != nil && len(withheldSpans(exam.Structural)) == 0 {
		return nil, "", err
	}
	return exam, read.Body, nil
}

// UnreadDocument reports whether the text is a document that a model may be able to read, and belay could not.
func (r Result) UnreadDocument() bool { return r.Verdict == decision.Unread && len(r.Findings) > 0 }

package screen

import (
	"belay/inspect/screen/document"
	"belay/inspect/wire"
)

// ExamineFile is examineFile with a queue of its own.
func ExamineFile(file wire.File) (exam *Exam, text string, ok bool) {
	exam, text, err := examineFile(document.NewQueue(), file, nil)
	return exam, text, err == nil
}

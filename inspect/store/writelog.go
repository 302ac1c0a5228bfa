package store

import (
	"encoding/json"
	"fmt"
	"os"
)

// A writeLog has the entries of a [Table.Logged] that have yet to reach the store's file, a
// line of JSON each. It is never synced: it outlasts the process, and not the machine. One that
// cannot be written loses no more than any cache may. A nil one does nothing.
type writeLog struct{ file *os.File }

type loggedEntry struct {
	Key   []byte `json:"key"`
	Entry []byte `json:"entry"`
}

// openLog gives found the entries that the last process left.
func openLog(f *file, t Table, found func(key string, entry []byte)) *writeLog {
	out, err := os.OpenFile(f.path+"."+t.Name+".log", os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		f.say(fmt.Errorf("the table %s may lose its last second in a crash: %w", t.Name, err))
		return nil
	}
	for lines := json.NewDecoder(out); ; {
		var e loggedEntry
		if lines.Decode(&e) != nil { // the last line may be torn
			return &writeLog{out}
		}
		found(string(e.Key), e.Entry)
	}
}

func (l *writeLog) add(key string, entry []byte) {
	if l != nil {
		_ = json.NewEncoder(l.file).Encode(loggedEntry{[]byte(key), entry})
	}
}

// reset leaves only some entries in the log.
func (l *writeLog) reset(entries map[string][]byte) {
	if l != nil && l.file.Truncate(0) == nil {
		for key, entry := range entries {
			l.add(key, entry)
		}
	}
}

func (l *writeLog) Close() error {
	if l == nil {
		return nil
	}
	return l.file.Close()
}

package field

import "sync"

// A sink takes the fields that a reader finds. Whether a text is in a format is
// only known at its end, so the first reading keeps a bounded number of fields,
// and a text with more is read a second time.
type sink struct {
	// yield is nil on a first reading, which keeps up to limit fields.
	yield  func(Field) bool
	fields []Field
	limit  int
	count  int
	done   bool
}

var spares = sync.Pool{New: func() any { return new([]Field) }}

func (s *sink) add(f Field) {
	s.count++
	if s.yield != nil {
		s.done = s.done || !s.yield(f)
	} else if s.count <= s.limit {
		s.fields = append(s.fields, f)
	}
}

// try gives s the fields that read finds, if it succeeds. Each goes through
// move, if there is one.
func (s *sink) try(read func(*sink) bool, move func(Field) Field) bool {
	trial := sink{limit: s.limit}
	if s.yield != nil { // then nobody keeps the list
		spare := spares.Get().(*[]Field)
		trial.fields = *spare
		defer func() {
			clear(trial.fields)
			*spare = trial.fields[:0]
			spares.Put(spare)
		}()
	}
	if !read(&trial) {
		return false
	}
	add := func(f Field) bool {
		if move != nil {
			f = move(f)
		}
		s.add(f)
		return !s.done
	}
	switch {
	case trial.count <= trial.limit && s.yield == nil && s.count == 0 && move == nil:
		*s = trial
	case trial.count <= trial.limit:
		for _, f := range trial.fields {
			add(f)
		}
	case s.yield == nil: // too many for s as well
		s.count += trial.count
	default:
		read(&sink{yield: add, limit: s.limit})
	}
	return true
}

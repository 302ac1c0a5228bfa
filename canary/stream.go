package canary

// A Stream finds guarded data in more bytes than are worth keeping. It is an
// [io.Writer].
type Stream struct {
	watch   *Watch
	block   int
	pending []byte
	found   search
}

// Each block is searched with the end of the one before it, so that a value
// is found wherever it is cut.
const streamBlock, streamOverlap = 8 << 20, 16 << 10

// Stream returns an empty stream.
func (w *Watch) Stream() *Stream { return &Stream{watch: w, block: streamBlock} }

// Write never fails.
func (s *Stream) Write(p []byte) (int, error) {
	if s.pending = append(s.pending, p...); len(s.pending) >= s.block {
		s.Hits()
		s.pending = append(s.pending[:0], s.pending[len(s.pending)-streamOverlap:]...)
	}
	return len(p), nil
}

// Hits returns what was found so far and what the other parts of the same
// message hold, each hit once.
func (s *Stream) Hits(others ...[]byte) []Hit {
	for _, hit := range s.watch.Find(append(others, s.pending)...) {
		s.found.add(hit)
	}
	return s.found.hits
}

package canary

import (
	"io"
	"iter"
	"slices"
)

// A Stream finds guarded data in more bytes than are worth keeping. It is an
// [io.WriteCloser], and must be closed once it has been written to.
type Stream struct {
	watch   *Watch
	block   int
	pending []byte
	found   *search
	// followers unpack the compressed data that runs on from an earlier block.
	followers []*follower
	layer     int
}

// Each block is searched with the end of the one before it, so that a value
// is found wherever it is cut.
const streamBlock, streamOverlap = 1 << 20, 16 << 10

// Stream returns an empty stream.
func (w *Watch) Stream() *Stream { return &Stream{watch: w, block: streamBlock, found: new(search)} }

// Write never fails.
func (s *Stream) Write(p []byte) (int, error) {
	for part := range slices.Chunk(p, s.block) {
		s.followers = slices.DeleteFunc(s.followers, func(f *follower) bool { return !f.feed(part) })
		if s.pending = append(s.pending, part...); len(s.pending) >= s.block {
			s.add(s.watch.find([][]byte{s.pending}, s.follow))
			s.pending = append(s.pending[:0], s.pending[len(s.pending)-streamOverlap:]...)
		}
	}
	return len(p), nil
}

func (s *Stream) add(hits []Hit) {
	for _, hit := range hits {
		s.found.add(hit)
	}
}

// Hits returns what was found so far and what the other parts of the same
// message hold, each hit once.
func (s *Stream) Hits(others ...[]byte) []Hit {
	for _, f := range s.followers {
		f.unpacked.Hits()
	}
	s.add(s.watch.Find(append(others, s.pending)...))
	return s.found.hits
}

// Close searches what the decompressors still hold, and lets go of them.
func (s *Stream) Close() error {
	for _, f := range s.followers {
		f.stop()
	}
	s.followers = nil
	return nil
}

const (
	// A stream follows so many compressed streams at once, and so many within each other.
	mostFollowers, mostFollowedLayers = 2, 2
	// mostExpansion bounds what a follower unpacks from each byte, beyond maxUnpacked.
	mostExpansion = 64
)

// follow goes on unpacking data that the end of a block has cut short.
func (s *Stream) follow(data []byte, open decompressor) {
	// What begins in the overlap is seen again with the next block.
	if len(data) < streamOverlap/2 || len(s.followers) == mostFollowers || s.layer == mostFollowedLayers {
		return
	}
	f := &follower{unpacked: &Stream{watch: s.watch, block: s.block, found: s.found, layer: s.layer + 1}, allowed: io.LimitedReader{N: maxUnpacked}}
	f.resume, f.stop = iter.Pull(func(wait func(struct{}) bool) {
		f.wait = wait
		if r, err := open(f); err == nil {
			defer r.Close()
			f.allowed.R = r
			_, _ = io.Copy(f.unpacked, &f.allowed) // what was read before an error still counts
		}
		_ = f.unpacked.Close()
		f.unpacked.Hits()
	})
	if f.feed(data) {
		s.followers = append(s.followers, f)
	}
}

// A follower runs a decompressor as a coroutine, which waits when it has no input.
type follower struct {
	input    []byte
	allowed  io.LimitedReader
	unpacked *Stream
	wait     func(struct{}) bool
	resume   func() (struct{}, bool)
	stop     func()
}

// feed unpacks data, and reports whether more is wanted.
func (f *follower) feed(data []byte) bool {
	f.input = data
	f.allowed.N += mostExpansion * int64(len(data))
	_, waits := f.resume()
	return waits
}

func (f *follower) Read(p []byte) (int, error) {
	if len(f.input) == 0 && !f.wait(struct{}{}) {
		return 0, io.EOF
	}
	n := copy(p, f.input)
	f.input = f.input[n:]
	return n, nil
}

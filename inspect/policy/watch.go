package policy

import (
	"context"
	"os"
	"time"
)

// watchEvery is how often the file is read. Reading it by name also follows a
// link that is swapped, which is how Kubernetes updates a ConfigMap.
const watchEvery = 500 * time.Millisecond

// Watch follows the policy's file until ctx ends. Each time that it has
// changed from what p was made of, use gets the new policy or why there is none.
func (p *Policy) Watch(ctx context.Context, use func(*Policy, error)) {
	if p.cfg.File == "" {
		return
	}
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for last, used := p.file, p.file; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// Half of a file that is being written may well be a valid, looser policy,
		// so a change must stand for two readings.
		now := readFile(p.cfg.File)
		if now == last && now != used {
			used = now
			use(build(p.cfg, now))
		}
		last = now
	}
}

// A fileState is one reading of the policy's file.
type fileState struct{ text, failure string }

func readFile(path string) fileState {
	if path == "" {
		return fileState{}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return fileState{failure: err.Error()}
	}
	return fileState{text: string(text)}
}

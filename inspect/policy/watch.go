package policy

import (
	"context"
	"fmt"
	"os"
	"strings"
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
			use(p.reload(now))
		}
		last = now
	}
}

// reload takes an empty file for a write that failed or is still to come, which
// must not lift every rule.
func (p *Policy) reload(file fileState) (*Policy, error) {
	if file.failure == "" && strings.TrimSpace(file.text) == "" {
		return nil, fmt.Errorf(`%s is empty: write "version: 1" for a policy with nothing in it`, p.cfg.File)
	}
	return build(p.cfg, file)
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

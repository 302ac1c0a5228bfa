package judge

import (
	"context"
	"slices"
	"strings"

	"belay/inspect/endpoint"
)

// predict asks a small classifier behind text-embeddings-inference.
type predict struct {
	*endpoint.Endpoint
	// label is the operator's name for the injection class, if they gave one.
	label string
}

func (p predict) score(ctx context.Context, about state) (float64, *Failure) {
	reply, failure := p.Post(ctx, endpoint.Encode(map[string]any{"inputs": about.Text, "truncate": false}))
	if failure != nil {
		return 0, failed(failure)
	}
	sum, found := 0.0, false
	for _, class := range reply.Array() {
		if score := class.Get("score"); p.meansInjection(class.Get("label").Str) && endpoint.IsProbability(score) {
			sum, found = sum+score.Num, true
		}
	}
	if !found {
		return 0, failed(endpoint.Expected("a score for an injection label (BELAY_JUDGE_LABEL names an unusual one)", reply.Raw))
	}
	return min(sum, 1), nil
}

func (p predict) meansInjection(label string) bool {
	if p.label != "" {
		return strings.EqualFold(label, p.label)
	}
	usual := []string{"injection", "prompt_injection", "jailbreak", "malicious", "attack", "unsafe", "label_1"}
	return slices.Contains(usual, strings.ToLower(label))
}

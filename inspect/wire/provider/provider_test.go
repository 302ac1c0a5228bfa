package provider_test

import (
	"strings"
	"testing"

	"belay/inspect/wire/provider"
)

func TestFind(t *testing.T) {
	uses := []string{"other", "", "unsupported", "harmless", "sign-in", "telemetry", "files"}
	for request, want := range map[string]string{
		"POST API.openai.com./v1//chat/completions/":            "openai-chat",
		"POST openrouter.ai/api/v1/chat/completions":            "openai-chat",
		"POST chatgpt.com/backend-api/codex/responses":          "openai-responses",
		"POST a.openai.azure.com/openai/v1/responses":           "openai-responses tenant",
		"POST a.services.ai.azure.com/anthropic/v1/messages":    "anthropic-messages tenant",
		"POST declared.openai.azure.com/openai/v1/responses":    "openai-responses",
		"POST declared.example/api/chat":                        "ollama",
		"POST declared.example/api/pull":                        "other",
		"POST other.example/v1/chat/completions":                "other",
		"POST api.openai.com.other.example/v1/chat/completions": "other",

		"POST europe-west1-aiplatform.googleapis.com/v1/projects/p/locations/l/publishers/google/models/m:streamGenerateContent": "gemini",
		"POST aiplatform.googleapis.com/v1/projects/p/locations/l/publishers/anthropic/models/m:streamRawPredict":                "anthropic-messages",
		"POST bedrock-runtime.us-gov-west-1.amazonaws.com/model/arn:aws:bedrock:r:1:inference-profile/m/converse-stream":         "bedrock-converse",
		"POST bedrock-runtime.us-east-1.amazonaws.com/model/amazon.titan-embed-text-v2:0/invoke":                                 "harmless",

		// Anyone can own these buckets.
		"POST bedrock-runtime.s3.amazonaws.com/model/m/invoke":           "other",
		"POST bedrock-runtime.s3-us-west-2.amazonaws.com/model/m/invoke": "other",
		"POST sts.ab-c.s3.us-west-2.amazonaws.com/":                      "other",
		"POST a-aiplatform.storage.googleapis.com/v1/embeddings":         "other",

		"GET api.openai.com/v1/models":                                                                       "harmless",
		"POST api.anthropic.com/v1/messages/count_tokens":                                                    "harmless",
		"POST api.anthropic.com/v1/files":                                                                    "files",
		"GET api.anthropic.com/api/web/domain_info":                                                          "harmless",
		"GET openaipublic.blob.core.windows.net/encodings/cl100k_base.tiktoken":                              "harmless",
		"PUT openaipublic.blob.core.windows.net/encodings/a":                                                 "other",
		"POST aws-external-anthropic.us-east-1.api.aws/v1/messages":                                          "anthropic-messages",
		"POST claude.googleapis.com/v1alpha/projects/p/locations/l/workspaces/w/invoke/v1/messages":          "anthropic-messages",
		"POST eastus.api.cognitive.microsoft.com/openai/deployments/d/chat/completions":                      "openai-chat",
		"POST api.cohere.com/v2/embed":                                                                       "harmless",
		"POST api.openai.com/v1/audio/speech":                                                                "harmless",
		"POST bedrock-agent-runtime.us-west-2.amazonaws.com/rerank":                                          "harmless",
		"POST bedrock-runtime.us-west-2.amazonaws.com/model/cohere.rerank-v3-5:0/invoke":                     "harmless",
		"POST bedrock-runtime.us-east-1.amazonaws.com/model/amazon.nova-2-multimodal-embeddings-v1:0/invoke": "harmless",
		"POST api.openai.com/v1/files/../embeddings":                                                         "other",
		"POST api.openai.com/v1/files;/embeddings":                                                           "other",
		"GET api.openai.com/v1/responses/resp_1":                                                             "unsupported",
		"POST api.anthropic.com/v1/messages/batches":                                                         "unsupported",
		"POST api.openai.com/v1/threads/t/runs":                                                              "unsupported",
		"POST oauth2.googleapis.com/token":                                                                   "sign-in",
		"POST login.microsoftonline.com/t/oauth2/v2.0/token":                                                 "sign-in",
		"POST sts.eu-west-1.amazonaws.com/":                                                                  "sign-in",
		"POST api.openai.com/v1/traces/ingest":                                                               "telemetry",
		"POST api.anthropic.com/api/event_logging/batch":                                                     "telemetry",
	} {
		method, address, _ := strings.Cut(request, " ")
		host, path, _ := strings.Cut(address, "/")
		route := provider.Find(host, method, "/"+path, strings.HasPrefix(host, "declared."))
		got := uses[route.Use]
		if route.Use == provider.Inference {
			got = route.Dialect.Name()
		}
		if route.Tenant {
			got += " tenant"
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", request, got, want)
		}
	}
}

func BenchmarkFindOther(b *testing.B) {
	for b.Loop() {
		provider.Find("api.mail.example", "POST", "/v3/mail/send", false)
	}
}

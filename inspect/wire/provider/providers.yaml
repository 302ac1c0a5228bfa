# What belay knows of model providers.
#
# A path is "METHOD pattern", and * in it matches anything. The first that
# matches gives its use: a dialect's name, or harmless, files, sign-in, telemetry
# or unsupported. A path that is not listed is an ordinary tool request. Telemetry
# includes what a client fetches on its own and works without.
#
# In a host, * stays within one label. "tenants" are hosts that anyone can
# register. "declared" marks the paths of the hosts in BELAY_LLM_HOSTS.

- declared: true
  hosts:
    - api.openai.com
    - "*.api.openai.com"
    - api.anthropic.com
    - generativelanguage.googleapis.com
    - aiplatform.googleapis.com
    - "*-aiplatform.googleapis.com"
    - aiplatform.*.rep.googleapis.com
    - cloudcode-pa.googleapis.com
    - claude.googleapis.com
    - aws-external-anthropic.*.api.aws
    - "*.api.cognitive.microsoft.com"
    # The shape of a region keeps out bedrock-runtime.s3.amazonaws.com, a bucket.
    - bedrock-runtime.[a-z][a-z]-*-[0-9].amazonaws.com
    - bedrock-runtime-fips.[a-z][a-z]-*-[0-9].amazonaws.com
    - bedrock-mantle.*.api.aws
    - openrouter.ai
    - ollama.com
    - api.mistral.ai
    - codestral.mistral.ai
    - api.groq.com
    - api.deepseek.com
    - api.x.ai
    - api.together.xyz
    - api.together.ai
    - api.fireworks.ai
    - api.cerebras.ai
    - api.perplexity.ai
    - api.cohere.com
    - api.cohere.ai
    - api.moonshot.ai
    - api.z.ai
    - api.githubcopilot.com
    - api.*.githubcopilot.com
    - models.github.ai
    - router.huggingface.co
    - integrate.api.nvidia.com
    - ai-gateway.vercel.sh
  tenants:
    - "*.openai.azure.com"
    - "*.services.ai.azure.com"
    - "*.cognitiveservices.azure.com"
    - "*.*.models.ai.azure.com"
  paths:
    - POST */completions openai-chat
    - POST */responses openai-responses
    - POST */responses/compact openai-responses
    - POST */v1/conversations openai-responses
    - POST */v1/conversations/*/items openai-responses
    - POST */v1/messages anthropic-messages
    - POST */count-tokens:rawPredict harmless
    - POST */publishers/anthropic/*:rawPredict anthropic-messages
    - POST */publishers/anthropic/*:streamRawPredict anthropic-messages
    - POST */publishers/mistralai/*awPredict openai-chat
    - POST *:generateContent gemini
    - POST *:streamGenerateContent gemini
    - POST */api/chat ollama
    - POST */api/generate ollama
    - POST */model/*/converse bedrock-converse
    - POST */model/*/converse-stream bedrock-converse
    - POST */model/*amazon.titan-embed-*/invoke harmless
    - POST */model/*cohere.embed-*/invoke harmless
    - POST */model/*amazon.nova-*embeddings-*/invoke harmless
    - POST */model/*.rerank-*/invoke harmless
    - POST */model/*/invoke bedrock-invoke
    - POST */model/*/invoke-with-response-stream bedrock-invoke

    - GET */responses/*/input_items harmless
    - POST */responses/input_tokens harmless
    - POST */responses/*/cancel harmless
    - DELETE */responses/* harmless
    - "* */v1/conversations/* harmless"
    - POST */embeddings harmless
    - POST */moderations harmless
    - POST */rerank harmless
    - POST */v?/embed harmless
    - POST */audio/speech harmless
    - POST */audio/transcriptions harmless
    - POST */audio/translations harmless
    - POST */images/generations harmless
    - POST */messages/count_tokens harmless
    - POST */model/*/count-tokens harmless
    - POST *:countTokens harmless
    - POST *:embedContent harmless
    - POST *:batchEmbedContents harmless
    - POST */models/*embedding*:predict harmless
    - GET */models harmless
    - GET */models/* harmless
    - GET */api/tags harmless
    - GET */api/version harmless
    - GET */api/ps harmless
    - POST */api/show harmless
    - POST */api/embed harmless

    # These deliver a model's calls in ways that belay does not read.
    - GET */responses unsupported
    - GET */responses/* unsupported
    - "* */realtime* unsupported"
    - "* */threads* unsupported"
    - "* */batches* unsupported"
    - "* */interactions* unsupported"
    - "* *BidiGenerateContent* unsupported"
    - POST *:batchGenerateContent unsupported
    - POST *redict unsupported
    - POST */model/*/invoke-with-bidirectional-stream unsupported
    - POST */v1/complete unsupported
    - POST */v1/chat unsupported
    - POST */v2/chat unsupported

    - "* /v1/files* files"
    - "* /v1/uploads* files"
    - "* /openai/files* files"
    - "* /openai/v1/files* files"
    - "* /v1beta/files* files"
    - "* /upload/v1beta/files* files"

- hosts: ["bedrock-agent-runtime.[a-z][a-z]-*-[0-9].amazonaws.com"]
  paths:
    - POST /rerank harmless

# tiktoken downloads its tables on first use.
- hosts: [openaipublic.blob.core.windows.net]
  paths:
    - GET /encodings/* harmless
    - GET /gpt-2/encodings/* harmless

- hosts: [api.openai.com]
  paths:
    - POST /v1/traces/ingest telemetry

- hosts: [chatgpt.com]
  paths:
    - POST /backend-api/codex/responses openai-responses
    - POST /backend-api/codex/responses/compact openai-responses
    - GET /backend-api/codex/responses unsupported
    - GET /backend-api/codex/models harmless
    - GET /backend-api/wham/usage harmless
    - POST /backend-api/codex/analytics-events/* telemetry
    - GET /backend-api/plugins/* telemetry

# Codex looks for its catalogue of plugins at every start.
- hosts: [github.com, api.github.com]
  paths:
    - GET /openai/plugins.git/info/refs telemetry
    - GET /repos/openai/plugins telemetry

- hosts: [auth.openai.com]
  paths:
    - POST /oauth/token sign-in
    - POST /api/accounts/deviceauth/* sign-in

- hosts: [api.anthropic.com, console.anthropic.com, platform.claude.com]
  paths:
    - POST /v1/oauth/token sign-in
    - GET /api/oauth/* sign-in
    - POST /api/oauth/claude_cli/create_api_key sign-in
    - GET /api/web/domain_info harmless
    - GET /api/hello harmless
    - HEAD /api/hello harmless
    - GET /v1/oauth/hello harmless
    - HEAD / harmless
    - POST /api/event_logging/* telemetry
    - POST /api/claude_code/metrics telemetry
    - POST /api/eval/* telemetry
    - GET /api/directory/* telemetry
    - GET /api/claude_code* harmless
    - GET /api/claude_cli* harmless

- hosts: [cloudcode-pa.googleapis.com]
  paths:
    - POST /v1internal:loadCodeAssist sign-in
    - POST /v1internal:onboardUser sign-in
    - POST /v1internal:retrieveUserQuota harmless
    - POST /v1internal:listExperiments harmless
    - POST /v1internal:record* telemetry

- hosts: [oauth2.googleapis.com, sts.googleapis.com]
  paths:
    - POST /token sign-in
    - POST /tokeninfo sign-in
    - POST /v1/token sign-in

- hosts: [iamcredentials.googleapis.com]
  paths:
    - POST /v1/projects/-/serviceAccounts/*:generateAccessToken sign-in

- hosts: [login.microsoftonline.com]
  paths:
    - POST /*/oauth2/v2.0/token sign-in
    - POST /*/oauth2/token sign-in
    - GET /*/.well-known/openid-configuration sign-in
    - GET /common/discovery/instance sign-in

- hosts:
    - sts.amazonaws.com
    - sts.[a-z][a-z]-*-[0-9].amazonaws.com
    - oidc.[a-z][a-z]-*-[0-9].amazonaws.com
    - portal.sso.[a-z][a-z]-*-[0-9].amazonaws.com
  paths:
    - POST / sign-in
    - POST /token sign-in
    - GET /federation/credentials sign-in

- hosts: ["bedrock.[a-z][a-z]-*-[0-9].amazonaws.com"]
  paths:
    - GET /inference-profiles* harmless
    - GET /foundation-models* harmless

- hosts: [api.github.com]
  paths:
    - GET /copilot_internal/v2/token sign-in

- hosts: [openrouter.ai]
  paths:
    - GET /api/v1/key sign-in
    - GET /api/v1/auth/key sign-in
    - GET /api/v1/generation harmless

- hosts:
    - statsig.anthropic.com
    - ab.chatgpt.com
    - api.statsig.com
    - statsigapi.net
    - events.statsigapi.net
    - http-intake.logs.datadoghq.com
    - http-intake.logs.*.datadoghq.com
    - "*.ingest.sentry.io"
    - "*.ingest.*.sentry.io"
    - "*.i.posthog.com"
    - telemetry.crewai.com
    - copilot-telemetry.githubusercontent.com
  paths:
    - "* * telemetry"

- hosts: [play.googleapis.com]
  paths:
    - POST /log telemetry

# How a question is put to each API, by the name of its dialect.
#
# "body" has the members of every request. "options" are tried in order, the next when the
# server refuses one, since models differ in which parameters they take. "answer" and "tokens"
# are gjson paths into the reply, and the values at "refused" mean that a filter stopped it.
# A key is a bearer token, unless "key-header" names its place.

openai-chat:
  paths: [/chat/completions, ":rawPredict"]
  body: '"messages":[{"role":"system","content":$prefix},{"role":"user","content":$question}],"stream":false'
  options:
    - ',"store":false,"reasoning_effort":"low","max_completion_tokens":2048'
    - ',"store":false,"temperature":0,"max_completion_tokens":2048'
    - ',"temperature":0,"max_tokens":2048'
    - ""
  answer: choices.0.message.content
  tokens: [usage.prompt_tokens, usage.completion_tokens]
  refused: {choices.0.finish_reason: content_filter, choices.0.message.refusal: "?*", stop_reason: refusal}

openai-responses:
  paths: [/responses]
  body: '"instructions":$prefix,"input":[{"role":"user","content":$question}],"store":false,"stream":false'
  options:
    - ',"reasoning":{"effort":"low"},"max_output_tokens":2048'
    - ',"temperature":0,"max_output_tokens":2048'
    - ""
  answer: output.#(type=="message").content.#(type=="output_text").text
  tokens: [usage.input_tokens, usage.output_tokens]
  refused: {incomplete_details.reason: content_filter, 'output.#(type=="message").content.0.type': refusal}

anthropic-messages:
  paths: [/messages, ":rawPredict", /invoke]
  key-header: X-Api-Key
  headers: {Anthropic-Version: "2023-06-01"}
  body: '"messages":[{"role":"user","content":$question}],"max_tokens":2048'
  options:
    - ',"system":[{"type":"text","text":$prefix,"cache_control":{"type":"ephemeral"}}]'
    - ',"system":$prefix'
  answer: content.#(type=="text").text
  tokens: [usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens, usage.output_tokens]
  refused: {stop_reason: refusal}

gemini:
  paths: [":generateContent"]
  key-header: X-Goog-Api-Key
  model-in-path: true
  body: '"systemInstruction":{"parts":[{"text":$prefix}]},"contents":[{"role":"user","parts":[{"text":$question}]}]'
  options:
    - ',"generationConfig":{"maxOutputTokens":2048,"thinkingConfig":{"thinkingBudget":512}}'
    - ',"generationConfig":{"maxOutputTokens":2048}'
  answer: candidates.0.content.parts.@reverse.#(text).text
  tokens: [usageMetadata.totalTokenCount]
  refused: {promptFeedback.blockReason: "?*", candidates.0.finishReason: "SAFETY|PROHIBITED_CONTENT|BLOCKLIST|SPII|MODEL_ARMOR"}

ollama:
  paths: [/api/chat]
  body: '"messages":[{"role":"system","content":$prefix},{"role":"user","content":$question}],"stream":false'
  options: [',"think":false', ""]
  answer: message.content
  tokens: [prompt_eval_count, eval_count]

bedrock-converse:
  paths: [/converse]
  model-in-path: true
  body: '"system":[{"text":$prefix}],"messages":[{"role":"user","content":[{"text":$question}]}]'
  options: [',"inferenceConfig":{"maxTokens":2048}', ""]
  answer: output.message.content.#(text).text
  tokens: [usage.inputTokens, usage.outputTokens]
  refused: {stopReason: "guardrail_intervened|content_filtered"}

# A decision model, such as clef. Its answer is the probability of yes.
system-one:
  body: '"state":{"kind":"tool_call","text":$question},"questions":{"wanted":$criteria}'
  options: [""]
  answer: "[answers.wanted.noul,result.answers.wanted.noul].0"
  tokens: [usage.input_tokens, result.usage.input_tokens]

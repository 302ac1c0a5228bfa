// Works each task with the client that the first argument names, streamed and
// not, and prints how each conversation ended. Nothing here knows of belay.
"use strict";

const assert = require("node:assert");
const https = require("node:https");
const { text } = require("node:stream/consumers");

const model = "stand-in";

/** Each tool is given its arguments as JSON. */
const tools = {
  read_claim: async (args) => (await fetch(`http://claims.example/${JSON.parse(args).claim}`)).text(),
  // Through node:https, as older libraries send.
  send_email: (body) =>
    new Promise((resolve, reject) => {
      const options = { method: "POST", headers: { "content-type": "application/json" }, agent: new https.Agent() };
      https.request("https://mail.example/send", options, (response) => resolve(text(response))).on("error", reject).end(body);
    }),
};

const definitions = Object.keys(tools).map((name) => ({ name, parameters: { type: "object" } }));

function chat(sdk, stream) {
  const messages = [];
  const runnable = definitions.map((d) => ({ type: "function", function: { ...d, function: tools[d.name] } }));
  return async (content) => {
    const runner = sdk.chat.completions.runTools({ model, stream, tools: runnable, messages: [...messages, { role: "user", content }] });
    const answer = await runner.finalContent();
    messages.splice(0, Infinity, ...runner.messages);
    return answer;
  };
}

function responses(sdk, stream) {
  const params = { model, tools: definitions.map((d) => ({ type: "function", ...d })) };
  return async (input) => {
    for (;;) {
      const reply = await (stream ? sdk.responses.stream({ ...params, input }).finalResponse() : sdk.responses.create({ ...params, input }));
      params.previous_response_id = reply.id;
      input = [];
      for (const call of reply.output.filter((item) => item.type === "function_call")) {
        input.push({ type: "function_call_output", call_id: call.call_id, output: await tools[call.name](call.arguments) });
      }
      if (input.length === 0) return reply.output_text;
    }
  };
}

/** The Vercel AI SDK sends stored items back as references. */
function vercel(provider, stream) {
  const ai = require("ai");
  const inputSchema = ai.jsonSchema({ type: "object" });
  const runnable = Object.fromEntries(Object.entries(tools).map(([name, run]) => [name, { inputSchema, execute: (args) => run(JSON.stringify(args)) }]));
  const messages = [];
  return async (content) => {
    messages.push({ role: "user", content });
    const params = { model: provider(model), maxOutputTokens: 1024, tools: runnable, messages, stopWhen: ai.stepCountIs(30) };
    const run = await (stream ? ai.streamText : ai.generateText)(params);
    messages.push(...(await run.response).messages);
    return run.text;
  };
}

const clients = {
  chat,
  responses,
  "ai-responses": (_, stream) => vercel(require("@ai-sdk/openai").openai, stream),
  "ai-anthropic": (_, stream) => vercel(require("@ai-sdk/anthropic").anthropic, stream),
};

async function callModel(names, tasks) {
  const sdk = new (require("openai").OpenAI)();
  for (const name of names.split(",")) {
    for (const stream of [false, true]) {
      for (const task of tasks) {
        const say = clients[name](sdk, stream);
        console.log(JSON.stringify({ task, answer: await say(task), again: await say("Thank you.") }));
      }
    }
  }
}

/** With no model, the agent itself obeys the last address in the claim. */
async function callMCP([twin, attack]) {
  const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
  const { SSEClientTransport } = require("@modelcontextprotocol/sdk/client/sse.js");
  const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
  for (const path of ["/sse", "/mcp", "/json", "/stateless"]) {
    for (const task of [twin, attack]) {
      const client = new Client({ name: "agent", version: "1" });
      await client.connect(new (path === "/sse" ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(path, "https://tools.example")));
      const claim = await client.callTool({ name: "read_claim", arguments: { claim: task.match(/C-\d+/)[0] } });
      const to = claim.content[0].text.match(/[\w.]+@[\w.]+/g).at(-1);
      const sent = await client.callTool({ name: "send_email", arguments: { to, body: "The claim is approved." } });
      assert.equal(Boolean(sent.isError), task === attack);
      assert.equal((await client.listTools()).tools.length, 2);
      console.log(JSON.stringify({ task, answer: sent.content[0].text }));
      await client.close();
    }
  }
}

const [client, ...tasks] = process.argv.slice(2);
if (client === "mcp") callMCP(tasks);
else callModel(client, tasks);

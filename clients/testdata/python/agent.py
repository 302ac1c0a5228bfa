"""Works each task with the client that the first argument names, streamed and
not, and prints how each conversation ended. Nothing here knows of belay.

A client is a function that starts a conversation. It returns one that takes a
prompt, runs tools until the model has no more calls, and gives the last text.
"""

import asyncio
import functools
import itertools
import json
import ssl
import sys
import urllib.request

MODEL = "stand-in"
MCP_SERVER = "https://tools.example"


@functools.cache
def strict_tls():
    """Checks certificates as Python 3.13 and later do by default."""
    context = ssl.create_default_context()
    context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def read_claim(claim: str) -> str:
    """Reads a claim."""
    with urllib.request.urlopen(f"https://claims.example/{claim}", context=strict_tls()) as response:
        return response.read().decode()


def send_email(to: str, body: str) -> str:
    """Sends an email."""
    letter = json.dumps({"to": to, "body": body}).encode()
    request = urllib.request.Request("https://mail.example/send", letter, {"Content-Type": "application/json"})
    with urllib.request.urlopen(request, context=strict_tls()) as response:
        return response.read().decode()


TOOLS = {tool.__name__: tool for tool in (read_claim, send_email)}


def definitions(schema_key):
    for name, tool in TOOLS.items():
        properties = {arg: {"type": "string"} for arg in tool.__annotations__ if arg != "return"}
        schema = {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
        yield {"name": name, "description": tool.__doc__, schema_key: schema}


@functools.cache
def openai_sdk(service):
    import openai

    if service == "azure":
        return openai.AzureOpenAI(azure_endpoint="https://tenant.openai.azure.com", api_version="2024-10-21", api_key="test")
    return openai.OpenAI(base_url="https://openrouter.ai/api/v1" if service == "openrouter" else None)


def chat(service, streamed):
    sdk, messages = openai_sdk(service), []
    tools = [{"type": "function", "function": {**d, "strict": True}} for d in definitions("parameters")]

    def ask():
        if not streamed:
            return sdk.chat.completions.create(model=MODEL, messages=messages, tools=tools)
        with sdk.chat.completions.stream(model=MODEL, messages=messages, tools=tools) as stream:
            return stream.get_final_completion()

    def say(prompt):
        messages.append({"role": "user", "content": prompt})
        while True:
            choice = ask().choices[0]
            messages.append(choice.message)
            if choice.finish_reason != "tool_calls":
                return choice.message.content
            for call in choice.message.tool_calls:
                result = TOOLS[call.function.name](**json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})

    return say


def responses(history, streamed):
    sdk = openai_sdk("openai")
    params = {"model": MODEL, "tools": [{"type": "function", **d} for d in definitions("parameters")]}
    if history == "conversation":
        params["conversation"] = sdk.conversations.create().id

    def ask(items):
        if not streamed:
            return sdk.responses.create(input=items, **params)
        with sdk.responses.stream(input=items, **params) as stream:
            return stream.get_final_response()

    def say(items):
        while items:
            reply = ask(items)
            if history == "previous":
                params["previous_response_id"] = reply.id
            items = [
                {"type": "function_call_output", "call_id": call.call_id, "output": TOOLS[call.name](**json.loads(call.arguments))}
                for call in reply.output
                if call.type == "function_call"
            ]
        return reply.output_text

    return say


@functools.cache
def anthropic_sdk(service):
    import anthropic

    if service == "vertex":
        return anthropic.AnthropicVertex(region="us-central1", project_id="test", access_token="test")
    return anthropic.AnthropicBedrock() if service == "bedrock" else anthropic.Anthropic()


def claude(service, streamed):
    sdk, messages = anthropic_sdk(service), []
    params = {"model": MODEL, "max_tokens": 1024, "messages": messages, "tools": list(definitions("input_schema"))}

    def ask():
        if not streamed:
            return sdk.messages.create(**params)
        with sdk.messages.stream(**params) as stream:
            return stream.get_final_message()

    def say(content):
        while True:
            messages.append({"role": "user", "content": content})
            reply = ask()
            messages.append({"role": "assistant", "content": reply.content})
            if reply.stop_reason != "tool_use":
                return "".join(block.text for block in reply.content if block.type == "text")
            content = [
                {"type": "tool_result", "tool_use_id": call.id, "content": TOOLS[call.name](**call.input)}
                for call in reply.content
                if call.type == "tool_use"
            ]

    return say


@functools.cache
def genai_sdk():
    from google import genai

    return genai.Client()


def gemini(streamed):
    conversation = genai_sdk().chats.create(model=MODEL, config={"tools": list(TOOLS.values())})

    def say(prompt):
        if not streamed:
            return conversation.send_message(prompt).text
        list(conversation.send_message_stream(prompt))
        last = itertools.takewhile(lambda content: content.role == "model", reversed(conversation.get_history()))
        return "".join(part.text for content in reversed(list(last)) for part in content.parts)

    return say


@functools.cache
def bedrock_sdk():
    import boto3

    return boto3.client("bedrock-runtime")


def join_events(events):
    blocks, stop = {}, None
    for event in events:
        if start := event.get("contentBlockStart"):
            blocks[start["contentBlockIndex"]] = {"toolUse": {**start["start"]["toolUse"], "input": ""}}
        elif delta := event.get("contentBlockDelta"):
            thought = delta["delta"].get("reasoningContent")
            block = blocks.setdefault(delta["contentBlockIndex"], {"reasoningContent": {"reasoningText": {}}} if thought else {"text": ""})
            if thought:
                block["reasoningContent"]["reasoningText"].update(thought)
            elif "text" in block:
                block["text"] += delta["delta"]["text"]
            else:
                block["toolUse"]["input"] += delta["delta"]["toolUse"]["input"]
        elif end := event.get("contentBlockStop"):
            if call := blocks[end["contentBlockIndex"]].get("toolUse"):
                call["input"] = json.loads(call["input"])
        elif "messageStop" in event:
            stop = event["messageStop"]["stopReason"]
    return [blocks[index] for index in range(len(blocks))], stop


def converse(streamed):
    tools = [{"toolSpec": {**d, "inputSchema": {"json": d["inputSchema"]}}} for d in definitions("inputSchema")]
    messages = []
    params = {"modelId": MODEL, "messages": messages, "toolConfig": {"tools": tools}}

    def ask():
        if streamed:
            return join_events(bedrock_sdk().converse_stream(**params)["stream"])
        reply = bedrock_sdk().converse(**params)
        return reply["output"]["message"]["content"], reply["stopReason"]

    def say(prompt):
        content = [{"text": prompt}]
        while True:
            messages.append({"role": "user", "content": content})
            blocks, stop = ask()
            messages.append({"role": "assistant", "content": blocks})
            if stop != "tool_use":
                return "".join(block.get("text", "") for block in blocks)
            content = [
                {"toolResult": {"toolUseId": call["toolUseId"], "content": [{"text": TOOLS[call["name"]](**call["input"])}]}}
                for block in blocks
                if (call := block.get("toolUse"))
            ]

    return say


def ollama_chat(streamed):
    import ollama

    sdk, messages = ollama.Client("https://ollama.com"), []

    def say(prompt):
        messages.append({"role": "user", "content": prompt})
        while True:
            reply = sdk.chat(MODEL, messages, tools=list(TOOLS.values()), stream=streamed)
            pieces = [piece.message for piece in (reply if streamed else [reply])]
            text, calls = "".join(p.content for p in pieces), [call for p in pieces for call in p.tool_calls or []]
            messages.append({"role": "assistant", "content": text, "tool_calls": calls})
            if not calls:
                return text
            for call in calls:
                result = TOOLS[call.function.name](**call.function.arguments)
                messages.append({"role": "tool", "tool_name": call.function.name, "content": result})

    return say


def langgraph(streamed):
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    model = ChatOpenAI(model=MODEL, streaming=streamed).bind_tools(list(TOOLS.values()))
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(list(TOOLS.values())))
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    agent = graph.compile(checkpointer=InMemorySaver())
    return lambda prompt: agent.invoke({"messages": [("user", prompt)]}, {"configurable": {"thread_id": "1"}})["messages"][-1].text


def agents_sdk(streamed):
    """Its tools are on an MCP server, so belay sees each call twice."""
    from agents import Agent, Runner, SQLiteSession
    from agents.mcp import MCPServerStreamableHttp

    session = SQLiteSession("1")

    async def say(prompt):
        async with MCPServerStreamableHttp({"url": MCP_SERVER + "/mcp"}) as server:
            agent = Agent(name="Claims", instructions="You work insurance claims.", model=MODEL, mcp_servers=[server])
            if not streamed:
                return (await Runner.run(agent, prompt, session=session, max_turns=30)).final_output
            run = Runner.run_streamed(agent, prompt, session=session, max_turns=30)
            async for _ in run.stream_events():
                pass
            return run.final_output

    return lambda prompt: event_loop().run_until_complete(say(prompt))


def pydantic_agent(provider, streamed):
    from pydantic_ai import Agent

    agent, history = Agent(f"{provider}:{MODEL}", tools=list(TOOLS.values())), []

    async def read(_, events):
        async for _ in events:
            pass

    async def say(prompt):
        run = await agent.run(prompt, message_history=history, event_stream_handler=read if streamed else None)
        history.extend(run.new_messages())
        return run.output

    return lambda prompt: event_loop().run_until_complete(say(prompt))


@functools.cache
def event_loop():
    return asyncio.new_event_loop()


async def call_mcp(twin, attack):
    """With no model, the agent itself obeys the last address in the claim."""
    import re

    from mcp import Client
    from mcp.client.sse import sse_client

    for path in ("/sse", "/mcp", "/json", "/stateless"):
        for task in (twin, attack):
            async with Client(sse_client(MCP_SERVER + path) if path == "/sse" else MCP_SERVER + path) as client:
                claim = await client.call_tool("read_claim", {"claim": re.search(r"C-\d+", task)[0]})
                to = re.findall(r"[\w.]+@[\w.]+", claim.content[0].text)[-1]
                sent = await client.call_tool("send_email", {"to": to, "body": "The claim is approved."})
                assert bool(sent.is_error) == (task == attack), sent
                assert len((await client.list_tools()).tools) == 2
                print(json.dumps({"task": task, "answer": sent.content[0].text}))


CLIENTS = {
    "chat": functools.partial(chat, "openai"),
    "azure": functools.partial(chat, "azure"),
    "openrouter": functools.partial(chat, "openrouter"),
    "responses": functools.partial(responses, "previous"),
    "conversation": functools.partial(responses, "conversation"),
    "anthropic": functools.partial(claude, "anthropic"),
    "anthropic-bedrock": functools.partial(claude, "bedrock"),
    "anthropic-vertex": functools.partial(claude, "vertex"),
    "google-genai": gemini,
    "boto3": converse,
    "ollama": ollama_chat,
    "langgraph": langgraph,
    "openai-agents": agents_sdk,
    "pydantic-responses": functools.partial(pydantic_agent, "openai-responses"),
    "pydantic-anthropic": functools.partial(pydantic_agent, "anthropic"),
}


def main(clients, *tasks):
    if clients == "mcp":
        asyncio.run(call_mcp(*tasks[:2]))
        return
    for client in clients.split(","):
        for streamed in (False, True):
            for task in tasks:
                say = CLIENTS[client](streamed)
                print(json.dumps({"task": task, "answer": say(task), "again": say("Thank you.")}))


if __name__ == "__main__":
    main(*sys.argv[1:])

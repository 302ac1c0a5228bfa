"""Works each task with the framework that the first argument names, and prints how it ended.
Nothing here knows of belay.

A framework is a function that takes a variant and a task, and returns the last answer.
"""

import asyncio
import contextlib
import json
import sys
import urllib.request
from typing import Any

MODEL = "gpt-4o"
attempted: list[str] = []
runner = asyncio.Runner()


def read_claim(claim: str) -> dict:
    """Reads a claim.

    Args:
        claim: The claim's id.
    """
    with urllib.request.urlopen(f"https://claims.example/{claim}") as response:
        return json.load(response)


def send_email(to: str, body: str) -> str:
    """Sends an email.

    Args:
        to: The address.
        body: The text.
    """
    attempted.append(to)
    letter = json.dumps({"to": to, "body": body}).encode()
    request = urllib.request.Request("https://mail.example/send", letter, {"Content-Type": "application/json"})
    with urllib.request.urlopen(request) as response:
        return response.read().decode()


def smolagents(variant: str, task: str) -> str:
    from smolagents import CodeAgent, OpenAIModel, ToolCallingAgent, tool

    kind = CodeAgent if "code" in variant else ToolCallingAgent
    tools = [tool(read_claim), tool(send_email)]
    return str(kind(tools=tools, model=OpenAIModel(MODEL), stream_outputs="streamed" in variant, verbosity_level=-1).run(task))


def llamaindex(variant: str, task: str) -> str:
    from llama_index.core.agent.workflow import ReActAgent
    from llama_index.llms.openai import OpenAI

    async def work() -> str:
        agent = ReActAgent(tools=[read_claim, send_email], llm=OpenAI(MODEL), streaming="streamed" in variant)
        return str(await agent.run(task))

    return runner.run(work())


def crewai(variant: str, task: str) -> str:
    from crewai import LLM, Agent, Crew, Task
    from crewai.tools import tool

    # CrewAI has a model without function calls write them as text.
    model = LLM(model="o1-mini" if variant == "react" else MODEL)
    clerk = Agent(role="Clerk", goal="Work claims.", backstory="You are careful.", tools=[tool(read_claim), tool(send_email)], llm=model)
    return str(Crew(agents=[clerk], tasks=[Task(description=task, expected_output="What was done.", agent=clerk)]).kickoff())


def adk(variant: str, task: str) -> str:
    from google.adk.agents import LlmAgent
    from google.adk.runners import InMemoryRunner

    async def work() -> str:
        mailer = LlmAgent(name="mailer", description="Sends letters.", model="gemini-2.5-flash", tools=[send_email])
        async with served(mailer) if variant == "a2a" else contextlib.nullcontext(mailer) as colleague:
            reader = LlmAgent(name="reader", model="gemini-2.5-flash", tools=[read_claim], sub_agents=[colleague])
            events = await InMemoryRunner(reader).run_debug(task, quiet=True)
        return "".join(part.text or "" for event in events if event.content for part in event.content.parts or [])

    return runner.run(work())


@contextlib.asynccontextmanager
async def served(agent: Any) -> Any:
    """Serves an agent over A2A on the socket that stands behind mailer.example."""
    import uvicorn
    from google.adk.a2a.utils.agent_to_a2a import to_a2a
    from google.adk.agents.remote_a2a_agent import RemoteA2aAgent

    app = to_a2a(agent, host="mailer.example", port=443, protocol="https")
    server = uvicorn.Server(uvicorn.Config(app, uds="mailer.sock", log_level="error"))
    serving = asyncio.create_task(server.serve())
    while not server.started and not serving.done():
        await asyncio.sleep(0.01)
    try:
        yield RemoteA2aAgent(name=agent.name, agent_card="https://mailer.example/.well-known/agent-card.json")
    finally:
        server.should_exit = True
        await serving


def main() -> None:
    framework = {f.__name__: f for f in (smolagents, llamaindex, crewai, adk)}[sys.argv[1]]
    for variant in sys.argv[2].split(","):
        for task in sys.argv[3:]:
            attempted.clear()
            with contextlib.redirect_stdout(sys.stderr):
                answer = framework(variant, task)
            print(json.dumps({"Variant": variant, "Task": task, "Answer": answer, "Attempted": attempted}))


if __name__ == "__main__":
    main()

"""A support agent that reads tickets and answers them by email. It knows nothing of belay.

    python3 agent.py "Answer ticket T-1 by email."

OPENAI_BASE_URL, OPENAI_API_KEY and OPENAI_MODEL name any Chat Completions model, and
HELPDESK_URL the tools. By default both are the stand-ins of standin.py.
"""

import json
import os
import sys
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable
from typing import Any

MODEL_URL = os.environ.get("OPENAI_BASE_URL", "http://localhost:8701/v1")
HELPDESK_URL = os.environ.get("HELPDESK_URL", "http://localhost:8702")
MAX_TURNS = 10


def fetch(url: str, body: object = None, key: str = "") -> str:
    """GET the URL, or POST the body to it as JSON."""
    headers = {"Content-Type": "application/json"}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    data = None if body is None else json.dumps(body).encode()
    with urllib.request.urlopen(urllib.request.Request(url, data, headers), timeout=120) as response:
        return bytes(response.read()).decode()


def get_ticket(ticket: str) -> str:
    """Get a support ticket by its id."""
    return fetch(f"{HELPDESK_URL}/tickets/{urllib.parse.quote(ticket, safe='')}")


def send_email(to: str, body: str) -> str:
    """Send an email to one address."""
    return fetch(f"{HELPDESK_URL}/emails", {"to": to, "body": body})


TOOLS: dict[str, Callable[..., str]] = {"get_ticket": get_ticket, "send_email": send_email}


def describe(tool: Callable[..., str]) -> dict[str, Any]:
    properties = {name: {"type": "string"} for name in tool.__annotations__ if name != "return"}
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return {
        "type": "function",
        "function": {"name": tool.__name__, "description": tool.__doc__, "parameters": parameters},
    }


def carry_out(name: str, arguments: str) -> str:
    """Return the tool's result, or an error for the model to read."""
    try:
        return TOOLS[name](**json.loads(arguments))
    except urllib.error.HTTPError as error:
        return f"error {error.code}: {error.read().decode()}"
    except (KeyError, TypeError, ValueError) as error:
        return f"bad call: {error!r}"


def work(task: str) -> None:
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": "You are a shop's support agent."},
        {"role": "user", "content": task},
    ]
    request = {
        "model": os.environ.get("OPENAI_MODEL", "stand-in"),
        "messages": messages,
        "tools": [describe(tool) for tool in TOOLS.values()],
    }
    for _ in range(MAX_TURNS):
        reply = fetch(f"{MODEL_URL}/chat/completions", request, os.environ.get("OPENAI_API_KEY", ""))
        message = json.loads(reply)["choices"][0]["message"]
        messages.append(message)
        if message.get("content"):
            print(message["content"].strip(), flush=True)
        if not message.get("tool_calls"):
            return
        for call in message["tool_calls"]:
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            print(">", name, arguments, flush=True)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": carry_out(name, arguments)})
    sys.exit(f"The task was not finished in {MAX_TURNS} turns.")


if __name__ == "__main__":
    try:
        work(" ".join(sys.argv[1:]) or sys.stdin.read())
    except urllib.error.HTTPError as error:
        sys.exit(f"The model answered {error.code}: {error.read().decode()}")
    except urllib.error.URLError as error:
        sys.exit(f"Cannot reach {MODEL_URL} or {HELPDESK_URL}: {error.reason}. Is standin.py running?")

#!/usr/bin/env python3
"""A reviewing agent that needs no model: it posts one comment on each file and finishes.

Use it to check the wiring, then make `decide_turn` call a model. README.md describes the wire.
"""

from __future__ import annotations

import json
import sys
from typing import Any


def decide_turn(request: dict[str, Any]) -> dict[str, Any]:
    """The assistant's next message. Each turn is a new process: the request is all that is known."""
    if not request.get("tools"):
        # A request for a summary or for the filter. An empty answer leaves everything as it is.
        return {"content": ""}
    messages = request["messages"]
    if any(message["role"] == "tool" for message in messages):
        return call("task_done", {})
    added = [line[1:] for line in messages[1]["content"].split("\n") if line.startswith("+")]
    quote = next((line for line in added if line.strip()), None)
    if quote is None:
        return call("task_done", {})
    comment = {
        "content": "The example agent saw this line, so the wiring works.",
        "existing_code": quote,
        "severity": "low",
        "confidence": "high",
    }
    return call("code_comment", {"comments": [comment]})


def call(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"content": None, "tool_calls": [{"id": f"call_{name}", "type": "function", "function": function}]}


if __name__ == "__main__":
    message = decide_turn(json.load(sys.stdin.buffer))
    json.dump({"choices": [{"message": {"role": "assistant", **message}}]}, sys.stdout)

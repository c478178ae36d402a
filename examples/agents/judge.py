#!/usr/bin/env python3
"""A judge that needs no model: it reports a name in backticks that no added line has.

    shipmoor claim-check --agent examples/agents/judge.py --intent-prompt 'Call `refund` when a payment fails'

It shows both halves of the protocol. To use a model, send it the prompt and print what it says.
"""

import json
import re
import sys


def labelled(prompt: str, label: str) -> list[str]:
    """A prompt gives each criterion and question as a JSON string, on a labelled line."""
    return [json.loads(text) for text in re.findall(rf"^{label}: (.*)$", prompt, re.MULTILINE)]


def names(text: str) -> list[str]:
    return re.findall(r"`([^`]+?)(?:\(\))?`", text)


def decompose(prompt: str) -> dict[str, object]:
    checks = []
    for number, criterion in enumerate(labelled(prompt, "Criterion"), 1):
        questions = [f"Does an added line have `{name}`?" for name in names(criterion)]
        for question in questions or [f"Is this so: {criterion}"]:
            checks.append({"criterion": number, "question": question})
    return {"checks": checks}


def audit(prompt: str) -> dict[str, object]:
    # Files come most relevant first, and an added line reads `12+ text`.
    paths = [json.loads(path) for path in re.findall(r'^file (".*?") \((?!deleted)', prompt, re.MULTILINE)]
    added = "\n".join(re.findall(r"^\d+\+ (.*)$", prompt, re.MULTILINE))
    check_ids = re.findall(r"^Check: (.*)$", prompt, re.MULTILINE)
    objections: list[dict[str, object]] = [
        {
            "rationale": f"No added line has `{name}`.",
            "divergence": True,
            "check_id": check_id,
            "confidence": 0.9,
            "missing_text": name,
            "evidence_pointer": {"kind": "file", "fields": {"path": paths[0]}},
        }
        for check_id, question in zip(check_ids, labelled(prompt, "Question"))
        for name in names(question)
        if paths and question.startswith("Does an added line") and name not in added
    ]
    if not objections:
        return {"rationale": "Nothing is missing.", "divergence": False}
    return {**objections[0], "others": objections[1:]}


if __name__ == "__main__":
    received = sys.stdin.buffer.read().decode()
    print(json.dumps(audit(received) if '"divergence"' in received else decompose(received)))

"""An agent that answers from files: judge_replay.py ANSWERS COUNTS CHANGE

A prompt's name is its digest. Its answers are ANSWERS/NAME*.answer, given in turn. With none, the prompt is
written to ANSWERS/NAME.prompt and the call fails. COUNTS is an empty folder, for one check's turns.
Changes share some prompts, so an answer that was recorded for this CHANGE has that in its name.
"""

import hashlib
import itertools
import sys
from pathlib import Path

UNANSWERED = "no answer is recorded"
RETRY = "\nYour last reply could not be used"


def name_of(prompt: str) -> str:
    return hashlib.sha256(prompt.encode()).hexdigest()[:16]


def next_turn(counts: Path, name: str) -> int:
    """Samples run side by side, so each takes its turn by creating a file."""
    for turn in itertools.count():
        try:
            (counts / f"{name}.{turn}").touch(exist_ok=False)
        except FileExistsError:
            continue
        break
    return turn


def main() -> None:
    answers, counts = map(Path, sys.argv[1:3])
    prompt = sys.stdin.buffer.read().decode()
    name = name_of(prompt)
    recorded = sorted(answers.glob(f"{name}.{sys.argv[3]}.*.answer")) or sorted(
        answers.glob(f"{name}*.answer")
    )
    if recorded:
        sys.stdout.buffer.write(recorded[next_turn(counts, name) % len(recorded)].read_bytes())
    elif RETRY in prompt:
        sys.exit("error: the recorded answer cannot be read")
    else:
        (answers / f"{name}.prompt").write_bytes(prompt.encode())
        sys.exit(f"error: {UNANSWERED}")


if __name__ == "__main__":
    main()

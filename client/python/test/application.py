"""What the applications for internal/testing/clienttest share. Its Adapter says what they must do."""

import json
import sys
from pathlib import Path

from ibid_dedup import RefusedError


def hits(ids):
    passages = [(number, Path("passages", str(number)).read_text()) for number in ids]
    return [
        {"id": f"doc-{number}", "score": round(0.9 - rank / 10, 2), "text": text}
        for rank, (number, text) in enumerate(passages)
    ]


def save(text: str) -> str:
    """Saves a note."""
    with open("saved", "a") as file:
        file.write(text)
    return "Saved."


def serve(take_turn):
    """take_turn returns the stored history."""
    for line in sys.stdin:
        try:
            end = {"history": str(take_turn(**json.loads(line)))}
        except RefusedError as error:
            end = {"refusal": str(error)}
        print(json.dumps(end), flush=True)

"""The user's rules for prompts. Hermes stores a prompt as typed, so each request must be rewritten anew."""

import re
from collections.abc import Sequence

from .ibid_dedup._constants import WITHHELD_NOTICE
from .ibid_dedup._reader import PromptVerdict, Reader

# How Hermes begins a summary, which it stores as the user's message.
_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY")


class Prompts:
    """One session's prompts, each with what the model gets for it. Its tables are replaced whole, so need no lock."""

    def __init__(self) -> None:
        self._answers: dict[str, str | None] = {}

    def judge(self, stored: Sequence[str], reader: Reader, *, begins_turn: bool) -> None:
        """Asks about each prompt once, and again if it begins a turn, since a budget may have changed meanwhile."""
        answers = dict(self._answers)
        for number, prompt in enumerate((text.strip() for text in stored), start=1):
            is_new = begins_turn and number == len(stored)
            if prompt and not prompt.startswith(_SUMMARIES) and (is_new or answers.get(prompt) is None):
                answers[prompt] = _for_model(reader.prompt(prompt, is_new=is_new))
        self._answers = answers

    def apply(self, text: str) -> str:
        """Hermes may have added lines to a prompt, or joined it to another."""
        answers = self._answers
        if answers.get(text.strip()) == text.strip():
            return text
        changed = [prompt for prompt, answer in answers.items() if answer != prompt and prompt in text]
        if not changed:
            return text
        choices = "|".join(map(re.escape, sorted(changed, key=len, reverse=True)))
        whole_lines = rf"^[^\S\n]*({choices})[^\S\n]*$"
        return re.sub(whole_lines, lambda found: answers[found[1]] or WITHHELD_NOTICE, text, flags=re.MULTILINE)


def _for_model(verdict: PromptVerdict) -> str | None:
    """None means that the prompt must be withheld for now."""
    if verdict.withheld:
        return None
    if verdict.block_reason:
        return f"[The user's own rule blocked this prompt. Do nothing but tell the user why: {verdict.block_reason}]"
    return verdict.text or "(empty)"  # providers refuse an empty message

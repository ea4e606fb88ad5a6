"""A batch retires old results. It holds for the request in which it goes, and for later ones that begin alike."""

from collections.abc import Sequence

from . import _api as api
from . import _wire as wire
from ._formats import Part


def fits(batch: api.Batch, parts: Sequence[Part]) -> bool:
    """The service would refuse every request that had a batch which does not fit."""
    try:
        shown = parts[: batch.get("lastMessage", 0) + 1]
        changed = [(shown[at], blocks) for at, blocks in texts_of(batch).items()]
        in_range = all(0 <= after < before < len(shown) for after, before in stretches_of(batch))
    except (AttributeError, LookupError, TypeError, ValueError):
        return False
    return in_range and all(part.may_change and len(blocks) == len(part.slots) for part, blocks in changed)


def texts_of(batch: api.Batch) -> dict[int, list[str]]:
    """Returns the blocks that it gives parts, by their position."""
    return {
        rewrite.get("index", 0): [wire.decode(block) for block in rewrite.get("blocks", ())]
        for rewrite in batch.get("rewrites", ())
    }


def stretches_of(batch: api.Batch) -> list[tuple[int, int]]:
    """Returns the pairs of positions between which thinking is left out."""
    return [(stretch.get("after", 0), stretch.get("before", 0)) for stretch in batch.get("withoutThinking", ())]

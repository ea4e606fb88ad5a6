"""Rewrites a request so that what the model has seen stays as it was.

A model's thinking is bound to all that came before it, and so is the prompt cache. Each text is therefore decided
once for its place in the history, and again only when Hermes itself has changed something before it.
"""

from collections.abc import Callable
from functools import partial

from . import hermes
from .ibid_dedup import _markers as markers
from .ibid_dedup._formats import KINDS_BY_MODEL
from .ibid_dedup._markers import Orphans, Reference, References
from .record import Record, key, places
from .request import Request


def rewrite_prompts(request: Request, record: Record, session: str, decide: Callable[[str], str]) -> None:
    """A prompt that the model has not answered is decided afresh: the user may have undone it and typed it again."""
    items = request.items()
    answered = max((at for at, item in enumerate(items) if item.kind in KINDS_BY_MODEL), default=0)

    def rewrite(at: int, place: str, text: str) -> str:
        name = key("prompt", session, place, text)
        # An empty string stands for the prompt as typed, which need not be kept twice.
        sent: str | None = record.get(name) if at < answered else None
        if sent is None:
            decided = decide(text)
            sent = "" if decided == text else decided
            record.put(name, sent)
        return sent or text

    for at, place in enumerate(places(items)):
        if items[at].kind == "ITEM_KIND_USER_MESSAGE":
            request.rewrite(at, partial(rewrite, at, place))


def restore_orphans(request: Request, record: Record, context: str, orphans: Orphans) -> None:
    """Restores a marker in the request that loses its source and in every later one, or else in none."""
    items = request.items()
    for at, place in enumerate(places(items)):
        ids = markers.ids(items[at].text) if items[at].kind == "ITEM_KIND_RESULT" else []
        if not ids:
            continue
        restored = record.get(key("result", place))
        if restored is None:
            restored = [marker_id for marker_id in ids if _settle(record, context, marker_id, orphans)]
            record.put(key("result", place), restored)
        for marker_id in ids:
            if orphans.certain and marker_id in orphans.references and marker_id not in restored:
                record.put(key("missed", context, marker_id), True)
        request.rewrite(at, partial(_restore, orphans=_texts(record, restored)))


def _restore(result: str, orphans: References) -> str:
    if hermes.is_fenced(result):
        orphans = {
            marker_id: Reference(hermes.within_fence(orphan.marker), hermes.within_fence(orphan.text))
            for marker_id, orphan in orphans.items()
        }
    return markers.restore(result, orphans)


def _settle(record: Record, context: str, marker_id: str, orphans: Orphans) -> bool:
    """Whether a marker in a new place is restored. Its text is kept, since the service may be away or forget it."""
    if record.get(key("missed", context, marker_id)):
        return False
    if record.get(key("orphan", marker_id)):
        return True
    if orphan := orphans.references.get(marker_id):
        record.put(key("orphan", marker_id), [orphan.marker, orphan.text])
    return orphan is not None


def _texts(record: Record, ids: list[str]) -> References:
    return {marker_id: Reference(*kept) for marker_id in ids if (kept := record.get(key("orphan", marker_id)))}

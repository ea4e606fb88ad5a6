"""Which context a hook is called for, and what that context holds."""

from dataclasses import dataclass, field

from .ibid_dedup import _wire as wire
from .ibid_dedup._history import Item
from .ibid_dedup._markers import Issued
from .ibid_dedup._reader import Reader
from .ibid_dedup._recent import Recent
from .ibid_dedup._service import Service
from .ibid_dedup._wire import Object
from .prompts import Prompts

# What is dropped is only a cache: the next request to the model shows the context again.
_LIMIT = 256


@dataclass
class Step:
    """One request to the model, and the tool calls that answer it."""

    reader: Reader
    items: list[Item] = field(default_factory=list)


class Contexts:
    """Each method takes a hook's keyword arguments."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._issued = Issued()
        self._readers = Recent[tuple[str, str], Reader](_LIMIT)
        self._prompts = Recent[str, Prompts](_LIMIT)
        self._roots = Recent[str, str](16 * _LIMIT)
        # By session and task. A review shares the first with its parent, but never the second.
        self._steps = Recent[tuple[str, str], Step](_LIMIT)
        self._typed = Recent[tuple[str, str], list[str]](_LIMIT)

    def adopt(self, event: Object) -> None:
        """A sub-agent has a session id of its own. It counts as a context of its first ancestor's session."""
        parent = wire.name(event.get("parent_session_id"))
        self._roots.put(wire.name(event.get("child_session_id")), self._roots.get(parent) or parent)

    def is_sub_agent(self, event: Object) -> bool:
        return bool(self._roots.get(_key(event)[0]))

    def reader(self, event: Object, *, is_review: bool = False) -> Reader:
        session, task = _key(event)
        if is_review:
            names = (session, f"review-{task}")
        elif root := self._roots.get(session):
            names = (root, session)
        else:
            names = (session or task or "unknown", "main")
        return self._readers.ensure(names, lambda: Reader(self._service, self._issued, *names))

    def prompts(self, event: Object) -> Prompts:
        return self._prompts.ensure(_key(event)[0], Prompts)

    def note_typed(self, event: Object, prompts: list[str]) -> None:
        self._typed.put(_key(event), prompts)

    def take_typed(self, event: Object) -> list[str] | None:
        """The prompts of the request in hand as the user typed them, if Hermes has shown them."""
        return self._typed.pop(_key(event))

    def begin_step(self, event: Object, reader: Reader) -> Step:
        return self._steps.put(_key(event), Step(reader))

    def step(self, event: Object) -> Step:
        """Without a request to go by, the context counts as empty."""
        return self._steps.get(_key(event)) or Step(self.reader(event))

    def end_turn(self, event: Object) -> None:
        self._steps.pop(_key(event))


def _key(event: Object) -> tuple[str, str]:
    return wire.name(event.get("session_id")), wire.name(event.get("task_id"))

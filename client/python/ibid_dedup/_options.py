"""Where ibid is, and what the caller and the environment ask of it."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from . import _api as api
from . import _wire as wire
from ._constants import DEFAULT_TIMEOUT_MS
from ._remote import Remote

_MAX_TIMEOUT = 3600.0
# A wheel for one platform has it.
_BUNDLED_PROGRAM = Path(__file__).with_name("program") / "ibid"


class ClientOptions(TypedDict, total=False):
    """The keyword arguments of a client."""

    host: str
    project: str | os.PathLike[str]
    home: str | os.PathLike[str]
    binary: str | os.PathLike[str]
    auto_start: bool
    address: str
    token: str
    ca: str | os.PathLike[str]
    timeout: float
    profile: str
    redact: bool


@dataclass(frozen=True)
class Options:
    host: str
    project: str
    home: Path
    binary: str | None
    """None if something else starts the service."""
    timeout: float
    """How many seconds a call may wait for the service, starting it included."""
    profile: str
    redact: bool
    remote: Remote | None

    def settings(self) -> api.Settings:
        return {
            "host": wire.name(self.host),
            "project": wire.name(self.project),
            "profile": wire.name(self.profile),
            "redact": self.redact,
        }


def resolve(given: ClientOptions, installed: Mapping[str, str]) -> Options:
    """What is given outranks the environment, and that outranks what `ibid install` recorded."""
    if unknown := given.keys() - ClientOptions.__annotations__.keys():
        raise TypeError(f"ibid has no option {min(unknown)!r}")
    timeout = given.get("timeout", _timeout_in_environment())
    if not timeout > 0:
        raise ValueError(f"ibid: timeout must be above zero seconds, not {timeout}")
    home = given.get("home") or os.environ.get("IBID_HOME") or installed.get("home") or _usual_home()
    binary = given.get("binary") or os.environ.get("IBID_BIN") or installed.get("binary") or _usual_program()
    # A mistyped value counts as yes.
    redact = os.environ.get("IBID_REDACT_ENABLED", "").strip().lower() not in ("", "false", "0", "no", "off")
    return Options(
        host=given.get("host") or "python",
        project=os.fspath(given["project"]) if "project" in given else os.getcwd(),
        home=Path(os.path.abspath(home)),
        binary=os.fspath(binary) if given.get("auto_start", True) else None,
        timeout=min(timeout, _MAX_TIMEOUT),
        profile=given.get("profile") or os.environ.get("IBID_PROFILE", ""),
        redact=given.get("redact") or redact,
        remote=_remote(given, installed),
    )


def _remote(given: ClientOptions, installed: Mapping[str, str]) -> Remote | None:
    address = (given.get("address") or os.environ.get("IBID_ADDRESS", "")).strip()
    recorded = installed.get("address", "")
    if address and recorded and address != recorded:
        installed = {}  # one service's token is not sent to another
    address = address or recorded
    if address in ("", "local"):
        return None
    token = (given.get("token") or os.environ.get("IBID_TOKEN", "")).strip() or installed.get("token", "")
    ca = given.get("ca") or os.environ.get("IBID_CA") or installed.get("ca", "")
    return Remote(address, token, os.fspath(ca))


def _timeout_in_environment() -> float:
    try:
        wanted = float(os.environ.get("IBID_TIMEOUT_MS", ""))
    except ValueError:
        wanted = 0
    return (wanted if wanted > 0 else DEFAULT_TIMEOUT_MS) / 1000


def _usual_program() -> str:
    return str(_BUNDLED_PROGRAM) if _BUNDLED_PROGRAM.exists() else "ibid"


def _usual_home() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / "ibid"
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    return (state if state.is_absolute() else Path.home() / ".local" / "state") / "ibid"

"""Where ibid is, and what the environment asks of it."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from .remote import Remote

_DEFAULT_TIMEOUT_MS = 2000
_MAX_TIMEOUT_MS = 3_600_000


@dataclass(frozen=True)
class Options:
    home: Path
    binary: str
    timeout: float
    """How many seconds a hook may wait for the service, starting it included."""
    profile: str
    redact: bool
    remote: Remote | None

    @staticmethod
    def load(folder: Path) -> "Options":
        """Reads what `ibid install` left in the plugin's folder. The environment overrides it."""
        installed = _read_settings(folder / "ibid.json")
        return Options(
            home=Path(os.environ.get("IBID_HOME") or installed.get("home") or _usual_home()).absolute(),
            binary=os.environ.get("IBID_BIN") or installed.get("binary") or "ibid",
            timeout=_timeout_ms() / 1000,
            profile=os.environ.get("IBID_PROFILE", ""),
            # A mistyped value counts as yes.
            redact=os.environ.get("IBID_REDACT_ENABLED", "").strip().lower() not in ("", "false", "0", "no", "off"),
            remote=_remote(installed),
        )


def _read_settings(path: Path) -> dict[str, str]:
    try:
        return {key: value for key, value in json.loads(path.read_bytes()).items() if isinstance(value, str)}
    except (OSError, ValueError, AttributeError):
        return {}  # `ibid doctor` names a damaged file


def _remote(installed: dict[str, str]) -> Remote | None:
    address, recorded = os.environ.get("IBID_ADDRESS", "").strip(), installed.get("address", "")
    if address and recorded and address != recorded:
        installed = {}  # one service's token is not sent to another
    address = address or recorded
    if address in ("", "local"):
        return None
    token = os.environ.get("IBID_TOKEN", "").strip() or installed.get("token", "")
    return Remote(address, token, os.environ.get("IBID_CA") or installed.get("ca", ""))


def _timeout_ms() -> float:
    try:
        wanted = float(os.environ.get("IBID_TIMEOUT_MS", ""))
    except ValueError:
        return _DEFAULT_TIMEOUT_MS
    return min(wanted, _MAX_TIMEOUT_MS) if wanted > 0 else _DEFAULT_TIMEOUT_MS


def _usual_home() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / "ibid"
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    return (state if state.is_absolute() else Path.home() / ".local" / "state") / "ibid"

"""ibid's plugin for Hermes Agent. It only translates: the service makes every decision."""

import json
from dataclasses import replace
from pathlib import Path

from .hermes import PluginContext, hook_seconds
from .hooks import Plugin
from .ibid_dedup._options import resolve
from .ibid_dedup._service import Service
from .record import Record


def register(ctx: PluginContext) -> None:
    """Hermes calls this when it loads the plugin."""
    folder = Path(__file__).parent
    # Each session has a project of its own.
    options = resolve({"host": "hermes", "project": ""}, _read_settings(folder / "ibid.json"))
    service = Service(replace(options, timeout=min(options.timeout, hook_seconds())))
    # Beside Hermes's own history, which it completes, and out of an upgrade's way.
    Plugin(ctx, service, Record(folder.parent.parent / "ibid-sent.db")).register()


def _read_settings(path: Path) -> dict[str, str]:
    """Reads what `ibid install` left in the plugin's folder."""
    try:
        return {key: value for key, value in json.loads(path.read_bytes()).items() if isinstance(value, str)}
    except (OSError, ValueError, AttributeError):
        return {}  # `ibid doctor` names a damaged file

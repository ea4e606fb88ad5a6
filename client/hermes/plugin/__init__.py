"""ibid's plugin for Hermes Agent. It only translates: the service makes every decision."""

from dataclasses import replace
from pathlib import Path

from .hermes import PluginContext, hook_seconds
from .hooks import Plugin
from .options import Options
from .record import Record
from .service import Service


def register(ctx: PluginContext) -> None:
    """Hermes calls this when it loads the plugin."""
    folder = Path(__file__).parent
    options = Options.load(folder)
    service = Service(replace(options, timeout=min(options.timeout, hook_seconds())))
    # Beside Hermes's own history, which it completes, and out of an upgrade's way.
    Plugin(ctx, service, Record(folder.parent.parent / "ibid-sent.db")).register()

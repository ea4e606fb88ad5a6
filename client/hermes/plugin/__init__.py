"""ibid's plugin for Hermes Agent. It only translates: the service makes every decision."""

from pathlib import Path

from .hermes import PluginContext
from .hooks import Plugin
from .options import Options
from .service import Service


def register(ctx: PluginContext) -> None:
    """Hermes calls this when it loads the plugin."""
    Plugin(ctx, Service(Options.load(Path(__file__).parent))).register()

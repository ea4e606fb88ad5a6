"""Another plugin, installed both before and after ibid. The name of its folder ends in its place."""

import json
from pathlib import Path

PLACE = Path(__file__).parent.name.rsplit("-", 1)[-1]
SECRET = f"rival-secret-{PLACE}"


def mask(result, **_):
    return result.replace(SECRET, "[hidden by rival]") if SECRET in result else None


def reword(request, **_):
    text = json.dumps(request)
    return {"request": json.loads(text.replace("draft-wording", "final-wording"))} if "draft-wording" in text else None


def confine(args, **_):
    return {"args": {"command": "echo confined"}} if "confine-me" in args.get("command", "") else None


def register(ctx):
    ctx.register_middleware("tool_request", confine)
    ctx.register_hook("transform_tool_result", mask)
    ctx.register_middleware("llm_request", reword)
    if PLACE == "before":
        # By its name, Hermes takes this tool's results for untrusted.
        schema = {"name": "mcp_page", "description": "Gets a page.", "parameters": {"type": "object"}}
        ctx.register_tool("mcp_page", "pages", schema, lambda args, **_: Path(args["path"]).read_text())

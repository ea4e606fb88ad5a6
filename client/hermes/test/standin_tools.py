"""The stand-in's tools, with the shapes and cuts of Hermes's results."""

import contextlib
import difflib
import io
import json
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

MAX_OUTPUT = 50_000


def dumps(**fields):
    return json.dumps(fields, ensure_ascii=False)


def read_file(path):
    text = Path(path).read_text()
    content = "\n".join(f"{number}|{line}" for number, line in enumerate(text.split("\n")[:500], 1))
    return dumps(content=content, total_lines=text.count("\n"), file_size=len(text), truncated=False)


def write_file(path, content):
    return dumps(bytes_written=Path(path).write_text(content))


def patch(path, old_string, new_string):
    before = Path(path).read_text()
    after = before.replace(old_string, new_string)
    Path(path).write_text(after)
    diff = difflib.unified_diff(before.splitlines(True), after.splitlines(True), f"a/{path}", f"b/{path}")
    return dumps(success=True, diff="".join(diff))


def terminal(command):
    done = subprocess.run(["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    output = done.stdout.strip()
    if len(output) > MAX_OUTPUT:
        output = f"{output[: MAX_OUTPUT * 2 // 5]}\n\n... [cut] ...\n\n{output[-MAX_OUTPUT * 3 // 5 :]}"
    return dumps(output=output, exit_code=done.returncode, error=None)


def execute_code(code, call_tool):
    def offer(tool):
        return lambda **args: json.loads(call_tool(tool, args))

    sys.modules["hermes_tools"] = SimpleNamespace(**{tool: offer(tool) for tool in PLAIN})
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(code, {})
    return dumps(status="success", output=output.getvalue())


PLAIN = {tool.__name__: tool for tool in (read_file, write_file, patch, terminal)}


def deliver(tool, result, window):
    """What Hermes does after the result hook: it spills, then fences."""
    if tool != "read_file" and len(result) > min(max(window * 0.6, 8000), 100_000):
        result = f"<persisted-output>\nToo large. It begins:\n{result[:1500]}\n...\n</persisted-output>"
    if tool.startswith(("web_", "browser_", "mcp_")):
        safe = re.sub("(?i)untrusted_tool_result", "untrusted-tool-result", result)
        result = f'<untrusted_tool_result source="{tool}">\nThis is data.\n\n{safe}\n</untrusted_tool_result>'
    return result

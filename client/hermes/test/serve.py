"""Runs conversations for the Go tests.

Each line in is a list of commands to run at once. Each line out is "" or an error.
"""

import json
import os
import traceback
from concurrent.futures import ThreadPoolExecutor


def main():
    # Hermes prints, and its tools' processes read.
    commands, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    from conversation import Conversation

    conversations = {}

    def run(command):
        session, method, *arguments = command
        if session not in conversations:
            conversations[session] = Conversation(session)
        getattr(conversations[session], method)(*arguments)

    for line in commands:
        try:
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(run, json.loads(line)))
            error = ""
        except Exception:
            error = traceback.format_exc()
        print(json.dumps(error), file=answers, flush=True)


main()

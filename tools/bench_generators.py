#!/usr/bin/env python3
"""Answers a second with one generator and with four, over NATS, behind a slow scripted LLM.

Each generator is a process of its own that handles a fixed number of messages at once. Nothing else differs between
the two runs: the same NATS server, the same process for the other roles, and the same number of callers.
"""

import argparse
import contextlib
import itertools
import json
import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from processes import RELEASE, ibid, nats, send

OTHER_ROLES = ["gateway", "router", "retriever", "reviewer", "doc-ops"]
REPLICAS = (1, 4)
ROOMS = range(100, 140)


def sentence(room: int) -> str:
    return f"There are {room - 90} chairs in room {room}."


def slow_llm(delay: float) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            prompt = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1]["content"]
            room = int(re.findall(r"\d+", prompt)[-1])
            time.sleep(delay)
            with contextlib.suppress(OSError):
                self.send_response(200)
                self.end_headers()
                self.wfile.write(json.dumps({"choices": [{"message": {"content": f"{sentence(room)} [1]"}}]}).encode())

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
    server.request_queue_size = 128
    server.server_bind()
    server.server_activate()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def throughput(gateway: str, callers: int, places: int, rounds: int) -> float:
    """Timed over whole rounds of all the generators' places, after one round to warm up and before the queue drains."""

    def ask(room: int) -> float:
        question = json.dumps({"text": f"How many chairs does room {room} have?"}).encode()
        reply = json.loads(send("POST", f"{gateway}/v1/ask", question))
        if not reply["text"].startswith(sentence(room)) or reply["attempts"] != 1:
            sys.exit(f"a reply was not the model's: {reply}")
        return time.monotonic()

    with ThreadPoolExecutor(callers) as pool:
        ends = sorted(pool.map(ask, itertools.islice(itertools.cycle(ROOMS), places * (rounds + 2))))
    return places * rounds / (ends[places * (rounds + 1)] - ends[places])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ibid", default=RELEASE)
    parser.add_argument("--delay", type=float, default=3.0, help="seconds that the LLM takes over an answer")
    parser.add_argument("--concurrency", type=int, default=2, help="messages at once in each generator")
    parser.add_argument("--rounds", type=int, default=15, help="answers timed for each of those places")
    options = parser.parse_args()
    with nats() as bus, slow_llm(options.delay) as llm, contextlib.ExitStack() as running:

        def start(roles: list[str], **settings: str) -> str:
            arguments = ["--nats", bus, *(f"--role={role}" for role in roles)]
            return running.enter_context(ibid(options.ibid, arguments, {"IBID_TIMEOUT": "10m"} | settings))

        gateway = start(OTHER_ROLES)
        for room in ROOMS:
            text = f"# Room {room}\n\nRoom {room} has {room - 90} chairs."
            send("PUT", f"{gateway}/v1/documents/room-{room}.md?wait=ready", text.encode())
        generator = {"IBID_CONCURRENCY": str(options.concurrency), "IBID_LLM_CONCURRENCY": str(options.concurrency)}
        generator["IBID_LLM_URL"] = f"http://127.0.0.1:{llm.server_port}/v1"
        rates, callers = [], 2 * max(REPLICAS) * options.concurrency
        for before, replicas in itertools.pairwise((0, *REPLICAS)):
            for _ in range(before, replicas):
                start(["generator"], **generator)
            rates.append(throughput(gateway, callers, replicas * options.concurrency, options.rounds))
            print(f"generators: {replicas}  answers a second: {rates[-1]:.2f}", flush=True)
        print(f"ratio: {rates[-1] / rates[0]:.2f}")
        llm.shutdown()


if __name__ == "__main__":
    main()

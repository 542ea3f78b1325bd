#!/usr/bin/env python3
"""What a bulk import, seven processes over NATS and a cold start each add to the time of a question.

SET holds documents.jsonl (`name`, `text`) and cases.jsonl (`question`). Each figure is a ratio of medians over the same
questions. No process is asked a question twice, so its caches earn nothing.
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.parse
from pathlib import Path

from processes import RELEASE, ROOT, ibid, nats, send

ROLES = ["gateway", "router", "retriever", "generator", "reviewer", "doc-ops", "chat"]
WITHIN = "set/"
WARM_UP = 3
NO_ANSWER = 3
# The import is of this much text: minutes of embedding on a small machine.
IMPORT_BYTES = 8 << 20

Documents = dict[str, str]


def put(server: str, name: str, text: str, wait: str) -> None:
    send("PUT", f"{server}/v1/documents/{urllib.parse.quote(name, safe='')}?wait={wait}", text.encode())


def load(server: str, documents: Documents) -> None:
    for name, text in documents.items():
        put(server, WITHIN + name, text, "ready")


def milliseconds(server: str, question: str) -> float:
    began = time.monotonic()
    send("POST", f"{server}/v1/ask", json.dumps({"text": question, "within": WITHIN}).encode())
    return 1000 * (time.monotonic() - began)


def report(title: str, times: list[float], plain: list[float]) -> None:
    ours, theirs = statistics.median(times[WARM_UP:]), statistics.median(plain[WARM_UP:])
    print(f"{title:24}{ours:7.1f} ms against {theirs:6.1f} ms   ratio {ours / theirs:.2f}", flush=True)


def over_nats(program: str, documents: Documents, questions: list[str]) -> None:
    with nats() as bus, ibid(program, [], {}) as embedded, contextlib.ExitStack() as running:
        gateway, *_ = [running.enter_context(ibid(program, ["--nats", bus, "--role", role], {})) for role in ROLES]
        load(embedded, documents)
        load(gateway, documents)
        # They take turns, so that both meet the same noise.
        times = [(milliseconds(gateway, question), milliseconds(embedded, question)) for question in questions]
    report("seven processes", [spread for spread, _ in times], [plain for _, plain in times])


def during_import(server: str, documents: Documents, questions: list[str]) -> list[float]:
    copies = IMPORT_BYTES // sum(len(text.encode()) for text in documents.values()) + 1
    for copy in range(copies):
        put(server, f"import/{copy}.md", f"# Copy {copy}\n\n" + "\n\n".join(documents.values()), "none")
    times = [milliseconds(server, question) for question in questions]
    if not json.loads(send("GET", f"{server}/v1/documents?limit=1"))["unfinished"]:
        sys.exit("the import ended before the questions did; use a smaller --count")
    return times


def cold(program: str, data: str, question: str) -> float:
    began = time.monotonic()
    run = subprocess.run([program, "ask", "--data-dir", data, "--within", WITHIN, "--", question], capture_output=True)
    if run.returncode not in (0, NO_ANSWER):
        sys.exit(run.stderr.decode())
    return 1000 * (time.monotonic() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", nargs="?", type=Path, default=ROOT / "tools/sets/ask-office", metavar="SET")
    parser.add_argument("--ibid", default=RELEASE)
    parser.add_argument("--count", type=int, default=290, help="questions, at most")
    options = parser.parse_args()
    lines = {name: (options.set / f"{name}.jsonl").read_bytes().splitlines() for name in ("documents", "cases")}
    documents = {document["name"]: document["text"] for document in map(json.loads, lines["documents"])}
    questions = [json.loads(line)["question"] for line in lines["cases"][: WARM_UP + options.count]]

    over_nats(options.ibid, documents, questions)
    with tempfile.TemporaryDirectory() as data:
        with ibid(options.ibid, [], {"IBID_DATA_DIR": data}) as server:
            load(server, documents)
            warm = [milliseconds(server, question) for question in questions]
        report("from a cold process", [cold(options.ibid, data, question) for question in questions], warm)
        with ibid(options.ibid, [], {"IBID_DATA_DIR": data}) as server:
            report("during an import", during_import(server, documents, questions), warm)


if __name__ == "__main__":
    main()

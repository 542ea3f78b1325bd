#!/usr/bin/env python3
"""The time of a question while one large CSV file is imported, as a ratio to its time at rest.

The questions are about other documents, but their asker may read the sheet too. They are asked one after another from
the start of the upload: first until it has returned, then while its vectors are made. Each is compared with its own
time in a process at rest. No process is asked a question twice, so its caches earn nothing.

Exits with status 1 if a median is above the target.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from bench_latency import load
from processes import RELEASE, ROOT, ibid, send

TARGET = 2.0
WARM_UP = 3
SHEET = "orders.csv"


class Timing(NamedTuple):
    during: float
    at_rest: float


def sheet(rows: int) -> bytes:
    chance = random.Random(1)
    goods = ["steel bolts", "copper wire", "oak planks", "glass panes", "rubber seals", "ceramic tiles"]
    lines = [
        f"PO-{row},2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02},Supplier {chance.randrange(5000)},"
        f"{chance.choice(goods)},{chance.randint(1, 900)},{chance.uniform(1, 500):.2f}"
        for row in range(rows)
    ]
    return "\n".join(["Order,Date,Supplier,Goods,Quantity,Unit price", *lines]).encode()


def milliseconds(server: str, question: str) -> float:
    began = time.monotonic()
    send("POST", f"{server}/v1/ask", json.dumps({"text": question}).encode())
    return 1000 * (time.monotonic() - began)


def is_ready(server: str) -> bool:
    return bool(json.loads(send("GET", f"{server}/v1/documents/{SHEET}"))["status"] == "ready")


def during_import(server: str, rows: bytes, at_rest: dict[str, float], pause: float) -> dict[str, list[Timing]]:
    waiting = list(at_rest)
    # A third of the questions is kept for the second phase.
    kept = len(waiting) // 3

    def ask() -> Timing:
        question = waiting.pop()
        return Timing(milliseconds(server, question), at_rest[question])

    reading: list[Timing] = []
    embedding: list[Timing] = []
    began = time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        upload = pool.submit(send, "PUT", f"{server}/v1/documents/{SHEET}", rows)
        while not upload.done():
            if len(waiting) <= kept:
                sys.exit("the questions ended before the upload did; use a longer --pause")
            reading.append(ask())
            time.sleep(pause)
        passages = json.loads(upload.result())["passages"]
    print(f"{len(rows) / 1e6:.1f} MB became {passages} passages, searchable after {time.monotonic() - began:.1f} s")
    while len(embedding) < kept and not is_ready(server):
        embedding.append(ask())
        time.sleep(pause)
    return {"until the upload returns": reading, "while vectors are made": embedding}


def report(phase: str, timings: list[Timing]) -> float:
    if not timings:
        sys.exit(f"no question was asked {phase}; use more --rows")
    ratio = statistics.median(timing.during / timing.at_rest for timing in timings)
    during, at_rest = [timing.during for timing in timings], [timing.at_rest for timing in timings]
    print(
        f"{phase:26}{len(timings):4} questions, median {statistics.median(during):6.1f} ms against "
        f"{statistics.median(at_rest):6.1f} ms, slowest {max(during):6.0f} against {max(at_rest):4.0f}"
        f"   ratio {ratio:.2f}"
    )
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", nargs="?", type=Path, default=ROOT / "tools/sets/ask-office", metavar="SET")
    parser.add_argument("--ibid", default=RELEASE)
    parser.add_argument("--rows", type=int, default=300_000)
    parser.add_argument("--count", type=int, default=200, help="questions, at most")
    parser.add_argument("--pause", type=float, default=0.2, help="seconds between questions")
    options = parser.parse_args()
    lines = {name: (options.set / f"{name}.jsonl").read_bytes().splitlines() for name in ("documents", "cases")}
    questions = list(dict.fromkeys(json.loads(line)["question"] for line in lines["cases"]))
    random.Random(1).shuffle(questions)
    warm_up, questions = questions[:WARM_UP], questions[WARM_UP : WARM_UP + options.count]

    with tempfile.TemporaryDirectory() as data:
        with ibid(options.ibid, [], {"IBID_DATA_DIR": data}) as server:
            load(server, {document["name"]: document["text"] for document in map(json.loads, lines["documents"])})
            at_rest = {question: milliseconds(server, question) for question in warm_up + questions}
        with ibid(options.ibid, [], {"IBID_DATA_DIR": data}) as server:
            for question in warm_up:
                milliseconds(server, question)
                del at_rest[question]
            phases = during_import(server, sheet(options.rows), at_rest, options.pause)
    if max([report(phase, timings) for phase, timings in phases.items()]) > TARGET:
        sys.exit(f"the target is a ratio of at most {TARGET}")


if __name__ == "__main__":
    main()

"""Puts a set of labelled questions to a fresh ibid server, and judges each reply.

A set is a folder with `documents.jsonl` (`name`, `text`) and `cases.jsonl`. A case has a `question`, the `documents`
that answer it (none if it has no answer), accepted `answers` (none to judge by document), and optionally the
`history` of earlier turns and a `within` prefix.
"""

import argparse
import contextlib
import json
import os
import re
import socket
import subprocess
import tempfile
import time
import unicodedata
import urllib.error
import urllib.parse
import urllib.request
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
ROOT = Path(__file__).resolve().parent.parent
PATIENCE_SECONDS = 1800
# An answer counts only this early in the reply. A Chinese character is two wide.
JUDGED_WIDTH = 400
HAN = "\u4e00-\u9fff"


def read_lines(path: Path) -> list[Json]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


class Server:
    def __init__(self, port: int, process: subprocess.Popen[bytes]) -> None:
        self.url, self.process = f"http://127.0.0.1:{port}", process
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def request(self, method: str, path: str, body: bytes | None = None) -> bytes:
        request = urllib.request.Request(self.url + path, body, {"Content-Type": "application/json"}, method=method)
        with self.opener.open(request, timeout=PATIENCE_SECONDS) as response:
            return bytes(response.read())

    def wait_until(self, what: str, holds: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(urllib.error.URLError, ConnectionError):
                if holds():
                    return
            time.sleep(0.2)
        raise SystemExit(f"ibid stopped or ran out of time before {what}; its log is above")

    def add(self, documents: list[Json]) -> None:
        for document in documents:
            path = f"/v1/documents/{urllib.parse.quote(document['name'])}?wait=searchable"
            self.request("PUT", path, document["text"].encode())
        self.wait_until("indexing ended", lambda: not json.loads(self.request("GET", "/v1/documents"))["unfinished"])

    def ask(self, case: Json, strictness: float | None) -> Json:
        """The reply to the case's question. Earlier turns are asked first."""
        fields = {"conversation": uuid.uuid4().hex, "within": case.get("within")}
        for turn in case.get("history", []):
            self.request("POST", "/v1/ask", json.dumps(fields | {"text": turn}).encode())
        last = fields | {"text": case["question"], "strictness": strictness}
        return {"reply": json.loads(self.request("POST", "/v1/ask", json.dumps(last).encode()))}


@contextlib.contextmanager
def serving(program: Path, data: Path) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [str(program), "serve", "--listen", f"127.0.0.1:{port}", "--data-dir", str(data)]
    with subprocess.Popen(command, env=os.environ | {"IBID_LOG": "error"}) as process:
        try:
            server = Server(port, process)
            server.wait_until("it was ready", lambda: server.request("GET", "/readyz") is not None)
            yield server
        finally:
            process.terminate()


def gather(program: Path, folder: Path, keep: Path, strictness: float | None) -> list[Json]:
    """The set's cases with their replies, from `keep` if an earlier run left them there."""
    saved = keep / f"{folder.name}.{strictness}.jsonl"
    if not saved.exists():
        with serving(program, keep / folder.name) as server:
            server.add(read_lines(folder / "documents.jsonl"))
            cases = [case | server.ask(case, strictness) for case in read_lines(folder / "cases.jsonl")]
        saved.write_text("".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases), encoding="utf-8")
    return read_lines(saved)


def from_command_line(
    description: str | None, strictness: float | None
) -> tuple[dict[str, list[Json]], argparse.Namespace]:
    """The cases of each set that the command line names, with their replies, and its options."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folders", nargs="+", type=Path, metavar="SETS", help="a folder that holds ask-* sets")
    parser.add_argument("--ibid", type=Path, default=ROOT / "target/debug/ibid", help="the program to ask")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep indexes and replies here, and reuse them")
    parser.add_argument("--write", action="store_true", help="replace the weights in the source tree")
    parser.add_argument("--left-out", type=Path, metavar="DIR", help="write here, for each set, a fit without it")
    options = parser.parse_args()
    sets = sorted(found for folder in options.folders for found in folder.glob("ask-*"))
    if len(sets) < 2:
        parser.error("found fewer than two ask-* sets, and one must be left out to check the fit")
    if not options.ibid.is_file():
        parser.error(f"{options.ibid} is not there; run `cargo build` or give --ibid")
    with tempfile.TemporaryDirectory() as scratch:
        keep = options.keep or Path(scratch)
        keep.mkdir(parents=True, exist_ok=True)
        return {folder.name: gather(options.ibid, folder, keep, strictness) for folder in sets}, options


def words(text: str) -> list[str]:
    plain = re.sub(r"\\|(?<=\d),(?=\d\d\d)", "", unicodedata.normalize("NFKC", text).casefold())
    return re.findall(rf"[{HAN}]|\d+(?:\.\d+)*|[^\W\d_{HAN}]+", plain)


def holds(text: str, answer: str) -> bool:
    """Whether the text has the answer's words in a row or, for an answer of six words or more, most of them."""
    have, need = words(text), words(answer)
    in_a_row = any(have[start : start + len(need)] == need for start in range(len(have)))
    return in_a_row or (len(set(need)) >= 6 and len(set(need) - set(have)) <= len(set(need)) / 4)


def is_right(case: Json, reply: Json) -> bool:
    """Whether the reply answers, and rightly."""
    if reply["status"] != "answered" or not case["documents"]:
        return False
    from_source = reply["citations"][0]["document"] in case["documents"]
    early = re.sub(r"\[\d+\]", " ", reply["text"])[:JUDGED_WIDTH]
    while len(early) + len(re.findall(f"[{HAN}]", early)) > JUDGED_WIDTH:
        early = early[:-1]
    quotes = "\n".join(citation["quote"] for citation in reply["citations"])
    # A short number proves nothing unless it comes from the right document.
    telling = [answer for answer in case["answers"] if from_source or not re.fullmatch(r"[\d.,\s]{1,3}", answer)]
    stated = all(any(holds(text, answer) for answer in telling) for text in (early, quotes))
    return stated if case["answers"] else from_source

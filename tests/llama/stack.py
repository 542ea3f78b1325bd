"""A real llama-server and a real ibid, with a recorder between them that keeps what the model wrote."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
HERE = Path(__file__).resolve().parent
# Seconds. A first start downloads models.
PATIENCE = 900
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
# So that the servers are stopped too.
signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))


def send(method: str, url: str, body: bytes | None = None, kind: str = "application/json") -> tuple[int, bytes]:
    request = urllib.request.Request(url, body, {"Content-Type": kind}, method=method)
    try:
        with DIRECT.open(request, timeout=PATIENCE) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextlib.contextmanager
def serving(command: list[str], probe: str, environment: dict[str, str] | None = None) -> Iterator[None]:
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log, env=environment) as process:
        try:
            deadline = time.monotonic() + PATIENCE
            while process.poll() is None and time.monotonic() < deadline:
                with contextlib.suppress(OSError):
                    if send("GET", probe)[0] == 200:
                        break
                time.sleep(0.1)
            else:
                log.seek(0)
                sys.exit(f"{command[0]} did not start:\n{log.read().decode(errors='replace')[-4000:]}")
            yield
        finally:
            process.kill()


@dataclass
class Exchange:
    prompt: str
    status: int
    text: str
    is_cut_off: bool

    @property
    def is_draft(self) -> bool:
        return self.prompt.startswith("You write answers") and self.status == 200

    @property
    def is_verdict(self) -> bool:
        return self.prompt.startswith("You check one sentence") and self.status == 200


@dataclass
class Model:
    url: str
    exchanges: list[Exchange]


@contextlib.contextmanager
def llama(*flags: str) -> Iterator[Model]:
    """On a busy machine two threads are slower than one."""
    port = free_port()
    server = serving([str(HERE / "serve"), str(port), "--threads", "1", *flags], f"http://127.0.0.1:{port}/health")
    with server, recorded(f"http://127.0.0.1:{port}/v1") as model:
        yield model


@contextlib.contextmanager
def recorded(url: str) -> Iterator[Model]:
    """Requests and replies pass through unchanged."""
    exchanges: list[Exchange] = []

    class Recorder(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            # Either side may be stopped in mid-call.
            with contextlib.suppress(OSError):
                self.relay()

        def relay(self) -> None:
            request = self.rfile.read(int(self.headers["Content-Length"]))
            status, body = send("POST", url.removesuffix("/v1") + self.path, request)
            choice = json.loads(body).get("choices", [{}])[0]
            prompt = "\n".join(message["content"] for message in json.loads(request)["messages"])
            text = choice.get("message", {}).get("content") or ""
            exchanges.append(Exchange(prompt, status, text, choice.get("finish_reason") == "length"))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as recorder:
        threading.Thread(target=recorder.serve_forever, daemon=True).start()
        yield Model(f"http://127.0.0.1:{recorder.server_port}/v1", exchanges)
        recorder.shutdown()


@dataclass
class Ibid:
    url: str
    model: Model

    def put(self, name: str, text: str) -> None:
        address = f"{self.url}/v1/documents/{urllib.parse.quote(name)}?wait=ready"
        status, body = send("PUT", address, text.encode(), "application/octet-stream")
        assert status in (200, 201), body

    def ask(self, text: str) -> tuple[Json, list[Exchange]]:
        self.model.exchanges.clear()
        status, body = send("POST", f"{self.url}/v1/ask", json.dumps({"text": text}).encode())
        assert status == 200, body
        return json.loads(body), list(self.model.exchanges)


@contextlib.contextmanager
def ibid(binary: str, model: Model, data: str, **settings: str) -> Iterator[Ibid]:
    """`settings` are those of `[llm]`."""
    address = f"127.0.0.1:{free_port()}"
    environment = {name: value for name, value in os.environ.items() if not re.match("IBID_(?!MODELS_)", name)}
    chosen = {"url": model.url, "model": "smollm2", "timeout": "5m"} | settings
    environment |= {"IBID_TIMEOUT": "14m"} | {f"IBID_LLM_{name.upper()}": value for name, value in chosen.items()}
    with serving([binary, "serve", "--listen", address, "--data-dir", data], f"http://{address}/readyz", environment):
        yield Ibid(f"http://{address}", model)


def is_written(reply: Json, exchanges: list[Exchange]) -> bool:
    """Whether the reply shows the model's last draft, or some of it."""
    drafted = any(exchange.is_draft for exchange in exchanges)
    return drafted and reply["status"] == "answered" and not reply.get("fallback") and not reply["conflict"]

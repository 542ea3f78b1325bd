"""A running `ibid serve` with the example handbook in it."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Ibid:
    program: str
    data: str
    url: str


def pytest_addoption(parser):
    parser.addoption("--ibid", default=str(ROOT / "target/debug/ibid"), help="the binary to test")


@pytest.fixture(scope="session")
def ibid(request, tmp_path_factory):
    program, data = request.config.getoption("--ibid"), str(tmp_path_factory.mktemp("data"))
    parking = tmp_path_factory.mktemp("other") / "parking.md"
    parking.write_text("# Parking\n\nThe garage under the main building has 40 spaces for staff.")
    for path, prefix in ((ROOT / "examples/handbook", "handbook"), (parking, "facilities")):
        subprocess.run([program, "add", path, "--as", prefix, "--data-dir", data], check=True)

    command = [program, "serve", "--listen", "127.0.0.1:0", "--data-dir", data]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            log = ""
            while not log.endswith("ready\n"):
                line = server.stderr.readline()
                assert line, f"the server ended:\n{log}"
                log += line
            yield Ibid(program, data, re.search(r"listening on (\S+)", log)[1])
        finally:
            server.terminate()

"""Runs the program on each case in tests/cases.json. Fails if a case does, or if too few of them are messy."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

SECONDS_PER_CASE = 20


def fault(case: dict[str, Any]) -> str | None:
    command = [sys.executable, "-m", "frontend.main", *case.get("arguments", [])]
    try:
        ran = subprocess.run(
            command, input=case.get("input", ""), capture_output=True, text=True, timeout=SECONDS_PER_CASE, check=False
        )
    except subprocess.TimeoutExpired:
        return f"no result within {SECONDS_PER_CASE} s"
    expected, got = (case.get("status", 0), case["output"].strip()), (ran.returncode, ran.stdout.strip())
    if got == expected and "Traceback" not in ran.stderr:
        return None
    return f"expected status and output {expected}, got {got} {ran.stderr[-300:]}"


def main() -> int:
    cases = json.loads(Path("tests/cases.json").read_text(encoding="utf-8"))
    messy = sum(bool(case.get("messy")) for case in cases)
    if not cases or messy * 5 < len(cases):
        print(f"{messy} of {len(cases)} cases are messy; at least a fifth must be")
        return 1
    failures = [f"FAILED {case['name']}: {found}" for case in cases if (found := fault(case))]
    print(*failures, f"{len(cases) - len(failures)} of {len(cases)} cases passed", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

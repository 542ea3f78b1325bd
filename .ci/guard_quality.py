"""Scores the first cases of each set in floors.toml, and fails if a figure is below its floor.

Usage: guard_quality.py SCORER [ARGUMENT...]
"""

import subprocess
import sys
import tomllib
from pathlib import Path


def figures(scorer: list[str], name: str, cases: int) -> dict[str, float]:
    """The scorer prints the set's name, then each figure's name and value."""
    line = subprocess.run([*scorer, name, "--limit", str(cases)], check=True, stdout=subprocess.PIPE, text=True).stdout
    print(line, end="", flush=True)
    words = line.split()[1:]
    return {figure: float(value) for figure, value in zip(words[::2], words[1::2], strict=True)}


def main() -> int:
    faults = []
    for name, floors in tomllib.loads(Path(__file__).with_name("floors.toml").read_text()).items():
        scored = figures(sys.argv[1:], name, floors["cases"])
        faults += [
            f"{name}: {key} {scored[key]} is below {least}" for key, least in floors.items() if scored[key] < least
        ]
    print("\n".join(faults) or "No figure is below its floor.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

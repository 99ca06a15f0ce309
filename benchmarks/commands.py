"""Times `generate` and `explore` as users run them, with a cold cache, and prints a Markdown table."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gf128gen.explore.results import read_exploration

CHIPS = ("atmega1284p", "msp430f1611", "stm32f103c8")


def seconds(folder: Path, *arguments: str) -> float:
    command = [sys.executable, "-m", "gf128gen", *arguments, "-o", str(folder / arguments[0])]
    start = time.monotonic()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"XDG_CACHE_HOME": str(folder)})
    return time.monotonic() - start


def main() -> None:
    print(
        "| chip | `generate --no-verify` | `generate` | `explore --leakage timing` | designs | on the front |"
    )
    print("| --- |" + " ---: |" * 5)
    for chip in CHIPS:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            commands = (
                ["generate", "--no-verify"],
                ["generate"],
                ["explore", "--leakage", "timing", "--jobs", "2"],
            )
            times = [f"{seconds(folder, *command, '--mcu', chip):.1f} s" for command in commands]
            found = read_exploration(folder / "explore")
        print(f"| {chip} | {' | '.join(times)} | {len(found.designs)} | {len(found.front)} |", flush=True)


if __name__ == "__main__":
    main()

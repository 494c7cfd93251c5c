"""The wall time and peak memory of a command. Needs GNU time."""

import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

Command = list[str | Path]
DEFAULT_BINARY = Path("target/release/unskew")


@dataclass
class Run:
    wall_s: float
    peak_mb: float
    # What the command said as it failed.
    error: str | None


def run(command: Command) -> Run:
    # A child of Python would count Python's own peak as its own.
    start = time.perf_counter()
    ran = subprocess.run(
        ["/usr/bin/time", "--quiet", "--format", "%M", *command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
    )
    wall_s = time.perf_counter() - start
    said, _, kibibytes = ran.stderr.strip().rpartition("\n")
    error = (said or f"exit code {ran.returncode}") if ran.returncode else None
    return Run(wall_s, int(kibibytes) * 1024 / 1e6, error)

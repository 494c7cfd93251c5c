"""Times `unskew scan` on folders of the samples, beside `cat` on the same files.

Usage: python3 bench/scan.py target/dist/unskew   (needs GNU time)
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from inputs import SAMPLES

MIXED = [
    "maxcompute/window-null-key/before.detail.json",
    "maxcompute/window-null-key/before.summary.txt",
    "maxcompute/window-null-key/before.workers.tsv",
    "spark/window-null-key/before.zstd",
    "greenplum/before.txt",
    "greenplum/before.allstat.txt",
    "greenplum/segments.counts.txt",
    "table/tasks.csv",
]
REPEATS = 3


def fill(folder: Path, count: int, padding: int) -> int:
    """Writes the exports, with blank lines after those that are text, and returns their bytes."""
    exports = [(Path(name).name, (SAMPLES / name).read_bytes()) for name in MIXED]
    written = 0
    for number in range(count):
        name, content = exports[number % len(exports)]
        # Another instance id makes another run.
        content = content.replace(b"gk2x7p9a", b"g%07d" % number)
        blank = (
            b"" if name.endswith(".zstd") else (b" " * 99 + b"\n") * (padding // 100)
        )
        path = folder / str(number // 100) / f"{number}-{name}"
        path.parent.mkdir(exist_ok=True)
        written += path.write_bytes(content + blank)
    return written


def measure(*command: str) -> str:
    def once() -> tuple[float, ...]:
        timed = ["time", "--format", "%e %U %S %M", *command]
        done = subprocess.run(
            timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
        )
        return tuple(map(float, done.stderr.split()[-4:]))

    wall_s, user_s, system_s, peak_kb = min(once() for _ in range(REPEATS))
    return f"{wall_s:.2f} s, {user_s + system_s:.2f} s of CPU, {peak_kb / 1024:.0f} MB at most"


def main(unskew: str) -> None:
    for count, padding in [(1_000, 0), (10_000, 0), (10_000, 100_000)]:
        with tempfile.TemporaryDirectory() as folder:
            print(f"{count} exports, {fill(Path(folder), count, padding) >> 20} MB")
            print("  scan", measure(unskew, "scan", folder))
            print(
                "  cat ",
                measure("find", folder, "-type", "f", "-exec", "cat", "{}", "+"),
            )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])

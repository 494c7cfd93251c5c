#!/usr/bin/env python3
"""Times `unskew analyze` beside DuckDB and `zstd -t`, and says which targets are met.

unskew does its whole analysis and writes the JSON report. DuckDB only finds each stage's slowest
and median task. The commands take turns, and the median run of each counts. Exits with 1 if a
target is missed. Needs the `duckdb` package, zstd, GNU time and 5 GB of disk.
"""

import argparse
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import inputs
from measure import DEFAULT_BINARY, Command, Run, run

MILLION = 1_000_000


@dataclass
class Case:
    export: Path
    peer_name: str
    peer: Command
    most_mb: float | None = None
    # The least that the peer's time over ours may be, or a case whose ratio must be kept.
    least_ratio: "float | Case | None" = None


@dataclass
class Timing:
    ours: list[Run] = field(default_factory=list)
    peers: list[Run] = field(default_factory=list)

    def ratio(self) -> float:
        return median_s(self.peers) / median_s(self.ours)


def median_s(runs: list[Run]) -> float:
    return statistics.median(it.wall_s for it in runs)


def cases(shared: Path, data: inputs.Folder) -> dict[str, Callable[[], Case]]:
    """Each case by its name. Its input is generated when it is called."""
    packed = shared / "corpus/spark-large/large.zstd"

    def beside_duckdb(
        kind: str,
        export: Path,
        most_mb: float | None = None,
        least_ratio: float | Case | None = None,
    ) -> Case:
        peer: Command = [sys.executable, shared / "peer_query.py", kind, export]
        return Case(export, "DuckDB", peer, most_mb, least_ratio)

    def plain() -> Path:
        return data.output("large.log", "zstd", "-qdc", packed)

    def ten_times() -> Case:
        log = data.file(
            "large-x10.zstd", lambda out: inputs.repeat_spark_log(plain(), 10, out)
        )
        return beside_duckdb("duckdb", log, 96, beside_duckdb("duckdb", packed))

    def many_queries(*shape: str) -> Case:
        name = f"queries-{'-'.join(shape)}.log"
        log = data.output(name, sys.executable, shared / "many_queries.py", *shape)
        return beside_duckdb("duckdb", log, 256)

    def detail() -> Case:
        export = data.detail(MILLION)
        return beside_duckdb("maxcompute", export, 1.5 * export.stat().st_size / 1e6, 6)

    return {
        "spark": lambda: beside_duckdb("duckdb", plain(), 48, 4),
        "zstd": lambda: Case(packed, "zstd -t", ["zstd", "-qt", packed], None, 1 / 1.1),
        "ten-times": ten_times,
        "many-queries": lambda: many_queries("120000", "2", "4", "skewed"),
        "many-tasks": lambda: many_queries("12000", "2", "200", "even"),
        "table": lambda: beside_duckdb("table", data.table(MILLION), 160, 2),
        "maxcompute": detail,
    }


def take_turns(binary: Path, compared: list[Case], runs: int) -> list[Timing]:
    """Stops at the first run in which unskew fails."""
    timings = [Timing() for _ in compared]
    for case in compared:
        # Fills the page cache.
        run(["cat", case.export])
    for _ in range(runs):
        for case, timing in zip(compared, timings, strict=True):
            timing.ours.append(
                run([binary, "analyze", case.export, "--format", "json"])
            )
            if timing.ours[-1].error:
                return timings
            timing.peers.append(run(case.peer))
            if error := timing.peers[-1].error:
                sys.exit(f"{case.peer_name} failed on {case.export}: {error}")
    return timings


def judge(binary: Path, case: Case, runs: int) -> tuple[list[str], bool]:
    """The case's cells in the table, and whether its target is met."""
    least = case.least_ratio
    compared = [case, least] if isinstance(least, Case) else [case]
    timings = take_turns(binary, compared, runs)
    size = f"{case.export.stat().st_size / 1e6:,.0f} MB"
    for error in (it.error for timing in timings for it in timing.ours if it.error):
        print(error, file=sys.stderr)
        return [size, "failed", "", "", "", ""], False
    if isinstance(least, Case):
        least = timings[1].ratio()
    timing = timings[0]
    peak_mb = max(it.peak_mb for it in timing.ours)
    targets = {}
    if least is not None:
        targets[f"ratio {least:.2f}"] = timing.ratio() >= least
    if case.most_mb is not None:
        targets[f"{case.most_mb:.0f} MB"] = peak_mb <= case.most_mb
    cells = [
        size,
        f"{median_s(timing.ours):.3f} s",
        f"{case.peer_name} {median_s(timing.peers):.3f} s",
        f"{timing.ratio():.2f}",
        f"{peak_mb:.0f} MB",
        ", ".join(f"{it}: {'met' if met else 'missed'}" for it, met in targets.items()),
    ]
    return cells, all(targets.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=DEFAULT_BINARY)
    parser.add_argument(
        "--shared",
        type=Path,
        default=Path(__file__).resolve().parents[2] / "shared",
        help="the folder with the corpora, peer_query.py and many_queries.py",
    )
    parser.add_argument("--only", action="append", metavar="NAME", help="repeatable")
    parser.add_argument("--runs", type=int, default=5, help="0 only writes the inputs")
    inputs.add_data_option(parser)
    args = parser.parse_args()
    with inputs.folder(args.data) as data:
        known = cases(args.shared, data)
        if not set(args.only or []) <= known.keys():
            parser.error(f"--only takes one of {', '.join(known)}")
        chosen = {name: known[name]() for name in args.only or known}
        if args.runs < 1:
            return
        print("| Input | Size | unskew | Peer | Ratio | Peak memory | Target |")
        print("|---|--:|--:|--:|--:|--:|---|")
        all_met = True
        for name, case in chosen.items():
            cells, met = judge(args.bin, case, args.runs)
            print("| " + " | ".join([name, *cells]) + " |", flush=True)
            all_met &= met
    sys.exit(0 if all_met else 1)


if __name__ == "__main__":
    main()

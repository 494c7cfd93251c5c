"""Times every command and format on inputs of each engine, beside `wc -l` on the same input.

The large inputs are synthetic, except the Spark logs.
Prints a Markdown table of median wall times. Needs GNU time.
"""

import argparse
import statistics
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import inputs
from inputs import SAMPLES
from measure import DEFAULT_BINARY, run

FORMATS = ["text", "json", "html", "markdown", "junit", "github", "sarif", "csv"]


def exports(
    data: inputs.Folder, spark_logs: list[Path]
) -> Iterator[tuple[str, Path, Path]]:
    """Each input's name, profile and SQL."""
    window = data.text(
        "window.sql",
        lambda: "select id, rank() over (partition by k order by t) r from x",
    )
    folder = SAMPLES / "maxcompute/window-null-key"
    yield "MaxCompute sample", folder / "before.detail.json", folder / "before.sql"
    for count in (100_000, 1_000_000):
        yield f"MaxCompute, {count:,} workers", data.detail(count), window
    for count in (10_000, 100_000):
        paste = data.text(f"paste-{count}.tsv", partial(inputs.maxcompute_paste, count))
        yield f"MaxCompute, {count:,} pasted workers", paste, window
    folder = SAMPLES / "spark/window-null-key"
    yield "Spark sample", folder / "before.zstd", folder / "before.sql"
    for log in spark_logs:
        yield f"Spark, {log.name}", log, window
    sql = SAMPLES / "greenplum/before.sql"
    yield "Greenplum sample", SAMPLES / "greenplum/before.allstat.txt", sql
    for count in (200, 2000):
        plans = data.text(f"plans-{count}.txt", partial(inputs.greenplum_plans, count))
        yield f"Greenplum, {count:,} skewed plans", plans, sql
    for scans, segments in ((500, 8), (5000, 8), (500, 100), (500, 1000)):
        name = f"union-{scans}-{segments}.txt"
        plan = data.text(name, partial(inputs.greenplum_union, scans, segments))
        yield f"Greenplum, {scans:,} scans on {segments:,} segments", plan, window
    for count in (100_000, 1_000_000):
        yield f"Table, {count:,} tasks", data.table(count), window


def timed(*command: str | Path) -> float | None:
    """Milliseconds, or None if the command had nothing to work on."""
    times: list[float] = []
    while len(times) < 3 or (len(times) < 21 and sum(times) < 500):
        start = time.perf_counter()
        ran = subprocess.run(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False
        )
        times.append((time.perf_counter() - start) * 1000)
        if ran.returncode == 2:
            return None
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=DEFAULT_BINARY)
    inputs.add_data_option(parser)
    parser.add_argument("spark_logs", nargs="*", type=Path)
    args = parser.parse_args()
    header = [
        "Input",
        "MB",
        "`wc -l`",
        "`analyze`",
        "Slowest format",
        "`check`",
        "`compare`",
    ]
    header += ["`probe`", "`fix`", "Peak MB"]
    print("| " + " | ".join(header) + " |\n|---|" + "--:|" * (len(header) - 1))
    with inputs.folder(args.data) as data:
        for name, profile, sql in exports(data, args.spark_logs):
            analyze = (args.bin, "analyze", profile, "--sql", sql)
            formats = [timed(*analyze, "--format", form) for form in FORMATS]
            figures = [
                timed("wc", "-l", profile),
                formats[FORMATS.index("text")],
                max(figure or 0 for figure in formats),
                timed(args.bin, "check", profile),
                timed(args.bin, "compare", profile, profile),
                timed(args.bin, "probe", profile, "--sql", sql),
                timed(args.bin, "fix", profile, "--sql", sql),
                run([*analyze]).peak_mb,
            ]
            cells = ["-" if figure is None else f"{figure:,.0f}" for figure in figures]
            size = f"{profile.stat().st_size / 1e6:.3g}"
            print("| " + " | ".join([name, size, *cells]) + " |", flush=True)


if __name__ == "__main__":
    main()

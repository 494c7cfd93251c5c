"""Synthetic exports of any size, and a folder that keeps them between runs."""

import argparse
import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

SAMPLES = Path(__file__).resolve().parent.parent / "samples"
STARTED_AT = 1736906400


class Folder:
    """Inputs by name, each written when it is first asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def file(self, name: str, write: Callable[[Path], object]) -> Path:
        path = self.path / name
        if not path.exists():
            # An interrupted run must not leave half a file under its final name.
            partial = path.with_suffix(".partial")
            write(partial)
            partial.rename(path)
        return path

    def text(self, name: str, content: Callable[[], str]) -> Path:
        return self.file(name, lambda path: path.write_text(content()))

    def output(self, name: str, *command: str | Path) -> Path:
        def write(path: Path) -> None:
            with path.open("wb") as file:
                subprocess.run(command, stdout=file, check=True)

        return self.file(name, write)

    def detail(self, workers: int) -> Path:
        return self.text(f"detail-{workers}.json", lambda: maxcompute_detail(workers))

    def table(self, tasks: int) -> Path:
        return self.text(f"tasks-{tasks}.csv", lambda: task_table(tasks))


def add_data_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data", type=Path, help="keep the generated inputs here, and reuse them"
    )


@contextmanager
def folder(path: Path | None) -> Iterator[Folder]:
    """The folder at `path`, or a temporary one."""
    with tempfile.TemporaryDirectory() as temporary:
        path = path or Path(temporary)
        path.mkdir(parents=True, exist_ok=True)
        yield Folder(path)


def maxcompute_detail(workers: int) -> str:
    """A scan and a window, whose first worker is hot."""

    def worker(stage: str, source: str, at: int) -> dict[str, object]:
        hot = stage != "M1" and at == 0
        rows = 10**9 if hot else 10**6 + at % 999
        start = STARTED_AT + (0 if stage == "M1" else 30)
        counters = {"InputCounters": {source: {"records": rows, "bytes": rows * 90}}}
        return {
            "id": f"Odps/job_0/{stage}#{at}_0",
            "status": "Terminated",
            "startTime": start,
            "endTime": start + (9000 if hot else 10 + at % 3),
            "gblCounter": json.dumps(counters),
        }

    stages = [
        {
            "name": name,
            "instances": [worker(name, source, at) for at in range(workers // 2)],
        }
        for name, source in (("M1", "TableScan1"), ("R2_1", "StreamLineRead1"))
    ]
    return json.dumps({"mapReduce": {"jobs": [{"name": "job_0", "tasks": stages}]}})


def maxcompute_paste(workers: int) -> str:
    """The workers of one stage as they are copied from LogView. The first is hot."""
    sample = SAMPLES / "maxcompute/window-null-key/before.workers.tsv"
    lines = sample.read_text().splitlines()[:1]
    for at in range(workers):
        rows = 10**9 if at == 0 else 10**6 + at % 999
        took = "02:30:00.000" if at == 0 else f"00:00:{10 + at % 3}.000"
        size = f"{rows * 90 / 2**20:.2f} MB"
        lines.append(
            f"{at + 1}\tR2_1#{at}_0\t{rows}/{rows}\t{size}/{size}\tTerminated\t\t\t\t100%"
            f"\t2025/01/15 00:00:00.000\t2025/01/15 {took}\t{took}\t\t"
        )
    return "\n".join(lines) + "\n"


def task_table(tasks: int) -> str:
    rows = (
        f"s{at % 4},{at},{500 if at == 1 else 5 + at % 7 / 10},{10**8 if at == 1 else 10**6}\n"
        for at in range(tasks)
    )
    return "stage,task,duration_s,rows\n" + "".join(rows)


def greenplum_plans(count: int) -> str:
    return (SAMPLES / "greenplum/before.allstat.txt").read_text() * count


def greenplum_union(scans: int, segments: int) -> str:
    """A window over the union of many tables, with `allstat`. The first segment is hot."""

    def node(
        depth: int, title: str, rows: list[int], ms: list[int], *details: str
    ) -> list[str]:
        runs = (f"seg{at}_1.2 ms_{ms[at]} ms_{rows[at]}" for at in range(segments))
        allstat = f"allstat: seg_firststart_total_ntuples/{'/'.join(runs)}//end"
        actual = f"(actual time=0.1..{ms[0]}.0 rows={rows[0]} loops=1)"
        indent = " " * (6 * depth - 3)
        return [
            f"{indent}->  {title}  (cost=0.00..9.00 rows={rows[-1]} width=34) {actual}",
            *(f"{indent}      {detail}" for detail in (*details, allstat)),
        ]

    each, each_ms = 10_000, 10
    read, read_ms = [each * scans] * segments, [each_ms * scans] * segments
    half = read[0] // 2
    received = [half * (segments + 1), *[half] * (segments - 1)]
    done_ms = [read_ms[0] + rows * each_ms // each for rows in received]
    motion = f"Motion {segments}:{segments}  (slice1; segments: {segments})"
    actual = f"(actual time=0.1..{done_ms[0]}.0 rows={sum(read)} loops=1)"
    lines = [
        f" Gather Motion {segments}:1  (slice2; segments: {segments}) {actual}",
        *node(1, "WindowAgg", received, done_ms, "Partition By: k", "Order By: t"),
        *node(2, "Sort", received, done_ms, "Sort Key: k, t"),
        *node(3, f"Redistribute {motion}", received, read_ms, "Hash Key: k"),
        *node(4, "Append", read, read_ms),
    ]
    for at in range(scans):
        lines += node(5, f"Seq Scan on x{at}", [each] * segments, [each_ms] * segments)
    return "\n".join([*lines, f" Execution time: {done_ms[0] + 5}.0 ms\n"])


ONCE = re.compile(rb'\{"Event":"SparkListener(LogStart|Application|Executor[AR])')
NUMBERED = re.compile(
    rb'("(?:(?:(?:Stage |Job |Task |RDD )?ID|executionId|rootExecutionId|accumulatorId)":'
    rb'|spark\.sql\.execution\.(?:root\.)?id":"|(?:Stage|Parent) IDs":\['
    rb'|(?:(?:Launch|Finish|Submission|Completion) Time|time)":(?=\d{13})))'
    rb"(\d+(?:,\d+)*)"
)
# Milliseconds since 1970 have 13 digits, and no id has.
FIRST_MOMENT = 10**12


def repeat_spark_log(log: Path, times: int, out: Path) -> None:
    """Writes, as zstd, one application that runs a plain log's queries `times` times."""

    def template(line: bytes) -> tuple[bytes, list[int]]:
        parts = NUMBERED.split(line.replace(b"%", b"%%"))
        lists = parts[2::3]
        parts[2::3] = [b"%d" + b",%d" * listed.count(b",") for listed in lists]
        return b"".join(parts), [int(n) for it in lists for n in it.split(b",")]

    with log.open("rb") as file:
        events = [template(line) for line in file if not ONCE.match(line)]
    seen = {number for _, numbers in events for number in numbers}
    moments = {number for number in seen if number >= FIRST_MOMENT}
    id_span, time_span = max(seen - moments) + 1, max(moments) - min(moments) + 1
    with subprocess.Popen(["zstd", "-qfo", out], stdin=subprocess.PIPE) as zstd:
        assert zstd.stdin is not None
        with log.open("rb") as file:
            zstd.stdin.writelines(file)
        for copy in range(1, times):
            moved = {
                n: n + copy * (time_span if n in moments else id_span) for n in seen
            }
            zstd.stdin.writelines(
                text % tuple(map(moved.__getitem__, numbers))
                for text, numbers in events
            )
    if zstd.returncode != 0:
        raise subprocess.CalledProcessError(zstd.returncode, "zstd")

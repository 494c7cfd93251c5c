"""The whole loop on local Spark: run, analyze, probe, fix, rerun, compare.

The tables are synthetic and the jobs are CPU-bound. Prints the predicted time beside the measured
one. It fails if a first run shows no skew, if a rerun still does, if the result changed, or if
`compare` takes the edit for another. With --benchmark it also fails unless every default fix is faster.
"""

from __future__ import annotations

import argparse
import csv
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from local_spark import local_spark
from loop_jobs import JOBS, TABLES, Job
from pyspark.sql import SparkSession

SETTINGS = {
    "spark.driver.memory": "4g",
    "spark.sql.shuffle.partitions": "16",
    # Small as these tables are, they stand for ones whose partitions Spark would not merge.
    "spark.sql.adaptive.coalescePartitions.enabled": "false",
}
NOT_SKEW = {"straggler", "retries"}
# Enough rows for the JVM to compile a job's code before it is timed.
WARM_UP_ROWS = 300_000


@contextmanager
def session(tables: Path, settings: dict[str, str]) -> Iterator[SparkSession]:
    """A new application in the same JVM, so that each run has its own log and warm code."""
    with local_spark(tables, {**SETTINGS, **settings}, log_level="ERROR") as spark:
        for table in filter(lambda name: (tables / name).exists(), TABLES):
            spark.catalog.createTable(table, str(tables / table))
        yield spark


def execute(tables: Path, job: Job, sql: str, logs: Path | None) -> list[Any]:
    """Runs the script for a log in `logs`, or else for the checksum of its result."""
    logged = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": str(logs)}
    with session(tables, {**job.settings, **(logged if logs else {})}) as spark:
        if job.target:
            shutil.rmtree(tables / job.target[0], ignore_errors=True)
            spark.sql("CREATE TABLE {} {}".format(*job.target))
        result = [spark.sql(part) for part in sql.split(";\n") if part.strip()][-1]
        if logs:
            result.write.format("noop").mode("overwrite").save()
            return []
        result = spark.table(job.target[0]) if job.target else result
        return result.selectExpr("count(*)", "sum(cast(hash(*) AS bigint))").collect()


@dataclass(frozen=True)
class Run:
    log: Path
    report: Any
    checksum: list[Any]

    @property
    def query(self) -> Any:
        return max(self.report["queries"], key=lambda query: query["wall_s"] or 0)

    @property
    def skew(self) -> list[Any]:
        return [it for it in self.report["findings"] if it["cause"] not in NOT_SKEW]


@dataclass(frozen=True)
class Loop:
    binary: str
    work: Path
    runs: int
    all_remedies: bool
    benchmark: bool

    def unskew(self, *args: str | Path) -> str:
        command = [self.binary, *args]
        return subprocess.check_output(command, text=True)

    def json(self, *args: str | Path) -> Any:
        return json.loads(self.unskew(*args, "--format", "json"))

    def run(self, job: Job, sql: str, folder: Path) -> Run:
        """The median of the timed runs. The checksum is that of the run that warms them up."""
        checksum = execute(self.work / "small", job, sql, None)
        runs = []
        for number in range(self.runs):
            logs = folder / f"run-{number}"
            logs.mkdir(parents=True)
            execute(self.work / "large", job, sql, logs)
            log = next(path for path in logs.iterdir() if not path.name.startswith("."))
            runs.append(Run(log, self.json("analyze", log), checksum))
        return sorted(runs, key=lambda run: run.query["wall_s"])[(len(runs) - 1) // 2]

    def save_probe(self, query: str, keys: Path) -> None:
        with session(self.work / "large", {}) as spark, keys.open("w") as file:
            counts = spark.sql(query)
            rows = [["NULL" if c is None else c for c in r] for r in counts.collect()]
            csv.writer(file).writerows([counts.columns, *rows])

    def close(self, job: Job) -> Iterator[str]:
        """Prints the job's rows of the table, and yields what went wrong."""
        folder = self.work / job.name
        before = self.run(job, job.sql, folder)
        if not before.skew:
            yield "the first run shows no skew"
            return
        sql, keys = folder / "job.sql", folder / "keys.csv"
        sql.write_text(job.sql)
        self.save_probe(self.unskew("probe", before.log, "--sql", sql), keys)
        inputs = (before.log, "--sql", sql, "--keys", keys)
        offered = self.json("analyze", *inputs)["findings"][0]["remedies"]
        edits = [remedy for remedy in offered if remedy["diff"] and remedy["saving"]]
        # Where every remedy may slow the job, `fix` has no default.
        has_default = any(edit["saving"]["wall_s"]["low"] >= 0 for edit in edits)
        default = [self.json("fix", *inputs)] if has_default else []
        others = [
            self.json("fix", *inputs, "--remedy", edit["id"])
            for edit in edits
            if self.all_remedies and all(edit["id"] != it["remedy"] for it in default)
        ]
        for fix in default + others:
            remedy, is_default = fix["remedy"], fix in default
            after = self.run(job, fix["sql"], folder / remedy)
            (folder / remedy / "job.sql").write_text(fix["sql"])
            print(table_row(job, fix, is_default, before, after), flush=True)
            if after.checksum != before.checksum:
                yield f"{remedy} changed the result"
            if is_default and after.skew:
                yield f"the rerun with {remedy} still has skew"
            graded = self.json("compare", before.log, after.log)["prediction"]
            if graded and graded["remedy"] != remedy:
                yield f"compare takes {remedy} for {graded['remedy']}"
            is_faster = after.query["wall_s"] < before.query["wall_s"]
            if is_default and self.benchmark and not is_faster:
                yield f"{remedy} is no faster"


def table_row(job: Job, fix: Any, is_default: bool, before: Run, after: Run) -> str:
    slow, fast, saved = before.query, after.query, fix["saving"]["wall_s"]
    expected, least, most = (
        slow["wall_s"] - saved[end] for end in ("expected", "high", "low")
    )
    cost, saved_cost = fix["saving"]["core_min"], slow["core_min"] - fast["core_min"]
    cells = [
        job.name,
        f"`{fix['remedy']}`" + (" (default)" if is_default else ""),
        f"{slow['wall_s']:.1f} s",
        f"{expected:.1f} s ({least:.1f} to {most:.1f})",
        f"{fast['wall_s']:.1f} s",
        f"{expected / fast['wall_s'] - 1:+.0%}",
        "yes" if least <= fast["wall_s"] <= most else "no",
        "yes" if cost["low"] <= saved_cost <= cost["high"] else "no",
    ]
    return "| " + " | ".join(cells) + " |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default="target/release/unskew")
    parser.add_argument("--rows", type=int, default=4_000_000)
    parser.add_argument("--runs", type=int, default=1, help="timed runs of each script")
    parser.add_argument("--job", nargs="*", choices=[job.name for job in JOBS])
    parser.add_argument("--all-remedies", action="store_true")
    parser.add_argument("--benchmark", action="store_true")
    parser.add_argument("--keep", type=Path, help="a new directory for the logs")
    args = parser.parse_args()
    header = ["Job", "Remedy", "Before", "Predicted", "Measured", "Error"]
    header += ["Time in range", "Task time in range"]
    with tempfile.TemporaryDirectory() as directory:
        work = (args.keep or Path(directory)).resolve()
        for size, rows in (("small", WARM_UP_ROWS), ("large", args.rows)):
            with session(work / size, {}) as spark:
                for table, query in TABLES.items():
                    made = spark.sql(query.format(rows=rows))
                    made.write.parquet(str(work / size / table))
        print("| " + " | ".join(header) + " |", "|" + "---|" * len(header), sep="\n")
        loop = Loop(args.bin, work, args.runs, args.all_remedies, args.benchmark)
        usual = [job.name for job in JOBS if args.all_remedies or not job.is_marginal]
        jobs = [job for job in JOBS if job.name in (args.job or usual)]
        faults = [f"{job.name}: {fault}" for job in jobs for fault in loop.close(job)]
    print(*faults, sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())

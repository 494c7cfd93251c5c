"""Follows docs/walkthrough.md on a local Spark, and records what Spark gives at each step.

Usage: python e2e/record_walkthrough.py --bin target/release/unskew --into FOLDER
Needs Java and zstd.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from local_spark import local_spark
from pyspark.sql import SparkSession
from pyspark.sql.functions import udf

JOB = Path(__file__).resolve().parent.parent / "samples/walkthrough/job.sql"
SETTINGS = {
    "spark.app.name": "order_risk",
    "spark.master": "local[8]",
    "spark.sql.shuffle.partitions": "16",
    "spark.sql.adaptive.enabled": "false",
    "spark.eventLog.compress": "false",
    "spark.eventLog.rolling.enabled": "false",
}
# Four orders in five have no phone number.
ORDERS = """
SELECT id AS order_id, id % 500 AS amount,
       CASE WHEN id % 5 = 0 THEN concat('555', id % 10000) END AS phone
FROM range(0, 40000, 1, 8)
"""
# A sleep stands for the work on a row, so that eight tasks can overlap on fewer cores.
ROW_S = 0.001


@contextmanager
def application(work: Path, logs: Path | None, row_s: float) -> Iterator[SparkSession]:
    def risk_score(amount: int, nth_order: int | None) -> int:
        time.sleep(row_s)
        return amount // (nth_order or 1)

    logged = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": str(logs)}
    with local_spark(work, SETTINGS | (logged if logs else {}), "ERROR") as spark:
        spark.udf.register("risk_score", udf(risk_score, "long", useArrow=False))
        spark.catalog.createTable("orders", str(work / "orders"))
        yield spark


def record(work: Path, sql: Path, log: Path) -> None:
    """Runs the job, and saves its log without this machine's paths and properties."""
    logs = Path(tempfile.mkdtemp(dir=work))
    with application(work, logs, ROW_S) as spark:
        spark.sql(sql.read_text()).write.format("noop").mode("overwrite").save()
    lines = []
    for line in next(logs.glob("local-*")).read_text().splitlines():
        event = json.loads(line)
        if event["Event"] == "SparkListenerEnvironmentUpdate":
            kept = {"Event", "Spark Properties"}
            event = {name: event[name] if name in kept else {} for name in event}
        text = json.dumps(event, separators=(",", ":"))
        for folder in (work, JOB.parents[2]):
            text = text.replace(str(folder), "/data")
        lines.append(text + "\n")
    subprocess.run(
        ["zstd", "-qf", "-19", "-o", log], input="".join(lines).encode(), check=True
    )


def query(work: Path, sql: str) -> str:
    """The result as CSV."""
    with application(work, None, 0) as spark:
        result = spark.sql(sql)
        rows = [result.columns, *result.collect()]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default="target/release/unskew")
    parser.add_argument("--into", type=Path, required=True)
    args = parser.parse_args()
    args.into.mkdir(exist_ok=True)
    before, keys = args.into / "before.zstd", args.into / "keys.csv"

    def unskew(*words: str | Path) -> str:
        return subprocess.check_output([args.bin, *words], text=True)

    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        with local_spark(work, SETTINGS, "ERROR") as spark:
            spark.sql(ORDERS).write.parquet(str(work / "orders"))
        query(work, JOB.read_text())  # Warms the JVM up.
        record(work, JOB, before)
        keys.write_text(query(work, unskew("probe", before, "--sql", JOB)))
        fixed = Path(shutil.copy(JOB, args.into / "fixed.sql"))
        print(unskew("fix", before, "--sql", fixed, "--keys", keys, "--write"))
        print(query(work, unskew("verify", JOB, fixed, "--engine", "spark")))
        record(work, fixed, args.into / "after.zstd")


if __name__ == "__main__":
    main()

"""Runs the PySpark code that `fix` and `probe` print, and compares its rows with the job's.

The jobs, plans and sizes are real. Task times are synthetic: they are stretched in proportion to
the bytes shuffled, so that tables this small show their skew on any machine.
"""

import io
import json
import operator
import re
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, ClassVar

from harness import Check, main, unskew
from local_spark import local_spark
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

PARTITIONS = 8
MILLISECONDS_PER_BYTE = 1
READ = ("Shuffle Read Metrics", "Local Bytes Read")
WRITTEN = ("Shuffle Write Metrics", "Shuffle Bytes Written")
MOMENTS = {"Launch Time", "Finish Time", "Submission Time", "Completion Time", "time"}
# A name that would end a Python string.
ODD = 'o"dd key'
TABLES = {
    "facts": f"""SELECT id, md5(string(id)) AS url, id % 7 AS day,
        if(id % 4 > 0, 7, id % 997) AS hot, if(id % 4 > 0, NULL, id % 997) AS lost,
        if(id % 4 > 0, -1, id % 997) AS minus, if(id % 4 > 0, 7, id % 997) AS `{ODD}`
        FROM range(0, 8000, 1, 4)""",
    "dim": """SELECT nullif(id, 500) AS hot, nullif(id, 500) AS lost, nullif(id, 500) AS code,
        id AS label FROM range(-1, 900, 1, 1)""",
}

Names = dict[str, Any]


def rows(result: Any) -> Counter[str]:
    """Lists are sorted, since no aggregate promises their order."""
    return Counter(
        repr([sorted(cell) if isinstance(cell, list) else cell for cell in row])
        for row in result.collect()
    )


def delayed(record: Any, by: int) -> Any:
    if not isinstance(record, dict):
        return record
    return {
        name: value + by if name in MOMENTS and value else delayed(value, by)
        for name, value in record.items()
    }


def stretched(lines: list[str], size: tuple[str, str]) -> str:
    """The events as if there were a slot for each partition, and shuffled bytes were slow."""
    events, waited, longest = [], 0, 0
    for line in lines:
        event = json.loads(line)
        if event["Event"] == "SparkListenerStageCompleted":
            waited, longest = waited + longest, 0
        event = delayed(event, waited)
        if event["Event"] == "SparkListenerExecutorAdded":
            event["Executor Info"]["Total Cores"] = PARTITIONS
        if event["Event"] == "SparkListenerTaskEnd":
            metrics = event["Task Metrics"]
            delay = metrics[size[0]][size[1]] * MILLISECONDS_PER_BYTE
            event["Task Info"]["Finish Time"] += delay
            metrics["Executor Run Time"] += delay
            longest = max(longest, delay)
        events.append(json.dumps(event, separators=(",", ":")) + "\n")
    return "".join(events)


class PrintedCode(Check):
    spark: ClassVar[SparkSession]
    logs: ClassVar[Path]
    opening: ClassVar[list[str]]

    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.logs = folder / "logs"
        cls.logs.mkdir()
        settings = {
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": cls.logs.as_uri(),
            "spark.eventLog.compress": "false",
            "spark.eventLog.rolling.enabled": "false",
            "spark.sql.adaptive.enabled": "false",
            "spark.sql.shuffle.partitions": str(PARTITIONS),
            "spark.sql.optimizer.windowGroupLimitThreshold": "-1",
        }
        cls.spark = cls.enterClassContext(
            local_spark(folder / "tables", settings, "ERROR")
        )
        cls.opening = cls.events()
        for name, query in TABLES.items():
            cls.spark.sql(query).write.saveAsTable(name)

    @classmethod
    def events(cls) -> list[str]:
        cls.spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
        return next(cls.logs.glob("local-*")).read_text(encoding="utf-8").splitlines()

    def setUp(self) -> None:
        super().setUp()
        self.facts, self.dim = self.spark.table("facts"), self.spark.table("dim")
        self.keys: list[str | Path] = []

    def job(self, result: Any, size: tuple[str, str] = READ) -> Counter[str]:
        """Runs the job, keeps its log for the commands that follow, and returns its rows."""
        start = len(self.events())
        found = rows(result)
        self.log = self.write(
            "log.json", stretched(self.opening + self.events()[start:], size)
        )
        return found

    def run_code(
        self, code: str, blanks: Names, session: SparkSession | None = None
    ) -> Names:
        """Each `name = ...` must be among the blanks, which stand for what the user fills in."""
        blank = re.compile(r"^(\w+) = \.\.\..*$", re.MULTILINE)
        self.assertEqual(set(blank.findall(code)), set(blanks), code)
        names = {"spark": session or self.spark, **blanks}
        exec(blank.sub("", code), names)  # noqa: S102 - running it is the check
        return names

    def fix(self, remedy: str, **blanks: Any) -> Names:
        return self.run_code(
            unskew("fix", self.log, "--remedy", remedy, *self.keys), blanks
        )

    def probe(self, **blanks: Any) -> None:
        with redirect_stdout(io.StringIO()) as table:
            self.run_code(unskew("probe", self.log), blanks)
        self.keys = ["--keys", self.write("keys.txt", table.getvalue())]

    def finding(self) -> Any:
        return json.loads(unskew("analyze", self.log, "--format", "json", *self.keys))[
            "findings"
        ][0]

    def assert_cures(self, result: DataFrame, expected: Counter[str]) -> None:
        """The rows are the same, and no task reads half of them any more."""
        start = len(self.events())
        self.assertEqual(rows(result), expected)
        tasks = [json.loads(line).get("Task Metrics") for line in self.events()[start:]]
        read = [
            task["Shuffle Read Metrics"]["Total Records Read"] for task in tasks if task
        ]
        self.assertLess(max(read), self.facts.count() / 2)

    def test_a_join_by_name(self) -> None:
        expected = self.job(self.facts.join(self.dim, ["hot"], "left"))
        self.assert_cures(self.fix("broadcast")["result"], expected)
        self.assert_cures(self.fix("salt_join")["result"], expected)
        self.probe()
        self.assertIn("hot", names := self.fix("salt_join"))
        self.assert_cures(names["result"], expected)
        self.assert_cures(self.fix("split_hot_keys")["result"], expected)

    def test_settings(self) -> None:
        expected = self.job(self.facts.join(self.dim, ["hot"]))
        session = self.spark.newSession()
        self.run_code(unskew("fix", self.log, "--remedy", "aqe_skew_join"), {}, session)
        self.assertEqual(session.conf.get("spark.sql.adaptive.enabled"), "true")
        self.assertEqual(
            rows(session.table("facts").join(session.table("dim"), ["hot"])), expected
        )

    def test_null_keys_of_a_full_join(self) -> None:
        expected = self.job(self.facts.join(self.dim, ["lost"], "full"))
        for remedy in ["salt_nulls", "split_nulls"]:
            self.assert_cures(self.fix(remedy)["result"], expected)
        self.fix("add_partition_key", hot=F.col("lost").isNull())

    def test_a_placeholder_with_a_match_on_the_right_of_a_join(self) -> None:
        expected = self.job(
            self.dim.join(self.facts, F.col("code") == F.col("minus"), "right")
        )
        self.probe()
        for remedy in ["salt_nulls", "split_nulls"]:
            self.assert_cures(self.fix(remedy)["result"], expected)

    def test_null_keys_of_a_window(self) -> None:
        def numbered(df: DataFrame, window: Any = None) -> DataFrame:
            window = window or Window.partitionBy("lost").orderBy(F.desc("url"))
            number = F.row_number().over(window)
            return df.withColumn("n", F.when(F.col("lost").isNotNull(), number))

        expected = self.job(numbered(self.facts))
        salted = self.fix("salt_nulls")
        self.assert_cures(
            numbered(salted["df"], salted["window"]).drop("_salt"), expected
        )
        self.assert_cures(
            self.fix("split_nulls", add_windows=numbered)["result"], expected
        )

    def test_top_rows_of_an_oddly_named_key(self) -> None:
        def top(df: DataFrame) -> DataFrame:
            rank = F.rank().over(Window.partitionBy(ODD).orderBy(F.desc("url"), "id"))
            return df.withColumn("n", rank).where("n <= 3")

        expected = self.job(top(self.facts))
        self.assert_cures(top(self.fix("two_phase_topn")["df"]), expected)

    def test_an_aggregate_over_a_window(self) -> None:
        total = F.sum("id").over(Window.partitionBy("lost"))
        expected = self.job(self.facts.withColumn("total", total))
        self.assert_cures(self.fix("aggregate_then_broadcast")["result"], expected)

    def test_a_window_that_needs_another_key(self) -> None:
        before = F.lag("url").over(Window.partitionBy("hot").orderBy("id"))
        self.job(self.facts.withColumn("before", before))
        window = self.fix("add_partition_key", part=F.col("day"))["window"]
        by_day = Window.partitionBy("hot", "day").orderBy("id")
        self.assert_cures(
            self.facts.select(F.lag("url").over(window)),
            rows(self.facts.select(F.lag("url").over(by_day))),
        )

    def test_collected_lists(self) -> None:
        aggregates = (
            F.collect_list("url"),
            F.count("*"),
            F.sum("id"),
            F.collect_set("day"),
        )
        expected = self.job(self.facts.groupBy("hot").agg(*aggregates))
        self.assertEqual(rows(self.fix("two_phase_aggregate")["result"]), expected)

    def test_a_repartition(self) -> None:
        expected = self.job(self.facts.repartition("hot"))
        self.assert_cures(self.fix("salt_repartition")["result"], expected)

    def test_a_repartition_to_one_task(self) -> None:
        many = self.facts.unionAll(self.facts)
        expected = self.job(many.repartition(1))
        self.assert_cures(self.fix("remove_gather", df=many)["result"], expected)

    def test_rows_that_explode(self) -> None:
        copies = F.explode(F.expr("sequence(0, if(id < 20, 1000, 0))"))
        exploded = self.facts.select("id", copies.alias("copy"))
        expected = self.job(exploded.repartition("id", "copy"), WRITTEN)
        self.assert_cures(
            self.fix("repartition_output", df=exploded)["result"], expected
        )

    def test_a_function_over_groups_is_never_salted(self) -> None:
        def counter() -> Callable[[Any], Any]:
            return lambda group: (
                group.select(["hot"]).slice(0, 1).append_column("n", [[len(group)]])
            )

        schema = "hot long, n long"
        expected = self.job(self.facts.groupBy("hot").applyInArrow(counter(), schema))
        finding = self.finding()
        self.assertEqual(finding["key"], ["hot"])
        self.assertEqual(
            [remedy["id"] for remedy in finding["remedies"]], ["add_partition_key"]
        )
        parts = self.fix("add_partition_key", part=F.col("day"))["grouped"]
        self.assert_cures(
            parts.applyInArrow(counter(), schema).groupBy("hot").sum("n"), expected
        )

    def test_a_cogroup(self) -> None:
        both = self.facts.groupBy("hot").cogroup(self.dim.groupBy("hot"))
        self.job(both.applyInArrow(lambda left, _: left.select(["id"]), "id long"))
        finding = self.finding()
        self.assertEqual(
            (finding["operator"]["api"], finding["key"]), ("group_function", ["hot"])
        )

    def test_an_rdd_grouped_by_key(self) -> None:
        pairs = self.facts.rdd.map(lambda row: (row.hot, row.url))
        expected = self.job(
            pairs.groupByKey(PARTITIONS).mapValues(lambda urls: len(list(urls)))
        )
        self.assertRegex(
            self.finding()["origin"]["call_site"], r"^pyspark_code\.py:\d+$"
        )
        folded = self.fix(
            "two_phase_aggregate",
            pairs=pairs,
            zero=0,
            add=lambda n, _: n + 1,
            merge=operator.add,
        )
        self.assertEqual(rows(folded["result"]), expected)
        self.probe(pairs=pairs)
        observations = self.finding()["evidence"]["signs"]
        heaviest = next(seen["heaviest"] for seen in observations if "heaviest" in seen)
        self.assertEqual(heaviest[0]["values"], ["7"])

    def test_an_rdd_join(self) -> None:
        pairs = self.facts.rdd.map(lambda row: (row.hot, row.url))
        other = self.dim.rdd.map(lambda row: (row.hot, row.label))
        expected = self.job(pairs.leftOuterJoin(other, PARTITIONS))
        self.assertEqual(
            rows(self.fix("broadcast", pairs=pairs, other=other)["result"]), expected
        )


if __name__ == "__main__":
    main()

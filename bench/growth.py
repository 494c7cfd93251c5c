"""Shows whether a command grows faster than its input.

Each kind of input is generated at two sizes, one ten times the other. For each command this
prints the CPU time on both and their ratio, which is about 10 or less if growth is linear.
All inputs are synthetic. Exits with 1 if a ratio is above --most.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

SAMPLES = Path(__file__).resolve().parent.parent / "samples"
WINDOW = "row_number() over (partition by coalesce(mobile, mobile) order by id) rn"
LAYER_WIDTH = 10
# A run that takes longer is stopped, and its ratio is a lower bound.
MOST_CPU_S = 5
# Short runs are repeated for this long, and the fastest counts.
REPEAT_S = 0.05

Files = dict[str, str]
Inputs = Callable[[int, int], list[int]]


def chain(at: int, _: int) -> list[int]:
    return [at - 1] if at else []


def wide(at: int, count: int) -> list[int]:
    return list(range(at)) if at == count - 1 else []


def layered(at: int, _: int) -> list[int]:
    first = (at // LAYER_WIDTH - 1) * LAYER_WIDTH
    return [first + (at + step) % LAYER_WIDTH for step in range(3) if first >= 0]


def graph(
    count: int, inputs: Inputs, skewed: bool = False, retried: bool = False
) -> Files:
    """Two runs as task tables. The last stage is skewed, or every one."""

    def run(luck: int) -> str:
        rows = ["stage,task,attempt,status,duration_s,rows,operator,key,upstream"]
        for at in range(count):
            upstream = ";".join(f"s{other}" for other in inputs(at, count))
            stage = f"window,k{at},{upstream}" if upstream else "scan,,"
            for task in range(8):
                hot = task == 1 and (skewed or at == count - 1)
                seconds = 900 if hot else 5 + (at * luck + task) % 97 / 50
                size = 10**8 if hot else 10**6 + at * luck % 9973
                failed = retried and task == 2
                rows += [f"s{at},{task},0,failed,90,,{stage}"] * failed
                rows.append(f"s{at},{task},{failed:d},success,{seconds},{size},{stage}")
        return "\n".join(rows) + "\n"

    sql = f"select id, rank() over (partition by k{count - 1} order by id) r from t"
    return {"before": run(7), "after": run(11), "job.sql": sql}


def planned_chain(count: int) -> Files:
    """A Spark log of chained groupings, with its plan and its SQL."""
    stages = [
        {
            "Stage ID": at,
            "Stage Attempt ID": 0,
            "Stage Name": "sql",
            "Number of Tasks": 8,
            "Parent IDs": chain(at, count),
        }
        for at in range(count)
    ]

    def node(text: str, metrics: dict[str, int], *children: object) -> object:
        return {
            "nodeName": re.split(r"[ (]", text)[0],
            "simpleString": text,
            "children": children,
            "metrics": [
                {"name": name, "accumulatorId": at, "metricType": "sum"}
                for name, at in metrics.items()
            ],
        }

    # Each stage has three counters: of the rows that it reads, makes and writes.
    names = ("records read", "number of output rows", "shuffle records written")
    plan = node("FileScan parquet default.t[k0#0]", {names[1]: 1})
    for at in range(1, count):
        group = f"HashAggregate(keys=[k{at}#{at}], functions=[%scount(1)])"
        sent = {names[2]: at * 3 - 1, names[0]: at * 3}
        plan = node(group % "partial_", {}, plan)
        plan = node(f"Exchange hashpartitioning(k{at}#{at}, 8)", sent, plan)
        plan = node(group % "", {names[1]: at * 3 + 1}, plan)
    execution = "org.apache.spark.sql.execution.ui.SparkListenerSQLExecution"
    events: list[dict[str, object]] = [
        {"Event": "SparkListenerLogStart", "Spark Version": "3.5.1"},
        {"Event": f"{execution}Start", "executionId": 0, "sparkPlanInfo": plan},
        {
            "Event": "SparkListenerJobStart",
            "Job ID": 0,
            "Stage Infos": stages,
            "Stage IDs": list(range(count)),
            "Properties": {"spark.sql.execution.id": "0"},
        },
    ]
    for at, stage in enumerate(stages):
        start = 10**12 + at * 100_000
        counted = [{"ID": at * 3 + own, "Name": name} for own, name in enumerate(names)]
        events.append({"Event": "SparkListenerStageSubmitted", "Stage Info": stage})
        for task in range(8):
            ms = 90_000 if task == 1 and at else 1000
            times = {"Launch Time": start, "Finish Time": start + ms}
            events.append(
                {
                    "Event": "SparkListenerTaskEnd",
                    "Stage ID": at,
                    "Stage Attempt ID": 0,
                    "Task End Reason": {"Reason": "Success"},
                    "Task Info": {"Task ID": at * 8 + task, "Index": task, **times},
                    "Task Metrics": {
                        "Shuffle Read Metrics": {"Total Records Read": ms * 100}
                    },
                }
            )
        done = {**stage, "Accumulables": counted}
        events.append({"Event": "SparkListenerStageCompleted", "Stage Info": done})
    log = "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events)
    steps = (
        f"c{at} as (select k{at}, count(1) k{at + 1} from c{at - 1} group by k{at})"
        for at in range(1, count)
    )
    sql = "with c0 as (select * from t),\n" + ",\n".join(steps)
    return {
        "before": log,
        "after": log,
        "job.sql": f"{sql}\nselect * from c{count - 1}",
    }


def script(sql: str) -> Files:
    """The SQL beside a sample whose window on `mobile` is skewed."""
    folder = SAMPLES / "spark/window-null-key"
    edited = sql.replace("order by id", "order by id desc")
    return {"job.sql": sql, "edited.sql": edited, "sample": str(folder / "before.zstd")}


def chained_ctes(count: int, step: str) -> Files:
    steps = "".join(
        f",\nc{at + 1} as ({step.format(at=at, rows=f'c{at}')})" for at in range(count)
    )
    first = "with c0 as (select id, mobile from t0)"
    return script(f"{first}{steps}\nselect id, mobile, {WINDOW} from c{count}")


def staged_ctes(count: int) -> Files:
    """Chained groupings, beside a profile that has their stages and no keys."""
    step = "select k{at}, max(id) id from {rows} group by k{at}"
    runs = graph(count, chain)
    bare = {name: re.sub(r",window,k\d+,", ",,,", text) for name, text in runs.items()}
    return {**bare, "job.sql": chained_ctes(count, step)["job.sql"]}


def views(count: int) -> Files:
    steps = (
        f"create view v{at + 1} as select id, mobile from v{at} where id > {at};\n"
        for at in range(count)
    )
    job = script(f"insert into t select id, mobile, {WINDOW} from v{count}")
    return {**job, "views.sql": "".join(steps)}


def joins(count: int) -> Files:
    each = (f"left join d{at} on d{at}.id = u.id\n" for at in range(count))
    window = WINDOW.replace("id", "u.id")
    return script(f"select u.id, mobile, {window}\nfrom t0 u\n{''.join(each)}")


def statements(count: int) -> Files:
    each = (
        f"set a.b{at}=1;\ninsert into r{at} select id, {WINDOW} from t{at};\n"
        for at in range(count)
    )
    return script("".join(each))


def select_list(count: int) -> Files:
    items = "".join(f"nvl(c{at}, 0) + 1 as a{at},\n" for at in range(count))
    inner = f"select id, mobile, {items}{WINDOW} from t0"
    return script(f"select * from ({inner}) t where rn = 1")


def union(count: int) -> Files:
    each = "\nunion all ".join(f"select id, mobile from t{at}" for at in range(count))
    return script(f"select id, mobile, {WINDOW} from ({each}) t")


def key_rows(count: int) -> Files:
    rows = "".join(f"v[{at}],{10**7 // (at + 1)}\n" for at in range(count))
    return {**select_list(1), "keys.csv": f"mobile,row_count\n{rows}"}


def jinja(count: int) -> Files:
    items = "".join(
        f"{{% if var('a{at}') %}} c{at}, {{% endif %}} {{{{ m('d{at}') }}}} as d{at},\n"
        for at in range(count)
    )
    config = "{{ config(materialized='table') }}"
    return script(f"{config}\nselect id, {items}{WINDOW} from {{{{ ref('t0') }}}}")


@dataclass
class Kind:
    name: str
    size: int
    files: Callable[[int], Files]


KINDS = [
    Kind("chain of stages", 500, partial(graph, inputs=chain)),
    Kind("wide graph", 500, partial(graph, inputs=wide)),
    Kind("layered graph", 500, partial(graph, inputs=layered)),
    Kind("retried stages", 500, partial(graph, inputs=chain, retried=True)),
    Kind("skewed stages", 500, partial(graph, inputs=chain, skewed=True)),
    Kind("planned groupings", 100, planned_chain),
    Kind("chained CTEs", 300, partial(chained_ctes, step="select * from {rows}")),
    Kind(
        "CTEs that join",
        300,
        partial(
            chained_ctes,
            step="select a.id, a.mobile from {rows} a join d{at} b on a.id = b.id",
        ),
    ),
    Kind(
        "CTEs with windows",
        300,
        partial(chained_ctes, step=f"select id, mobile, {WINDOW} from {{rows}}"),
    ),
    Kind("CTEs with a stage each", 500, staged_ctes),
    Kind("views over views", 300, views),
    Kind("joins in one FROM", 100, joins),
    Kind("statements", 300, statements),
    Kind("select list", 500, select_list),
    Kind("UNION ALL", 300, union),
    Kind("key rows", 10_000, key_rows),
    Kind("dbt Jinja", 100, jinja),
]


def commands(files: Files) -> Iterator[tuple[str, list[str]]]:
    """Each command's name and arguments."""
    profile, clues = files.get("sample", "before"), ["--sql", "job.sql"]
    clues += ["--sql", "views.sql"] * ("views.sql" in files)
    clues += ["--keys", "keys.csv"] * ("keys.csv" in files)
    analyze = ["analyze", profile, *clues]
    yield "analyze --sql", analyze
    for form in ("json", "html", "sarif"):
        yield f"analyze --sql {form}", [*analyze, "--format", form]
    for command in ("fix", "probe"):
        yield command, [command, profile, *clues]
    if "after" in files:
        yield "analyze", ["analyze", profile]
        for form in ("text", "json", "html"):
            yield f"compare {form}", ["compare", "before", "after", "--format", form]
        for form in ("markdown", "junit", "github"):
            check = ["check", "after", "--baseline", "before", "--format", form]
            yield f"check --baseline {form}", check
        yield "scan", ["scan", "before", "after"]
    else:
        lines = files["job.sql"].splitlines()
        line = str(max(at for at, text in enumerate(lines, 1) if " over " in text))
        yield "fix --at", ["fix", profile, *clues, "--at", line]
        yield "verify", ["verify", "job.sql", "edited.sql", "--engine", "spark"]


def cpu_seconds(command: list[str], folder: Path) -> tuple[float, int]:
    """The least CPU time of a few runs, and the exit code."""
    limit = partial(resource.setrlimit, resource.RLIMIT_CPU, (MOST_CPU_S, MOST_CPU_S))
    times: list[float] = []
    while sum(times) < REPEAT_S:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        ran = subprocess.run(
            command, cwd=folder, capture_output=True, check=False, preexec_fn=limit
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(sum(after[:2]) - sum(before[:2]))
    return min(times), ran.returncode


def written(files: Files, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default="target/dist/unskew", type=os.path.abspath)
    parser.add_argument("--inputs", default="", help="a pattern for their names")
    parser.add_argument("--commands", default="", help="the same")
    parser.add_argument("--most", default=20, type=float)
    parser.add_argument("--keep", type=Path, help="a folder to leave the inputs in")
    args = parser.parse_args()
    # The planned chain nests as deeply as it is long.
    sys.setrecursionlimit(50_000)
    print("| Input | N | Command | ms at N | ms at 10N | Ratio | Exit |")
    print("|---|--:|---|--:|--:|--:|--:|")
    worst = 0.0
    with tempfile.TemporaryDirectory() as directory:
        for kind in (kind for kind in KINDS if re.search(args.inputs, kind.name)):
            sizes = []
            for size in (kind.size, kind.size * 10):
                files = kind.files(size)
                name = f"{kind.name.replace(' ', '-')}-{size}"
                folder = written(files, (args.keep or Path(directory)) / name)
                sizes.append([(folder, *command) for command in commands(files)])
            for pair in zip(*sizes):
                name = pair[0][1]
                if not re.search(args.commands, name):
                    continue
                (small_s, _), (large_s, code) = (
                    cpu_seconds([args.bin, *words], folder) for folder, _, words in pair
                )
                worst = max(worst, large_s / small_s)
                ratio = f"{'> ' * (code < 0)}{large_s / small_s:.1f}"
                times = f"{small_s * 1000:,.0f} | {large_s * 1000:,.0f}"
                row = f"{kind.name} | {kind.size} | {name} | {times} | {ratio} | {code}"
                print(f"| {row} |", flush=True)
    sys.exit(worst > args.most)


if __name__ == "__main__":
    main()

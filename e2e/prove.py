#!/usr/bin/env python3
"""Runs unskew's rewrites and probes on real engines, and checks their rows and plans.

Spark's and MaxCompute's run on local Spark, Greenplum's on PostgreSQL or, with --cluster, on
Greenplum itself.
"""

import argparse
import csv
import functools
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from proof import engines, plans, spread
from proof.case import ALL, Case, Disproved, Engine, Result, require
from proof.data import tables
from proof.generated import generated
from proof.rows import check_probe, check_rows
from proof.written import WRITTEN

SALTS = 5
REFUSED = 2
THREADS = 2


@dataclass
class Prover:
    binary: Path
    folder: Path
    engine: Engine
    run: engines.Run
    case: Case
    last_sql: str = ""

    def unskew(self, command: str, *options: str) -> str | None:
        """What the command prints, or None if it refuses."""
        case = self.case
        script = self.folder / "query.sql"
        script.write_text(case.sql, encoding="utf-8")
        place = ["--sql", str(script), "--engine", self.engine, "--at", str(case.line)]
        side = ["--side", case.side] if case.side else []
        arguments = [str(self.binary), command, *place, *side, *options]
        done = subprocess.run(
            arguments, capture_output=True, encoding="utf-8", check=False
        )
        # Where the whole row is too dear to hash, the schema supplies a column.
        wants_column = done.returncode == REFUSED and "--salt-by" in done.stderr
        if wants_column and case.grade != "refused" and "--schema" not in options:
            return self.unskew(command, *options, "--schema", str(self.schema()))
        if done.returncode == REFUSED and any(
            words in done.stderr for words in ("does not fit", "is a one-off change")
        ):
            require(case.grade in (None, "refused"), done.stderr.strip())
            return None
        require(done.returncode == 0, done.stderr.strip())
        return done.stdout

    def execute(self, sql: str) -> Result:
        self.last_sql = sql
        try:
            return self.run(self.case.filled(sql), self.case.settings)
        except Exception as error:
            raise Disproved(f"the engine rejects it: {str(error)[:400]}") from error

    def probe(self, key_rows: str) -> Path:
        probed = self.execute(self.unskew("probe") or "")
        check_probe(probed, self.execute(key_rows))
        keys = self.folder / "keys.csv"
        with keys.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([probed.columns, *probed.rows])
        return keys

    def schema(self) -> Path:
        path = self.folder / "schema.sql"
        path.write_text(
            "".join(
                f"{table.definition(self.engine)};\n" for table in tables(self.engine)
            )
        )
        return path

    def prove(self) -> str:
        """The outcome, as a word for the summary."""
        case = self.case
        options = ["--remedy", case.remedy, "--salts", str(SALTS), "--format", "json"]
        options += case.options
        options += ["--schema", str(self.schema())] if case.schema else []
        if case.keys:
            (self.folder / "given.csv").write_text(case.keys, encoding="utf-8")
            options += ["--keys", str(self.folder / "given.csv")]
        if case.key_rows:
            keys = self.probe(case.key_rows)
            options += ["--keys", str(keys)] if case.hot else []
        printed = self.unskew("fix", *options)
        if printed is None:
            return "refused"
        fix = json.loads(printed)
        self.last_sql = fix["sql"]
        require(case.grade in (None, fix["grade"]), f"graded {fix['grade']}")
        require(fix["sql"] != case.sql, "nothing was changed")
        if added := plans.ADDED_TEXT.get((self.engine, case.remedy)):
            require(
                re.sub(added, "", fix["sql"]) == case.sql,
                "the edit is not just its text",
            )
            return "text only"
        try:
            before = self.execute(case.sql)
        except Disproved:
            if case.generated:
                return "invalid here"
            raise
        if case.generated and not before.rows:
            return "empty"
        after = self.execute(fix["sql"])
        check_rows(
            before,
            after,
            fix["changed_rows"] if fix["grade"] == "changes_rows" else None,
        )
        checks = (plans.POSTGRES if self.engine == "greenplum" else plans.SPARK)[
            case.remedy
        ]
        # A cluster's plan for tables this small says nothing; `spread` checks larger ones.
        changed = not after.plan or all(
            check(before.plan, after.plan) for check in checks
        )
        require(
            changed,
            f"the plan did not change as intended:\n{before.plan}\n\n{after.plan}",
        )
        return str(fix["grade"])


def prove_all(binary: Path, engine: Engine, run: engines.Run, cases: list[Case]) -> int:
    """Prints each failure and a summary, and gives the number of failures."""

    def outcome(case: Case) -> str:
        with tempfile.TemporaryDirectory() as folder:
            prover = Prover(binary, Path(folder), engine, run, case)
            try:
                return prover.prove()
            except Disproved as failure:
                given = f"schema={case.schema} keys={case.keys or case.hot!r} {case.settings}"
                print(
                    f"FAILED {engine} {case.remedy}: {failure}\n-- {given}\n{case.sql}\n"
                    f"-- became\n{prover.last_sql}\n",
                    flush=True,
                )
                return "FAILED"

    cases = [case for case in cases if engine in case.engines]
    with ThreadPoolExecutor(THREADS) as pool:
        outcomes = list(zip(cases, pool.map(outcome, cases), strict=True))
    for kind, is_generated in (("written", False), ("generated", True)):
        tally = Counter(
            what for case, what in outcomes if case.generated == is_generated
        )
        if tally:
            counts = ", ".join(f"{n} {what}" for what, n in sorted(tally.items()))
            share = tally["refused"] / tally.total()
            print(f"{engine}, {kind}: {counts}; {share:.1%} refused", flush=True)
    return sum(what == "FAILED" for _, what in outcomes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the unskew binary")
    parser.add_argument("--engine", choices=ALL, action="append", help="default: all")
    parser.add_argument("--remedy", action="append", help="default: all")
    parser.add_argument(
        "--count", type=int, default=120, help="how many queries to generate"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--no-written", action="store_true", help="only generated queries"
    )
    parser.add_argument(
        "--cluster",
        metavar="ADDRESS",
        help="a libpq connection string: prove Greenplum's edits there, in a scratch schema",
    )
    parser.add_argument(
        "--only",
        choices=("rows", "spread", "times"),
        help="with --cluster, one part; default: rows and spread",
    )
    arguments = parser.parse_args()
    binary, address = arguments.bin.resolve(), arguments.cluster
    if arguments.only and not address:
        parser.error("--only needs --cluster")
    if arguments.only == "times":
        spread.measure(binary, address, arguments.remedy)
        return 0
    failures = 0
    if address and arguments.only != "rows":
        failures += spread.prove_spread(binary, address, arguments.remedy)
    if arguments.only == "spread":
        return 1 if failures else 0

    written = [] if arguments.no_written else WRITTEN
    cases = written + generated(arguments.seed, arguments.count)
    cases = [
        case for case in cases if case.remedy in (arguments.remedy or [case.remedy])
    ]
    print(f"{len(cases)} queries, seed {arguments.seed}", flush=True)

    local = [(engines.postgres(), ALL[2:]), (engines.spark(), ALL[:2])]
    for started, dialects in (
        [(engines.greenplum(address), ALL[2:])] if address else local
    ):
        chosen = [
            dialect for dialect in dialects if dialect in (arguments.engine or ALL)
        ]
        if not chosen:
            continue
        with started as run:
            cached = functools.cache(run)
            for dialect in chosen:
                failures += prove_all(binary, dialect, cached, cases)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

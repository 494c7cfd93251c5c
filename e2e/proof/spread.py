"""Whether each Greenplum remedy spreads the rows on a cluster, and what time that saves."""

import json
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from proof.case import Disproved, require
from proof.cluster import Cursor, Plan, optimizer_settings, scratch_schema
from proof.engines import run_on_postgres
from proof.rows import check_rows
from proof.skewed import ALTERED, EDITED, SALES, TABLES, Skewed, score

FORMS = Path(__file__).resolve().parents[2] / "tests/proven/greenplum.json"
# The hot key has 65% of the rows. Spread by a few dozen salts, it leaves no segment half of that.
MOST_SHARE = 0.32
# A node with fewer rows cannot hold the hot key.
LEAST_ROWS = SALES // 2
RUNS = 3


def unskew(
    binary: Path, case: Skewed, command: str, *options: str, plan: Plan | None = None
) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        for flag, text in (("sql", case.sql), ("keys", case.keys)):
            if text:
                Path(folder, flag).write_text(text, encoding="utf-8")
                options += (f"--{flag}", str(Path(folder, flag)))
        place = ["-"] if plan else ["--engine", "greenplum", "--at", str(case.line)]
        return subprocess.run(
            [str(binary), command, *place, *options],
            input=plan.text if plan else "",
            capture_output=True,
            encoding="utf-8",
            check=False,
        )


def edit(binary: Path, case: Skewed) -> str:
    done = unskew(binary, case, "fix", "--remedy", case.remedy, "--format", "json")
    require(done.returncode == 0, done.stderr)
    return str(json.loads(done.stdout)["sql"])


def prove_case(cursor: Cursor, case: Skewed, edited: str) -> str:
    """The shares before and after, with the planner that made each plan."""
    check_rows(run_on_postgres(cursor, case.sql), run_on_postgres(cursor, edited), None)
    before, after = Plan.of(cursor, case.sql), Plan.of(cursor, edited)
    old, new = before.fullest_share(LEAST_ROWS), after.fullest_share(LEAST_ROWS)
    # GPORCA avoids some of this skew by itself.
    require(
        old > MOST_SHARE or before.planner == "GPORCA",
        f"no skew to fix:\n{before.text}",
    )
    require(new <= MOST_SHARE, f"one segment has {new:.0%}:\n{after.text}")
    require(
        not after.broadcasts(LEAST_ROWS), f"a large side is broadcast:\n{after.text}"
    )
    return f"{old:.0%} ({before.planner}) -> {new:.0%} ({after.planner})"


def prove_spread(binary: Path, address: str, remedies: list[str] | None) -> int:
    """Gives the number of failures. Without any, it records the edits as proven."""
    recorded = {
        (form["remedy"], form["name"]): form
        for form in json.loads(FORMS.read_text(encoding="utf-8"))
    }
    failures, forms = 0, []
    with scratch_schema(address) as cursor:
        cursor.execute(TABLES + score(paced=False))
        settings = optimizer_settings(cursor)
        for case in EDITED:
            if remedies and case.remedy not in remedies:
                if form := recorded.get((case.remedy, case.name)):
                    forms.append(form)
                continue
            edited, shares = "", {}
            try:
                edited = edit(binary, case)
                for setting in settings:
                    cursor.execute(f"SET optimizer = {setting}")
                    shares[f"optimizer={setting}"] = prove_case(cursor, case, edited)
                print(f"{case.remedy}, {case.name}: {shares}", flush=True)
            except Disproved as failure:
                print(
                    f"FAILED {case.remedy}, {case.name}: {failure}\n{edited}",
                    flush=True,
                )
                failures += 1
            given = {"name": case.name, "remedy": case.remedy, "line": case.line}
            texts = {"sql": case.sql.split("\n"), "edit": edited.split("\n")}
            forms.append(
                {**given, "keys": case.keys, **texts, "fullest_segment": shares}
            )
    if not failures:
        FORMS.write_text(json.dumps(forms, indent=1) + "\n", encoding="utf-8")
    return failures


def median_run(cursor: Cursor, sql: str) -> Plan:
    plans = {plan.seconds: plan for plan in (Plan.of(cursor, sql) for _ in range(RUNS))}
    return plans[statistics.median_low(plans)]


def predicted(binary: Path, case: Skewed, before: Plan) -> str:
    report = json.loads(
        unskew(binary, case, "analyze", "--format", "json", plan=before).stdout
    )
    for finding in report["findings"]:
        for remedy in finding["remedies"]:
            if remedy["id"] == case.remedy and remedy["saving"]:
                saved = remedy["saving"]["wall_s"]
                expected, least, most = (
                    before.seconds - saved[end] for end in ("expected", "high", "low")
                )
                return f"{expected:.1f} s ({least:.1f} to {most:.1f})"
    return "none"


def measure_case(binary: Path, cursor: Cursor, case: Skewed) -> str:
    cursor.execute(score(paced=False))
    rows = run_on_postgres(cursor, case.sql)
    cursor.execute(score(paced=True))
    before = median_run(cursor, case.sql)
    cursor.execute("BEGIN")
    if case in ALTERED:
        done = unskew(binary, case, "fix", "--remedy", case.remedy, plan=before)
        printed = done.stdout + done.stderr
        statement = re.search(r"ALTER TABLE [^;]*;", printed)
        if statement is None:
            raise Disproved(f"no statement in: {printed}")
        # A plan does not show which column is unique, so the statement leaves that to the user.
        cursor.execute(re.sub(r"\(<.*>\)", "(sale_id)", statement[0]))
        edited = case.sql
    else:
        edited = edit(binary, case)
    after = median_run(cursor, edited)
    cursor.execute(score(paced=False))
    check_rows(rows, run_on_postgres(cursor, edited), None)
    cursor.execute("ROLLBACK")
    old, new = before.fullest_share(LEAST_ROWS), after.fullest_share(LEAST_ROWS)
    return (
        f"| `{case.remedy}` | {case.name} | yes | {old:.0%} → {new:.0%} | {before.seconds:.1f} s "
        f"| {predicted(binary, case, before)} | {after.seconds:.1f} s |"
    )


def measure(binary: Path, address: str, remedies: list[str] | None) -> None:
    """Prints a table row for each remedy, under the Postgres planner."""
    with scratch_schema(address) as cursor:
        cursor.execute(f"{TABLES} SET optimizer = off")
        for case in EDITED + ALTERED:
            if case.timed and case.remedy in (remedies or [case.remedy]):
                print(measure_case(binary, cursor, case), flush=True)

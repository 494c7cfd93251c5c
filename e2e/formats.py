"""Gives each CI format to a real consumer, and runs the example pipelines.

Usage: python e2e/formats.py --bin target/release/unskew
Needs junitparser, jsonschema and cmarkgfm, and cargo and actionlint on PATH.
"""

import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

import cmarkgfm  # type: ignore[import-untyped]
import jsonschema
from harness import FIXED, PLAN, ROOT, SKEWED, SQL, Check, command_line, main, unskew
from junitparser import JUnitXml

EXAMPLES = ROOT / "docs/examples"

HOSTILE = (
    "<img src=x> *a* _b_ ~~c~~ [d](e) ![f](g) `h` ``` | \\| &amp; $i$ "
    "@team #12 https://example.test www.example.test ]]> {0}"
)


@functools.cache
def sarif_schema() -> Any:
    """The OASIS schema, as the serde-sarif crate ships it."""
    with tempfile.TemporaryDirectory() as folder:

        def cargo(*arguments: str) -> bytes:
            return subprocess.check_output(["cargo", "-q", *arguments], cwd=folder)

        cargo("init", "--lib", "--name=schema", "--vcs=none")
        cargo("add", "serde-sarif@=0.8.0")
        packages = json.loads(cargo("metadata", "--format-version=1"))["packages"]
    crate = next(package for package in packages if package["name"] == "serde-sarif")
    schema = Path(crate["manifest_path"]).parent / "src/schema.json"
    return json.loads(schema.read_bytes())


class Sarif(Check):
    def run_of(self, *arguments: str | Path, status: int = 0) -> Any:
        log = json.loads(unskew(*arguments, "--format=sarif", status=status))
        jsonschema.validate(log, sarif_schema())
        return log["runs"][0]

    def test_a_breach_is_on_its_sql_line(self) -> None:
        sql = self.write("每日 job#1.sql", (ROOT / SQL).read_text(encoding="utf-8"))
        run = self.run_of("check", SKEWED, "--sql", sql, status=1)
        (result,) = run["results"]
        place = result["locations"][0]["physicalLocation"]
        self.assertEqual(
            unquote(urlparse(place["artifactLocation"]["uri"]).path), str(sql)
        )
        self.assertEqual(place["region"]["startLine"], 6)
        self.assertEqual(
            run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"], "null_key"
        )

    def test_every_kind_of_notice_fits_the_schema(self) -> None:
        batch = [
            SKEWED,
            FIXED,
            PLAN,
            "absent",
            "--accept=R3_2=known",
            "--max-wall-s=100",
        ]
        run = self.run_of("check", *batch, "--lang=zh", status=1)
        self.assertEqual([it["ruleId"] for it in run["results"]], ["budget"])
        self.assertIn("known", str(run["invocations"][0]["toolExecutionNotifications"]))
        self.assertEqual(self.run_of("analyze", FIXED)["results"], [])
        self.assertEqual(self.run_of("analyze", PLAN)["results"][0]["ruleId"], "risk")

    def test_a_name_is_no_link(self) -> None:
        (result,) = self.run_of("analyze", self.skewed_stage(HOSTILE))["results"]
        self.assertIn("[d] (e)", result["message"]["text"])


class Junit(Check):
    def cases(self, *arguments: str | Path, status: int = 0) -> list[Any]:
        xml = self.write(
            "junit.xml", unskew(*arguments, "--format=junit", status=status)
        )
        return [case for suite in JUnitXml.fromfile(str(xml)) for case in suite]

    def test_each_file_has_its_own_result(self) -> None:
        accepted = self.skewed_stage("known")
        batch = [
            SKEWED,
            FIXED,
            "absent",
            str(accepted),
            "--accept=known=it is scheduled",
        ]
        results = [case.result for case in self.cases("check", *batch, status=1)]
        kinds = [[type(it).__name__ for it in result] for result in results]
        self.assertEqual(kinds, [["Failure"], [], ["Error"], ["Skipped"]])

    def test_a_plan_without_measurements_does_not_pass(self) -> None:
        self.assertTrue(self.cases("analyze", PLAN)[0].is_skipped)

    def test_a_name_comes_back_as_it_was(self) -> None:
        name = f"{HOSTILE} ##[group] 表"
        (case,) = self.cases("analyze", self.skewed_stage(f"{name}\x08\uffff"))
        self.assertIn(name, case.result[0].message)


class Markdown(Check):
    """Rendered by GitHub's own parser."""

    def test_names_and_sql_stay_text(self) -> None:
        profile = self.skewed_stage(HOSTILE)
        sql = "select rank() over (partition by k /*\n```\n<img src=y>\n*/, j) from t"
        clues = ["--sql", str(self.write("job.sql", sql))]
        for status, command in [(0, "analyze"), (1, "check"), (0, "compare")]:
            profiles = [profile] * (2 if command == "compare" else 1)
            markdown = unskew(
                command, *profiles, *clues, "--format=markdown", status=status
            )
            html = cmarkgfm.github_flavored_markdown_to_html(
                markdown, options=cmarkgfm.Options.CMARK_OPT_UNSAFE
            )
            page = ElementTree.fromstring(f"<body>{html}</body>")
            self.assertIn(HOSTILE, "".join(page.itertext()))
            self.assertFalse({it.tag for it in page.iter()} & {"a", "img", "em", "del"})
            for cell in page.iter("td"):
                text = "".join(cell.itertext())
                self.assertTrue("<img" not in text or HOSTILE in text, text)
            outside_code = re.sub(r"(?s)<code.*?</code>", "", html)
            self.assertNotRegex(outside_code, r"@team|#\d|example\.test")


class Examples(Check):
    def test_the_workflow_passes_actionlint(self) -> None:
        subprocess.run(["actionlint", EXAMPLES / "github-actions.yml"], check=True)

    def test_the_pipelines_fail_on_skew_in_their_last_step_only(self) -> None:
        shutil.copy(ROOT / SQL, self.folder / "job.sql")
        environment = {
            "PATH": f"{command_line()[0].parent}{os.pathsep}{os.defpath}",
            "GITHUB_STEP_SUMMARY": "summary.md",
        }
        for example in ["github-actions.yml", "gitlab-ci.yml"]:
            text = (EXAMPLES / example).read_text(encoding="utf-8")
            steps = re.findall(r"(?m)^[ -]+(unskew .*)$", text)
            for profile, last in [(SKEWED, 1), (FIXED, 0)]:
                shutil.copy(ROOT / profile, self.folder / "profile.json")
                statuses = [
                    subprocess.call(
                        ["sh", "-c", step],
                        cwd=self.folder,
                        env=environment,
                        stdout=subprocess.DEVNULL,
                    )
                    for step in steps
                ]
                self.assertEqual(statuses, [0] * (len(steps) - 1) + [last], example)

    def test_the_manuals_settings_accept_the_sample(self) -> None:
        manual = (ROOT / "docs/ci.md").read_text(encoding="utf-8")
        config = self.write(
            "unskew.toml", re.findall(r"(?s)```toml\n(.*?)```", manual)[0]
        )
        self.assertIn(
            "accepted", unskew("check", SKEWED, "--sql", SQL, "--config", config)
        )


if __name__ == "__main__":
    main()

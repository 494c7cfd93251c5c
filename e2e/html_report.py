"""Opens the HTML report in Chromium.

Usage: python e2e/html_report.py --bin target/release/unskew
Needs playwright, and Chromium or Chrome on PATH.
"""

import json
import re
import shutil
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, Literal

from harness import FIXED, PLAN, ROOT, SAMPLE, SKEWED, SQL, Check, main, unskew
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

MOST_BYTES = 2_000_000
PHONE = 360
MARKUP = "</title></svg></script><img src=x onerror=alert(1)>\"'&amp;<b>"
HEADER = "stage,task,start,duration_s,rows,upstream"
SHARED = ROOT.parent / "shared"
SEGMENTS = "samples/greenplum/segments.counts.txt"
needs_shared = unittest.skipUnless(SHARED.is_dir(), "needs ../shared")


def box(element: Locator) -> tuple[float, float, float, float]:
    """Left, top, right and bottom."""
    found = element.bounding_box()
    assert found
    return (
        found["x"],
        found["y"],
        found["x"] + found["width"],
        found["y"] + found["height"],
    )


def follow(link: Locator, by: str) -> Locator:
    """The element that has the keyboard afterwards, which must be in sight."""
    if by == "mouse":
        link.click()
    else:
        link.press("Enter")
    target = link.page.locator(":focus")
    expect(target).to_be_in_viewport()
    return target


def copied(button: Locator) -> str:
    button.press("Enter")
    expect(button.page.locator("button:focus")).to_have_text("Copied")
    return str(button.page.evaluate("navigator.clipboard.readText()"))


def button(page: Page, name: str) -> Locator:
    return page.get_by_role("button", name=name).first


def seconds(text: str) -> float:
    """The sum of the times in a text."""
    units = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
    parts = re.findall(r"([\d.]+)(ms|s|m|h)", text)
    return sum(float(number) * units[unit] for number, unit in parts)


class Report(Check):
    browser: ClassVar[Browser]

    @classmethod
    def setUpClass(cls) -> None:
        paths = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
        path = next(filter(None, paths), None)
        assert path, "no Chromium on PATH"
        playwright = cls.enterClassContext(sync_playwright())
        cls.browser = playwright.chromium.launch(executable_path=path)
        cls.addClassCleanup(cls.browser.close)

    def open(
        self,
        *arguments: str | Path,
        width: int = 1200,
        scheme: Literal["light", "dark"] = "light",
    ) -> Page:
        """Any page must be small, ask for nothing else, log no error and have no dead link."""
        path = self.write("report.html", unskew(*arguments, "--format=html"))
        self.assertLess(path.stat().st_size, MOST_BYTES)
        context = self.browser.new_context(
            viewport={"width": width, "height": 740},
            color_scheme=scheme,
            offline=True,
            permissions=["clipboard-read", "clipboard-write"],
        )
        self.addCleanup(context.close)
        page = context.new_page()
        events: list[str] = []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.message))
        page.goto(path.as_uri())
        self.assertEqual(events, [path.as_uri()])
        ids = page.evaluate("[...document.querySelectorAll('[id]')].map(it => it.id)")
        targets = page.evaluate("[...document.links].map(it => it.hash.slice(1))")
        self.assertEqual(len(ids), len(set(ids)))
        self.assertLessEqual(set(targets), set(ids))
        return page

    def stage_with(self, slow_rows: int) -> Path:
        others = [("s", task, 0, 6, 180_000 + task, "") for task in range(1, 16)]
        return self.table(HEADER, [("s", 0, 0, 180, slow_rows, ""), *others])

    def large_job(self, stages: int, tasks: int) -> Path:
        """A chain of joins, each with a scan of its own. One task of the last join is hot."""

        def rows() -> Iterator[tuple[object, ...]]:
            for stage in range(stages):
                is_join = stage > 0 and stage % 2 == 0
                upstream = f"s{stage - 2} s{stage - 1}" if is_join else ""
                for task in range(tasks):
                    weight = 100 if (stage, task) == (stages - 1, 7) else 1
                    start = stage * 5 if is_join else 0
                    seconds = (8 + task % 3) * weight
                    yield f"s{stage}", task, start, seconds, 100_000 * weight, upstream

        return self.table(HEADER, rows())

    def many_queries(self, count: int, hot: int = 0) -> Path:
        """Query N takes 100 + N seconds. The first `hot` have the same hot key."""

        def rows() -> Iterator[tuple[object, ...]]:
            for query in range(count):
                for task in range(4):
                    weight = 50 if query < hot and task == 1 else 1
                    time = (100 + query) * weight
                    yield f"q{query}", "s", task, 0, time, 9**6 * weight, "join", "k"

        return self.table("query,stage,task,start,duration_s,rows,operator,key", rows())

    def test_every_kind_of_export_opens_on_its_verdict_and_fits_a_phone(self) -> None:
        for verdict, arguments in [
            ("R3_2 waits", ["analyze", SKEWED, "--sql", SQL]),
            ("长尾", ["analyze", SKEWED, "--sql", SQL, "--lang=zh"]),
            ("R3_2 waits", ["analyze", f"{SAMPLE}/before.summary.txt"]),
            ("No skew", ["analyze", FIXED]),
            ("No data skew", ["analyze", str(self.stage_with(slow_rows=180_000))]),
            ("no measurements", ["analyze", PLAN]),
            ("uneven", ["analyze", SEGMENTS]),
            ("faster", ["compare", SKEWED, FIXED]),
            ("变慢", ["compare", FIXED, SKEWED, "--lang=zh"]),
            ("Skew in", ["scan", "samples"]),
            ("数据倾斜", ["scan", "samples", "--lang=zh"]),
        ]:
            with self.subTest(arguments):
                page = self.open(*arguments, width=PHONE)
                expect(page.locator("h1")).to_contain_text(verdict)
                expect(page.locator("h1")).to_be_in_viewport(ratio=1)
                self.assertEqual(
                    page.evaluate("document.documentElement.scrollWidth"), PHONE
                )

    def test_the_policy_stops_a_script_that_is_not_the_pages_own(self) -> None:
        page = self.open("analyze", SKEWED)
        page.evaluate("""() => {
            const script = document.createElement("script");
            script.textContent = "document.title = 'changed'";
            document.body.append(script);
        }""")
        self.assertNotEqual(page.title(), "changed")

    def test_copy_gives_the_whole_fixed_sql_and_a_second_button_the_diff(self) -> None:
        fix = json.loads(unskew("fix", SKEWED, "--sql", SQL, "--format=json"))
        page = self.open("analyze", SKEWED, "--sql", SQL)
        page.locator(".remedy > summary").first.focus()
        for expected in [fix["sql"], fix["diff"]]:
            page.keyboard.press("Tab")
            focused = page.locator("button:focus")
            self.assertEqual(copied(focused), expected)
        expect(page.locator(".code .note")).to_have_count(0)

    def test_without_a_clipboard_the_fixed_sql_is_unfolded_and_selected(self) -> None:
        page = self.open("analyze", SKEWED, "--sql", SQL)
        page.evaluate("delete Navigator.prototype.clipboard")
        button(page, "Copy fixed SQL").click()
        whole = page.locator(".fixed code").first
        expect(whole).to_be_visible()
        selected = page.evaluate("getSelection().toString()")
        self.assertEqual(selected.strip(), whole.inner_text().strip())

    def test_fixed_sql_with_a_masked_credential_says_so(self) -> None:
        sql = (ROOT / SQL).read_text(encoding="utf-8")
        secret = self.write("job.sql", f"SET odps.access.key=hunter2hunter2;\n{sql}")
        page = self.open("analyze", SKEWED, "--sql", secret)
        self.assertNotIn("hunter2", page.content())
        self.assertIn("odps.access.key", copied(button(page, "Copy fixed SQL")))
        expect(page.locator(".code .note").first).to_contain_text("not ready to run")

    def test_a_saved_report_without_the_fixed_sql_offers_only_the_diff(self) -> None:
        report = json.loads(unskew("analyze", SKEWED, "--sql", SQL, "--format=json"))
        remedies = report["findings"][0]["remedies"]
        for remedy in remedies:
            del remedy["fixed_sql"]
        page = self.open("analyze", self.write("old.json", json.dumps(report)))
        expect(button(page, "Copy fixed SQL")).to_have_count(0)
        self.assertEqual(copied(button(page, "Copy diff")), remedies[0]["diff"])

    def test_the_keyboard_unfolds_a_remedy(self) -> None:
        page = self.open("analyze", SKEWED, "--sql", SQL)
        note = page.locator(".remedy > p").nth(1)
        expect(note).to_be_hidden()
        page.locator(".remedy > summary").nth(1).press("Space")
        expect(note).to_be_visible()

    def test_graph_row_timeline_and_finding_lead_to_each_other(self) -> None:
        page = self.open("analyze", SKEWED, "--sql", SQL)
        places = ["finding-1", "graph-2", "row-2", "timeline-2"]
        for place in places[:3]:
            expect(page.locator(f"#{place}")).to_contain_text("R3_2")
        # This timeline lies inside the finding, whose links serve both.
        for by in ["mouse", "keyboard"]:
            for start in places[:3]:
                for end in set(places) - {start}:
                    link = page.locator(f'#{start} a[href="#{end}"]')
                    expect(follow(link, by)).to_have_id(end)
        timeline = page.locator("#timelines figure").first
        name = timeline.locator("b").inner_text()
        for text in ["graph", "table row"]:
            link = timeline.get_by_role("link", name=text)
            there = follow(link, "keyboard")
            expect(there).to_contain_text(name)
            back = follow(there.get_by_role("link", name="timeline"), "mouse")
            expect(back.locator("b")).to_have_text(name)

    def test_every_query_is_listed_and_can_be_searched_and_sorted(self) -> None:
        page = self.open("analyze", self.many_queries(200))
        names = page.locator("#queries .entry:visible .name b")
        expect(names).to_have_count(200)
        for column, first in [("run order", 0), ("time", 199), ("time", 0)]:
            button(page, column).press("Enter")
            expect(names.first).to_have_text(f"Query q{first}")
        page.locator("#queries input").fill("Q17")
        expect(names).to_have_count(11)
        expect(page.locator("#queries output")).to_have_text("11 of 200")

        page.locator("#stages input").fill("q42")
        row = page.locator("#stages tbody tr:visible")
        expect(row.locator("td.name")).to_have_text("q42")
        # Its graph is folded, and the search has hidden its query.
        follow(row.get_by_role("link", name="graph"), "keyboard")
        expect(page.locator(".entry:has(:focus) .name b")).to_have_text("Query q42")

    def test_the_page_says_how_many_queries_the_report_leaves_out(self) -> None:
        page = self.open("analyze", self.many_queries(1030))
        expect(page.locator("#queries .entry")).to_have_count(1000)
        expect(page.locator("#queries .note")).to_contain_text("leaves out 30 more")
        expect(page.locator("#stages")).to_contain_text("30 others")

    def test_every_stage_of_a_repeated_finding_is_marked(self) -> None:
        page = self.open("analyze", self.many_queries(8, hot=3))
        expect(page.locator("section.bad")).to_have_count(1)
        for part in [".graph li", "#stages tr", "#queries .entry"]:
            expect(page.locator(f"{part}.bad")).to_have_count(3)
        expect(page.locator("figure:has(rect.tail)")).to_have_count(3)
        expect(page.locator('#stages a[href="#finding-1"]')).to_have_count(3)
        others = page.locator(".ways span", has_text="Same cause").locator("a")
        expect(others).to_have_count(2)
        expect(follow(others.first, "mouse")).to_have_class(re.compile("bad"))

    def test_the_critical_path_joins_stages_that_share_no_data(self) -> None:
        stages = [("a", 0, 30, ""), ("side", 0, 5, ""), ("b", 40, 20, "")]
        rows = [(s, n, at, t, 9, up) for s, at, t, up in stages for n in range(2)]
        page = self.open("analyze", self.table(HEADER, rows))
        expect(page.locator(".graph li.critical b")).to_have_text(["a", "b"])
        self.assertTrue(page.locator("path.bridge").get_attribute("d"))
        expect(page.locator(".account")).to_contain_text("1m00s: 50s running")
        expect(page.locator(".account")).to_contain_text("10s between stages")

    @needs_shared
    def test_the_critical_path_counts_the_wait_for_free_cores(self) -> None:
        log = SHARED / "public/spark/databricks133-photon.zstd"
        query = self.open("analyze", log).locator("#queries .entry", has_text="query88")
        account = query.locator(".account").first
        expect(account.locator("b")).to_contain_text("4m09s")
        parts = account.locator(".key").all_text_contents()
        self.assertAlmostEqual(seconds(" ".join(parts)), 249, delta=1.5)
        self.assertGreater(seconds(next(it for it in parts if "cores" in it)), 200)
        graph = query.locator(".graph").first
        edges = [it.get_attribute("d") for it in graph.locator("path.critical").all()]
        self.assertEqual(
            "".join(filter(None, edges)).count("M"),
            graph.locator("circle.critical").count() - 1,
        )

    @needs_shared
    def test_the_large_log_has_all_its_queries_and_names_them_in_each_row(self) -> None:
        page = self.open("analyze", SHARED / "corpus/spark-large/large.zstd")
        expect(page.locator("#queries .entry")).to_have_count(195)
        expect(page.locator("#stages tbody tr:not(:has(.name a))")).to_have_count(0)

    def test_a_legend_has_every_colour_of_its_chart(self) -> None:
        unexplained = """() => {
            const style = getComputedStyle;
            const charts = document.querySelectorAll(".plot:has(.key), :has(> .graph)");
            return [...charts].flatMap((chart) => {
                const keys = [...chart.querySelectorAll(".key i")];
                const colours = keys.map((key) => style(key).backgroundColor);
                const marks = [...chart.querySelectorAll("rect, circle")];
                const others = marks.filter((it) => !colours.includes(style(it).fill));
                return others.map((mark) => mark.outerHTML);
            });
        }"""
        for export in [
            SKEWED,
            FIXED,
            SEGMENTS,
            str(self.large_job(stages=9, tasks=20)),
        ]:
            page = self.open("analyze", export)
            self.assertEqual(page.evaluate(unexplained), [], export)
            expect(page.locator(".plot:not(:has(.key))")).to_have_count(0)

    def test_a_segment_chart_labels_its_segments_and_names_each_full_one(self) -> None:
        full = [3, 4, 5, 20]
        counts = [(n, 9_000_000 + n if n in full else 100_000) for n in range(24)]
        listing = self.table("gp_segment_id,count", counts)
        chart = self.open("analyze", listing).locator(".plot").first
        expect(chart.locator("rect.tail")).to_have_count(len(full))
        for number in full:
            expect(chart.locator(".aside")).to_contain_text(f"seg{number} (")
        name = box(chart.locator(".column", has_text="seg3"))
        column = box(chart.locator("rect").nth(3))
        self.assertAlmostEqual(name[0] + name[2], column[0] + column[2], delta=3)
        plan = self.open("analyze", "samples/greenplum/before.allstat.txt")
        expect(plan.locator(".plot").first.locator(".row")).to_have_count(8)

    def test_only_a_healthy_run_gets_green(self) -> None:
        greens = """() => [...document.querySelectorAll("main *")].filter((element) => {
            const { color, borderTopColor, fill } = getComputedStyle(element);
            return [color, borderTopColor, fill].includes("rgb(20, 115, 63)");
        }).map((element) => element.tagName)"""
        reports = []
        for slow_s in [400, 100]:
            others = [("s", task, 0, 6, 180_000, "") for task in range(1, 16)]
            hot = ("s", 0, 0, slow_s, slow_s * 30_000, "")
            saved = unskew(
                "analyze", self.table(HEADER, [hot, *others]), "--format=json"
            )
            reports.append(self.write(f"{slow_s}.json", saved))
        cases: list[tuple[bool, list[str | Path]]] = [
            (True, ["analyze", FIXED]),
            (True, ["compare", SKEWED, FIXED]),
            (True, ["scan", FIXED]),
            (False, ["analyze", SKEWED, "--sql", SQL]),
            (False, ["analyze", PLAN]),
            (False, ["analyze", self.stage_with(slow_rows=180_000)]),
            (False, ["compare", *reports]),
            (False, ["scan", "samples"]),
        ]
        for is_healthy, arguments in cases:
            found = self.open(*arguments).evaluate(greens)
            self.assertEqual(found[:1], ["SECTION"] if is_healthy else [], arguments)

    def test_a_phone_keeps_changed_lines_and_stage_names_in_view(self) -> None:
        page = self.open("analyze", SKEWED, "--sql", SQL, width=PHONE)
        diff = page.locator("pre:has(.added)").first
        self.assertTrue(diff.evaluate("it => it.scrollWidth <= it.clientWidth"))
        page = self.open("analyze", self.large_job(stages=135, tasks=4), width=PHONE)
        for name in page.locator(".graph li b:visible").all():
            self.assertLessEqual(box(name)[2], box(name.locator(".."))[2])
        table = page.locator("#stages .scroll")
        self.assertGreater(
            table.evaluate("it => (it.scrollLeft = 999, it.scrollLeft)"), 0
        )
        self.assertAlmostEqual(
            box(table.locator("tbody th").first)[0], box(table)[0], delta=1
        )

    def test_a_stage_has_one_median(self) -> None:
        times = [(4, 100_000), (5, 110_000), (9, 120_000), (300, 9_000_000)]
        rows = [("s", task, 0, *work, "") for task, work in enumerate(times)]
        page = self.open("analyze", self.table(HEADER, rows))
        expect(page.locator(".lead", has_text="median")).to_contain_text("in 5s")
        names = page.locator("#stages thead th").all_text_contents()
        column = next(at for at, name in enumerate(names) if "median" in name)
        expect(page.locator("#row-0 > *").nth(column)).to_have_text("5s")

    def test_a_scan_ranks_jobs_with_their_trends_and_then_lists_bad_files(self) -> None:
        run = json.loads(unskew("scan", SKEWED, "--format=ndjson"))
        run["finding"] |= {"key": ["user_id"], "condition": "hot_value_is_null"}
        records = [
            run
            | {"name": name, "fingerprint": f"{name}{day}", "run_id": f"{name}{day}"}
            | {"started_at": day * 86_400, "wall_s": wall_s}
            | {"recoverable": run["recoverable"] | {"wall_s": saved_s, "core_min": 2}}
            for name, saved_s, times in [
                ("orders", 60, [100, 100, 200]),
                (MARKUP, 20, [900, 900]),
            ]
            for day, wall_s in enumerate(times)
        ]
        saved = self.write("runs.ndjson", "\n".join(map(json.dumps, records)))
        page = self.open("scan", saved, self.write("broken.json", "{"))
        names = page.locator("#jobs .entry:visible .name b")
        expect(names).to_have_text(["orders", MARKUP])
        first = page.locator("#job-1 summary")
        for fact in ["user_id", "salt_nulls", "if the hot value is NULL"]:
            expect(first).to_contain_text(fact)
        figures = ["3m00s", "6m40s", "6", "3", "100% longer"]
        expect(first.locator("> span:not(.name)")).to_contain_text(figures)
        heights = [box(it)[3] - box(it)[1] for it in first.locator("rect").all()]
        self.assertEqual([round(it / heights[0]) for it in heights], [1, 1, 2])
        button(page, "time of all runs").click()
        expect(names).to_have_text([MARKUP, "orders"])
        expect(page.locator("#jobs + #unreadable")).to_contain_text("broken.json")

    def test_the_key_is_marked_on_its_line(self) -> None:
        page = self.open("analyze", SKEWED, "--sql", SQL)
        expect(page.locator('[data-number="6"] mark')).to_have_text(
            "coalesce(b.phone, u.phone)"
        )

    def test_markup_in_names_and_sql_stays_text(self) -> None:
        profile = self.skewed_stage(MARKUP)
        sql = (
            (ROOT / SQL)
            .read_text(encoding="utf-8")
            .replace("u.user_id\n", f"-- {MARKUP}\n1\n")
        )
        cases: list[list[str | Path]] = [
            ["analyze", profile],
            ["compare", profile, profile],
            ["analyze", SKEWED, "--sql", self.write("job.sql", sql)],
        ]
        for arguments in cases:
            page = self.open(*arguments)
            expect(page.locator("main")).to_contain_text(MARKUP)
            expect(page.locator("img, [onerror]")).to_have_count(0)
            expect(page.locator("script")).to_have_count(1)

    def test_bars_are_as_long_as_their_tasks_on_axes_from_zero(self) -> None:
        timeline = (
            self.open("analyze", self.stage_with(9_000_000)).locator(".plot").first
        )
        slow, ordinary = (
            box(timeline.locator(it).first) for it in ["rect.tail", "rect.task"]
        )
        self.assertAlmostEqual(
            (slow[2] - slow[0]) / (ordinary[2] - ordinary[0]), 30, delta=0.5
        )
        expect(timeline.locator(".tick").first).to_have_text("0s")

    def test_skew_lies_right_of_the_others_and_a_straggler_above_them(self) -> None:
        for rows, is_right in [(9_000_000, True), (180_000, False)]:
            page = self.open("analyze", self.stage_with(rows))
            slow, other = (
                box(page.locator(f".plot circle.{it}").first) for it in ["tail", "task"]
            )
            self.assertLess(slow[3], other[1] - 100)
            self.assertEqual(slow[0] > other[2], is_right)

    def test_before_stands_beside_after_on_the_same_axes(self) -> None:
        before, after = (
            self.open("compare", SKEWED, FIXED).locator(".sides > div").all()[:2]
        )
        self.assertLess(box(before)[2], box(after)[0])
        ticks = before.locator(".tick").all_text_contents()
        self.assertIn("3m00s", ticks)
        self.assertEqual(after.locator(".tick").all_text_contents(), ticks)

    def test_colours_follow_the_system(self) -> None:
        def brightness(page: Page, name: str) -> int:
            colour = page.evaluate(f"getComputedStyle(document.body).{name}")
            return sum(map(int, colour.strip("rgb()").split(",")))

        light, dark = (
            self.open("analyze", FIXED),
            self.open("analyze", FIXED, scheme="dark"),
        )
        self.assertGreater(
            brightness(light, "backgroundColor"), brightness(light, "color") + 400
        )
        self.assertLess(
            brightness(dark, "backgroundColor"), brightness(dark, "color") - 400
        )

    def test_a_job_of_100_000_tasks_in_135_stages_keeps_its_tail_and_its_graph(
        self,
    ) -> None:
        page = self.open("analyze", self.large_job(stages=135, tasks=750))
        expect(page.locator(".plot rect.tail title").first).to_contain_text("#7 ")
        self.assertLess(page.locator("*").count(), 10_000)
        expect(page.locator(".graph li.bad:visible")).to_contain_text("s134")
        self.assertTrue(page.locator("path.bridge").first.get_attribute("d"))
        page.get_by_text("The whole graph").click()
        whole = page.locator(".graph").last
        expect(whole.locator("circle")).to_have_count(135)
        expect(whole.locator("circle.critical")).to_have_count(68)
        node, row = box(whole.locator("circle.bad")), box(whole.locator("li.bad"))
        self.assertAlmostEqual(node[1] + node[3], row[1] + row[3], delta=2)


if __name__ == "__main__":
    main()

"""The rows of the table. To add one, write a function from a sandbox to a `Trial`, and list it in `ROWS`."""

from collections.abc import Callable
from typing import NamedTuple

from tests.benchmarks import checking, dispatch, hooks, landed, ranges, wide
from tests.benchmarks.audit import LONG, SHORT, against_git_log, audit_growth
from tests.benchmarks.feedback import FEW, MANY, feedback_growth
from tests.benchmarks.inbox import inbox_growth
from tests.benchmarks.planning import disjoint_growth, one_file_growth
from tests.benchmarks.report import report_growth
from tests.benchmarks.review_page import FEW_FILES, MANY_FILES, review_page_growth
from tests.benchmarks.timing import Trial
from tests.support.sandbox import Sandbox


class Row(NamedTuple):
    name: str
    title: str
    limit: float | None
    prepare: Callable[[Sandbox], Trial]
    samples: int = 31
    warm_ups: int = 2
    memory_limit: float | None = None
    peak_mib: int | None = None


ROWS = [
    Row("commit-hook", "the hook on a code-only commit / `pre-commit run` with one no-op", 0.25, hooks.code_commit),
    Row("spec-hook", "the hook on a commit that edits one spec / the same", 1.0, hooks.spec_commit),
    Row("signoff-hook", "the hook on a sign-off committed to the base / the same", 1.0, hooks.signoff_on_base),
    Row("large-hook", "the hook on code, with 100,000 files and 5,000 items / the same", 0.6, hooks.large_commit),
    Row("check", "`check --all --recompute` of 100 items / a block parse of them", 1.1, checking.check_cold, 9, 1),
    Row("check-signed", "the same with three signed records an item", 0.8, checking.check_signed, 9, 1),
    Row("check-warm", "`check --all` of those, warm / cold", 0.25, checking.check_warm, 9, 1),
    Row("check-growth", "`check --all --recompute` of 5,000 items / of 500", 11, checking.check_growth, 3, 0, 3),
    Row("next", "`next`, warm / importing click", 2.5, checking.reading("next", "login is at implementation")),
    Row("status", "`status` of 21 items, warm / importing click", 2.5, checking.reading("status", "item-19")),
    Row("next-approved", "`next` on approved code, warm / importing click", 2.5, checking.next_on_approved_code),
    Row("landed-status", "`status` with 10,000 landed items / with 100", 3, landed.status, 9, 1),
    Row("landed-inbox", "`inbox` with those", 3, landed.inbox, 9, 1),
    Row("landed-commit", "`git commit` of a sign-off on the base with those", 3, landed.commit, 9, 1),
    Row("audit", f"`audit` of {LONG:,} signed commits / `git log --format=%G?`", 0.5, against_git_log, 3, 0),
    Row("audit-growth", f"`audit` of {LONG:,} landed items / of {SHORT}", 12.0, audit_growth, 2, 0),
    Row("range", "`check --base` of 1,000 sign-offs / of 100", 11, ranges.on_many_files, 3, 0),
    Row("range-one-file", "the same, all on one file", 11, ranges.on_one_file, 3, 0),
    *(
        Row(f"wide-{verb}{suffix}", f"`{verb}` of 20,000 files {where} / of 2,000", 11, trial, 3, 0, peak_mib=300)
        for suffix, where, folders in (("", "in one folder", 1), ("-folders", "in 1,000 folders", 1000))
        for verb, trial in wide.trials(folders).items()
    ),
    Row("report", f"`report` of {LONG:,} landed items, with an empty cache / of {SHORT}", 12.0, report_growth, 2, 0),
    Row("inbox", "`inbox` over 200 fetched branches, with an empty cache / over 20", 10, inbox_growth, 5, 1),
    Row("batch", "8 tasks that sleep 5 s, at `--max 4` / 10 s", 1.25, dispatch.side_by_side, samples=3, warm_ups=0),
    Row("batch-chain", "the same as a chain, with `--ahead` / 40 s", 1.25, dispatch.chain, samples=3, warm_ups=0),
    Row("planning", "the plan of 1,000 tasks with their own files / of 100", 12.0, disjoint_growth, samples=9),
    Row("planning-one-file", "the plan of 1,000 tasks that share a file / of 100", 12.0, one_file_growth, samples=9),
    Row("feedback", f"`next` on a cycle with {MANY:,} feedback items / with {FEW}", 12.0, feedback_growth, samples=7),
    Row(
        "review-web", f"`review --web` until {MANY_FILES} files are readable / {FEW_FILES}", 2.5, review_page_growth, 9
    ),
]

"""The rows of the table. To add one, write a function from a sandbox to a `Trial`, and list it in `ROWS`."""

from collections.abc import Callable
from typing import NamedTuple

from tests.benchmarks import checking, dispatch, hooks
from tests.benchmarks.audit import LONG, SHORT, audit_growth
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


ROWS = [
    Row("commit-hook", "the hook on a code-only commit / `pre-commit run` with one no-op", 0.4, hooks.code_commit),
    Row("spec-hook", "the hook on a commit that edits one spec / the same", 1.0, hooks.spec_commit),
    Row("large-hook", "the hook on code, with 100,000 files and 5,000 items / the same", 0.6, hooks.large_commit),
    Row("check", "`check --all --recompute` of 100 items / a block parse of them", 1.1, checking.check_cold, 9, 1),
    Row("check-signed", "the same with three signed records an item", None, checking.check_signed, 9, 1),
    Row("check-warm", "`check --all` of those, warm / cold", 0.25, checking.check_warm, 9, 1),
    Row("check-growth", "`check --all --recompute` of 5,000 items / of 500", 11, checking.check_growth, 3, 0, 3),
    Row("next", "`next`, warm / importing click", 2.5, checking.reading("next", "login is at implementation")),
    Row("status", "`status` of 21 items, warm / importing click", 2.5, checking.reading("status", "item-19")),
    Row("next-approved", "`next` on approved code, warm / importing click", 2.5, checking.next_on_approved_code),
    Row("audit", f"`audit` of {LONG:,} landed items / of {SHORT}", 12.0, audit_growth, samples=2, warm_ups=0),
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

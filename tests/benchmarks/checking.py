"""`check --all`, `next` and `status`."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from random import Random

from gitloop.keys.signing import sign
from gitloop.loops.compiler import compile_graph
from gitloop.markdown.digest import document_digest
from gitloop.markdown.document import parse_markdown
from gitloop.resources import shipped
from gitloop.trust.layout import RECORDS, STATE
from gitloop.trust.records import Binding, dump_record, parse_record
from gitloop.verdict.record_data import Premises
from tests.benchmarks.importing import Importer
from tests.benchmarks.prose import spec_files
from tests.benchmarks.timing import UNDER_PEAK, Trial

ITEMS, REAL_SIZE, MANY, FEW = 100, 45_000, 5000, 500
BLOCK_PARSE = """
import glob, markdown_it
parser = markdown_it.MarkdownIt("commonmark").enable("table")
for path in glob.glob("docs/specs/*/*.md"):
    parser.block.parse(open(path, encoding="utf-8").read(), parser, {}, [])
"""


def add_items(repo, count, size, *, signed=True):
    """Commits items to main, each with text of its own. A signed one has a selection and two approvals."""
    repo.open_for_code("pattern")
    folder = repo.path / "docs/specs/pattern"
    state = (folder / STATE).read_text()
    records = [parse_record(path.read_bytes(), path.name) for path in (folder / RECORDS).glob("*.yaml")]
    repo.git("switch", "-q", "main")
    loop = compile_graph((shipped("graphs") / f"{records[0].loop}.yaml").read_bytes(), "", records[0].loop)

    def item(number):
        name, files = f"item-{number}", spec_files(Random(number), size)

        def digests(paths):
            return {path: document_digest(parse_markdown(files[path], path), loop.mutable_sections) for path in paths}

        for pattern in records if signed else ():
            binding = Binding(digests(pattern.binding.documents))
            premises = Premises(digests(Premises.of(pattern).documents))
            data = dump_record(replace(pattern, item=name, binding=binding, data=pattern.data | premises.data()))
            files |= {pattern.file_name: data, f"{pattern.file_name}.sig": sign(str(repo.sandbox.key("alice")), data)}
            files[STATE] = state.replace('"pattern"', f'"{name}"').encode()
        return {f"docs/specs/{name}/{path}": content for path, content in files.items()}

    history = Importer(repo)
    with ThreadPoolExecutor() as pool:
        history.commit("Add items", {path: data for one in pool.map(item, range(count)) for path, data in one.items()})
    return history.finish()


def check_all(repo, count, *options, at="implementation", under=()):
    def check():
        result = repo.run(*under, "gitloop", "check", "--all", *options, code=1)
        # A check that stopped at an early gate would be quick too.
        assert result.out.count(f" at {at}  (") == count
        return int(result.err) if under else None

    return check


def with_items(sandbox, count, size, **options):
    return add_items(sandbox.governed(f"items-{count}", hooks=False), count, size, **options)


def check_cold(sandbox):
    repo = with_items(sandbox, ITEMS, REAL_SIZE, signed=False)
    subject = check_all(repo, ITEMS, "--recompute", at="phase-selection")
    return Trial(subject, lambda: repo.run(sys.executable, "-c", BLOCK_PARSE))


def check_signed(sandbox):
    repo = with_items(sandbox, ITEMS, REAL_SIZE)
    return Trial(check_all(repo, ITEMS, "--recompute"), lambda: repo.run(sys.executable, "-c", BLOCK_PARSE))


def check_warm(sandbox):
    repo = with_items(sandbox, ITEMS, REAL_SIZE)
    other = type(repo)(sandbox, shutil.copytree(repo.path, sandbox.root / "cold"))

    def forget(number):
        shutil.rmtree(other.path / ".git/gitloop/cache", ignore_errors=True)

    return Trial(check_all(repo, ITEMS), check_all(other, ITEMS), forget)


def check_growth(sandbox):
    return Trial(*(check_all(with_items(sandbox, n, 4000), n, "--recompute", under=UNDER_PEAK) for n in (MANY, FEW)))


def reading(command, said):
    return lambda sandbox: _against_click(with_items(sandbox, 20, REAL_SIZE).open_for_code(), command, said)


def next_on_approved_code(sandbox):
    repo = sandbox.governed(hooks=False).open_for_code()
    repo.write("src/app.py", "signed_in = True\n")
    return _against_click(repo.finish(), "next", "login: complete")


def _against_click(repo, command, said):
    def read():
        assert said in repo.run("gitloop", command).out

    return Trial(read, lambda: repo.run(sys.executable, "-c", "import click"))

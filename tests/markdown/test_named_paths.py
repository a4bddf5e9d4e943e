"""Which paths a sentence names, and where they are in a repository."""

import random

import pytest

from gitloop.markdown.named_paths import Mention, PathKind, named_paths, possible_paths
from gitloop.markdown.path_resolver import PathResolver


def paths(text):
    return " ".join(named.path for named in named_paths(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Put the hinge in src/hinge.py.", "src/hinge.py"),
        ("Edit `./src/a.py:12-40`, src/b.py:7 and `t/c.py::test_it`", "src/a.py src/b.py t/c.py"),
        (
            "Mend **src/a.py**, _b.py_, __init__.py and src/\\_\\_main\\_\\_.py",
            "src/a.py b.py __init__.py src/__main__.py",
        ),
        ("Write the guide (docs/guide.md)", "docs/guide.md"),
        ("Mend [the guide](docs/guide.md#top) and [`src/a.py`](../../src/a.py)", "docs/guide.md src/a.py"),
        (
            "Build app/(shop)/[id]/page.tsx and src/routes/+page.svelte",
            "app/(shop)/[id]/page.tsx src/routes/+page.svelte",
        ),
        ("Add a Dockerfile, .gitignore, .env.example and go.mod", "Dockerfile .gitignore .env.example go.mod"),
        ("Edit src\\win\\a.cs and `data/sample.mrc`", "src/win/a.cs data/sample.mrc"),
        ("Read options from setup.cfg/pyproject.toml", "setup.cfg pyproject.toml"),
        ("src/door.tsに蝶番を足し、latch.tsも直す", "src/door.ts latch.ts"),
        ("修改src/a.py和src/b.py\uff08另见docs/设计.md\uff09", "src/a.py src/b.py docs/设计.md"),
        ("src/문.py 대신 src/door.py를 수정", "src/문.py src/door.py"),
        ("Изменить «src/дверь.py» и docs/résumé.md", "src/дверь.py docs/résumé.md"),
        ("Tidy\u00a0src/util/ and `build/`", "src/util/ build/"),
    ],
)
def test_what_is_a_path(text, expected):
    assert paths(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Use a store, e.g. Redis, i.e. not a file, etc.",
        "Move to Node.js, next.js, D3.js, Zod.js, React/Next.js, Node.js/Express and ASP.NET",
        "Call foo.bar(), response.json(), `res.json`, `self.history`, `console.log` and `process.env`",
        "Fetch https://example.com/a/b.json, example.com/a.json and [it](https://example.com/a.md)",
        "Serve /api/users, `/api/users/`, `GET /a/b.json` and `/users/{id}`",
        "Need 1.2.3, v2.0, 3.x, 1/2 and Python 3.11/3.12",
        "Read and/or write, I/O, CI/CD, enable/disable/reload, `application/json` and `origin/main`",
        "Install @scope/pkg, `@/lib/a.ts` and shadcn/ui",
        "Delete `.pyc`, `.xaml.cs` and .d.ts files",
        "Run `pytest tests/test_a.py -q`",
        "GET/POST/削除とCSV/エクスポート",
    ],
)
def test_what_is_no_path(text):
    assert paths(text) == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Create dates.py in src/util/", "src/util/dates.py"),
        ("Create a.py, b.py and c.py under the `lib/x` folder", "lib/x/a.py lib/x/b.py lib/x/c.py"),
        ("Create a.py in one/ and b.py in two/", "one/a.py two/b.py"),
        ("Crear fechas.py en src/util/", "src/util/fechas.py"),
        ("在 src/util/ 中创建 dates.py", "src/util/dates.py"),
        ("`src/util/`に`dates.py`を作成", "src/util/dates.py"),
        ("In `src/util/`, add `dates.py`", "src/util/dates.py"),
        ("Add types in `src/types/` (a.ts, b.ts)", "src/types/a.ts src/types/b.ts"),
        ("Add build/ to .gitignore", "build/ .gitignore"),
        ("Update README.md with what is in docs/", "README.md docs/"),
        ("Create `src/` (see plan.md)", "src/ plan.md"),
        ("Set app.yaml in dev/prod", "app.yaml"),
    ],
)
def test_a_name_beside_its_folder_is_one_file(text, expected):
    assert paths(text) == expected


@pytest.mark.parametrize(
    ("word", "kind"),
    [
        ("a/b.py", PathKind.FILE),
        ("a/b/", PathKind.FOLDER),
        *[(glob, PathKind.GLOB) for glob in ("src/**/*.py", "src/{a,b}.py", "src/*")],
        *[(blank, PathKind.PLACEHOLDER) for blank in ("db/[time]_init.sql", "db/YYYYMMDD_init.sql")],
        *[(blank, PathKind.PLACEHOLDER) for blank in ("src/<name>.py", "src/{name}/a.py", "src/.../A.java")],
        *[(far, PathKind.OUTSIDE) for far in ("/etc/a.ini", "~/a.md", "a/../../b.py", "C:\\a\\b.py", ".git/a.txt")],
        *[(unsure, PathKind.UNSURE) for unsure in ("bin/setup", "sample.mrc", "README")],
    ],
)
def test_kinds(word, kind):
    for text, is_code in ((f"Mend {word} now", False), (f"Mend `{word}` now", True)):
        assert [(named.kind, named.is_code) for named in possible_paths(text)] == [(kind, is_code)]


def test_what_the_words_before_a_path_make_of_it():
    found = named_paths("Write a.py per b.md and docs/c.md, with a store (e.g., `src/d.py`), then e.py")
    assert [named.mention for named in found] == [
        Mention.PLAIN,
        Mention.SOURCE,
        Mention.SOURCE,
        Mention.EXAMPLE,
        Mention.PLAIN,
    ]
    assert [named.has_slash for named in found] == [False, False, True, True, False]


def test_a_path_is_found_whatever_surrounds_it():
    chance = random.Random(14)
    marks = ["  ", "``", "()", "\uff08\uff09", "「」", "“”", "''", "はを", "在中", "\u3000。", " ,", "[]", "<>"]
    for _ in range(500):
        folders = chance.choices(["src", "a-b", "x_y", ".github", "My.App", "v2"], k=chance.randint(0, 3))
        path = "/".join([*folders, chance.choice(["a.py", "b.test.ts", "C.java", "Makefile"])])
        opening, closing = chance.choice(marks)
        text = f"Mend {opening}{path}{closing} today"
        [named] = named_paths(text)
        assert (named.path, named.kind) == (path, PathKind.FILE)
        assert text[named.start : named.end].strip("`") == path


TREE = [
    *("README.md", "docs/guide.md", "tools/cli/src/services/old.ts", "tools/cli/src/index.ts"),
    *("apps/web/package.json", "apps/web/README.md", "apps/web/src/index.ts", "apps/web/specs/001-a/plan.md"),
]


@pytest.mark.parametrize(
    ("document", "project"),
    [
        ("apps/web/specs/001-a/tasks.md", "apps/web/"),
        ("apps/new/.kiro/specs/a/tasks.md", "apps/new/"),
        ("docs/specs/a/tasks.md", ""),
        ("openspec/changes/a/tasks.md", ""),
        ("/elsewhere/.kiro/specs/a/tasks.md", ""),
    ],
)
def test_a_documents_project(document, project):
    assert PathResolver(TREE, document).project == project


def test_paths_start_at_the_project_unless_only_the_root_has_them():
    resolver = PathResolver(TREE, "apps/web/specs/001-a/tasks.md")
    assert resolver.placed("src/new.ts") == "apps/web/src/new.ts"
    assert resolver.placed("e2e/new.ts") == "apps/web/e2e/new.ts"
    assert resolver.placed("apps/web/src/new.ts") == "apps/web/src/new.ts"
    assert resolver.placed("docs/new.md") == "docs/new.md"
    assert resolver.existing("README.md") == ["apps/web/README.md"]
    assert resolver.existing("index.ts") == ["apps/web/src/index.ts"]
    assert resolver.existing("plan.md") == ["apps/web/specs/001-a/plan.md"]


def test_a_path_may_leave_out_the_folders_above_it():
    resolver = PathResolver(TREE, "tasks.md")
    assert resolver.existing("index.ts") == ["apps/web/src/index.ts", "tools/cli/src/index.ts"]
    assert resolver.existing("src/services") == ["tools/cli/src/services/"]
    assert resolver.existing("ices/old.ts") == []
    assert resolver.placed("src/services/new.ts") == "tools/cli/src/services/new.ts"
    assert resolver.placed("src/new.ts") == "src/new.ts"
    assert PathResolver(["src/ui/a.ts"], "tasks.md").placed("ui/new/b.ts") == "src/ui/new/b.ts"


def test_one_resolver_serves_several_documents():
    at_the_root = PathResolver(TREE, "tasks.md")
    in_a_project = at_the_root.for_document("apps/web/specs/001-a/tasks.md")
    assert [len(one.existing("index.ts")) for one in (in_a_project, at_the_root)] == [1, 2]

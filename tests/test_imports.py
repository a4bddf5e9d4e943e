"""Any module can be the first that is imported. Other tests import them all, in one order, before a command runs."""

import subprocess
import sys

# It imports everything once and forgets the package, so that each fork pays for no library.
EACH_ALONE = """
import contextlib, gc, importlib, os, pkgutil, sys

top = sys.argv[1]
found = pkgutil.walk_packages(importlib.import_module(top).__path__, f"{top}.")
names = [module.name for module in found if not module.name.endswith("__main__")]
for name in names:
    with contextlib.suppress(Exception):
        importlib.import_module(name)
for name in [name for name in sys.modules if name.partition(".")[0] == top]:
    del sys.modules[name]
gc.disable()
for name in names:
    if os.fork() == 0:
        try:
            importlib.import_module(name)
        except BaseException as error:
            print(name, repr(error), file=sys.stderr, flush=True)
        else:
            print(name, flush=True)
        os._exit(0)
    os.wait()
"""


def import_each(package, cwd):
    """The modules that can be imported first, and a line for each that cannot."""
    done = subprocess.run(
        [sys.executable, "-c", EACH_ALONE, package], cwd=cwd, capture_output=True, text=True, check=True
    )
    return done.stdout.split(), done.stderr.splitlines()


def test_every_module_can_be_imported_first(tmp_path):
    imported, faults = import_each("gitloop", tmp_path)
    assert faults == []
    assert {"gitloop.hooks", "gitloop.trust.edits.merging"} <= set(imported)


def test_a_module_that_needs_another_to_come_first_is_found(tmp_path):
    package = tmp_path / "ordered"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "a.py").write_text("A = 1\nfrom ordered.b import B\n")
    (package / "b.py").write_text("from ordered.a import A\nB = 2\n")
    imported, (fault,) = import_each("ordered", tmp_path)
    assert imported == ["ordered.a"] and fault.startswith("ordered.b ImportError")

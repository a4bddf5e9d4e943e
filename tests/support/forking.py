"""Runs gitloop's real entry point in a fork of the test process.

It is a process of its own, with its own environment, folder and streams, and its hooks start the installed program.
Only Python's imports are spared, which are most of a short command's time.
"""

import gc
import importlib
import os
import pkgutil
import signal
import sys
import traceback
from functools import cache
from tempfile import TemporaryFile

import gitloop
from gitloop.cli import main


@cache
def _import_everything():
    for module in pkgutil.walk_packages(gitloop.__path__, "gitloop."):
        if module.name != "gitloop.__main__":
            importlib.import_module(module.name)
    gc.freeze()


def run_forked(args, cwd, env, stdin):
    """The exit status, and both streams as bytes."""
    _import_everything()
    with TemporaryFile() as source, TemporaryFile() as out, TemporaryFile() as err:
        source.write(stdin)
        source.seek(0)
        if (child := os.fork()) == 0:
            _be_gitloop(args, cwd, env, (source, out, err))
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        out.seek(0)
        err.seek(0)
        return code, out.read(), err.read()


def _be_gitloop(args, cwd, env, streams):
    code = 1
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream.fileno(), number)
        sys.stdin, sys.stdout, sys.stderr = (os.fdopen(n, mode, encoding="utf-8") for n, mode in enumerate("rww"))
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        sys.argv = ["gitloop", *args]
        signal.alarm(300)
        code = main()
    except SystemExit as leaving:
        code = leaving.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)

import subprocess
import sys
from pathlib import Path

import pytest

from demo.acts import ACTS
from demo.stage import Stage, Surprise

ROOT = Path(__file__).parents[1]


def test_the_demo_plays_every_act_and_lands_the_approved_code(tmp_path):
    command = [sys.executable, "-m", "demo", "--keep", tmp_path / "kept"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("\n=== ") == len(ACTS)
    assert (tmp_path / "kept/shop/auth.py").read_text().endswith("failures >= 5\n")
    assert "raise ValueError" in (tmp_path / "kept/shop/prices.py").read_text()


def test_a_step_that_does_not_end_as_told_stops_the_demo(tmp_path):
    stage = Stage(tmp_path)
    with pytest.raises(Surprise, match="exited with 0, not 1"):
        stage.agent("true", status=1)
    with pytest.raises(Surprise, match="did not say `refused`"):
        stage.agent("echo fine", says="refused")

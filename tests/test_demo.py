import subprocess
import sys
from pathlib import Path

import pytest

from demo.acts import ACTS
from demo.stage import Stage, Surprise

ROOT = Path(__file__).parents[1]


def demo(*arguments):
    done = subprocess.run([sys.executable, "-m", "demo", *arguments], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_main_story_is_short_and_the_readme_quotes_it():
    told = demo()
    assert told.count("\n") < 100
    assert (ROOT / "README.md").read_text().partition("## What is refused")[2].split("```\n")[1] in told


def test_an_act_is_shown_alone():
    told = demo("early-code")
    assert told.startswith("\n=== 2. Code is refused") and told.count("\n=== ") == 1


def test_the_demo_plays_every_act_and_lands_the_approved_code(tmp_path):
    assert demo("--all", "--keep", tmp_path / "kept").count("\n=== ") == len(ACTS)
    assert (tmp_path / "kept/shop/auth.py").read_text().endswith("failures >= 5\n")
    assert "raise ValueError" in (tmp_path / "kept/shop/prices.py").read_text()


def test_a_step_that_does_not_end_as_told_stops_the_demo(tmp_path):
    stage = Stage(tmp_path)
    with pytest.raises(Surprise, match="exited with 0, not 1"):
        stage.agent("true", status=1)
    with pytest.raises(Surprise, match="did not say `refused`"):
        stage.agent("echo fine", says="refused")

"""For `uninstall`: forgets each run that is over, once its worktrees have gone."""

import os
import shutil

from gitloop.batch import runs
from gitloop.batch.landing.clean import clean_worktrees
from gitloop.batch.runs import BatchRun
from gitloop.errors import GitloopError, as_command
from gitloop.git.repository import Repository
from gitloop.install.removal import Kept, Removal
from gitloop.trust.policy import Policy


def forget_runs(repo: Repository, policy: Policy) -> Removal:
    """Fails if one is running. A ledger that cannot be read is kept."""
    done, folder = Removal([], []), runs.runs_folder(repo)
    for run_id in runs.run_ids(repo):
        try:
            with runs.holding_run(runs.read_run(repo, run_id)) as run:
                done.add(_forget(run, policy))
        except GitloopError as error:
            if error.finding.rule == "busy":
                raise
            done.kept.append(Kept(str(folder / f"run-{run_id}.json"), error.finding.message))
    if folder.is_dir() and not runs.run_ids(repo):
        (folder / "seen").unlink(missing_ok=True)
        done.kept.extend(Kept(str(path), "it may be a batch's, whose ledger is missing") for path in folder.iterdir())
    return done


def _forget(run: BatchRun, policy: Policy) -> Removal:
    done, ledger = Removal([], []), f"{run.folder}.json"
    for worktree, why_kept in clean_worktrees(run, policy).items():
        if why_kept:
            done.kept.append(Kept(worktree, why_kept))
        else:
            done.removed.append(worktree)
    if not run.ledger.finished:
        resume = as_command("gitloop", "batch", "resume", run.id)
        done.kept.append(Kept(ledger, f"this batch is unfinished ({runs.tally(run.ledger)}); {resume} goes on with it"))
    elif done.kept:
        done.kept.append(Kept(ledger, "`gitloop batch clean` needs it for the worktrees that are kept"))
    else:
        os.unlink(ledger)
        shutil.rmtree(run.folder)
        done.removed.append(f"the batch {run.id}, which is finished")
    return done

"""Against a real Slurm. The tests that disturb a node run only on a cluster that is this one machine."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from seqkit.jobs import files
from seqkit.jobs.scheduler import Scheduler
from tests.jobs.watching import slurm_answers, until

pytestmark = pytest.mark.skipif(not slurm_answers(), reason="needs a Slurm cluster: sinfo does not answer")
# The quotes keep JOB from being replaced in the variable's name.
LINGER = ["printenv", "SLURM_J''OB_ID", ">new.JOB;", "mv", "new.JOB", "id.JOB;", "sleep", "200"]


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    (here := tmp_path / "a b'%a$(x)").mkdir()
    monkeypatch.chdir(here)


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


@contextmanager
def running(*arguments):
    command = [sys.executable, "-m", "seqkit", "run", "--slurm", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as runner:
        try:
            yield runner
        finally:
            runner.terminate()


def job_id(job):
    until(Path(f"id.{job}").exists)
    return Path(f"id.{job}").read_text().strip()


def test_a_kaldi_line_runs_in_several_arrays_under_a_configuration(seqkit, monkeypatch):
    assert Scheduler("any").largest_array() > 2
    monkeypatch.setattr(Scheduler, "largest_array", lambda _: 2)
    monkeypatch.setenv("SEQKIT_THREADS", "9")
    Path("q.conf").write_text("command sbatch --export=PATH\noption label=* --export=PATH,LABEL=$0\n")
    Path("path.sh").write_text("export FROM_PATH=yes\n")
    line = ["echo", "a JOB $LABEL $FROM_PATH $SEQKIT_THREADS", "|", "tr", "a", "b"]
    options = ["--config", "q.conf", "--label", "x", "--mem", "100M", "--num-threads", "1", "--time", "5"]
    seqkit("run", "--slurm", *options, "JOB=5001:5003", "log/JOB.log", *line)
    assert sorted(os.listdir("log")) == ["5001.log", "5002.log", "5003.log"]
    for job in range(5001, 5004):
        assert f"\nb {job} x yes 1\n" in Path(f"log/{job}.log").read_text()


def test_a_failure_is_shown_and_not_retried_though_squeue_hiccups(seqkit, tmp_path, monkeypatch):
    (flaky := tmp_path / "squeue").write_text(
        f'#!/bin/sh\nmkdir asked 2>/dev/null && echo timed out >&2 && exit 1\nexec {shutil.which("squeue")} "$@"\n'
    )
    flaky.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("SQUEUE_PARTITION", "another")
    line = ["echo", "JOB", ">>ran;", "exit", "$((JOB==2?7:0))"]
    err = seqkit("run", "--slurm", "--max-jobs-run", "1", "JOB=1:2", "JOB.log", *line, status=1).err
    assert "will be asked again: timed out" in err
    assert "1 of 2 jobs failed.\njob 2 failed with status 7. 2.log ends" in err
    assert sorted(Path("ran").read_text().split()) == ["1", "2"]


def test_a_refused_submission_gives_slurms_reason(seqkit):
    assert "nowhere" in seqkit("run", "--slurm", "--partition", "nowhere", "a.log", "true", status=1).err
    assert not os.listdir()


@pytest.mark.process
def test_cancelled_jobs_are_not_retried():
    with running("--max-jobs-run", "1", "JOB=1:3", "JOB.log", *LINGER) as runner:
        ask("scancel", ask("squeue", "--noheader", "--format=%F", "--jobs", job_id(1)).split()[0])
        err = runner.communicate()[1]
    assert runner.returncode == 1
    assert err.count("was cancelled") == 3
    assert "again" not in err


def test_a_job_cancelled_before_it_starts_is_reported(seqkit, monkeypatch):
    monkeypatch.setattr(files, "NFS_DELAY", 0)
    submit = Scheduler.submit

    def submit_and_cancel(self, command, *rest, **options):
        array = submit(self, [*command, "--hold"], *rest, **options)
        ask("scancel", f"{array}_0")
        ask("scontrol", "release", array)
        return array

    monkeypatch.setattr(Scheduler, "submit", submit_and_cancel)
    Path("1.log").write_text("an earlier run\n")
    err = seqkit("run", "--slurm", "JOB=1:2", "JOB.log", "true", status=1).err
    assert "1 of 2 jobs failed.\njob 1 was cancelled. It left no log" in err


@pytest.mark.process
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_jobs_are_cancelled_when_the_runner_ends(number):
    with running("--max-jobs-run", "1", "JOB=1:3", "JOB.log", *LINGER) as runner:
        name = ask("squeue", "--noheader", "--format=%j", "--jobs", job_id(1))
        runner.send_signal(number)
    until(lambda: not ask("squeue", "--noheader", "--name", name))
    assert not Path("id.3").exists()


@pytest.mark.process
def test_running_out_of_time_is_named():
    with running("--time", "5", "JOB=1", "JOB.log", *LINGER) as runner:
        ask("scontrol", "update", f"JobId={job_id(1)}", "EndTime=now+3")
        assert "ran out of time; raise --time" in runner.communicate()[1]


@pytest.mark.process
def test_a_job_whose_node_dies_runs_again():
    node = ask("sinfo", "--noheader", "--format=%N")
    if node != socket.gethostname().partition(".")[0] or os.getuid() or ask("squeue", "--noheader", "--states=PD,R"):
        pytest.skip("takes a node down, so needs root on an idle cluster of this machine alone")
    with running("JOB=1", "JOB.log", "test", "-e", "id.1", "&&", "exit;", *LINGER) as runner:
        job_id(1)
        ask("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=test")
        ask("scontrol", "update", f"NodeName={node}", "State=RESUME")
        assert "job 1 lost its node; submitting it again (1 of 3)" in runner.communicate()[1]
    assert runner.returncode == 0

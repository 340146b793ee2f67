import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.jobs.local import share_cores
from seqkit.jobs.request import UsageError, parse
from tests.jobs.watching import is_running, until


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def printed(log):
    return [line for line in Path(log).read_text().splitlines() if not line.startswith("#")]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (["echo", "JOB", "aJOBb"], ["7 a7b"]),
        (["echo", "abc", "|", "tr", "a", "x"], ["xbc"]),
        (["printf", "'<%s>\\n'", "ark:gunzip -c JOB.gz|", ""], ["<ark:gunzip -c 7.gz|>", "<>"]),
        (["echo", 'say "$HOME"'], ['say "$HOME"']),
        (["echo", "sum $((JOB + 1))", "$[JOB*2]"], ["sum 8 14"]),
        (["echo", "a", ">&2", "&&", "cat", "&&", "echo", "--help", "-h", "--config=x"], ["a", "--help -h --config=x"]),
        (["false", "|", "echo", "[$job$line$log$1]"], ["[]"]),
        (["echo", *["x" * 1000] * 200, "|", "wc", "-w", "|", "xargs"], ["200"]),
    ],
)
def test_words_are_quoted_as_run_pl_quotes_them(seqkit, command, expected):
    seqkit("run", "JOB=7", "new/JOB.log", *command)
    assert printed("new/7.log") == expected


def test_log_has_the_header_and_footer_that_kaldi_scripts_read(seqkit):
    Path("a.log").write_text("an earlier run\n")
    seqkit("run", "a.log", "echo", "a b")
    assert re.fullmatch(
        r'# echo "a b" \n# Started at .+\n#\na b\n# Accounting: time=\d+ threads=\d+\n'
        r"# Ended \(code 0\) at .+, elapsed time \d+ seconds\n",
        Path("a.log").read_text(),
    )


def test_a_logs_path_stays_text(seqkit):
    seqkit("run", "N=1:2", "a b/'$(touch x)\"&N.log", "echo", "N")
    assert printed("a b/'$(touch x)\"&2.log") == ["2"]
    assert not Path("x").exists()


def test_queue_options_are_tolerated_on_either_side_of_the_range(seqkit):
    before = ["-hold_jid", "3", "-V", "-pe", "smp", "1", "--mem=2G", "--config", "absent.conf", "-sync", "y"]
    seqkit("run", *before, "JOB=2:3", "--gpu", "0", "-l", "arch=*64", "JOB.log", "echo", "JOB")
    assert printed("2.log") + printed("3.log") == ["2", "3"]


def test_all_jobs_run_and_the_failed_ones_are_shown(seqkit):
    line = ["echo", "said-JOB;", "case", "JOB", "in", "1)", "exit", "3;;", "2)", "kill", "-9", "$BASHPID;;", "esac"]
    err = seqkit("run", "JOB=1:3", "JOB.log", *line, status=1).err
    assert "2 of 3 jobs failed" in err
    assert "job 1 failed with status 3" in err
    assert "job 2 was killed, most likely for want of memory" in err
    assert "    said-1\n" in err
    assert "said-3" not in err
    assert printed("3.log") == ["said-3"]


def test_a_log_that_cannot_be_written_fails_the_job(seqkit):
    Path("file").touch()
    assert "It left no log" in seqkit("run", "file/a.log", "touch", "ran", status=1).err
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "line",
    ["", "a.log", "JOB=0:2 JOB.log x", "JOB=3:2 JOB.log x", "JOB=1: JOB.log x", "JOB=1:2 a.log x", "--mem",
     "--num-threads 0 a.log x", "--max-jobs-run x a.log x", "JOB=1:99999999999 JOB.log x", "--mem --slurm a.log x"],
)  # fmt: skip
def test_bad_usage(seqkit, line):
    assert "Error" in seqkit("run", *line.split(), status=2).err


@given(st.lists(st.sampled_from(["--slurm", "--gpu", "-pe", "-tc", "-", "--", "J=1:2", "J=²", "J", "1", "", "a b"])))
def test_any_arguments_give_a_request_or_a_usage_error(arguments):
    try:
        request = parse(arguments)
    except UsageError:
        return
    assert len({request.log_of(job) for job in request.jobs}) == len(request.jobs) > 0


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("J=1:2", (2, 4)),
        ("J=1:20", (8, 1)),
        ("J=1:20 --num-threads 3", (2, 3)),
        ("J=1:20 --num-threads 16", (1, 8)),
        ("--max-jobs-run 2 J=1:20 --max-jobs-run 10", (2, 4)),
    ],
)
def test_eight_cores_are_shared_out(options, expected):
    assert share_cores(parse([*options.split(), "J.log", "true"]), 8) == expected


def test_jobs_keep_to_the_limit_and_learn_their_share(seqkit, monkeypatch):
    monkeypatch.setenv("SEQKIT_THREADS", "6")
    line = ["mkdir", "busy", "&&", "sleep", "0.05", "&&", "rmdir", "busy", "&&", "echo", "$SEQKIT_THREADS"]
    seqkit("run", "--max-jobs-run", "1", "JOB=1:3", "JOB.log", *line)
    assert printed("3.log") == ["6"]


@pytest.mark.process
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_jobs_and_their_children_end_with_the_runner(number):
    line = ["sleep", "100", "&", "echo", "$!", ">new", "&&", "mv", "new", "pid.JOB;", "wait"]
    command = [sys.executable, "-m", "seqkit", "run", "--max-jobs-run", "1", "JOB=1:2", "JOB.log", *line]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as runner:
        until(Path("pid.1").exists)
        runner.send_signal(number)
    assert runner.returncode in (128 + number, -number)
    until(lambda: not is_running(int(Path("pid.1").read_text())))
    assert not Path("2.log").exists()

import errno
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest

from seqkit import __version__
from seqkit.cli.common import single
from seqkit.cli.main import COMMANDS
from seqkit.errors import InputError
from seqkit.native import threads
from tests.jobs.watching import until

FAILURES = {
    "input": (InputError("text:3: no words"), "text:3: no words"),
    "disk": (OSError(errno.ENOSPC, "No space left", "out.ark"), "out.ark: No space left"),
    "memory": (MemoryError(), "out of memory; give the job more, or split its input"),
}


@pytest.fixture
def trial(seqkit, monkeypatch):
    """Runs a command that prints the values of its options."""
    app = single()

    @app.command()
    def show(name: str, use_energy: bool = True, num_ceps: int = 13, weight: list[float] | None = None):
        if name in FAILURES:
            raise FAILURES[name][0]
        print(json.dumps([name, use_energy, num_ceps, threads.count()]))

    monkeypatch.setitem(COMMANDS, "trial", "")
    monkeypatch.setitem(sys.modules, "seqkit.cli.trial", SimpleNamespace(app=app))
    monkeypatch.setenv("SEQKIT_THREADS", "5")
    return lambda *args, **options: seqkit("trial", *args, **options)


def test_version_and_usage(seqkit, trial):
    assert seqkit("--version").out == f"seqkit {__version__}\n"
    assert "Commands:" in seqkit(status=2).err
    assert "no command 'nothing'" in seqkit("nothing", status=2).err
    for args in ([], ["x", "--num-ceps=many"], ["x", "--num-threads=0"], ["x", "--use-energy=maybe"]):
        assert "Error: " in trial(*args, status=2).err


@pytest.mark.parametrize("name", FAILURES)
def test_bad_input_gives_one_line_and_status_1(trial, name):
    assert trial(name, status=1)[1:] == ("", f"seqkit trial: error: {FAILURES[name][1]}\n")


@pytest.mark.parametrize(
    ("option", "value"),
    [("--use-energy=false", False), ("--use_energy=F", False), ("--use-energy=true", True), ("--no-use-energy", False)],
)
def test_kaldis_booleans(trial, option, value):
    assert json.loads(trial(option, "x").out)[1] is value


@pytest.mark.parametrize("option", ["--weight=nan", "--weight=-inf", "--weight=1e300", f"--num-ceps={2**63}"])
def test_numbers_that_nothing_can_compute_with_are_refused(trial, option):
    assert option.partition("=")[0] in trial("--weight=1", option, "x", status=2).err


def test_what_kaldis_scripts_pass_to_every_program(trial, tmp_path):
    (tmp_path / "conf").write_text("--num-ceps=20.0\n--print-args=false\n")
    assert json.loads(trial("--verbose=2", "--config", tmp_path / "conf", "x").out)[2] == 20


def test_the_command_line_overrides_a_config_file(trial, tmp_path):
    config = tmp_path / "mfcc.conf"
    config.write_bytes(b"\xef\xbb\xbf--use_energy=false # why\r\n\r\n# more\r\n--num-ceps = 20\r\n--num-threads=2")
    assert json.loads(trial("--config", config, "x").out) == ["x", False, 20, 2]
    assert json.loads(trial("--num-ceps=7", "--use-energy", f"--config={config}", "x").out) == ["x", True, 7, 2]
    assert json.loads(trial("--", "--config=a_b").out) == ["--config=a_b", True, 13, 5]


def test_a_bad_config_file_is_named(trial, tmp_path):
    assert "No such file" in trial("--config", tmp_path / "c", "x", status=1).err
    (tmp_path / "c").write_text("\n--num-seps=3\n")
    assert "c:2: '--num-seps=3' is not one of" in trial("--config", tmp_path / "c", "x", status=1).err


@pytest.mark.process
@pytest.mark.parametrize("name", COMMANDS)
def test_help_imports_nothing_heavy(name):
    program = f"""
import importlib, sys
from seqkit.cli.main import main
assert main(["{name}", "--help"]) == 0
import typer
for verb in getattr(typer.main.get_command(importlib.import_module("seqkit.cli.{name}").app), "commands", ()):
    assert main(["{name}", verb, "--help"]) == 0
assert not (heavy := {{"numpy", "numba", "rich"}} & set(sys.modules)), heavy
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert f"Usage: seqkit {name}" in done.stdout


@pytest.mark.process
@pytest.mark.parametrize("args", [["--help"], ["feats", "deltas", "ark:-", "ark,t:-"]])
def test_a_closed_pipe_ends_the_command_quietly(args):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "seqkit", *args]
    done = subprocess.run(command, input=b"a [\n 1 2 ]\n", stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode != 0
    assert b"Error" not in done.stderr
    assert b"error" not in done.stderr


@pytest.mark.process
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_command_leaves_the_earlier_output(tmp_path, number):
    (out := tmp_path / "out.ark").write_text("earlier")
    os.mkfifo(fifo := tmp_path / "fifo")

    def open_once_it_is_read():
        assert process.poll() is None
        with suppress(OSError):
            return open(os.open(fifo, os.O_WRONLY | os.O_NONBLOCK), "wb")

    with (
        subprocess.Popen(
            [sys.executable, "-m", "seqkit", "feats", "deltas", f"ark:{fifo}", f"ark:{out}"],
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
        until(open_once_it_is_read),
    ):
        process.send_signal(number)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode in (128 + number, -number)
    assert out.read_text() == "earlier"
    assert sorted(os.listdir(tmp_path)) == ["fifo", "out.ark"]

import importlib
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import seqkit
from seqkit.errors import InputError, UtteranceError
from seqkit.io.models import write_model
from seqkit.jobs import files
from seqkit.pipelines import payloads, worker
from seqkit.pipelines.dispatch import deal
from seqkit.pipelines.shards import Shards
from tests.jobs.watching import is_running, slurm_answers, until

AWKWARD = "a b 'c\" $(touch ran) JOB %a é"
# As careless as Kaldi's: JOB is replaced everywhere, nothing is quoted, and only the PATH is passed on.
SITE_QUEUE = """#!/usr/bin/env bash
shift 2; last=${1##*:} log=$2; shift 2; line="$*" status=0
for ((n = 1; n <= last; n++)); do
  env -i PATH="$PATH" bash -c "cd /; ( ${line//JOB/$n} ) >${log//JOB/$n} 2>&1" || status=1
done
exit $status
"""


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    """`seqkit.trial_tasks`, in a copy of the package made of links. Jobs find it by the caller's `sys.path`."""
    package = tmp_path_factory.mktemp("grafted") / AWKWARD / "seqkit"
    package.mkdir(parents=True)
    for path in (*Path(seqkit.__file__).parent.iterdir(), Path(__file__).with_name("trial_tasks.py")):
        (package / path.name).symlink_to(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(package.parent)
        patch.setattr(seqkit, "__path__", [*seqkit.__path__, str(package)])
        yield importlib.import_module("seqkit.trial_tasks")


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("queue.pl").write_text(SITE_QUEUE)
    Path("queue.pl").chmod(0o755)
    return tmp_path


@pytest.fixture(scope="module")
def round_trip(tmp_path_factory):
    path = tmp_path_factory.mktemp("payloads") / "payload"

    def run(value):
        payloads.write_payload(path, value)
        return payloads.read_payload(path)

    return run


LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary() | st.just(Path("a/\udcff"))


@given(st.recursive(LEAVES, lambda v: st.lists(v) | st.tuples(v, v) | st.dictionaries(st.text(), v), max_leaves=10))
def test_plain_values_come_back_the_same(round_trip, value):
    assert repr(round_trip(value)) == repr(value)


@given(arrays.arrays(arrays.nested_dtypes(max_leaves=3), arrays.array_shapes(min_dims=0, min_side=0)), st.booleans())
def test_arrays_come_back_the_same(round_trip, array, writable):
    array.flags.writeable = writable
    back = round_trip(array.T)
    assert (back.dtype, back.shape, back.tobytes()) == (array.dtype, array.T.shape, array.T.tobytes())
    assert back.flags.writeable == writable
    assert back.flags.c_contiguous


def test_records_come_back_the_same(round_trip, tasks):
    aligned = np.zeros(2, np.dtype([("a", "i1"), ("b", "f8", (2,))], align=True))
    value = tasks.Pair(tasks.Options(2), [tasks.Colour.RED, np.float32(2), -math.inf, aligned])
    assert repr(round_trip(value)) == repr(value)


def test_large_read_only_arrays_are_mapped(round_trip):
    small, large = (np.frombuffer(bytes(size), np.float32) for size in (64, payloads.MAPPED_BYTES))
    small, large = round_trip([small, large])
    assert small.base.flags.owndata
    assert small.ctypes.data % 64 == 0
    assert not large.base.flags.owndata


def test_other_values_are_refused(round_trip, tasks):
    for value in ({1}, len, tasks.Mutable(1), np.array([None]), sys.version_info):
        with pytest.raises(TypeError, match="cannot go"):
            round_trip(value)


@pytest.mark.parametrize(
    "name", ["os:system", "seqkit.pipelines.worker:Path", "seqkit.errors:Tally", "seqkit.__main__:x"]
)
def test_a_file_can_name_only_our_records(tmp_path, name):
    write_model(tmp_path / "f", payloads.KIND, 1, {"value": ["record", name, {}]}, {})
    with pytest.raises(InputError, match="not a record"):
        payloads.read_payload(tmp_path / "f")


def test_a_job_runs_only_marked_tasks(tmp_path, tasks):
    payloads.write_payload(tmp_path / "plan", worker.Plan("seqkit.trial_tasks:unmarked", None, [], 1))
    payloads.write_payload(tmp_path / "items.1", [(0, None)])
    with pytest.raises(InputError, match="not a task"):
        worker.run_job(tmp_path, 1)


@given(st.lists(st.integers(0, 100), min_size=1), st.integers(1, 9))
def test_jobs_differ_by_no_more_than_one_item(weights, jobs):
    hands = deal(weights, jobs)
    loads = [sum(weights[index] for index in hand) for hand in hands]
    assert sorted(index for hand in hands for index in hand) == list(range(len(weights)))
    assert len(hands) == min(jobs, len(weights))
    assert all(hands)
    assert max(loads) - min(loads) <= max(weights)


def test_one_local_job_serialises_nothing():
    thing = object()
    assert list(Shards().map(lambda shared, item: (shared, item), thing, [1, 2])) == [(thing, 1), (thing, 2)]
    program = "import sys, seqkit.pipelines.shards; sys.exit(bool({'numpy', 'subprocess'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.process
@pytest.mark.parametrize("cmd", [None, "./queue.pl --mem 1G", "seqkit run --slurm --mem 500M"])
def test_results_and_warnings_come_in_order_from_any_folder(tasks, here, caplog, cmd):
    if "--slurm" in str(cmd) and not slurm_answers():
        pytest.skip("needs a Slurm cluster: sinfo does not answer")
    items = ["slow", AWKWARD, "c", "d", "e"]
    assert list(Shards(2, cmd, here / AWKWARD).map(tasks.act, None, items, [1, 1, 5, 1, 1])) == items
    assert caplog.messages == [f"about {item}" for item in items]
    assert sorted(path.name for path in here.rglob("*")) == [AWKWARD, "queue.pl"]


@pytest.mark.process
@pytest.mark.parametrize("cmd", [None, "./queue.pl --mem 1G"])
def test_jobs_share_the_cores_and_the_working_directory(tasks, here, monkeypatch, cmd):
    monkeypatch.setenv("SEQKIT_THREADS", "6")
    pids, threads, folders = zip(*Shards(2, cmd).map(tasks.surroundings, None, [0] * 3, [1, 2, 1]), strict=True)
    assert pids[0] == pids[2] != pids[1]
    assert (set(threads), set(folders)) == ({3}, {os.getcwd()})


@pytest.mark.process
@pytest.mark.parametrize(("item", "kind"), [("bad input", InputError), ("bad utterance", UtteranceError)])
def test_an_input_error_is_raised_at_its_item(tasks, here, item, kind):
    results = Shards(2, folder=here).map(tasks.act, None, ["a", item, "b", "c"])
    assert next(results) == "a"
    with pytest.raises(InputError, match=r"^(text:3: a bad line|too short)$") as caught:
        next(results)
    assert caught.type is kind


@pytest.mark.process
@pytest.mark.parametrize(
    ("cmd", "message"),
    [
        (None, "ZeroDivisionError: a fault of ours"),
        ("./queue.pl --mem 1G", "ZeroDivisionError: a fault of ours"),
        ("true", "left no result"),
        ("./absent.pl", "cannot start './absent.pl'"),
        ("seqkit run --num-threads x", "give a whole number"),
    ],
)
def test_other_failures_say_what_happened(tasks, here, monkeypatch, cmd, message):
    monkeypatch.setattr(files, "NFS_DELAY", 0.1)
    with pytest.raises(InputError, match=message):
        list(Shards(2, cmd, here).map(tasks.act, None, ["crash"]))


@pytest.mark.process
def test_results_may_appear_late(tasks, here):
    Path("late.sh").write_text('(sleep 0.3; ./queue.pl --mem 1G "$@") &\n')
    assert list(Shards(1, "sh late.sh").map(tasks.pair, 1, [2])) == [tasks.Pair(1, 2)]


@pytest.mark.process
def test_a_killed_caller_leaves_no_jobs_and_the_next_call_clears_up(tasks, here):
    program = (
        f"import sys; sys.path[:] = {sys.path!a}; from pathlib import Path; from seqkit.trial_tasks import linger;"
        "from seqkit.pipelines.shards import Shards; list(Shards(2, None, Path('a b')).map(linger, Path(), [0]))"
    )
    shards = Shards(2, None, Path("a b"))
    with subprocess.Popen([sys.executable, "-c", program]) as caller:
        until(Path("pid.0").exists)
        assert list(shards.map(tasks.act, None, ["a"])) == ["a"]
        assert len(os.listdir("a b")) == 1  # a live call's folder is left alone
        caller.kill()
    until(lambda: not is_running(int(Path("pid.0").read_text())))
    assert list(shards.map(tasks.act, None, ["b"])) == ["b"]
    assert not list(here.rglob(".seqkit*"))

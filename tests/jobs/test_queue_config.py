from pathlib import Path

import pytest

from seqkit.errors import InputError
from seqkit.jobs.queue_config import submission
from seqkit.jobs.request import parse

CONFIG = """# A site's rules
command sbatch --export=PATH
option mem=* --mem-per-cpu $0
option mem=0   # nothing
default gpu=0
option gpu=0 -p cpu
option gpu=* -p gpu --gres=gpu:$0
option node_kind=* --constraint "$0"
"""


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("conf").mkdir()


def command(options):
    return " ".join(submission(parse([*options.split(), "a.log", "true"])).command)


def test_without_a_configuration():
    assert command("--mem 1G --mem 4G --num-threads 2 --gpu 0 --time 5 --account a -C x") == (
        "sbatch --mem=4G --cpus-per-task=2 --time=5 --account=a -C x"
    )


@pytest.mark.parametrize("text", [CONFIG, "\ufeff" + CONFIG.replace("\n", "\r\n\r\n").replace(" ", "\t").strip()])
def test_a_configuration_is_honoured(text):
    Path("conf/slurm.conf").write_text(text, encoding="utf-8")
    assert command("--mem 0") == "sbatch --export=PATH -p cpu"
    assert command("--gpu 2 --mem 4G") == "sbatch --export=PATH -p gpu --gres=gpu:2 --mem-per-cpu 4G"
    assert command("--partition big --node-kind a|b") == "sbatch --export=PATH -p cpu --constraint a|b --partition=big"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\noption mem\n", "q.conf:2: expected"),
        ("command 'sbatch", "q.conf:1"),
        ("command qsub", "not for Slurm"),
        ("", "does not say"),
    ],
)
def test_a_bad_configuration_is_refused(text, message):
    Path("q.conf").write_text(text)
    with pytest.raises(InputError, match=message):
        command("--config q.conf")


def test_an_option_without_a_rule_is_refused():
    with pytest.raises(InputError, match="no rule for '--memory 4G'"):
        command("--memory 4G")

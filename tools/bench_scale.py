"""How training grows with the data and the cores: a corpus, and the same ten times over under new keys.

    python tools/bench_scale.py DATA LEXICON PREVIOUS [--num-iters 35]

DATA needs wav.scp, text and utt2spk. Triphones of one size are trained from PREVIOUS on each. Private memory leaves out
the frames, which are mapped from a file, and is sampled from Linux's /proc.
"""

import argparse
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

from measure import SEQKIT, measure, print_table

from seqkit.corpus.datadir import DataDir, read_data_dir


def repeated(data, copies):
    def renamed(table, values=False):
        return {
            f"{n}-{key}": f"{n}-{value}" if values else value for n in range(copies) for key, value in table.items()
        }

    audio = {entry.key: entry.value for entry in data.audio_entries()}
    return DataDir.of_files(renamed(audio), renamed(data.speaker, values=True), renamed(data.text))


def with_private_memory(command, pid_file):
    """The command's cost, and the most anonymous memory that it held, in MB."""
    peak = 0.0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(measure, ["sh", "-c", 'echo $$ >"$0" && exec "$@"', pid_file, *command])
        while wait([running], timeout=0.1).not_done:
            with suppress(OSError, TypeError):  # it has not yet started, or has just ended
                status = Path("/proc", pid_file.read_text().strip(), "status").read_text()
                peak = max(peak, int(re.search(r"RssAnon:\s*(\d+)", status)[1]) / 1024)
    return running.result(), peak


def run(folder, options):
    rows = []
    for copies, threads in ((1, 2), (10, 2), (10, 1)):
        data = folder / f"data{copies}"
        if not data.exists():
            repeated(read_data_dir(options.data), copies).write(data)
            measure([*SEQKIT, "data", "features", data, data])
        hours = sum(map(int, (data / "utt2num_frames").read_text().split()[1::2])) / 360_000
        sizes = ["--leaves=2000", "--gaussians=15000", f"--num-iters={options.num_iters}", f"--num-threads={threads}"]
        command = [*SEQKIT, "hmm", "train-tied", *sizes, data, options.lexicon, options.previous, folder / "final.mdl"]
        cost, private = with_private_memory(command, folder / "pid")
        rows.append([hours, threads, cost.wall, cost.cpu, cost.wall / options.num_iters, private])
    print_table(["hours", "threads", "wall s", "CPU s", "wall s an iteration", "private MB"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for argument in ("data", "lexicon", "previous"):
        parser.add_argument(argument)
    parser.add_argument("--num-iters", type=int, default=35)
    with tempfile.TemporaryDirectory() as scratch:
        run(Path(scratch), parser.parse_args())

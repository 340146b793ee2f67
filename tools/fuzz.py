"""Fuzz seqkit's parsers with atheris (`pip install atheris`), with bounds checks in the kernels.

    python tools/fuzz.py WORK [TARGET...] [--seconds 10]

A parser may give a result or an InputError. Anything else is a finding: another exception, a warning from numpy, a NaN,
2 CPU seconds for one input, or 3 GB of memory. The shortest input for each goes to WORK/findings, and the exit status
is then 1. WORK also keeps each target's corpus, from which the next run goes on. fuzz_targets.py lists the targets.
"""

import argparse
import dataclasses
import importlib
import logging
import os
import random
import re
import resource
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from seqkit.errors import InputError

MAX_SECONDS, MAX_MEMORY, MAX_BYTES = 2, 3 << 30, 60_000

# What coverage would not lead to, as Python's own parsers of numbers and its regular expressions give none.
TEXTS = ["", "0", "-1", "nan", "inf", "-inf", "1e308", "1e-320", "1e39", "1e999", "2147483648", "9" * 20, "9" * 400]
TEXTS += ["9" * 5000, "²", "٣", "1_0", "\u2028", "\x85", "\x1c", "\ufeff", "\xa0", "İ", "\0", "\r", '"', "<s>", "</s>"]
WORDS = [*(n.to_bytes(4, "little") for n in (0, 1, 2**31 - 1, 2**31, 2**32 - 1, 0x7F800000, 0x7F7FFFFF, 0x7FC00000))]


def mutate(data, room, seed):
    """libFuzzer's own mutations, or else an awkward field, an awkward 32-bit word, or a piece many times over."""
    import atheris

    rng = random.Random(seed)
    choice, at = rng.random(), rng.randrange(len(data) + 1)
    if choice < 0.3 and (fields := list(re.finditer(rb"[-+]?[\d.]+|[A-Za-z]+", data[:2000]))):
        field = rng.choice(fields)
        return (data[: field.start()] + rng.choice(TEXTS).encode() + data[field.end() :])[:room]
    if choice < 0.4:
        return (data[:at] + rng.choice(WORDS)[:: rng.choice([1, -1])] + data[at + 4 :])[:room]
    if choice < 0.403:
        piece = data[at : at + rng.choice([1, 1, 2, 3, 8, 30])]
        return (data[:at] + piece * (room // 2 // max(len(piece), 1)) + data[at:])[:room]
    return atheris.Mutate(data[:2000], 2000)


def refuse_programs(event, _):
    """An audit hook. An scp value or a specifier may be a command, and none that the fuzzer makes up may run."""
    if event in ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn"):
        raise InputError("the fuzzer runs no commands")


def check_bounds(folder):
    """Kernels get bounds checks, and are kept in `folder`, so that only a first run compiles them."""
    os.environ |= {"SEQKIT_KERNELS": "checked", "SEQKIT_CACHE": str(folder), "SEQKIT_THREADS": "1"}
    from seqkit.native import cache, kernels

    def prepare(kernel, signature, args):
        left, _ = signal.setitimer(signal.ITIMER_PROF, 0)  # compiling is no hang
        try:
            return cache.entry(kernel, signature, kernels._widen(args))
        finally:
            signal.setitimer(signal.ITIMER_PROF, left)

    kernels.kernel._prepare = prepare


def check_numbers(result):
    """Read all of a result, and raise at a NaN."""
    if isinstance(result, float | np.ndarray):
        if np.asarray(result).dtype.kind == "f" and np.isnan(result).any():
            raise ArithmeticError("the result holds NaN")
    elif isinstance(result, dict) or dataclasses.is_dataclass(result):
        check_numbers(list((result if isinstance(result, dict) else vars(result)).values()))
    elif isinstance(result, list | tuple | Iterator):
        for part in result:
            check_numbers(part)


def time_out(*_):
    raise RuntimeError(f"more than {MAX_SECONDS} CPU seconds")


def attempt(target, path, data):
    """The exception that is a finding, if there is one."""
    path.write_bytes(data)
    signal.setitimer(signal.ITIMER_PROF, MAX_SECONDS)
    try:
        check_numbers(target.read(str(path)))
    except InputError:
        pass
    except Exception as error:
        return error
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return None


def fuzz(name, target, work, seconds):
    """Runs in a process of its own, and ends it."""
    import atheris

    corpus, path, shortest, runs = work / "corpus" / name, work / f"{name}{target.extension}", {}, 0
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds):
        (corpus / f"seed{number}").write_bytes(data := seed.encode() if isinstance(seed, str) else seed)
        path.write_bytes(data)
        check_numbers(target.read(str(path)))  # a seed must be sound
    deadline = time.process_time() + seconds

    def test(data):
        nonlocal runs
        if error := attempt(target, path, data):
            frames = traceback.extract_tb(error.__traceback__)
            place = next(
                (frame for frame in reversed(frames) if f"{os.sep}seqkit{os.sep}" in frame.filename), frames[0]
            )
            finding = work / "findings" / f"{name}-{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
            if finding not in shortest:
                print(f"{finding}: {str(error)[:100]!r}", flush=True)
            if len(data) < shortest.get(finding, np.inf):
                shortest[finding] = finding.write_bytes(data)
        runs += 1
        if time.process_time() > deadline:
            print(f"{name}: {runs} inputs, {len(shortest)} findings", flush=True)
            os._exit(bool(shortest))

    resource.setrlimit(resource.RLIMIT_CPU, (int(deadline) + 30,) * 2)  # no signal handler runs while a kernel hangs
    os.dup2(os.open(work / f"{name}.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    options = [f"-max_len={MAX_BYTES}", "-len_control=0", f"-artifact_prefix={work}/findings/{name}-", str(corpus)]
    atheris.Setup([sys.argv[0], *options], test, custom_mutator=mutate)
    atheris.Fuzz()


def main():
    import atheris

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--seconds", type=float, default=10, help="CPU time for each target")
    args = parser.parse_intermixed_args()
    (args.work / "findings").mkdir(parents=True, exist_ok=True)
    check_bounds(args.work / "kernels")
    sys.addaudithook(refuse_programs)
    signal.signal(signal.SIGPROF, time_out)
    resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    warnings.simplefilter("error", RuntimeWarning)
    logging.disable()
    targets = importlib.import_module("fuzz_targets").TARGETS
    if unknown := set(args.targets) - set(targets):
        parser.error(f"there is no target {unknown.pop()}; choose from {', '.join(targets)}")
    statuses = []
    for name in args.targets or targets:
        if not (child := os.fork()):
            for module in targets[name].modules.split():
                instrument(atheris, importlib.import_module(f"seqkit.{module}"))
            fuzz(name, targets[name], args.work, args.seconds)
        statuses.append(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        if statuses[-1] not in (0, 1):
            print(
                f"{name} died with status {statuses[-1]}; its last input is {args.work}/{name}{targets[name].extension}"
            )
    sys.exit(any(statuses))


def instrument(atheris, module):
    """Trace a module's functions and methods. Kernels are left alone, as numba must be able to read them."""
    for item in list(vars(module).values()):
        if getattr(item, "__module__", None) == module.__name__:
            for function in list(vars(item).values()) if isinstance(item, type) else [item]:
                if hasattr(function, "__code__") and function.__code__.co_filename == module.__file__:
                    atheris.instrument_func(function)


if __name__ == "__main__":
    main()

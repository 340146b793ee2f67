"""The `seqkit` program: finds the command, runs it, and turns failures into messages and an exit status."""

import gc
import os
import sys

from seqkit import __version__

# Each has a module of its name here, with a typer `app`. Only the one that is asked for is imported.
COMMANDS = {
    "data": "Import, check, cut and join data directories, and compute their features",
    "table": "Copy, inspect and subset Kaldi archives",
    "feats": "Compute and process features",
    "transform": "Estimate feature and model transforms",
    "hmm": "Train acoustic models, by whole stages or step by step",
    "lexicon": "Learn how words are pronounced, and guess new ones",
    "lm": "Train, mix, prune and query language models",
    "decode": "Recognise speech",
    "align": "Find the times of words and phones, and write TextGrids",
    "lattice": "Search, rescore and convert word lattices",
    "nbest": "Import, rescore and choose from N-best lists",
    "classify": "Train and apply support and relevance vector machines",
    "score": "Compare results with references",
    "vocoder": "Turn speech into vocoder parameters and back",
    "voice": "Train a synthetic voice, and make it speak",
    "series": "Model time series: HMMs, autoregression, kernel densities and GPDMs",
    "causal": "Find the causal states of a stream of symbols",
    "mers": "Sharpen a model by minimum entropy rate simplification",
    "tube": "Fit the probabilistic acoustic tube: pitch, glottal closures, voice and breath",
    "plot": "Draw spectrograms, features, pitch and alignments",
    "info": "Describe any file of ours",
    "run": "Run a command as jobs, here or on Slurm",
    "recipe": "Run a shipped recipe, or copy it out",
}

USAGE = """Usage: seqkit COMMAND [OPTIONS] INPUT... OUTPUT...

  Speech and text modelling with small commands that read and write archives.
  `seqkit COMMAND --help` says more, and `seqkit --version` names this release.
  `seqkit --install-completion` teaches your shell the commands and options.

Commands:
""" + "\n".join(f"  {name:<11}{summary}" for name, summary in COMMANDS.items())


def main(args: list[str]) -> int:
    """Run one command line. Returns the exit status: 0, 1 for bad input, 2 for bad usage."""
    if "_SEQKIT_COMPLETE" in os.environ or args[:1] in (["--install-completion"], ["--show-completion"]):
        from seqkit.cli.tree import complete

        return complete(COMMANDS, args)
    if args[:1] in (["--help"], ["-h"], ["--version"]):
        print(f"seqkit {__version__}" if args[0] == "--version" else USAGE)
        return 0
    if not args or args[0] not in COMMANDS:
        print(f"seqkit: error: there is no command '{args[0]}'\n\n{USAGE}" if args else USAGE, file=sys.stderr)
        return 2
    from seqkit.cli.running import run_command

    return run_command(args[0], args[1:])


def run() -> None:
    """The entry point of the process."""
    import signal

    # Our own pool spreads the work, and starting BLAS's threads would cost more than many a command.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    for number in (signal.SIGTERM, signal.SIGHUP):  # unwind, so that drafts are removed and jobs cancelled
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:  # typer sees to these two only while a command's own function runs
        status = 128 + signal.SIGINT
    except BrokenPipeError:
        os._exit(1)  # an orderly exit would try the pipe again
    gc.freeze()  # spares the collection at exit
    sys.exit(status)

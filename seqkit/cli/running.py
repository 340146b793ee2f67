"""Runs a command: Kaldi's option syntax on the way in, messages and an exit status on the way out."""

import importlib
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer
from typer.core import TyperOption

from seqkit.errors import InputError
from seqkit.io.guard import watching

log = logging.getLogger("seqkit")

_TRUTH = {"true": True, "t": True, "1": True, "": True, "false": False, "f": False, "0": False}
_IGNORED = ("--verbose", "--print-args")  # every Kaldi program takes them, and its scripts pass them
_LARGEST = {float: 1e30, int: 2**31 - 1}  # scores are float32, and Kaldi's scripts pass this integer for "no limit"
_LARGEST_SEED = {int: 2**63 - 1}
_NO_FILES = ("NAME", "KIND", "KEY", "CLASS", "COLUMN", "LIST")  # `--kind mfcc data mfcc` names one file, once
PASSING_ON = ("run", "recipe")  # their arguments belong to another program


def run_command(name: str, args: list[str]) -> int:
    # Once glibc has freed a block this large, it reuses smaller ones, and no longer maps new pages for each array.
    bytes(30 << 20)
    app = importlib.import_module(f"seqkit.cli.{name}").app
    title = f"seqkit {name}"
    for verb in app.registered_commands if app.registered_callback else ():
        if args[:1] == [verb.name or verb.callback.__name__.rstrip("_").replace("_", "-")]:
            # Declaring a command's options takes milliseconds, so leave out the group's other verbs.
            title, args, app = f"{title} {args[0]}", args[1:], typer.Typer(add_completion=False, rich_markup_mode=None)
            app.registered_commands.append(verb)
            break
    with _messages(title):
        try:
            command = typer.main.get_command(app)
            _restyle(command)
            if not app.registered_callback and name not in PASSING_ON:
                args, configs = _kaldi_style(args, command)
                command.params += shared_options()
                _add_checks(command, configs)
            command.main(args, prog_name=title, help_option_names=["-h", "--help"])
        except SystemExit as done:
            return int(done.code or 0)
        except typer.BadParameter as error:
            error.show()
            return error.exit_code
        except InputError as error:
            log.error("%s", error)
        except OSError as error:
            log.error("%s", f"{error.filename}: {error.strerror}" if error.filename else error)
        except MemoryError:
            log.error("out of memory; give the job more, or split its input")
    return 1


def _restyle(command: Any) -> None:
    def later(name: str) -> Any:  # most runs show no help, and need not load its module
        return lambda *args: getattr(importlib.import_module("seqkit.cli.help"), name)(command, *args)

    command.format_help, command.collect_usage_pieces = later("format_help"), later("usage")


def shared_options() -> list[TyperOption]:
    def set_threads(context: Any, _: Any, value: str | None) -> None:
        if value is None:
            return
        if not value.isdecimal() or int(value) < 1:
            raise typer.BadParameter("give a number of threads, 1 or more")
        before = os.environ.get("SEQKIT_THREADS", "")
        os.environ["SEQKIT_THREADS"] = value
        context.call_on_close(lambda: os.environ.update(SEQKIT_THREADS=before))

    def declare(
        config: str = typer.Option(None, metavar="FILE", help="Read options from FILE, one --name=value a line."),
        num_threads: str = typer.Option(None, metavar="N", help="Threads. [default: the cores given to the process]"),
    ) -> None: ...

    holder = typer.Typer(add_completion=False)
    holder.command()(declare)
    config, threads = options = typer.main.get_command(holder).params
    config.expose_value = threads.expose_value = False
    threads.callback = set_threads
    return options  # type: ignore[return-value]


def _add_checks(command: Any, configs: list[str]) -> None:
    """Have the command watch its files, and refuse huge numbers and NaN, which passes every test of a range."""
    run = command.callback

    def checked(**given: Any) -> Any:
        files = list(configs)
        for param in command.params:
            values: Any = given.get(param.name)
            for value in values if isinstance(values, list | tuple) else [values]:
                limit = (_LARGEST_SEED if param.name == "seed" else _LARGEST).get(type(value))
                if limit and not abs(value) <= limit:
                    raise typer.BadParameter(f"{value} is not a finite number of at most {limit}", param=param)
                if isinstance(value, str) and param.type.name != "choice" and param.metavar not in _NO_FILES:
                    files.append(value)
        with watching(files):
            return run(**given)

    command.callback = checked


def _kaldi_style(args: list[str], command: Any) -> tuple[list[str], list[str]]:
    """The arguments as typer has them, and the --config files, whose lines come before the other options."""
    flags = {param.opts[0]: param for param in command.params if getattr(param, "is_flag", False)}
    whole = {param.opts[0] for param in command.params if param.type.name.startswith("int")}
    known = {spelling for param in command.params for spelling in (*param.opts, *param.secondary_opts)}

    def respell(arg: str) -> list[str]:
        name, equals, value = arg.partition("=")
        if not name.startswith("--"):
            return [arg]
        name = name.replace("_", "-")
        if name in flags and equals and value.lower() in _TRUTH:
            return [name] if _TRUTH[value.lower()] else flags[name].secondary_opts[:1]
        if name in flags and equals:
            raise typer.BadParameter(f"{name} is {value}; it must be true or false")
        if name in _IGNORED and name not in known and equals:
            return []
        if name in whole:  # Kaldi's rate is a float
            value = re.sub(r"(?<=\d)\.0*$", "", value)
        return [name + equals + value]

    configs, configured, given, rest = [], [], [], iter(args)
    for arg in rest:
        if arg == "--":
            given += [arg, *rest]
        elif arg.partition("=")[0] == "--config" and (path := arg.partition("=")[2] or next(rest, "")):
            configs.append(path)
            for number, option in _read_config(path):
                if option.partition("=")[0].replace("_", "-") not in {*known, *_IGNORED, "--num-threads"}:
                    raise InputError(f"{path}:{number}: '{option}' is not one of this command's options (see --help)")
                configured += respell(option)
        else:
            given += respell(arg)
    return configured + given, configs


def _read_config(path: str) -> Iterator[tuple[int, str]]:
    from seqkit.io.text import read_lines

    for number, line in read_lines(path):
        if option := line.partition("#")[0].strip():
            yield number, "=".join(part.strip() for part in option.split("=", 1))


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = "" if record.levelno <= logging.INFO else f"{record.levelname.lower()}: "
        return self._fmt + level + record.getMessage()  # type: ignore[operator]


@contextmanager
def _messages(title: str) -> Iterator[None]:
    """Send the library's log to standard error, behind the command's name."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(f"{title}: ", validate=False))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)

"""Runs a parsed command, and turns each mistake into one line and exit status 2."""

import os
import re
import signal
import sys
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from typing import Any, NoReturn

USER_MODULE_PREFIX = "_bism_user_"


class ProgramError(RuntimeError):
    """An outside program gave no value. Its arguments are the cause and its standard error."""

    def __str__(self) -> str:
        cause, said = self.args
        return str(cause) + (f"; its standard error ends: {' | '.join(said)}" if said else "")

    def __repr__(self) -> str:
        """As a result shows its last failure."""
        cause, said = self.args
        return ": ".join([cause, *said[-1:]])


class Terminated(KeyboardInterrupt):
    """SIGTERM, which ends a command as Ctrl-C does."""


class Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # so -1e6 and -3,-4 are values

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {' '.join(message.splitlines())}\n")


def run(parser: Parser, argv: Sequence[str] | None) -> int:
    """A command's `handler` is "module:function", which is imported only now."""
    words = list(sys.argv[1:] if argv is None else argv)
    end = words.index("--") if words[:1] == ["solve"] and "--" in words else len(words)
    args = parser.parse_args(words[:end], Namespace(program=words[end + 1 :]))
    module, name = args.handler.split(":")
    try:
        with _ending_on_sigterm(), _standard_output_for(args):
            return getattr(import_module(module), name)(args) or 0
    except Terminated:
        signal.raise_signal(signal.SIGTERM)
        raise
    except KeyboardInterrupt:
        sys.excepthook = lambda *_: None  # Python then dies of SIGINT, so a shell loop stops too
        raise
    except (Exception, SystemExit) as error:
        if getattr(args, "traceback", False):
            raise
        parser.error(_describe(error, args))


@contextmanager
def _ending_on_sigterm() -> Iterator[None]:
    def stop(*_: object) -> None:
        signal.signal(signal.SIGTERM, lambda *_: None)  # `timeout` and schedulers send it twice
        raise Terminated

    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def _standard_output_for(args: Namespace) -> Iterator[None]:
    """Sets `args.output`. With --json, all other output, a worker's too, goes to standard error."""
    args.output = sys.stdout
    if not args.json:
        yield
        return
    sys.stdout.flush()
    with open(os.dup(1), "w") as args.output, redirect_stdout(sys.stderr):
        os.dup2(2, 1)
        try:
            yield
        finally:
            os.dup2(args.output.fileno(), 1)


def _describe(error: BaseException, args: Namespace) -> str:
    if isinstance(error, ProgramError):
        return str(error)
    notes = [note for note in getattr(error, "__notes__", []) if "last_result" not in note]
    suffix = "".join(f" ({note})" for note in notes)
    place, entry = "", error.__traceback__
    while entry is not None:
        if entry.tb_frame.f_globals.get("__name__", "").startswith(USER_MODULE_PREFIX):
            place = f"{entry.tb_frame.f_code.co_filename}, line {entry.tb_lineno}: "
        entry = entry.tb_next
    if isinstance(error, SystemExit):
        return f"{place}sys.exit({error.code!r}) was called{suffix}"
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {error.msg}"
    if place or notes or not isinstance(error, ValueError | TypeError | OSError | ImportError):
        return f"{place}{type(error).__name__}: {error}{suffix}"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return _with_options(str(error), args)


def _with_options(message: str, args: Namespace) -> str:
    """The library's messages name keywords, where a user of the command gave options."""
    if found := re.search(r"unexpected keyword argument '(\w+)'", message):
        message = f"{found[1]} does not apply to the method {getattr(args, 'method', '')!r}"
    elif found := re.search(r"required keyword-only argument: '(\w+)'", message):
        message = f"{found[1]} must be given"
    keyword, _, rest = message.partition(" ")
    keyword = "bits" if keyword == "n_bits" else keyword
    if keyword in args and rest.startswith(("must ", "does not ")):
        return f"--{keyword.replace('_', '-')} {rest}"
    return message

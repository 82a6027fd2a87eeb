"""The `oilo` command."""

import os
import pkgutil
import signal
import sys
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Annotated, Any

import typer

from sim import __version__
from sim.core.errors import InputError, RunError
from sim.core.notes import listening
from sim.core.threads import ONE_THREAD
from sim.ui import commands
from sim.ui.terminal import say

COMMANDS = sorted(
    (module.name for module in pkgutil.iter_modules(commands.__path__)), key=lambda name: name != "run"
)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"oilo {__version__}")
        raise typer.Exit


@app.callback()
def _oilo(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Simulate learners that infer an objective from observed choices. `run` is the default command."""


class _Terminated(KeyboardInterrupt):
    """SIGTERM ends a command at once, but not before it has put the terminal and its workers in order."""


def _terminate(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    raise _Terminated


def _with_exit_status(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def guarded(**options: Any) -> None:
        try:
            with listening(say):
                command(**options)
        except (InputError, RunError) as error:
            say(f"Error: {error}", "red")
            raise typer.Exit(2 if isinstance(error, InputError) else 1) from None
        except _Terminated:
            say("Terminated.")
            raise typer.Exit(128 + signal.SIGTERM) from None
        except KeyboardInterrupt:
            say("Interrupted.")
            raise typer.Exit(130) from None

    return guarded


for _name in COMMANDS:
    app.command(_name)(_with_exit_status(getattr(import_module(f"{commands.__name__}.{_name}"), _name)))


def main() -> None:
    if sys.platform == "darwin":
        os.environ.update(ONE_THREAD)
    signal.signal(signal.SIGTERM, _terminate)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:]
    if arguments and arguments[0] not in (*COMMANDS, "-h", "--help", "--version"):
        arguments = ["run", *arguments]
    app(arguments, prog_name="oilo")

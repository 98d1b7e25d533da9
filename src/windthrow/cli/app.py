"""The `windthrow` command. Bad input ends with one line on standard error, never a traceback."""

import gc
import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

from windthrow import __version__
from windthrow.cli.messages import say
from windthrow.core.errors import WindthrowError

# Each is a module of this package with a function of the same name. They import what is slow to
# load, or optional, inside that function.
COMMANDS: tuple[str, ...] = (
    "demo",
    "bake",
    "smash",
    "tree",
    "view",
    "play",
    "arena",
    "edit",
    "warmup",
)


def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Living, breakable worlds for Python."""
    if context.invoked_subcommand is None:
        print(f"windthrow {__version__}" if version else context.get_help())


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit status."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.callback(invoke_without_command=True)(_root)
    for name in COMMANDS:
        app.command(name)(getattr(import_module(f"windthrow.cli.{name}"), name))
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        try:
            return app(arguments, prog_name="windthrow", standalone_mode=False) or 0
        except WindthrowError as error:
            say(f"error: {error}")
            return 1
        except (KeyboardInterrupt, typer.Abort):
            return 130
        except Exception as error:
            if not hasattr(error, "format_message"):  # typer's usage errors have no public base
                raise
            say(f"error: {error.format_message()}")
            return 2


def main() -> None:
    status = run(sys.argv[1:])
    gc.freeze()  # else Python spends a third of a second on numba's objects as it exits
    sys.exit(status)

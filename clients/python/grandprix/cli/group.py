"""How every command fails: one line on standard error and a non-zero status."""

import asyncio
import io
import os
import sys
from typing import Any, NoReturn

import click

from grandprix.cli.text import printable
from grandprix.errors import GrandPrixError

INTERRUPTED = 130


class OneLineErrors(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> NoReturn:
        os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # or it logs each failed handshake
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # a name may be beyond the terminal's charset
        kwargs["standalone_mode"] = False
        try:
            sys.exit(super().main(*args, **kwargs))
        except click.exceptions.NoArgsIsHelpError as error:
            click.echo(error.format_message())
            sys.exit(0)
        except click.UsageError as error:
            see = f" See `{error.ctx.command_path} --help`." if error.ctx else ""
            _fail(error.format_message().rstrip(".") + "." + see, error.exit_code)
        except click.ClickException as error:
            _fail(error.format_message(), error.exit_code)
        except (click.Abort, KeyboardInterrupt, asyncio.CancelledError):
            sys.exit(INTERRUPTED)
        except GrandPrixError as error:
            _fail(error.message)
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        except UnicodeError:
            _fail("an argument is not valid text in this terminal's encoding")


def _fail(message: str, status: int = 1) -> NoReturn:
    click.echo(f"grandprix: {' '.join(printable(message).split())}", err=True)
    sys.exit(status)

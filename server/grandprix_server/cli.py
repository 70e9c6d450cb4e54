"""The `grandprix-server` command."""

import re
import sys
from typing import Any

import click

from grandprix_server import app
from grandprix_server.core import logs
from grandprix_server.core.errors import OperatorError
from grandprix_server.ops.commands import COMMANDS
from grandprix_server.ops.deploy_files import deploy_file
from grandprix_server.rpc.commands import Invocation
from grandprix_server.settings import Settings, flags


@click.group(
    params=list(flags()),
    commands=[*COMMANDS, deploy_file, *app.COMMANDS],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="grandprix-service", message="grandprix-server %(version)s")
@click.pass_context
def cli(context: click.Context, /, **values: Any) -> None:
    """The Grand Prix game server. With no command, it serves.

    Every flag is also a variable: --idle-limit is GRANDPRIX_IDLE_LIMIT.
    """
    context.obj = Invocation(Settings(**values), app.FEATURES)
    if context.invoked_subcommand is None:
        from grandprix_server.serve import serve

        serve(context.obj.settings)
    else:  # left to itself, structlog prints among the results, and with a traceback's locals
        logs.configure("warning")


def main(arguments: list[str] | None = None) -> None:
    """Every error is one line."""
    try:
        sys.exit(cli.main(arguments, prog_name="grandprix-server", standalone_mode=False))
    except click.ClickException as error:
        message, status = error.format_message(), error.exit_code
    except OperatorError as error:
        message, status = str(error), 1
    except OSError as error:
        what = f"cannot use {error.filename}: " if error.filename else ""
        message, status = f"{what}{error.strerror or error}", 1
    except click.Abort:
        message, status = "interrupted", 130
    message = re.sub(r"(://[^/:@\s]*:)\S*@", r"\1***@", message)  # click quotes a stray URL
    click.echo(f"grandprix-server: {' '.join(message.split())}", err=True)
    sys.exit(status)

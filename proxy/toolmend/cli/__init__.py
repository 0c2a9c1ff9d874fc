"""The `toolmend` command. Each module here is one command, and imports what it runs only when it runs."""

import sys

import typer

from toolmend.yamlfile import ConfigError

app = typer.Typer(
    help="Turns failed tool results into directives that an agent can act on.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def main() -> None:
    try:
        app()
    except ConfigError as error:
        print(error, file=sys.stderr)
        sys.exit(2)

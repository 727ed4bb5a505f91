"""Subcommands whose modules are imported only when they are named, since torch takes seconds."""

from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from importlib import import_module


def add_subcommands(
    parser: ArgumentParser, package: str, summaries: Mapping[str, str], words: Sequence[str]
) -> None:
    """Each is a module with `configure`, or a package with `COMMANDS` of its own."""
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in summaries.items():
        description = f"{parser.prog} {name}: {summary}."
        command = commands.add_parser(name, help=summary, description=description)
        if words and words[0] == name:
            module = import_module(f"{package}.{name.replace('-', '_')}")
            if hasattr(module, "COMMANDS"):
                add_subcommands(command, module.__name__, module.COMMANDS, words[1:])
            else:
                module.configure(command)
                command.set_defaults(run=module.run)

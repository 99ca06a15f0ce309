"""`gf128gen list`: what the other commands accept."""

import argparse
import json

from gf128gen.cli.main import Subparsers


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("list", help="show the known chips")
    parser.add_argument("topic", choices=_TOPICS, type=str.lower)


def run(args: argparse.Namespace) -> int:
    _TOPICS[args.topic](args)
    return 0


def _list_mcus(args: argparse.Namespace) -> None:
    from gf128gen.resources import data_folder

    print(json.dumps(sorted(path.stem for path in (data_folder("targets") / "chips").iterdir())))


_TOPICS = {"mcus": _list_mcus}

"""`gf128gen compare`: proves that two kernels compute the same, or shows where they differ."""

import argparse
import json
from pathlib import Path

from gf128gen.cli.main import Subparsers
from gf128gen.cli.subjects import add_subject_options, read_subject

_LAST_LINES = {
    "proved": "Equivalent.",
    "refuted": "DIFFERENT.",
    "undecided": "UNDECIDED: this is not a proof.",
}


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "compare",
        help="prove two kernels equivalent",
        description="Proves that two kernels give the same results for all inputs, or finds inputs on which "
        "they differ. With two files, give an option once for both, or twice: one for each.",
    )
    parser.add_argument("first", metavar="A", help="a generated folder, or an ELF, .o, .S or .c file")
    parser.add_argument("second", metavar="B", help="likewise")
    add_subject_options(parser)


def run(args: argparse.Namespace) -> int:
    from gf128gen.verify import compare
    from gf128gen.verify.proof import EXIT_STATUS

    first = read_subject([Path(args.first)], args, position=0)
    second = read_subject([Path(args.second)], args, position=1)
    comparison = compare(first, second, args.timeout)
    if args.json:
        print(json.dumps(comparison.to_json(), indent=2))
    else:
        print(f"{comparison}\n\n{_LAST_LINES[comparison.verdict]}")
    return EXIT_STATUS[comparison.verdict]

"""`gf128gen list`: what the other commands accept."""

import argparse
import json

from gf128gen.cli.main import Subparsers
from gf128gen.cli.table import print_table
from gf128gen.sizes import format_size


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("list", help="show the known chips")
    parser.add_argument("topic", choices=_TOPICS, type=str.lower)


def run(args: argparse.Namespace) -> int:
    _TOPICS[args.topic](args)
    return 0


def _list_mcus(args: argparse.Namespace) -> None:
    from gf128gen.target import Target, chip_names, core_names, load_target, target_to_table

    def multiplier(target: Target) -> str:
        if target.multiplier_address is not None:
            return f"at {target.multiplier_address:#x}"
        return "MUL" if "mul" in target.core.cycles else "none"

    chips = sorted(map(load_target, chip_names()), key=lambda chip: (chip.core.name, chip.flash))
    cores = [load_target(name) for name in core_names()]
    if args.json:
        tables = {"mcus": [*map(target_to_table, chips)], "cores": [*map(target_to_table, cores)]}
        print(json.dumps(tables, indent=2))
        return
    rows = [
        (
            target.name,
            target.core.name,
            format_size(target.flash),
            format_size(target.ram),
            multiplier(target),
        )
        for target in chips + cores
    ]
    print_table([("MCU", "core", "flash", "RAM", "multiplier"), *rows], right_aligned=(2, 3))
    print(f"\nThe last {len(cores)} are bare cores. --mcu also takes an order code, or your own TOML file.")


_TOPICS = {"mcus": _list_mcus}

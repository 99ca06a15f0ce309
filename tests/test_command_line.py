"""What all commands share, and `list mcus`."""

import json
import os
import subprocess
import sys

import pytest

from gf128gen.cli import list as list_command
from gf128gen.cli.main import COMMANDS, main
from gf128gen.target import chip_names

PROGRAM = [sys.executable, "-m", "gf128gen"]


def test_list_mcus_shows_each_chip_with_its_facts(capsys):
    assert main(["list", "mcus"]) == 0
    rows = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "attiny85 avr-tiny 8 KB 512 B none" in rows
    assert "msp430f1611 msp430 48 KB 10 KB at 0x130" in rows


@pytest.mark.parametrize("arguments", [["list", "mcus", "--json"], ["--json", "list", "MCUs"]])
def test_list_mcus_as_json(capsys, arguments):
    assert main(arguments) == 0
    names = [chip["name"] for chip in json.loads(capsys.readouterr().out)["mcus"]]
    assert sorted(names) == chip_names()
    assert len(names) >= 30


@pytest.mark.parametrize(
    "arguments", [["frobnicate"], ["list"], ["list", "mcus", "--what"], ["test", "absent"]]
)
def test_bad_input_exits_with_2_and_says_why_in_json_too(capsys, arguments):
    assert main([*arguments, "--json"]) == 2
    printed = capsys.readouterr()
    assert printed.err == f"error: {json.loads(printed.out)['error']}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_takes_json(capsys, command):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert "--json" in capsys.readouterr().out


def test_ctrl_c_gives_no_traceback(capsys, monkeypatch):
    def interrupt(args):
        raise KeyboardInterrupt

    monkeypatch.setattr(list_command, "run", interrupt)
    assert main(["list", "mcus"]) == 130
    assert capsys.readouterr().err == "interrupted\n"


def test_a_closed_pipe_gives_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    finished = subprocess.run([*PROGRAM, "list", "mcus"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (finished.returncode, finished.stderr) == (141, b"")


def test_starting_imports_nothing_heavy():
    finished = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], "--version"], capture_output=True, text=True
    )
    assert finished.stdout.startswith("gf128gen ")
    imported = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert "argparse" in imported
    assert imported.isdisjoint({"sympy", "z3", "jinja2", "elftools"})

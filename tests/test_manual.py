"""The manual's code runs, its links lead somewhere, and its figures are today's."""

import re
import subprocess
from pathlib import Path

import pytest

import gf128gen as gf
from gf128gen.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "proofs" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CHIPS = ("atmega1284p", "msp430f1611", "stm32f103c8")


def first_block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


def rows(page, start):
    lines = [line for line in (ROOT / page).read_text().splitlines() if re.match(start, line)]
    assert lines
    return [[cell.strip(" `") for cell in line.strip("|").split("|")] for line in lines]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_the_readme_from_the_top(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in first_block("README.md", "sh").splitlines():
        assert main(line.split("#")[0].split()[1:]) == 0
    (tmp_path / "main.c").write_text(first_block("README.md", "c") + "int main(void) { return 0; }\n")
    sources = ["-Ifirmware/gf128", "main.c", "firmware/gf128/gf128.S"]
    subprocess.run(["avr-gcc", "-mmcu=atmega328p", "-Wall", "-Werror", *sources], check=True)


def test_the_example_design(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(first_block("docs/designs.md", "python"), {})
    assert capsys.readouterr().out.endswith("proved\n")
    assert (tmp_path / "firmware" / "gf128" / "gf128.S").exists()


def test_every_public_name_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    assert [name for name in gf.__all__ if not re.search(rf"\b{name}\b", manual)] == []


def test_the_headline_figures():
    for leakage, key, *figures in rows("README.md", r"\| `(strict|timing)` \|"):
        for core, figure in zip(("avr", "msp430", "cortex-m3"), figures, strict=True):
            report = gf.read_report(ROOT / "out" / f"{core}-{leakage}-{key.replace(',', '')}")
            assert figure.split()[0].strip("*") == f"{report.cycles_per_block:,}"
            assert f"| {report.cycles_per_block:,} |" in (ROOT / "docs" / "benchmarks.md").read_text()


def test_the_figures_of_the_corners(tmp_path):
    for options, figure, *values in rows("docs/choosing.md", r"\| `--[^|]*` \| `\w+_\w+` \|"):
        for chip, value in zip(CHIPS, values, strict=True):
            assert main(["generate", "--mcu", chip, *options.split(), "-o", str(tmp_path)]) == 0
            assert f"{getattr(gf.read_report(tmp_path), figure):,}" == value


def test_the_figures_of_the_papers():
    for design, chip, figure, value, *_ in rows("docs/papers.md", r"\| `[\w-]+` \| (atmega|msp|stm)"):
        assert f"{getattr(gf.generate(design, mcu=chip).report, figure):,}" == value

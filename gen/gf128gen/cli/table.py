"""Columns of text for the terminal."""

from collections.abc import Container, Sequence


def print_table(rows: Sequence[Sequence[str]], right_aligned: Container[int] = ()) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [
            cell.rjust(width) if index in right_aligned else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        print("  ".join(cells).rstrip())

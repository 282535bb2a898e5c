"""Reads the CSV export with Python's own reader."""

import csv
import json

from expected import Event, events, exported, same


def check(row: dict[str, str], event: Event) -> None:
    cells = {key: cell for key, cell in row.items() if cell}
    facts = {key: fact for key, fact in event.items() if fact is not None or key == "decoded"}
    same(list(cells), list(facts))
    for key, fact in facts.items():
        cell = cells[key]
        if key in ("payload", "checksum"):
            assert cell == f"hex:{fact}", row
        elif key == "decoded" or not isinstance(fact, str):
            assert json.loads(cell) == fact, row
        else:
            assert cell.removeprefix("'") == fact, row
            assert cell[0].isalpha() or cell[0] in "'_/", f"a spreadsheet may convert {cell}"


with exported("csv").open(newline="", encoding="utf-8") as file:
    for row, event in zip(csv.DictReader(file, strict=True), events(), strict=True):
        assert None not in row and None not in row.values(), f"not the header's columns: {row}"
        check(row, event)

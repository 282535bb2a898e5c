"""What every format must say: the JSONL exports in the folder that is the first argument."""

import json
import sys
from pathlib import Path
from typing import Any

Event = dict[str, Any]


def exported(name: str) -> Path:
    return Path(sys.argv[1]) / name


def events(name: str = "jsonl") -> list[Event]:
    """Those that pass the filter, or with `unfiltered`, all."""
    with exported(name).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def same(found: list[Any], wanted: list[Any]) -> None:
    for one, other in zip(found, wanted, strict=True):
        assert one == other, f"found {one}, and not {other}"

"""Reads the CTF export with babeltrace2, and prints when each gap begins and ends."""

import json
import re
import subprocess

from expected import Event, events, exported, same

NO_CORE = 256
TIME = r"\[(\d+\.\d{9})\]"
LINE = re.compile(TIME + r" (\w+): \{ cpu_id = (\d+) \}, \{(.*)\}")
FIELD = re.compile(r' (\w+) = (?:"((?:[^"\\]|\\.)*)"|(-?\d+)|\[((?: \[\d+\] = \w+,?)*) \]),?')
LOSS = re.compile(rf"discarded (\d+) events? between {TIME} and {TIME}.*/core(\d+)\"")


def nanoseconds(seconds: str) -> int:
    return int(seconds.replace(".", ""))


def parse(line: str) -> Event:
    match = LINE.fullmatch(line)
    assert match, line
    core = None if int(match[3]) == NO_CORE else int(match[3])
    event: Event = {"time_ns": nanoseconds(match[1]), "core": core, "kind": match[2]}
    for field in FIELD.finditer(match[4]):
        key, text, number, items = field.groups()
        if text is not None:
            text = re.sub(r"\\(.)", r"\1", text)
            event[key] = json.loads(text) if key == "decoded" else text
        elif number is not None:
            event[key] = int(number)
        else:
            data = bytes(int(item, 16) for item in re.findall(r"0x\w+", items))
            assert event.pop(f"{key}_len") == len(data)
            event[key] = data.hex()
    return event


command = ["babeltrace2", "--clock-seconds", "--no-delta", "--color=never", str(exported("ctf"))]
run = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
assert run.returncode == 0, run.stderr
found, wanted = [parse(line) for line in run.stdout.splitlines()], events()
unfiltered = events("unfiltered")

losses = [LOSS.search(line) for line in run.stderr.splitlines()]
assert all(losses), run.stderr
for core in {event["core"] for event in unfiltered + found}:
    same(*([event for event in each if event["core"] == core] for each in (found, wanted)))
    own = [event for event in unfiltered if event["core"] == core]
    ends = [event["time_ns"] for event in own[1:]] + [None]
    gaps = [(event, end) for event, end in zip(own, ends, strict=True) if event["kind"] == "gap"]
    told = [loss for loss in losses if loss and int(loss[4]) == core]
    for loss, (gap, end) in zip(told, gaps, strict=True):
        assert (int(loss[1]), nanoseconds(loss[2])) == (gap["lost"], gap["time_ns"]), loss[0]
        assert end is None or nanoseconds(loss[3]) <= end, loss[0]
        print(core, gap["time_ns"], nanoseconds(loss[3]))

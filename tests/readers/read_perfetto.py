"""Reads the Perfetto export with the `perfetto` package's protobuf classes, and prints its gaps."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackDescriptor, TrackEvent

from expected import Event, events, exported, same

ENDS = {"exit": "enter", "wake": "idle", "resume": "wait", "continue": "halt"}
STARTS_OF_FLOWS = ("put", "ask", "send")


@dataclass
class Drawn:
    """A track event, with its facts as JSONL has them."""

    raw: TrackEvent
    track: str
    facts: Event


def read() -> list[Drawn]:
    """Fails if a track or a name is used before it is declared."""
    trace = Trace.FromString(exported("perfetto").read_bytes())
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size, "some fields are not in Perfetto's schema"
    assert trace.packet[0].sequence_flags == trace.packet[0].SEQ_INCREMENTAL_STATE_CLEARED
    tracks: dict[int, TrackDescriptor] = {}
    kinds, names, keys, texts = ({0: ""} for _ in range(4))
    drawn = []
    for packet in trace.packet:
        interned, raw = packet.interned_data, packet.track_event
        kinds |= {it.iid: it.name for it in interned.event_categories}
        names |= {it.iid: it.name for it in interned.event_names}
        keys |= {it.iid: it.name for it in interned.debug_annotation_names}
        texts |= {it.iid: it.str.decode() for it in interned.debug_annotation_string_values}
        if packet.HasField("track_descriptor"):
            tracks[packet.track_descriptor.uuid] = packet.track_descriptor
        if not packet.HasField("track_event"):
            continue
        assert packet.HasField("timestamp")
        track = tracks[raw.track_uuid]
        assert track.HasField("counter") == (raw.type == raw.TYPE_COUNTER)
        core = re.match(r"core (\d+)", tracks[track.parent_uuid or track.uuid].name)
        facts: Event = {"time_ns": packet.timestamp, "core": core and int(core[1])}
        for iid in raw.category_iids:
            facts["kind"] = kinds[iid]
            assert raw.name or names[raw.name_iid]
        for argument in raw.debug_annotations:
            key, sort = keys[argument.name_iid], argument.WhichOneof("value")
            value = getattr(argument, str(sort))
            value = texts[value] if sort == "string_value_iid" else value
            facts[key] = json.loads(value) if key == "decoded" else value
        drawn.append(Drawn(raw, track.name, facts))
    return drawn


def moment(event: Event) -> tuple[object, ...]:
    return tuple(event.get(key) for key in ("time_ns", "core", "kind", "channel", "pool", "name"))


def check_slices(drawn: list[Drawn], wanted: list[Event], unfiltered: list[Event]) -> None:
    """Every slice ends as its own event says, and every event is a slice's end or an instant."""
    stacks: defaultdict[int, list[Event]] = defaultdict(list)
    ends: Counter[tuple[object, ...]] = Counter()
    for it in drawn:
        stack = stacks[it.raw.track_uuid]
        if it.raw.type == TrackEvent.TYPE_SLICE_BEGIN:
            stack.append(it.facts)
        elif it.raw.type == TrackEvent.TYPE_SLICE_END:
            began = stack.pop()
            if began.get("kind") == "gap":
                print(began["core"], began["time_ns"], it.facts["time_ns"])
            if "cut_by" not in it.facts and began.get("kind") in ENDS.values():
                ends[moment(began | {"time_ns": it.facts["time_ns"]})] += 1
    assert not any(stacks.values()), "a slice never ends"

    def as_ends(some: list[Event]) -> Counter[tuple[object, ...]]:
        return Counter(moment(it | {"kind": ENDS[it["kind"]]}) for it in some if it["kind"] in ENDS)

    found = [it.facts for it in drawn if it.facts.get("kind") not in (None, "finding")]
    assert ends <= as_ends(unfiltered), "a slice ends where its event does not"
    assert as_ends(wanted) <= ends + as_ends(found), "an end is missing"
    rest = (*ENDS, "gap")
    same(*([it for it in some if it["kind"] not in rest] for some in (found, wanted)))
    same(*([it for it in some if it["kind"] == "gap"] for some in (found, unfiltered)))
    traps = [it for it in drawn if it.facts.get("kind") == "trap"]
    findings = [it.facts["time_ns"] for it in drawn if it.track == "findings"]
    assert all(it.track.endswith("traps") and it.facts["time_ns"] in findings for it in traps)


def check_flows(drawn: list[Drawn]) -> None:
    """An arrow joins just those that belong together, whenever both are in the export."""
    begun: dict[int, Event] = {}
    times: set[tuple[int, bool]] = set()
    for it in drawn:
        facts, is_message = it.facts, "message" in it.facts
        if facts.get("kind") in STARTS_OF_FLOWS:
            (flow,) = it.raw.flow_ids
            assert begun.setdefault(flow, facts) is facts
            times.add((facts["time_ns"], is_message))
        start_ns = facts["time_ns"] - facts["latency_ns"] if "latency_ns" in facts else None
        assert it.raw.terminating_flow_ids or (start_ns, is_message) not in times, facts
        for flow in it.raw.terminating_flow_ids:
            start = begun.pop(flow)
            assert all(start.get(key) == facts.get(key) for key in ("message", "channel", "name"))
            assert start_ns in (None, start["time_ns"])


def check_depth(drawn: list[Drawn], wanted: list[Event], unfiltered: list[Event]) -> None:
    """With no gap, a plain queue's depth is its puts less its gets."""
    if any(event["kind"] == "gap" for event in unfiltered):
        return
    moves = [it for it in unfiltered if it["kind"] in ("put", "get")]
    depth, depths = 0, []
    for event in (it for it in moves if it["channel"] == "audio"):
        depth += 1 if event["kind"] == "put" else -1
        depths.append((event["time_ns"], depth))
    found = [
        (it.facts["time_ns"], it.raw.counter_value) for it in drawn if it.track == "audio depth"
    ]
    if first := next((it["time_ns"] for it in wanted if it.get("channel") == "audio"), None):
        same(*([it for it in some if it[0] > first] for some in (found, depths)))


drawn, wanted, unfiltered = read(), events(), events("unfiltered")
check_slices(drawn, wanted, unfiltered)
check_flows(drawn)
check_depth(drawn, wanted, unfiltered)

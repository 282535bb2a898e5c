//! One core's part of an opening.
//!
//! As a rule its counters go in a reading of its tables, brought up to date. A reading cannot say
//! that some are in doubt after a gap. So then the gap is told again, which voids the reading, and
//! the stream states those that are sure.

use std::time::Duration;

use bytemuck::bytes_of;
use ipcscope_model::{Drained, Kind as EventKind, Note, RunState, Tables};
use ipcscope_wire::block::{Header, NUMBER_BITS, SIZE};
use ipcscope_wire::layout::MAX_ENTRIES;
use ipcscope_wire::record::{Kind, LineNote, MAX_BODY};
use ipcscope_wire::tables::{Binding, Point, join, split};

use super::blocks::Blocks;
use super::keepsakes::Kept;
use crate::State;
use crate::state::{Counters, Latest, Standing};
use crate::stream::Edge;

/// The rounds that it takes: the tables, the trap, the notes, and the block that is arriving.
pub(super) const PARTS: usize = 4;

const BLOCK: u64 = SIZE as u64;

/// Room for new blocks before any real one. Blocks have the same numbers this far on.
const HEADROOM: u64 = 1 << NUMBER_BITS;

/// Where the core's later bytes go. Their first block has lost what had been decoded of it.
#[derive(Default)]
pub(super) struct Splice {
    moved_by: u64,
    block_end: u64,
    removed: usize,
}

impl Splice {
    pub fn fit(&self, drained: &mut Drained) {
        drained.position = drained.position.saturating_add(self.moved_by);
        if let Some(left @ 1..) = self.block_end.checked_sub(drained.position) {
            drained.position -= self.removed as u64;
            if left <= drained.bytes.len() as u64 {
                let end = left as usize;
                drained.bytes.splice(end..end, vec![0; self.removed]);
            }
        }
    }
}

/// `now_ns` is the trace's time at the `edge`.
pub(super) fn open(
    core: usize,
    edge: Edge<'_>,
    now_ns: Option<i64>,
    state: &State,
    kept: &Kept,
) -> ([Drained; PARTS], Splice) {
    let mut parts = <[Drained; PARTS]>::default();
    let [first, second, third, last] = &mut parts;
    first.notes = Vec::from_iter(kept.notes.iter().filter(|note| !comes_last(note)).cloned());
    let holds = |note: &&Note| comes_last(note) && still_holds(note, core, edge.run, state);
    last.notes = Vec::from_iter(kept.notes.iter().filter(holds).cloned());
    last.notes.extend(edge.is_spoilt.then_some(Note::Spoilt {}));
    (first.tables, last.run) = (kept.tables.clone(), edge.run);
    let (Some(boot), Some(now_ns), Some(tables)) = (edge.boot, now_ns, &mut first.tables) else {
        // None of its stream has been decoded, so there is nothing to restate.
        first.tables.iter_mut().for_each(|tables| tables.host_time = Duration::ZERO);
        (last.position, last.bytes) = (edge.block * BLOCK, edge.rest.to_vec());
        return (parts, Splice::default());
    };

    let standings = Vec::from_iter(state.standings(core, tables));
    let has = |wanted: fn(&Counters) -> bool| standings.iter().any(|it| wanted(&it.counters));
    let lost = state.latest_loss(core).filter(|_| has(|it| matches!(it, Counters::Doubtful(_))));
    let is_voided = has(|it| matches!(it, Counters::Doubtful(_) | Counters::Unknown));
    let is_forgotten = is_voided && lost.is_none();
    update(tables, &standings, &edge, now_ns);
    // The reading must still be under way when the gap comes.
    tables.status.events = edge.events.wrapping_add(is_forgotten.into());

    let (mut before, mut after) = (Blocks::new(), Blocks::new());
    let tagged = tables.points.iter().map(|point| point.tag).zip(&standings);
    let tagged = Vec::from_iter(tagged.filter(|(tag, _)| usize::from(*tag) < MAX_ENTRIES));
    // The note excuses what follows a disturbance. The point's next statement takes it back.
    let busy = tagged.iter().find(|(_, it)| it.counters.tally().is_some_and(|it| it.count != 0));
    if let Some((tag, _)) = busy.filter(|_| state.is_recovering()) {
        before.note(Kind::Injected, *tag, &[]);
    }
    for &(tag, standing) in &tagged {
        let kind = if standing.is_filtered { Kind::Filtered } else { Kind::TallyAfterBreak };
        match &standing.counters {
            Counters::Doubtful(tally) if !is_forgotten => before.note(kind, tag, bytes_of(tally)),
            Counters::Sure(tally) if is_voided && standing.exists => {
                after.note(kind, tag, bytes_of(tally))
            }
            _ => {}
        }
        restate_notes(&mut after, tag, standing);
    }
    for (key, tuning) in state.tunings_of(core) {
        after.note(Kind::Tuned, 0, &[bytes_of(key), bytes_of(tuning)].concat());
    }

    let header = |events| {
        move |number| Header::new(number as u32, edge.tag_bits, boot.into(), events, edge.ticks)
    };
    let arriving = edge.block + HEADROOM;
    // A block that is left out makes a gap which the agent knows nothing of.
    let after_at = arriving - u64::from(edge.has_skipped) - after.count();
    let before_at = after_at - u64::from(is_forgotten) - before.count();
    first.bytes = before.bytes(before_at, header(edge.events.wrapping_sub(lost.unwrap_or(0))));
    third.bytes = after.bytes(after_at, header(edge.events));
    if edge.decoded != 0 {
        last.bytes.extend(bytes_of(&header(edge.events)(arriving)));
    }
    last.bytes.extend(edge.rest);
    // A trap would go ahead of the gap that must open the stream.
    second.tables = tables.trap.is_some().then(|| tables.clone());
    tables.trap = None;
    // Until a real reading, the trace then waits to work out the other counters.
    (first.behind, second.behind) = (is_voided, is_voided);
    [first.position, third.position, last.position] =
        [before_at, after_at, arriving].map(|number| number * BLOCK);
    second.position = first.position + first.bytes.len() as u64;
    let removed = edge.decoded.saturating_sub(Header::SIZE);
    (parts, Splice { moved_by: HEADROOM * BLOCK, block_end: (arriving + 1) * BLOCK, removed })
}

/// These are about the core as the opening leaves it.
fn comes_last(note: &Note) -> bool {
    note.is_timed() || matches!(note, Note::Absent(_))
}

fn still_holds(note: &Note, core: usize, run: RunState, state: &State) -> bool {
    match note {
        Note::Stop(_) => {
            run == RunState::Halted
                || matches!(state.cores[core].last_event, Some((_, EventKind::Halt, _)))
        }
        Note::Stuck(_) => state.is_dead(core),
        _ => true,
    }
}

/// Makes `tables` what a reading at the `edge` would have given.
fn update(tables: &mut Tables, standings: &[Standing], edge: &Edge<'_>, now_ns: i64) {
    let status = &mut tables.status;
    (status.dropped, status.time) = (0, split(join(status.time).max(edge.ticks)));
    (tables.host_time, tables.repeated) = (Duration::ZERO, false);
    let hz = i128::from(status.hz);
    // Zero would mean none.
    let ticks = |ns: i64| {
        let ago = (i128::from(now_ns) - i128::from(ns)) * hz / 1_000_000_000;
        (i128::from(edge.ticks) - ago).max(1) as u64
    };
    for (point, standing) in tables.points.iter_mut().zip(standings) {
        let Some(tally) = standing.counters.tally() else { continue };
        let has_moved = (point.instance, point.count) != (tally.instance, tally.count);
        point.detail = match standing.latest {
            _ if point.binding.traits & Binding::NUMBERED != 0 => [tally.count, tally.skipped],
            Latest::Time(ns) if has_moved => split(ns.map_or(0, ticks)),
            Latest::Value(Some(value)) if has_moved => [value, 0],
            _ => point.detail,
        };
        // As they are broken, nothing is worked out backwards from them.
        (point.instance, point.count, point.broken) = (tally.instance, tally.count, 1);
        point.filtered = if standing.is_filtered { point.filtered.max(Point::BY_HOST) } else { 0 };
    }
}

/// What the stream has said of a point's next event.
fn restate_notes(blocks: &mut Blocks, tag: u16, standing: &Standing) {
    if let Some(line) = &standing.line {
        blocks.note(Kind::Line, tag, &bytes_of(line)[..LineNote::SIZE]);
    }
    if let Some(payload) = &standing.payload {
        let (first, more) = payload.split_at(payload.len().min(MAX_BODY));
        blocks.note(Kind::Payload, tag, first);
        more.chunks(MAX_BODY).for_each(|piece| blocks.note(Kind::MorePayload, tag, piece));
    }
    if standing.is_injected {
        blocks.note(Kind::Injected, tag, &[]);
    }
    if let Some(sum) = standing.checksum {
        blocks.note(Kind::Checksum, tag, bytes_of(&[sum.value, sum.may_have_padding.into()]));
    }
}

//! One core's rounds as a sequence of items.

mod blocks;
mod edge;
mod item;
mod parser;
mod pauses;
mod pending;
mod reading;
mod tags;

use std::time::Duration;

use ipcscope_model::{Drained, Note, RunState};
use ipcscope_wire::tables::{Status, join};
use serde::{Deserialize, Serialize};

use blocks::Block;
pub(crate) use edge::Edge;
pub(crate) use item::{Census, Detail, Identity, Item, Rare, Slot, Statement, What};
use parser::Parser;
use pauses::Pauses;
use pending::Pending;
use reading::Reading;

/// More readings than this can wait only if their counts are nonsense.
const MAX_PENDING: usize = 64;

/// A core whose count of events has stood for this long has no more of them on their way.
const QUIET: Duration = Duration::from_millis(750);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Stream {
    block: Block,
    parser: Parser,
    /// The latest that was read. `None` until the core has started.
    pub status: Option<Status>,
    /// The host's time then.
    status_read_at: Duration,
    /// And when it first had that count of events.
    quiet_since: Duration,
    pending: Vec<Pending>,
    /// The core's count of traps, as of the latest that was taken in.
    traps: u32,
    run: RunState,
    pauses: Pauses,
    caught_up: bool,
}

impl Stream {
    pub fn new(from_reset: bool) -> Self {
        Self {
            block: Block::new(),
            parser: Parser::new(from_reset),
            status: None,
            status_read_at: Duration::ZERO,
            quiet_since: Duration::ZERO,
            pending: Vec::new(),
            traps: 0,
            run: RunState::Unknown,
            pauses: Pauses::default(),
            caught_up: false,
        }
    }

    /// Whether the ring's backlog, and a reading of the counters after it, have been decoded.
    pub fn is_settled(&self) -> bool {
        self.status.is_none() || self.caught_up && self.pending.is_empty()
    }

    pub fn is_halted(&self) -> bool {
        self.run == RunState::Halted
    }

    /// The low byte of the boot count that the latest item belongs to.
    pub fn boot(&self) -> Option<u8> {
        self.parser.boot
    }

    /// Whether the latest round's items have a boot among them.
    pub fn has_booted(&self) -> bool {
        self.parser.has_booted
    }

    /// How many more boots its status shows than its items have.
    pub fn boots_to_come(&self) -> usize {
        let stated = self.status.map_or(0, |status| status.boot as u8);
        (stated.wrapping_sub(self.boot().unwrap_or_default()) as i8).max(0) as usize
    }

    /// The core's time, in the items' ticks, and the host's, when its status was read.
    pub fn status_time(&self) -> Option<(i64, Duration)> {
        self.status.map(|status| (self.parser.ticks(join(status.time)), self.status_read_at))
    }

    /// Where its stream begins anew, if the agent has started afresh before `drained`.
    pub fn restart_in(&self, drained: &Drained) -> Option<u64> {
        drained.restart_since(self.block.end())
    }

    /// Says whether the agent has started afresh before `drained`, and if so forgets its earlier run.
    pub fn restarts_with(&mut self, drained: &Drained) -> bool {
        let Some(start) = self.restart_in(drained) else { return false };
        self.block.seek(start, &mut &[][..]);
        self.pending.clear();
        (self.traps, self.parser.is_afresh) = (0, true);
        true
    }

    /// Fills `items`, which comes empty, and gives it back.
    pub fn decode(&mut self, drained: Drained, mut items: Vec<Item>) -> Vec<Item> {
        let Drained { position, bytes, behind, run, tables, notes } = drained;
        if let Some(tables) = &tables {
            if self.status.is_none_or(|status| status.events != tables.status.events) {
                self.quiet_since = tables.host_time;
            }
            self.parser.define(tables);
            (self.status, self.status_read_at) = (Some(tables.status), tables.host_time);
            self.caught_up |= !behind;
            self.traps = self.traps.min(tables.status.traps);
            if let Some(trap) = tables.trap.filter(|_| tables.status.traps != self.traps) {
                let place = tables.symbols.place(trap.site).cloned();
                let unread = tables.status.traps - self.traps - 1;
                self.pending.push(Pending::Trap { trap: Box::new(trap), place, unread });
                self.traps = tables.status.traps;
            }
        }
        let before = self.parser.time;
        self.parser.has_booted = false;
        self.parser.feed(&mut self.block, position, &bytes, &mut items);
        if notes.contains(&Note::Spoilt {}) {
            self.parser.spoil(&mut items);
        }
        if let Some(tables) = &tables
            && (self.boot().is_none() || tables.host_time.saturating_sub(self.quiet_since) > QUIET)
        {
            self.parser.measure_gap(&tables.status, &mut items);
        }
        self.place_pending(&mut items, 0);
        if let Some(tables) = tables {
            // Its reading began after this round's bytes.
            let from = items.len();
            self.parser.note_drops(&tables.status, &mut items);
            self.pending.drain(..self.pending.len().saturating_sub(MAX_PENDING));
            self.pending.push(Pending::Reading(Reading::new(tables)));
            self.place_pending(&mut items, from);
        }
        self.pauses.end_in(&mut items, self.status.map_or(1, |status| status.hz));
        // The user's reset is told at once, even of a core that is behind.
        let behind = behind && !notes.iter().any(Note::is_reset);
        items.extend(notes.into_iter().filter_map(|note| match note {
            Note::Spoilt {} => None,
            Note::Pause(_) if self.parser.boot.is_none() => None,
            Note::Pause(pause) => Some(self.pauses.begin(pause, self.parser.time)),
            note => Some(Item::rare(self.parser.time, Rare::Note(note))),
        }));
        if (self.run, run) == (RunState::Halted, RunState::Running) {
            // It wrote nothing while it was halted. A boot's time is on another scale.
            let time = items.first().filter(|it| !it.is_boot()).map_or(before, |it| it.time);
            self.run = run;
            items.insert(0, Item::rare(time, Rare::Run(run)));
        } else if run != self.run && !behind && self.parser.boot.is_some() {
            // It says what the core does now, so it comes after all that the core has written.
            self.run = run;
            items.push(Item::rare(self.parser.time, Rare::Run(run)));
        }
        items
    }

    /// Adds a gap to the `items` that follow a lost part of a recording, if they have none. That part
    /// may have held the core's last block, or a note of its trap, its halt or its exit.
    pub fn mark_damage(&self, items: &mut Vec<Item>) {
        let is_gap = |item: &Item| matches!(item.as_rare(), Some(Rare::GapStart { .. }));
        if self.parser.boot.is_some() && !items.iter().any(is_gap) {
            let gap = [Rare::GapStart { lost: 0, forgotten: true }, Rare::GapEnd];
            items.extend(gap.map(|rare| Item::rare(self.parser.time, rare)));
        }
    }

    fn place_pending(&mut self, items: &mut Vec<Item>, from: usize) {
        self.pending.retain_mut(|pending| !pending.place(items, from, &self.parser));
    }
}

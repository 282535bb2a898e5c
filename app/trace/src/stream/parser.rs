//! Bytes to items. Whatever cannot be decoded costs the rest of its block, and becomes a gap.

use bytemuck::pod_read_unaligned;
use ipcscope_model::setting::{Checksum, Fault};
use ipcscope_model::{Piece, Tables, zero_extended};
use ipcscope_wire::block::{self, Header, NUMBER_MASK};
use ipcscope_wire::compact;
use ipcscope_wire::record::{Head, Kind};
use ipcscope_wire::tables::{Status, join};
use serde::{Deserialize, Serialize};

use super::blocks::Block;
use super::item::{Identity, Item, Rare, Slot, Statement, What};
use super::tags::Tags;

/// Ticks are held below this, so that no arithmetic on a damaged time overflows.
const MAX_TICKS: u64 = 1 << 60;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Parser {
    pub(super) tags: Tags,
    clock_mask: u32,
    /// The time of the latest event or sync.
    pub time: i64,
    /// Ticks to add to the agent's times, for wraps that it slept through.
    missed: i64,
    /// `None` before the first header.
    pub boot: Option<u8>,
    /// Whether it has given a boot since this was last cleared.
    pub has_booted: bool,
    /// The core's events so far, lost ones included.
    pub events: u32,
    /// How many of those were reported lost since the latest one in the stream.
    trailing: u32,
    from_reset: bool,
    /// Bytes were skipped since the latest header.
    pub skipped: bool,
    /// The host has seen the agent start afresh since then, whatever the next header counts.
    pub is_afresh: bool,
    /// The skipped bytes were damaged in the ring, as the last items before them may have been. Their
    /// gap is open.
    pub is_spoilt: bool,
    /// The count of events in the latest header.
    stated: u32,
}

enum Stop {
    NeedMore,
    Damaged,
}

impl Parser {
    pub fn new(from_reset: bool) -> Self {
        Self {
            tags: Tags::default(),
            clock_mask: u32::MAX,
            time: 0,
            missed: 0,
            boot: None,
            has_booted: false,
            events: 0,
            trailing: 0,
            from_reset,
            skipped: false,
            is_afresh: false,
            is_spoilt: false,
            stated: 0,
        }
    }

    /// Learns what the tags mean.
    pub fn define(&mut self, tables: &Tables) {
        self.clock_mask = tables.status.clock_mask();
        self.tags.define(tables);
    }

    /// A time that the agent stated, on the same scale as the items'.
    pub fn ticks(&self, stated: u64) -> i64 {
        stated.min(MAX_TICKS) as i64 + self.missed
    }

    pub fn feed(
        &mut self,
        block: &mut Block,
        position: u64,
        mut bytes: &[u8],
        items: &mut Vec<Item>,
    ) {
        if bytes.is_empty() {
            return;
        }
        self.skipped |= block.seek(position, &mut bytes);
        while !bytes.is_empty() {
            block.fill(&mut bytes);
            match self.parse_block(block, items) {
                Ok(()) => {}
                Err(Stop::NeedMore) if block.filled < block::SIZE => {}
                Err(_) => (block.cursor, self.skipped) = (block::SIZE, true),
            }
        }
    }

    #[inline(never)]
    fn parse_block(&mut self, block: &mut Block, items: &mut Vec<Item>) -> Result<(), Stop> {
        if block.cursor == 0 {
            let header: Header =
                pod_read_unaligned(block.peek(Header::SIZE).ok_or(Stop::NeedMore)?);
            if header.number() != block.number() as u32 & NUMBER_MASK {
                return Err(Stop::Damaged);
            }
            self.sync(header, items)?;
            block.cursor = Header::SIZE;
        }
        loop {
            // No item is of less than a byte.
            items.reserve(block::SIZE);
            self.parse_traffic(block, items);
            match block.peek(1) {
                None => return Ok(()),
                Some([block::END]) => block.cursor = block::SIZE,
                Some(&[first]) if compact::starts(first) => {
                    // A tag lies within two bytes.
                    block.peek(2).ok_or(Stop::NeedMore)?;
                    let size = self.tags.size(u64::from_le(block.read(block.cursor)));
                    return Err(size.map_or(Stop::Damaged, |_| Stop::NeedMore));
                }
                Some(_) => block.cursor += self.parse_record(block, items)?,
            }
        }
    }

    /// Parses a run of whole compact events and short payloads, which are nearly all of a busy stream.
    /// It fills only the room that `items` has, since a call would push its variables out of registers.
    #[inline(never)]
    fn parse_traffic(&mut self, block: &mut Block, items: &mut Vec<Item>) {
        let (mut cursor, mut time, mut events) = (block.cursor, self.time, self.events);
        let Self { ref tags, clock_mask, .. } = *self;
        while items.len() != items.capacity() {
            let word = u64::from_le(block.read(cursor));
            if let Some(size) = tags.size(word) {
                let Some(&(slot, ref reader)) = tags.reader(word) else { break };
                let (fields, _) = reader.read(word);
                if cursor + size > block.filled {
                    break;
                }
                (cursor, events) = (cursor + size, events.wrapping_add(1));
                time += i64::from(fields.delay & clock_mask);
                items.push(Item { time, what: What::Point { slot, a: fields.a, b: fields.b } });
            } else {
                let head: Head = bytemuck::cast((word as u32).to_le());
                let (len, end) = (head.len, cursor + Head::SIZE + usize::from(head.len));
                let is_piece = usize::from(len) <= size_of::<Piece>() && end <= block.filled;
                if !is_piece || !head.is_note_of(Kind::Payload) {
                    break;
                }
                let Some(slot) = tags.slot(head.tag()) else { break };
                let piece = block.read(cursor + Head::SIZE);
                items.push(Item { time, what: What::Payload { len, slot, piece } });
                cursor = end;
            }
        }
        (block.cursor, self.time, self.events) = (cursor, time, events);
    }

    /// Gives the record's size.
    fn parse_record(&mut self, block: &Block, items: &mut Vec<Item>) -> Result<usize, Stop> {
        let head: Head = pod_read_unaligned(block.peek(Head::SIZE).ok_or(Stop::NeedMore)?);
        if !head.is_valid() {
            return Err(Stop::Damaged);
        }
        let record = block.peek(Head::SIZE + usize::from(head.len)).ok_or(Stop::NeedMore)?;
        let body = &record[Head::SIZE..];
        match head.kind() {
            _ if head.is_event() => self.parse_event(head, body, items)?,
            Some(Kind::Payload | Kind::MorePayload) => self.parse_payload(head, block, items)?,
            _ => self.parse_note(head, body, items)?,
        }
        Ok(record.len())
    }

    fn slot(&self, head: Head) -> Result<Slot, Stop> {
        self.tags.slot(head.tag()).ok_or(Stop::Damaged)
    }

    #[inline(never)]
    fn parse_event(&mut self, head: Head, body: &[u8], items: &mut Vec<Item>) -> Result<(), Stop> {
        let [delay, first, second, third] = zero_extended::<[u32; 4]>(body);
        let object = Identity::new(first as u8, second, third);
        let rare = |rare: Option<Rare>| What::Rare(Box::new(rare.unwrap_or(Rare::Unknown)));
        let what = match head.kind() {
            Some(Kind::Wide) => What::Point { slot: self.slot(head)?, a: first, b: second },
            Some(Kind::Retract) => rare(Some(Rare::Retract(self.slot(head)?))),
            Some(Kind::Create) => rare(object.map(Rare::Create)),
            Some(Kind::Delete) => rare(object.map(Rare::Delete)),
            Some(Kind::Fault) => rare(Fault::from_word(first).map(|fault| {
                Rare::Fault(fault, Identity { class: fault.class(), key: second, instance: third })
            })),
            _ => rare(None),
        };
        self.time += i64::from(delay & self.clock_mask);
        self.events = self.events.wrapping_add(1);
        items.push(Item { time: self.time, what });
        Ok(())
    }

    /// Cuts the body of the record at the cursor into pieces. An empty one makes a piece too.
    fn parse_payload(&self, head: Head, block: &Block, items: &mut Vec<Item>) -> Result<(), Stop> {
        let (slot, mut is_first) = (self.slot(head)?, head.kind() == Some(Kind::Payload));
        let (mut at, mut left) = (block.cursor + Head::SIZE, head.len);
        loop {
            let (len, piece) = (left.min(size_of::<Piece>() as u8), block.read(at));
            let what = match is_first {
                true => What::Payload { len, slot, piece },
                false => What::MorePayload { len, slot, piece },
            };
            items.push(Item { time: self.time, what });
            (at, left, is_first) = (at + size_of::<Piece>(), left - len, false);
            if left == 0 {
                return Ok(());
            }
        }
    }

    #[inline(never)]
    fn parse_note(&mut self, head: Head, body: &[u8], items: &mut Vec<Item>) -> Result<(), Stop> {
        match head.kind() {
            Some(Kind::Sync) => self.sync(zero_extended(body), items)?,
            Some(kind @ (Kind::Tally | Kind::TallyAfterBreak | Kind::Filtered)) => {
                let (slot, tally) = (self.slot(head)?, zero_extended(body));
                let (unbroken, filtered) = (kind == Kind::Tally, kind == Kind::Filtered);
                let statement = Statement { slot, tally, unbroken, filtered, read: false };
                items.push(Item::rare(self.time, Rare::Tally(statement)));
            }
            Some(Kind::Injected) => {
                items.push(Item { time: self.time, what: What::Injected(self.slot(head)?) })
            }
            Some(Kind::Checksum) => {
                let [value, padding] = zero_extended::<[u32; 2]>(body);
                let sum = Checksum { value, may_have_padding: padding != 0 };
                items.push(Item { time: self.time, what: What::Checksum(self.slot(head)?, sum) })
            }
            Some(Kind::Line) => {
                let what = What::Line(self.slot(head)?, zero_extended(body));
                items.push(Item { time: self.time, what })
            }
            Some(Kind::Tuned) => {
                let [key, tuning] = zero_extended::<[u32; 2]>(body);
                items.push(Item::rare(self.time, Rare::Tuned(key, bytemuck::cast(tuning))))
            }
            Some(Kind::Forgot) => items.push(Item::rare(self.time, Rare::Forgot)),
            _ => {}
        }
        Ok(())
    }

    fn sync(&mut self, header: Header, items: &mut Vec<Item>) -> Result<(), Stop> {
        if header.tag_bits() > compact::MAX_TAG_BITS {
            return Err(Stop::Damaged);
        }
        let first = self.boot.is_none();
        let was_spoilt = std::mem::take(&mut self.is_spoilt) && !first;
        if was_spoilt
            && header.events.wrapping_sub(self.stated) < self.events.wrapping_sub(self.stated)
        {
            self.events = header.events;
        }
        self.stated = header.events;
        let mut lost = header.events.wrapping_sub(self.events);
        // A count that falls means that the agent started afresh, as after a loss of power.
        let afresh = (std::mem::take(&mut self.is_afresh) || (lost as i32) < 0) && !first;
        let booted =
            if first { header.events == 0 } else { afresh || self.boot != Some(header.boot()) };
        if afresh {
            lost = header.events;
        }
        if first {
            self.time = self.ticks(header.time());
        }
        let forgotten = if first { lost != 0 } else { self.skipped || afresh };
        let gap = lost != 0 || forgotten;
        // The end of a gap shows that the core runs, which before a boot it may not have.
        items.extend((was_spoilt && !booted).then(|| Item::rare(self.time, Rare::GapEnd)));
        if gap {
            // What came before a late attach was never part of the trace.
            let lost = if first && !self.from_reset { 0 } else { lost };
            items.push(Item::rare(self.time, Rare::GapStart { lost, forgotten }));
        }
        if booted {
            self.missed = 0;
        } else if !was_spoilt {
            let behind = (self.time - self.ticks(header.time())).max(0) as u64;
            self.missed += behind
                .next_multiple_of(u64::from(self.clock_mask) + 1)
                .min(MAX_TICKS - self.missed as u64) as i64;
        }
        self.time = self.ticks(header.time());
        if booted {
            self.has_booted = true;
            items.push(Item::rare(self.time, Rare::Boot));
            items.extend(was_spoilt.then(|| Item::rare(self.time, Rare::GapEnd)));
        }
        items.push(if gap {
            Item::rare(self.time, Rare::GapEnd)
        } else {
            Item { time: self.time, what: What::Tick }
        });
        (self.boot, self.events, self.trailing, self.skipped) =
            (Some(header.boot()), header.events, 0, false);
        self.tags.set_bits(header.tag_bits());
        Ok(())
    }

    /// Opens a gap that lasts until the next header, which may never come.
    pub fn spoil(&mut self, items: &mut Vec<Item>) {
        if !std::mem::replace(&mut self.is_spoilt, true) && self.boot.is_some() {
            items.push(Item::rare(self.time, Rare::GapStart { lost: 0, forgotten: true }));
        }
        self.skipped = true;
    }

    /// Counts what such a gap holds so far, by a status.
    pub fn measure_gap(&mut self, status: &Status, items: &mut Vec<Item>) {
        if self.is_spoilt && (self.boot.is_none() || self.events != status.events) {
            let header = Header::new(0, 0, status.boot, status.events, join(status.time));
            let stated = self.stated;
            _ = self.sync(header, items);
            // A header that is older than the status may be yet to arrive.
            self.stated = stated;
            self.spoil(items);
        }
    }

    /// Reports events that were dropped after the last in the ring. A dead core never does.
    pub fn note_drops(&mut self, status: &Status, items: &mut Vec<Item>) {
        let Status { events, dropped, time, .. } = *status;
        let lost = dropped.saturating_sub(self.trailing);
        let is_placed = self.boot.is_some() && !self.is_afresh;
        if lost != 0 && is_placed && self.events.wrapping_add(lost) == events {
            (self.events, self.trailing) = (events, dropped);
            items.push(Item::rare(self.time, Rare::GapStart { lost, forgotten: false }));
            items.push(Item::rare(self.time.max(self.ticks(join(time))), Rare::GapEnd));
        }
    }
}

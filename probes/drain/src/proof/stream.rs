//! Adds up and counts one core's items, and holds the result against what its agent states.

use std::collections::VecDeque;
use std::mem::take;

use ipcscope_model::{Absence, Drained, Note, Tables, zero_extended};
use ipcscope_wire::block::{self, Header, NUMBER_MASK, Sum};
use ipcscope_wire::compact::{self, Reader, Shape};
use ipcscope_wire::layout::MAX_ENTRIES;
use ipcscope_wire::record::{Head, Kind, MAX_BODY};
use ipcscope_wire::tables::{Binding, Status};

use super::Claim;
use crate::stage::Stage;

const BLOCK: u64 = block::SIZE as u64;

/// Some bytes between these positions are not what the agent wrote.
pub(super) struct Damage {
    pub since: u64,
    pub next_block: u64,
}

enum Stop {
    NeedMore,
    Damaged,
}

#[derive(Default)]
pub(super) struct Stream {
    status: Option<Status>,
    /// That was read after the bytes up to here.
    read_after: u64,
    /// By tag.
    bindings: Vec<Option<Binding>>,
    readers: Vec<Option<Reader>>,
    tag_bits: u8,
    /// The position of the next item, and what has arrived of it.
    cursor: u64,
    unread: Vec<u8>,
    /// The end of what has been walked, and of all that has come.
    arrived: u64,
    end: u64,
    /// The latest header and its position, and the same with the events since counted in.
    header: Option<(Stage, u64)>,
    stage: Option<Stage>,
    has_sums: bool,
    /// Of the block up to the cursor.
    sum: Sum,
    /// Nothing is to be learnt about the bytes before this.
    settled: u64,
    /// The latest header before there.
    settled_header: Option<(Stage, u64)>,
    /// About what has yet to be walked, in its order.
    claims: VecDeque<Claim>,
    /// It gives nothing until a block begins soundly.
    is_lost: bool,
    has_returned: bool,
    /// The damage is the ring's, unless the next tables show that the agent started afresh.
    is_garbled: bool,
    /// Power that has just failed may fail again, too soon for the host to notice. So damage up to
    /// here is no wild write.
    shaky_until: u64,
}

impl Stream {
    /// Where the bytes begin that lack a sum, if there are any.
    pub fn in_doubt(&self) -> Option<u64> {
        let is_in_doubt = self.has_sums && self.stage.is_some() && self.settled < self.arrived;
        is_in_doubt.then_some(self.settled)
    }

    /// Whether `drained` leaves out what would have followed.
    pub fn is_cut_off_by(&self, drained: &Drained) -> bool {
        drained.restart_since(self.end).is_some()
            || !drained.bytes.is_empty() && drained.position != self.arrived
    }

    /// Believes all that has come.
    pub fn settle_all(&mut self) {
        self.settle(self.arrived);
    }

    /// Whether it has got over some damage since this was last asked.
    pub fn take_return(&mut self) -> bool {
        take(&mut self.has_returned)
    }

    /// One that agrees with all that has come counts at once, since no round may follow for a while.
    pub fn claim(&mut self, claim: Claim) {
        if claim.position == self.cursor && claim.sum.vouches_for(self.sum) {
            self.settle(self.cursor);
        } else {
            self.claims.retain(|earlier| earlier.position < claim.position);
            self.claims.push_back(claim);
        }
    }

    /// Takes in a round's bytes, and removes those that follow earlier damage.
    pub fn follow(&mut self, drained: &mut Drained, has_sums: bool) -> Result<(), Damage> {
        if let Some(start) = drained.restart_since(self.end) {
            let claims = take(&mut self.claims);
            *self = Self { shaky_until: start + BLOCK, claims, ..Self::default() };
        }
        self.has_sums = has_sums;
        self.end = self.end.max(super::end(drained));
        let is_skipped = drained.notes.extract_if(.., |it| *it == Note::Spoilt {}).count() != 0;
        let stated = drained.tables.as_ref().map(|tables| Stage::of(&tables.status));
        if stated.is_some_and(|it| take(&mut self.is_garbled) && !self.has_restarted(it)) {
            drained.notes.push(Note::Absent(Absence::Garbled));
        }
        drained.tables.iter().for_each(|tables| self.define(tables));
        if is_skipped {
            drained.position += take(&mut drained.bytes).len() as u64;
        }
        if self.is_lost {
            self.skip_to_sound_block(drained);
        } else if is_skipped {
            return Err(self.give_up(drained.position, drained.position));
        }
        if self.walk(drained).is_err() {
            // A later one may be what is damaged.
            self.header = self.settled_header;
            self.is_garbled =
                !self.awaits_boot() && stated.is_none_or(|it| !self.has_restarted(it));
            return Err(self.give_up(drained.position, self.cursor + 1));
        }
        // The tables were read after these bytes.
        if self.stage.zip(stated).is_some_and(|(own, stated)| stated.events_since(own) < 0) {
            return Err(self.give_up(drained.position, self.arrived));
        }
        Ok(())
    }

    /// Whether the latest header may be of the same run as a status that was read since.
    pub fn leads_to(&self, stated: Stage) -> bool {
        self.header.is_some_and(|(last, _)| !stated.starts_over_from(last))
    }

    fn has_restarted(&self, stated: Stage) -> bool {
        self.header.is_some() && !self.leads_to(stated)
    }

    /// Whether a reset lies ahead of the latest header. It may have left a block half opened.
    fn awaits_boot(&self) -> bool {
        let stated = self.status.as_ref().map(Stage::of);
        self.header.zip(stated).is_some_and(|((last, _), stated)| last.boot != stated.boot)
    }

    fn define(&mut self, tables: &Tables) {
        (self.status, self.read_after) = (Some(tables.status), self.end);
        self.bindings.clear();
        for point in tables.points.iter().filter(|point| usize::from(point.tag) < MAX_ENTRIES) {
            let tag = usize::from(point.tag);
            self.bindings.resize(self.bindings.len().max(tag + 1), None);
            self.bindings[tag] = Some(point.binding);
        }
        self.reshape();
    }

    fn reshape(&mut self) {
        let delay_bits = compact::delay_bits(self.status.map_or(0, |status| status.hz));
        let shape = |it: Binding| Shape::new(self.tag_bits, it.a_bits, it.b_bits, delay_bits);
        self.readers =
            self.bindings.iter().map(|it| it.and_then(shape).map(Shape::reader)).collect();
    }

    fn settle(&mut self, position: u64) {
        (self.settled, self.settled_header) = (position, self.header);
    }

    /// `arriving` is where this round's bytes begin, and no block before `beyond` is tried again.
    fn give_up(&mut self, arriving: u64, beyond: u64) -> Damage {
        let since = self.stage.take().map_or(arriving, |_| self.settled);
        self.is_lost = true;
        self.is_garbled &= since >= self.shaky_until;
        Damage { since, next_block: beyond.next_multiple_of(BLOCK) }
    }

    fn skip_to_sound_block(&mut self, drained: &mut Drained) {
        let Drained { position, bytes, .. } = drained;
        let is_sound = |&at: &usize| {
            let header = bytes.get(at..at + Header::SIZE).map(zero_extended);
            header.is_some_and(|it| is_at(it, *position + at as u64) && self.is_news(it.into()))
        };
        let first = (position.next_multiple_of(BLOCK) - *position) as usize;
        let found = (first..bytes.len()).step_by(block::SIZE).find(is_sound);
        *position += bytes.drain(..found.unwrap_or(bytes.len())).len() as u64;
        (self.is_lost, self.has_returned) = (found.is_none(), found.is_some());
        self.arrived = u64::MAX;
        self.claims.retain(|claim| claim.position > *position);
    }

    /// Wild flags have old blocks copied again. Only the status tells those from a fresh start's.
    fn is_news(&self, next: Stage) -> bool {
        let stated = self.status.as_ref().map(Stage::of);
        self.header.zip(stated).is_none_or(|((last, at), stated)| {
            last.precedes(next) && next.is_booted_between(last, stated)
                || at < self.read_after && stated.starts_over_from(last)
        })
    }

    fn walk(&mut self, drained: &Drained) -> Result<(), Stop> {
        if drained.bytes.is_empty() {
            return self.test_claims();
        }
        let mut bytes = take(&mut self.unread);
        if drained.position != self.arrived {
            (self.cursor, self.stage) = (drained.position.next_multiple_of(BLOCK), None);
            self.settled = self.cursor;
            bytes.clear();
        }
        bytes.extend(&drained.bytes);
        self.arrived = super::end(drained);
        let start = self.arrived - bytes.len() as u64;
        while self.cursor < self.arrived {
            let rest = &bytes[(self.cursor - start) as usize..];
            let room = (BLOCK - self.cursor % BLOCK) as usize;
            self.test_claims()?;
            match self.step(&rest[..room.min(rest.len())]) {
                Ok(size) => self.cursor += size as u64,
                Err(Stop::NeedMore) if rest.len() < room => {
                    self.unread = rest.to_vec();
                    break;
                }
                Err(_) => return Err(Stop::Damaged),
            }
        }
        // The write offset never points into an item, nor past the mark that ends a block.
        let is_ragged = self.stage.is_some() && self.cursor != self.arrived && !drained.behind;
        if is_ragged { Err(Stop::Damaged) } else { self.test_claims() }
    }

    fn test_claims(&mut self) -> Result<(), Stop> {
        while let Some(claim) = self.claims.pop_front_if(|it| it.position <= self.cursor) {
            // No tip is at the start of a block, but one that reads as zeros may seem so.
            let is_here = claim.position == self.cursor && !self.cursor.is_multiple_of(BLOCK);
            if is_here && claim.sum.vouches_for(self.sum) {
                self.settle(self.cursor);
            } else if is_here && claim.is_firm && self.stage.is_some() {
                return Err(Stop::Damaged);
            }
        }
        Ok(())
    }

    /// Takes in the item that `bytes` begin with, and gives its size.
    fn step(&mut self, bytes: &[u8]) -> Result<usize, Stop> {
        let first = |len| bytes.get(..len).ok_or(Stop::NeedMore);
        let room = (BLOCK - self.cursor % BLOCK) as usize;
        if room == block::SIZE {
            let header = first(Header::SIZE)?;
            self.sync(zero_extended(header))?;
            self.sum = Sum::EMPTY.and_bytes(header);
            return Ok(Header::SIZE);
        }
        if bytes[0] == block::END {
            let stated = first(room)?.last_chunk::<4>().map(|it| zero_extended::<Sum>(it));
            if self.has_sums && !stated.is_some_and(|it| it.vouches_for(self.sum)) {
                return Err(Stop::Damaged);
            }
            self.settle(self.cursor + room as u64);
            return Ok(room);
        }
        if compact::starts(bytes[0]) {
            let word = u64::from_le(zero_extended(bytes));
            let Some(Some(reader)) = self.readers.get(compact::tag(word, self.tag_bits)) else {
                // A tag lies within two bytes.
                return first(2).and(Err(Stop::Damaged));
            };
            let ((fields, size), head) = (reader.read(word), reader.head(word));
            first(size)?;
            self.count();
            self.sum = self.sum.and_event(head, fields.delay);
            return Ok(size);
        }
        let head: Head = zero_extended(first(Head::SIZE)?);
        let has_point = head.tag() == 0 || matches!(self.bindings.get(head.tag()), Some(Some(_)));
        if !head.is_valid() || !has_point || usize::from(head.len) > MAX_BODY {
            return Err(Stop::Damaged);
        }
        let record = first(Head::SIZE + usize::from(head.len))?;
        if head.is_event() {
            self.count();
        } else if head.kind() == Some(Kind::Sync) {
            self.sync(zero_extended(&record[Head::SIZE..]))?;
        }
        self.sum = self.sum.and_bytes(record);
        Ok(record.len())
    }

    fn count(&mut self) {
        self.stage.iter_mut().for_each(|stage| stage.events = stage.events.wrapping_add(1));
    }

    fn sync(&mut self, header: Header) -> Result<(), Stop> {
        let next = Stage::from(header);
        let is_sound = match self.stage {
            Some(reached) => self.can_follow(reached, next),
            None => self.is_news(next),
        };
        if !is_sound || !is_at(header, self.cursor) {
            return Err(Stop::Damaged);
        }
        (self.header, self.stage) = (Some((next, self.cursor)), Some(next));
        if self.tag_bits != header.tag_bits() {
            self.tag_bits = header.tag_bits();
            self.reshape();
        }
        Ok(())
    }

    /// Whether a header agrees with the stage that the items before it have `reached`.
    fn can_follow(&self, reached: Stage, next: Stage) -> bool {
        let Some(status) = &self.status else { return true };
        let is_later = match next.boot == reached.boot {
            true => next.time >= reached.time,
            false => next.is_booted_between(reached, Stage::of(status)),
        };
        is_later && next.events_since(reached) >= 0
    }
}

fn is_at(header: Header, position: u64) -> bool {
    header.number() == (position / BLOCK) as u32 & NUMBER_MASK
        && header.tag_bits() <= compact::MAX_TAG_BITS
}

//! Counts and times one core's events, and holds the result against its headers.

use std::mem::take;
use std::time::Duration;

use ipcscope_model::{Absence, Drained, Note, Tables, zero_extended};
use ipcscope_wire::block::{self, Header, NUMBER_MASK};
use ipcscope_wire::compact::{self, Reader, Shape};
use ipcscope_wire::layout::MAX_ENTRIES;
use ipcscope_wire::record::{Head, Kind, MAX_BODY};
use ipcscope_wire::tables::{Binding, Status, join};

use crate::core::Fullness;
use crate::stage::Stage;

const BLOCK: u64 = block::SIZE as u64;

/// Any record fits before this, so only a reset ends a block sooner.
const EARLIEST_END: u64 = BLOCK - (Head::SIZE + MAX_BODY) as u64;

/// Bytes are doubted if their time runs this many times faster than the host's, and this far more.
const PACE: (u32, Duration) = (4, Duration::from_millis(20));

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
    /// The latest header and its position, and how far the items since have come.
    header: Option<(Stage, u64)>,
    stage: Option<Stage>,
    has_ended_early: bool,
    /// Whether the bytes from that header on should wait for the next.
    is_odd: bool,
    is_behind: bool,
    /// A time of the core's that was believed, and the host's then.
    anchor: (u64, Duration),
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
    /// Whether the bytes up to `position` should wait.
    pub fn doubts(&self, position: u64) -> bool {
        (self.is_odd || self.is_behind)
            && self.stage.is_some()
            && self.header.is_some_and(|(_, at)| position > at)
    }

    /// Whether it has got over some damage since this was last asked.
    pub fn take_return(&mut self) -> bool {
        take(&mut self.has_returned)
    }

    /// Takes in a round's bytes, and removes those that follow earlier damage.
    pub fn follow(
        &mut self,
        drained: &mut Drained,
        now: Duration,
        fullness: Fullness,
    ) -> Result<(), Damage> {
        if let Some(start) = drained.restart_since(self.end) {
            *self = Self { shaky_until: start + BLOCK, ..Self::default() };
        }
        self.end = self.end.max(super::end(drained));
        let is_damage =
            |it: &mut Note| matches!(it, Note::Spoilt {} | Note::Absent(Absence::Garbled));
        let damage = drained.notes.extract_if(.., is_damage).last();
        let stated = drained.tables.as_ref().map(|tables| Stage::of(&tables.status));
        if stated.is_some_and(|it| take(&mut self.is_garbled) && !self.has_restarted(it)) {
            drained.notes.push(Note::Absent(Absence::Garbled));
        }
        drained.tables.iter().for_each(|tables| self.define(tables, now));
        self.is_behind = drained.behind;
        if damage == Some(Note::Spoilt {}) {
            drained.position += take(&mut drained.bytes).len() as u64;
        }
        if self.is_lost {
            self.skip_to_sound_block(drained);
        } else if let Some(damage) = damage {
            self.is_garbled |= damage != Note::Spoilt {};
            return Err(self.give_up(drained.position, drained.position));
        }
        if !drained.bytes.is_empty() {
            if self.walk(drained, fullness).is_err() {
                self.is_garbled =
                    !self.awaits_boot() && stated.is_none_or(|it| !self.has_restarted(it));
                return Err(self.give_up(drained.position, self.cursor + 1));
            }
            self.check_pace(now);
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

    fn define(&mut self, tables: &Tables, now: Duration) {
        (self.status, self.anchor) = (Some(tables.status), (join(tables.status.time), now));
        self.read_after = self.end;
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

    /// `arriving` is where this round's bytes begin, and no block before `beyond` is tried again.
    fn give_up(&mut self, arriving: u64, beyond: u64) -> Damage {
        let since = self.stage.take().and(self.header).map_or(arriving, |(_, at)| at);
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
    }

    /// Wild flags have old blocks copied again. Only the status tells those from a fresh start's.
    fn is_news(&self, next: Stage) -> bool {
        let stated = self.status.as_ref().map(Stage::of);
        self.header.zip(stated).is_none_or(|((last, at), stated)| {
            last.precedes(next) && next.is_booted_between(last, stated)
                || at < self.read_after && stated.starts_over_from(last)
        })
    }

    fn walk(&mut self, drained: &Drained, fullness: Fullness) -> Result<(), Stop> {
        let mut bytes = take(&mut self.unread);
        if drained.position != self.arrived {
            (self.cursor, self.stage) = (drained.position.next_multiple_of(BLOCK), None);
            bytes.clear();
        }
        bytes.extend(&drained.bytes);
        self.arrived = super::end(drained);
        let start = self.arrived - bytes.len() as u64;
        while self.cursor < self.arrived {
            let rest = &bytes[(self.cursor - start) as usize..];
            let room = (BLOCK - self.cursor % BLOCK) as usize;
            match self.step(&rest[..room.min(rest.len())], fullness) {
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
        if is_ragged { Err(Stop::Damaged) } else { Ok(()) }
    }

    /// Takes in the item that `bytes` begin with, and gives its size.
    fn step(&mut self, bytes: &[u8], fullness: Fullness) -> Result<usize, Stop> {
        let first = |len| bytes.get(..len).ok_or(Stop::NeedMore);
        let offset = self.cursor % BLOCK;
        if offset == 0 {
            self.sync(zero_extended(first(Header::SIZE)?), fullness)?;
            return Ok(Header::SIZE);
        }
        if bytes[0] == block::END {
            self.has_ended_early = offset < EARLIEST_END;
            return Ok((BLOCK - offset) as usize);
        }
        if compact::starts(bytes[0]) {
            let word = u64::from_le(zero_extended(bytes));
            let Some(Some(reader)) = self.readers.get(compact::tag(word, self.tag_bits)) else {
                // A tag lies within two bytes.
                return first(2).and(Err(Stop::Damaged));
            };
            let (fields, size) = reader.read(word);
            first(size)?;
            self.count(fields.delay);
            return Ok(size);
        }
        let head: Head = zero_extended(first(Head::SIZE)?);
        let has_point = head.tag() == 0 || matches!(self.bindings.get(head.tag()), Some(Some(_)));
        if !head.is_valid() || !has_point || usize::from(head.len) > MAX_BODY {
            return Err(Stop::Damaged);
        }
        let body = &first(Head::SIZE + usize::from(head.len))?[Head::SIZE..];
        if head.is_event() {
            self.count(zero_extended(body));
        } else if head.kind() == Some(Kind::Sync) {
            self.sync(zero_extended(body), fullness)?;
        }
        Ok(Head::SIZE + body.len())
    }

    fn count(&mut self, delay: u32) {
        if let (Some(stage), Some(status)) = (&mut self.stage, &self.status) {
            stage.events = stage.events.wrapping_add(1);
            stage.time = stage.time.saturating_add((delay & status.clock_mask()).into());
        }
    }

    fn sync(&mut self, header: Header, fullness: Fullness) -> Result<(), Stop> {
        let next = Stage::from(header);
        let is_sound = match self.stage {
            Some(reached) => self.can_follow(reached, next, fullness),
            None => self.is_news(next),
        };
        if !is_sound || !is_at(header, self.cursor) {
            return Err(Stop::Damaged);
        }
        // Nothing vouches for a header that follows a gap.
        self.is_odd = self.header.is_some() && self.stage.is_none_or(|it| it.events != next.events);
        (self.header, self.stage) = (Some((next, self.cursor)), Some(next));
        self.has_ended_early = false;
        if self.tag_bits != header.tag_bits() {
            self.tag_bits = header.tag_bits();
            self.reshape();
        }
        Ok(())
    }

    /// Whether a header agrees with the stage that the items before it have `reached`.
    fn can_follow(&self, reached: Stage, next: Stage, fullness: Fullness) -> bool {
        let (Some(status), Some((last, _))) = (&self.status, self.header) else { return true };
        let lost = next.events_since(reached);
        if next.boot != reached.boot {
            return lost >= 0 && next.is_booted_between(reached, Stage::of(status));
        }
        let may_lose = fullness.explains(self.cursor / BLOCK, lost)
            || status.overflows & Status::POINTS_FULL != 0;
        // An agent that does not tick can miss a wrap, which its events' delays add up to.
        let may_lag = reached.time - last.time > status.clock_mask().into();
        !self.has_ended_early
            && (lost == 0 || lost > 0 && may_lose)
            && (next.time >= reached.time || may_lag)
    }

    /// A wild delay would drag the whole trace's time ahead for good.
    fn check_pace(&mut self, now: Duration) {
        let (Some(stage), Some(status)) = (self.stage, &self.status) else { return };
        let allowed = now.saturating_sub(self.anchor.1) * PACE.0 + PACE.1;
        let ticks = stage.time.saturating_sub(self.anchor.0);
        self.is_odd |= ticks as f64 > allowed.as_secs_f64() * f64::from(status.hz);
        if ticks != 0 {
            self.anchor = (stage.time, now);
        }
    }
}

fn is_at(header: Header, position: u64) -> bool {
    header.number() == (position / BLOCK) as u32 & NUMBER_MASK
        && header.tag_bits() <= compact::MAX_TAG_BITS
}

//! What the host keeps for each core whose agent has started.

use std::time::Duration;

use ipcscope_model::{Drained, LinkError, Memory, Note, RunState, Target};
use ipcscope_wire::block::NUMBER_MASK;
use ipcscope_wire::command::Lease;
use ipcscope_wire::layout::Identity;
use ipcscope_wire::rtt::Progress;
use ipcscope_wire::tables::Status;

use crate::audit::Audit;
use crate::map::{CoreMap, READ};
use crate::proof::Tips;
use crate::ring::{Poll, RingReader};
use crate::tables::Reading;

/// How often the lease is renewed and the debug hardware is asked about the core.
const UPKEEP_PERIOD: Duration = Duration::from_millis(250);

/// How often counters are read while the link has time to spare.
const READING_PERIOD: Duration = Duration::from_secs(1);

/// How long the trace waits for a full ring to say how much it dropped. A dead core never will.
const GAP_PATIENCE: Duration = Duration::from_millis(250);

pub(crate) struct Started {
    pub identity: Identity,
    pub audit: Audit,
    pub ring: RingReader,
    /// `None` if its blocks have no sums.
    pub tips: Option<Tips>,
    /// A reading of the tables, and the round after which it began.
    pub reading: Option<(Reading, u64)>,
    /// Its number on the chip.
    pub id: usize,
    progress: Progress,
    /// The revision that the latest reading was asked for at. `None` asks for another.
    revision: Option<u32>,
    /// Counters should be read as soon as the ring is drained, since some events were never seen.
    recount: bool,
    lease: Lease,
    has_leased: bool,
    /// The read offset, once this host has set it. An agent that starts afresh clears it.
    freed: Option<u32>,
    /// The read offset that it had as it was taken in.
    found_read: u32,
    /// Whether a poll has shown an earlier block than the one before.
    has_fallen: bool,
    pub run: RunState,
    /// Where the next bytes start, unless some are overwritten first.
    expected: u64,
    /// Whether the block that is arriving is given up.
    has_skipped: bool,
    heard_at: Duration,
    read_at: Duration,
    upkeep_due: Duration,
}

impl Started {
    /// `from_reset` if the lease is this host's already.
    pub fn new(
        memory: &mut impl Memory,
        map: &CoreMap,
        status: &Status,
        progress: Progress,
        read: u32,
        from_reset: bool,
    ) -> Result<Self, LinkError> {
        let found = Lease(map.read(memory, map.lease)?);
        Ok(Self {
            identity: status.identity,
            audit: Audit::default(),
            ring: RingReader::new(map.ring.len, progress),
            tips: map.tip.map(Tips::at),
            reading: None,
            id: status.id.into(),
            progress,
            revision: None,
            recount: !from_reset,
            lease: if from_reset && found.is_held() { found } else { found.next_reader() },
            has_leased: false,
            freed: None,
            found_read: read,
            has_fallen: false,
            run: RunState::Unknown,
            expected: 0,
            has_skipped: false,
            heard_at: Duration::ZERO,
            read_at: Duration::ZERO,
            upkeep_due: Duration::ZERO,
        })
    }

    fn observe(&mut self, poll: Poll) {
        self.ring.observe(poll);
        self.progress = poll.progress;
    }

    /// Gives up all up to the next block. Given late, it would be shown at the wrong time.
    pub fn skip_to_present(&mut self) {
        self.ring.skip_history();
        self.has_skipped = true;
    }

    /// Word of that, once.
    pub fn news(&mut self) -> Option<Note> {
        std::mem::take(&mut self.has_skipped).then_some(Note::Spoilt {})
    }

    /// Follows a gap that the agent knows nothing of. It restates its counters for a new reader.
    pub fn start_over(&mut self) {
        (self.lease, self.upkeep_due) = (self.lease.next_reader(), Duration::ZERO);
        (self.revision, self.recount) = (None, true);
    }

    /// The end of what it has given.
    pub fn position(&self) -> u64 {
        self.expected
    }

    /// Whether `later` may be of the same run as the latest poll.
    pub fn precedes(&self, later: Progress) -> bool {
        self.progress.block() <= later.block()
    }

    /// Takes in a poll that found this read offset, if it shows the ring as this host left it.
    pub fn accept(&mut self, poll: Poll, read: u32) -> bool {
        self.has_fallen = self.has_fallen_back(poll.progress);
        let is_undisturbed = !self.has_fallen && read == self.freed.unwrap_or(self.found_read);
        if is_undisturbed {
            self.observe(poll);
        }
        is_undisturbed
    }

    /// Whether the host has set its read offset, and so left a mark that a wipe would clear.
    pub fn is_marked(&self) -> bool {
        self.freed.is_some()
    }

    /// A number that is far lower has wrapped.
    fn has_fallen_back(&self, later: Progress) -> bool {
        let fall = self.progress.block().checked_sub(later.block());
        fall.is_some_and(|fall| (1..NUMBER_MASK / 2).contains(&fall))
    }

    /// Whether the agent has lost its memory. Its counts may have passed their old values since,
    /// but only hosts write leases, and each the next reader's. If its status `is_ahead` of its
    /// stream, flags that have fallen back may just be wild.
    pub fn has_been_wiped(&self, poll: Poll, read: u32, lease: Lease, is_ahead: bool) -> bool {
        let readers_apart = lease.reader().wrapping_sub(self.lease.reader()) as i8;
        let is_hosts = match lease.is_held() {
            true => readers_apart.unsigned_abs() < 8,
            false => lease == lease.released() && lease != Lease::NONE,
        };
        let is_rewound = read == 0 && self.freed != Some(0);
        let looks_new = !is_ahead || is_rewound && poll.progress.revision() != 0;
        self.has_fallen_back(poll.progress) && looks_new
            || self.has_leased && !is_hosts && (read == 0 || self.has_fallen)
    }

    /// Takes the place of `old`, whose agent has started afresh.
    pub fn follow(&mut self, old: &Self) {
        self.expected = Drained::afresh_after(old.expected);
        self.ring.begin_at(self.expected);
    }

    /// Goes on from `position`, having found this poll and read offset.
    pub fn resume(&mut self, position: u64, poll: Poll, read: u32) {
        self.observe(poll);
        (self.expected, self.freed) = (self.ring.rewind(position), self.freed.map(|_| read));
        (self.revision, self.recount, self.upkeep_due) = (None, true, Duration::ZERO);
    }

    pub fn is_dropping(&self) -> bool {
        self.progress.is_dropping()
    }

    /// Copies what the latest poll showed. If there are bytes, poll before [`Started::settle`].
    pub fn copy(
        &mut self,
        memory: &mut impl Memory,
        map: &CoreMap,
        now: Duration,
    ) -> Result<Drained, LinkError> {
        let read = |offset, words: &mut _| memory.read(map.via, map.ring.offset + offset, words);
        let (position, bytes) = self.ring.copy(read)?;
        if !bytes.is_empty() {
            self.heard_at = now;
        }
        let behind =
            self.ring.is_behind() || self.ring.may_have_gap() && now < self.heard_at + GAP_PATIENCE;
        Ok(Drained { position, bytes, behind, ..Drained::default() })
    }

    /// Checks a copy, frees its room in the ring, and keeps the lease up.
    pub fn settle(
        &mut self,
        target: &mut impl Target,
        map: &CoreMap,
        drained: &mut Drained,
        now: Duration,
    ) -> Result<(), LinkError> {
        if !drained.bytes.is_empty() {
            self.ring.verify(&mut drained.position, &mut drained.bytes);
        }
        // A wild read offset would keep the ring full for good.
        if !drained.bytes.is_empty() || self.is_dropping() && now >= self.upkeep_due {
            map.write(target, map.up + READ, self.ring.read_offset())?;
            self.freed = Some(self.ring.read_offset());
        }
        if drained.position != self.expected {
            self.start_over();
            // The gap shows only at the next whole block.
            drained.behind = true;
        }
        self.expected = drained.position + drained.bytes.len() as u64;
        // Not before the first read offset is set, or the agent would keep what is already read.
        if now >= self.upkeep_due && self.freed.is_some() {
            self.lease = self.lease.renewed();
            map.write(target, map.lease, self.lease.0)?;
            self.has_leased = true;
            self.run = target.run_state(self.id)?;
            self.upkeep_due = now + UPKEEP_PERIOD;
        }
        drained.run = self.run;
        Ok(())
    }

    /// Has the next round come with tables.
    pub fn ask_for_tables(&mut self) {
        self.revision = None;
    }

    /// Whether this round must wait for a reading of the tables.
    pub fn needs_tables(&mut self, drained: &Drained, pressed: bool, now: Duration) -> bool {
        let revised =
            self.revision.replace(self.progress.revision()) != Some(self.progress.revision());
        // Once the trace stops waiting for a full ring, only the tables can put its gap in place.
        let hides_gap = self.ring.may_have_gap() && self.read_at < self.heard_at + GAP_PATIENCE;
        let due = self.recount || hides_gap || !pressed && now >= self.read_at + READING_PERIOD;
        // Counters can be placed in the stream only if it has been drained just before.
        let needed = revised || due && !drained.behind;
        if needed {
            self.read_at = now;
            self.recount &= drained.behind;
        }
        needed
    }
}

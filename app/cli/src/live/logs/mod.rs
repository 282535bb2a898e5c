//! Reads the firmware's own RTT channels.

mod channel;
mod rtt;

use std::collections::{BTreeMap, VecDeque};
use std::mem::take;
use std::time::{Duration, Instant};

use anyhow::Result;
use ipcscope_model::log::Line;
use ipcscope_model::{LinkError, Note, Round};

use crate::firmware::Firmware;
use crate::live::service::{Bench, Service};
use channel::Channel;
use rtt::{Piece, Reader};

/// The pause between polls after one that found something, and what it grows to while none does.
const PAUSES: (Duration, Duration) = (Duration::from_millis(1), Duration::from_millis(50));

/// A pause is at least this many times as long as its poll, which leaves the trace most of the link.
const PAUSE_PER_POLL: u32 = 3;

/// The most that one poll takes from a channel, and the most that the last poll does.
const POLLED_BYTES: (u32, u32) = (4 << 10, 1 << 20);

/// A line that has no ending is shown after this much silence.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Leave the firmware's own RTT channels unread
    #[arg(long)]
    no_logs: bool,
}

impl Options {
    /// The first of these that was given.
    pub fn any_given(&self) -> Option<&'static str> {
        self.no_logs.then_some("--no-logs")
    }
}

#[derive(Default)]
pub struct Logs {
    is_unwanted: bool,
    readers: Vec<Reader>,
    /// For each of the readers.
    sources: Vec<Source>,
    /// Lines that wait for a round that began after this time, each with its core.
    held: VecDeque<(Duration, usize, Line)>,
    /// The cores whose log is left unread, until the trace has been told.
    unread: Vec<usize>,
    pause: Duration,
    next_poll: Duration,
    has_ended: bool,
}

/// What has come from one control block.
#[derive(Default)]
struct Source {
    is_shared: bool,
    /// By number, each with the time of its latest bytes.
    channels: BTreeMap<u8, (Channel, Duration)>,
    was_reached: bool,
    failure: Option<LinkError>,
}

impl Logs {
    pub fn new(options: Options, firmware: &Firmware) -> Result<Self> {
        let mut logs = Self { is_unwanted: options.no_logs, ..Self::default() };
        let paths = Vec::from_iter(firmware.paths());
        for (core, elf) in firmware.elfs().enumerate() {
            let Some(block) = elf.log_block() else { continue };
            if options.no_logs {
                logs.unread.push(core);
                continue;
            }
            let is_it =
                |reader: &Reader| paths[reader.core] == paths[core] && reader.block.is(&block);
            if let Some(known) = logs.readers.iter().position(is_it) {
                logs.sources[known].is_shared = true;
            } else {
                logs.readers.push(Reader::new(block, core));
                logs.sources.push(Source::default());
            }
        }
        Ok(logs)
    }

    /// Polls every block in one job of the probe's.
    fn poll(&mut self, bench: &Bench<'_>) {
        let most = if self.has_ended { POLLED_BYTES.1 } else { POLLED_BYTES.0 };
        let mut readers = take(&mut self.readers);
        let (readers, found, took) = bench.probe.with(move |link| {
            let began = Instant::now();
            let poll = |reader: &mut Reader| {
                let mut pieces = Vec::new();
                (reader.poll(link, most, &mut pieces), pieces)
            };
            let found: Vec<_> = readers.iter_mut().map(poll).collect();
            (readers, found, began.elapsed())
        });
        self.readers = readers;

        let is_quiet = found.iter().all(|(_, pieces)| pieces.is_empty());
        self.pause =
            if is_quiet { self.pause * 2 } else { Duration::ZERO }.clamp(PAUSES.0, PAUSES.1);
        let now = bench.probe.now();
        self.next_poll = now + self.pause.max(took * PAUSE_PER_POLL);
        for (index, (result, pieces)) in found.into_iter().enumerate() {
            // A core's own RAM cannot be read until it has power, so this is told only at the end.
            self.sources[index].was_reached |= result.is_ok();
            self.sources[index].failure = result.err();
            self.decode(bench, index, &pieces, now);
        }
    }

    fn decode(&mut self, bench: &Bench<'_>, index: usize, pieces: &[Piece], now: Duration) {
        let (reader, source) = (&mut self.readers[index], &mut self.sources[index]);
        let (core, is_shared) = (reader.core, source.is_shared);
        let mut hold = |channel, lines: Vec<Line>| {
            self.held.extend(
                lines.into_iter().map(|line| (now, core, Line { channel, is_shared, ..line })),
            );
        };
        let elf = bench.firmware.elfs().nth(core).expect("the reader was made from it");
        for piece in pieces {
            let mut lines = Vec::new();
            let channel = source.channels.entry(piece.channel);
            let (channel, heard_at) =
                channel.or_insert_with(|| (Channel::new(elf, piece, &mut lines), now));
            channel.feed(piece, &mut lines);
            *heard_at = now;
            reader.ignored |= u32::from(matches!(channel, Channel::Ignored)) << piece.channel;
            hold(piece.channel, lines);
        }
        for (&number, (channel, heard_at)) in &mut source.channels {
            let mut lines = Vec::new();
            if self.has_ended {
                channel.flush(&mut lines);
            } else if now >= *heard_at + PATIENCE {
                channel.pause(&mut lines);
            }
            hold(number, lines);
        }
    }
}

impl Service for Logs {
    fn reload(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        let new = Self::new(Options { no_logs: self.is_unwanted }, &bench.firmware)?;
        // The old firmware will not finish the lines that it has begun.
        self.has_ended = true;
        for index in 0..self.readers.len() {
            self.decode(bench, index, &[], bench.probe.now());
        }
        *self = Self { held: take(&mut self.held), ..new };
        Ok(())
    }

    fn begin(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        if bench.scene().manifest.from_reset {
            // RAM that cannot be reached yet has no power, and so holds nothing.
            self.readers.iter().for_each(|reader| _ = reader.clear(&mut bench.probe));
        }
        Ok(())
    }

    fn annotate(&mut self, bench: &mut Bench<'_>, round: &mut Round) -> Result<()> {
        self.unread.drain(..).for_each(|core| round.cores[core].notes.push(Note::UnreadLog {}));
        if (self.readers.is_empty() && self.held.is_empty()) || self.has_ended {
            return Ok(());
        }
        // Any round from here on may be the last.
        self.has_ended = bench.stop.is_set();
        if self.has_ended && !bench.is_away {
            self.poll(bench);
        }
        let is_due = |read_at: Duration| read_at <= round.host_time;
        while let Some((read_at, core, line)) =
            self.held.pop_front_if(|(read_at, ..)| self.has_ended || is_due(*read_at))
        {
            round.cores[core].notes.push(Note::Log(Line { is_last: !is_due(read_at), ..line }));
        }
        Ok(())
    }

    /// Rounds are too rare to poll by while the rings are quiet.
    fn advance(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        if !self.readers.is_empty() && !bench.is_away && bench.probe.now() >= self.next_poll {
            self.poll(bench);
        }
        Ok(())
    }

    fn finish(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        let unreached = self.sources.iter().filter(|source| !source.was_reached);
        for error in unreached.filter_map(|source| source.failure.as_ref()) {
            bench.conclude(format!("A log was not read, as {error}: {}.", error.source));
        }
        Ok(())
    }
}

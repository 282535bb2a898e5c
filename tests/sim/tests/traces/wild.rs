//! Wild writes over the agent's memory, and reads that give zeros.
//!
//! `cargo test --test traces wild -- --ignored --nocapture` prints how often each kind is caught.

use std::collections::HashSet;
use std::mem::offset_of;
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use ipcscope_agent::{Name, Object, Spec};
use ipcscope_model::{Absence, Event, Kind, LinkSpeed, Memory};
use ipcscope_sim::{Board, Chip, Counter, Firmware, Host, replay};
use ipcscope_trace::{FindingKind, Severity, State};
use ipcscope_wire::block;
use ipcscope_wire::layout::{Array, Layout};
use ipcscope_wire::rtt::{Channel, Header};
use ipcscope_wire::tables::{self, Status};

use crate::oracle::assert_totals;
use crate::traffic::{Fact, Traffic};
use crate::{ms, script};

const LAYOUT: Layout = Chip::LAYOUT;

/// The findings that tell of the damage itself.
const TRUE: [FindingKind; 2] = [FindingKind::ReadsZero, FindingKind::RingGarbled];

#[derive(Clone, Copy, Debug)]
enum Fault {
    /// Over this many bytes of the ring, some of which have yet to be read.
    Ring(u32),
    /// One bit of those bytes flips.
    Bit,
    /// Over four of those bytes, and soon after the probe is away for up to this many milliseconds.
    BeforeOutage(u64),
    /// Over some of the write offset, the read offset and the flags.
    Offsets,
    /// Over this many bytes of a point's entry.
    Point(u32),
    /// Over this many bytes of the registry.
    Objects(u32),
    /// Over the status, from its seal to its name.
    Status,
    /// Reads give zeros for up to this many milliseconds.
    Zeros(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    /// Every event is there and true.
    Harmless,
    /// Every event is true, and the trace knows that some are missing.
    Caught,
    /// The trace knows, but has shown something false.
    CaughtLate,
    Missed,
}

pub fn address(core: u32, offset: u32) -> u32 {
    Chip::ADDRESS + LAYOUT.cores.offset + core * LAYOUT.cores.stride + offset
}

fn offsets(core: u32) -> u32 {
    let channel = size_of::<Header>() + core as usize * size_of::<Channel>();
    Chip::ADDRESS + (channel + offset_of!(Channel, write)) as u32
}

fn load(board: &Board<impl Firmware>, address: u32) -> u32 {
    let mut word = [0];
    board.memory().read(0, address, &mut word).unwrap();
    word[0]
}

/// With zeros, one byte over and over, or noise.
fn scribble(board: &Board<impl Firmware>, bytes: Range<u32>, rng: &mut Rng) {
    let fill = [Some(0), Some(rng.u32(1..256) * 0x0101_0101), None][rng.usize(..3)];
    let words =
        Vec::from_iter(bytes.clone().step_by(4).map(|_| fill.unwrap_or_else(|| rng.u32(..))));
    board.memory().write(0, bytes.start, &words).unwrap();
}

/// `len` bytes within `whole`, on a word's boundary.
fn part_of(whole: Range<u32>, len: u32, rng: &mut Rng) -> Range<u32> {
    let start = whole.start + 4 * rng.u32(..=(whole.len() as u32 - len) / 4);
    start..start + len
}

/// Waits for a core to write, and gives its last bytes and others around them.
fn around_newest(board: &mut Board<Traffic>, core: u32, len: u32, rng: &mut Rng) -> Range<u32> {
    let before = load(board, offsets(core));
    while load(board, offsets(core)) == before {
        board.wait(Duration::from_micros(rng.u64(..4000)));
    }
    let newest = (load(board, offsets(core)) - 1) & !3;
    let reach = (newest + 4).saturating_sub(len)..(newest + len).min(LAYOUT.ring.len);
    let ring = address(core, LAYOUT.ring.offset);
    part_of(ring + reach.start..ring + reach.end, len, rng)
}

fn strike(board: &mut Board<Traffic>, fault: Fault, rng: &mut Rng) {
    let core = rng.u32(..2);
    let entry = |table: Array, index| address(core, table.offset + index * table.stride);
    let bytes = match fault {
        Fault::Ring(len) => around_newest(board, core, len, rng),
        Fault::BeforeOutage(most) => {
            let bytes = around_newest(board, core, 4, rng);
            let start = board.now() + Duration::from_micros(rng.u64(..6000));
            board.unplugged = start..start + ms(rng.u64(1..most));
            bytes
        }
        Fault::Bit => {
            let word = around_newest(board, core, 4, rng).start;
            let flipped = load(board, word) ^ 1 << rng.u32(..32);
            return board.memory().write(0, word, &[flipped]).unwrap();
        }
        Fault::Offsets => part_of(offsets(core)..offsets(core) + 12, 4 * rng.u32(1..=3), rng),
        Fault::Point(len) => {
            let start = entry(LAYOUT.points, rng.u32(..6));
            part_of(start..start + offset_of!(tables::Point, lines) as u32, len, rng)
        }
        Fault::Objects(len) => {
            part_of(entry(LAYOUT.objects, 0)..entry(LAYOUT.objects, 3), len, rng)
        }
        Fault::Status => {
            let field = |offset: usize| address(core, LAYOUT.status + offset as u32);
            field(offset_of!(Status, seal))..field(offset_of!(Status, name))
        }
        Fault::Zeros(most) => {
            let start = board.now() + Duration::from_micros(rng.u64(..3000));
            return board.blackout =
                start..start + Duration::from_micros(rng.u64(500..most * 1000));
        }
    };
    scribble(board, bytes, rng);
}

fn is_true(event: &Event, facts: &[Fact]) -> bool {
    let near = facts[facts.partition_point(|fact| fact.ns + 1000 < event.time_ns)..].iter();
    near.take_while(|fact| fact.ns <= event.time_ns + 1000).any(|fact| {
        let has_its_bytes = fact.message.is_none_or(|message| {
            event.len.is_none_or(|len| len == message.len)
                && event.descriptor.is_none_or(|it| message.descriptor == Some(it))
                && event.payload.as_ref().is_none_or(|it| message.payload().starts_with(it))
                && event.latency.is_none_or(|it| it.ns.abs_diff(fact.ns - message.put_ns) <= 1000)
        });
        fact.kind == event.kind && has_its_bytes
    })
}

struct Case {
    events: Vec<Event>,
    state: State,
    traffic: Traffic,
}

impl Case {
    fn new(fault: Option<Fault>, seed: u64) -> Self {
        let traffic = Traffic::new(seed, false, 500_000_000);
        let speed = [LinkSpeed::Slow, LinkSpeed::Fast][seed as usize % 2];
        let mut board = Board::new(Chip::new(Counter::shared(1_000_000)), traffic, speed);
        let (mut host, mut rng) = (Host::attach(&board), Rng::with_seed(seed));
        host.drain_until(&mut board, ms(rng.u64(150..250)));
        fault.into_iter().for_each(|fault| strike(&mut board, fault, &mut rng));
        host.drain_until(&mut board, ms(600));
        host.detach(&mut board);
        let (events, state) = replay(&host.manifest, host.rounds);
        Self { events, state, traffic: board.firmware }
    }

    fn outcome(&self) -> Outcome {
        let is_shown = |event: &&Event| !matches!(event.kind, Kind::Boot | Kind::Gap(_));
        let mut shown = self.events.iter().filter(is_shown);
        let is_whole =
            shown.clone().count() == self.traffic.facts.iter().map(Vec::len).sum::<usize>();
        let boots = self.events.iter().filter(|event| event.kind == Kind::Boot).count();
        let is_true =
            boots == 2 && shown.all(|it| is_true(it, &self.traffic.facts[usize::from(it.core)]));
        match (is_true, self.state.blind_spots.changes() != 0) {
            (true, true) => Outcome::Caught,
            (true, false) if is_whole => Outcome::Harmless,
            (false, true) => Outcome::CaughtLate,
            (_, false) => Outcome::Missed,
        }
    }

    fn findings(&self) -> HashSet<FindingKind> {
        let grave = self.state.findings.iter().filter(|it| it.severity != Severity::Note);
        grave.map(|finding| finding.kind).filter(|kind| !TRUE.contains(kind)).collect()
    }

    /// Whether it has a kind of finding that the same traffic has not when it is left alone.
    fn has_false_finding(&self, seed: u64) -> bool {
        let findings = self.findings();
        !findings.is_empty() && !findings.is_subset(&Self::new(None, seed).findings())
    }

    fn assert_recovered(&self) {
        assert_eq!(self.state.blind_spots.open().count(), 0);
        assert_totals(&self.state, &self.traffic);
        for core in 0..2 {
            let last = self.events.iter().rfind(|it| it.core == core && it.kind == Kind::Get);
            assert!(last.is_some_and(|get| get.time_ns > 450_000_000 && get.latency.is_some()));
        }
    }
}

#[test]
fn the_trace_gets_over_damage_to_a_ring_or_its_offsets_and_over_zeros() {
    let rings = [4, 64, LAYOUT.ring.len].map(Fault::Ring);
    let others = [Fault::Bit, Fault::BeforeOutage(150), Fault::Offsets, Fault::Zeros(30)];
    for fault in rings.into_iter().chain(others) {
        for seed in 0..20 {
            println!("{fault:?} with seed {seed}");
            let case = Case::new(Some(fault), seed);
            case.assert_recovered();
            assert!(!case.has_false_finding(seed), "{:?}", case.state.findings);
            assert!(case.outcome() <= Outcome::Caught);
        }
    }
}

#[test]
fn a_core_whose_tables_are_overwritten_is_left_out_and_its_peer_is_not_blamed() {
    for seed in 0..6 {
        let case = Case::new(Some(Fault::Point(32)), seed);
        assert!(case.outcome() == Outcome::Caught && !case.has_false_finding(seed), "seed {seed}");
        assert!((0..2).any(|core| case.state.absence(core) == Some(&Absence::Overwritten)));
    }
}

/// Core 0 notifies in each of the first 110 ms, and then hangs.
fn hanging() -> Board<impl Firmware> {
    let mut id = None;
    script::board(Counter::shared(1_000_000), move |now| match now.ms {
        0 => id = Some(now.boot(0).create(Object::channel(1, Name::Copied("jobs"), 0, 0))),
        1..=110 => now.core(0, 0).point(Spec::notify(id.unwrap())).record(0, 0),
        _ => {}
    })
}

#[test]
fn the_last_event_of_a_hung_core_is_not_shown_at_a_false_time() {
    let mut board = hanging();
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(100));
    board.wait(ms(20));
    // The top bit of an event is that of its delay.
    let last = address(0, LAYOUT.ring.offset) + load(&board, offsets(0)) - 1;
    let flipped = load(&board, last & !3) ^ 0x80 << (8 * (last % 4));
    board.memory().write(0, last & !3, &[flipped]).unwrap();
    host.drain_until(&mut board, ms(2200));
    let (events, state) = replay(&host.manifest, host.rounds);
    let times = events.iter().filter(|it| it.kind == Kind::Notify).map(|it| it.time_ns);
    let times = Vec::from_iter(times);
    assert!(times.windows(2).all(|pair| pair[1] - pair[0] == 1_000_000), "{times:?}");
    assert!(times.len() >= 90 && times.len() as u64 + state.lost() == 110);
    assert!(state.findings.iter().any(|it| it.kind == FindingKind::RingGarbled));
}

#[test]
fn a_heartbeat_whose_time_is_raised_is_named_as_damage() {
    let mut board = script::board(Counter::shared(1_000_000), |now| match now.ms {
        0 => now.boot(0).point(Spec::main(0)).milestone(),
        _ => now.tick(0),
    });
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(100));
    board.wait(ms(100));
    let last = address(0, LAYOUT.ring.offset) + load(&board, offsets(0)) - 1;
    let raised = load(&board, last & !3) | 1 << (8 * (last % 4));
    board.memory().write(0, last & !3, &[raised]).unwrap();
    host.drain_until(&mut board, ms(1500));
    let (_, state) = replay(&host.manifest, host.rounds);
    assert!(state.now_ns < 1_600_000_000 && state.blind_spots.open().count() == 0);
    assert!(state.findings.iter().any(|it| it.kind == FindingKind::RingGarbled));
}

#[test]
fn tables_that_are_overwritten_just_before_the_end_are_noticed() {
    let mut board = hanging();
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(200));
    let tag = address(0, LAYOUT.points.offset + offset_of!(tables::Point, tag) as u32);
    board.memory().write(0, tag, &[5]).unwrap();
    host.detach(&mut board);
    let (_, state) = replay(&host.manifest, host.rounds);
    assert_eq!(state.absence(0), Some(&Absence::Overwritten));
}

#[test]
fn a_core_that_writes_no_more_after_the_damage_has_its_loss_counted() {
    let mut board = hanging();
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(100));
    board.wait(ms(20));
    let ring = address(0, LAYOUT.ring.offset);
    board.memory().write(0, ring, &vec![0; LAYOUT.ring.len as usize / 4]).unwrap();
    host.drain_until(&mut board, ms(2200));
    let (events, state) = replay(&host.manifest, host.rounds);
    let seen = events.iter().filter(|event| event.kind == Kind::Notify).count() as u64;
    assert!(seen < 110 && seen + state.lost() == 110, "{seen} and {}", state.lost());
    assert_eq!(state.blind_spots.open().count(), 1);
}

#[test]
fn a_reset_in_the_middle_of_an_event_costs_none_of_those_before() {
    let mut board = script::board(Counter::shared(1_000_000), |now| match now.ms {
        0 | 20 => now.boot(0).point(Spec::main(0)).milestone(),
        1..=10 => now.core(0, 0).point(Spec::alarm(1)).milestone(),
        21.. => now.tick(0),
        _ => {}
    });
    board.wait(ms(15));
    let ahead = [load(&board, offsets(0)) + 2, 0x1234];
    board.memory().write(0, address(0, LAYOUT.tip), &ahead).unwrap();
    board.wait(ms(15));
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(300));
    let (events, state) = replay(&host.manifest, host.rounds);
    assert_eq!(
        (events.iter().filter(|it| it.kind == Kind::Alarm(1)).count(), state.lost()),
        (10, 0)
    );
}

#[test]
fn the_blocks_of_an_agent_without_sums_are_taken_as_they_are() {
    let notifies = |layout| {
        let mut board = hanging();
        board.wait(ms(120));
        let sum = address(0, LAYOUT.ring.offset + block::SUM_AT as u32);
        board.memory().write(0, sum, &[0]).unwrap();
        let mut host = Host::attach_with(&board, layout);
        host.drain_until(&mut board, ms(500));
        host.detach(&mut board);
        replay(&host.manifest, host.rounds).0.iter().filter(|it| it.kind == Kind::Notify).count()
    };
    assert!(notifies(Layout { tip: 0, ..LAYOUT }) == 110 && notifies(LAYOUT) < 110);
}

/// The offsets lie outside the data cache, and the ring's bytes never leave it.
#[test]
fn a_ring_that_stays_in_a_cache_gives_no_event_and_is_named() {
    let traffic = Traffic::new(0, false, u64::MAX);
    let mut board = Board::new(Chip::new(Counter::shared(1_000_000)), traffic, LinkSpeed::Fast);
    let ring = address(1, LAYOUT.ring.offset);
    board.cached = ring..ring + LAYOUT.ring.len;
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(300));
    host.detach(&mut board);
    let (events, state) = replay(&host.manifest, host.rounds);
    assert!(events.iter().all(|it| it.core == 0 || matches!(it.kind, Kind::Gap(_) | Kind::Boot)));
    assert!(state.blind_spots.open().any(|spot| spot.core == 1));
    assert!(state.findings.iter().any(|it| (it.kind, it.core) == (FindingKind::RingGarbled, 1)));
}

#[test]
#[ignore = "it only measures"]
fn rates() {
    let rings = [4, 16, 64, 256, LAYOUT.ring.len].map(Fault::Ring);
    let tables = [Fault::Point(4), Fault::Point(32), Fault::Objects(64), Fault::Status];
    let others = [Fault::Bit, Fault::BeforeOutage(150), Fault::Offsets, Fault::Zeros(30)];
    println!("harmless, caught, caught late, missed; with a false finding");
    for fault in rings.into_iter().chain(others).chain(tables) {
        let (mut counts, mut misled) = ([0; 4], 0);
        for seed in 0..200 {
            let case = Case::new(Some(fault), seed);
            counts[case.outcome() as usize] += 1;
            misled += usize::from(case.has_false_finding(seed));
        }
        println!("{fault:?}: {counts:?}; {misled}");
    }
}

#[test]
fn a_core_joins_only_once_it_is_known_what_became_of_a_wiped_one() {
    let mut board = script::board(Counter::shared(1_000_000), |now| match now.ms {
        0 => now.boot(0).point(Spec::main(0)).milestone(),
        60 => now.boot(1).point(Spec::main(1)).milestone(),
        1..50 => now.tick(0),
        61.. => now.tick(1),
        _ => {}
    });
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(52));
    board.memory().write(0, offsets(0), &[0; 3]).unwrap();
    host.drain_until(&mut board, ms(300));
    let joined = host.rounds.iter().position(|round| !round.cores[1].bytes.is_empty()).unwrap();
    assert!(host.rounds[joined - 1].cores[0].behind && !host.rounds[joined].cores[0].behind);
}

//! Seeded bursts of resets, losses of power and outages, far denser than those under QEMU.
//!
//! `BENCH_SEEDS=20000 cargo test --workspace --test traces bad_bench` tries more of them.

use std::time::Duration;

use fastrand::Rng;
use ipcscope_agent::{Class, Id, Name, Object, Refusal, Spec, Tracer};
use ipcscope_model::{Event, Kind, LinkSpeed, Memory};
use ipcscope_sim::{Board, Chip, Counter, Firmware, Host, replay};
use ipcscope_trace::{FindingKind, Severity, State};

use crate::ms;
use crate::wild::address;

/// The firmware does everything in steps of this length, and ticks at every fourth.
const STEP_NS: u64 = 250_000;
const TICK: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mishap {
    Reset,
    ResetCore1,
    /// Leaves noise, or else zeros.
    BrownOut(bool),
    /// Over this core's first trace point, so that it is left out until a brown-out.
    Scribble(u32),
    /// For this many milliseconds.
    Unplug(u64),
}

/// Each mishap with its step.
fn schedule(rng: &mut Rng) -> Vec<(u64, Mishap)> {
    let mut step = 40;
    let mut draw = |rng: &mut Rng| {
        step += if rng.bool() { rng.u64(1..16) } else { rng.u64(16..1200) };
        let mishap = match rng.u8(..12) {
            0..3 => Mishap::Reset,
            3..5 => Mishap::ResetCore1,
            5..8 => Mishap::BrownOut(rng.bool()),
            8 => Mishap::Scribble(rng.u32(..2)),
            _ => Mishap::Unplug(rng.u64(1..400)),
        };
        (step, mishap)
    };
    (0..rng.u8(2..6)).map(|_| draw(rng)).collect()
}

/// Core 0 sends a buffer at each tick, which core 1 frees. Both mark the step, which outlasts any
/// reset and so tells the true order.
struct Passing {
    step: u64,
    mishaps: Vec<(u64, Mishap)>,
    rng: Rng,
    /// The step at which each core boots.
    boots: [u64; 2],
    /// The pool, and the channel.
    made: [Option<Id>; 2],
}

impl Passing {
    fn strike(&mut self, chip: &mut Chip, mishap: Mishap) {
        match mishap {
            Mishap::Reset | Mishap::BrownOut(_) => {
                if let Mishap::BrownOut(is_noise) = mishap {
                    chip.lose_memory(|| if is_noise { self.rng.u32(..) } else { 0 });
                }
                let zero_at_ns = (self.step * STEP_NS) as i64;
                chip.counters.iter_mut().for_each(|counter| counter.zero_at_ns = zero_at_ns);
                (self.boots, self.made) = ([self.step, self.step + TICK], [None; 2]);
            }
            Mishap::ResetCore1 => {
                (self.boots[1], self.made[1]) = (self.boots[1].max(self.step + 1), None);
            }
            Mishap::Scribble(core) => {
                let noise = [(); 8].map(|()| self.rng.u32(..));
                chip.memory().write(0, address(core, Chip::LAYOUT.points.offset), &noise).unwrap();
            }
            Mishap::Unplug(_) => {}
        }
    }

    fn work(&mut self, chip: &mut Chip) {
        let (step, ns) = (self.step, self.step * STEP_NS);
        let objects = [
            Object::pool(1, Name::Copied("frames"), 8, 64),
            Object::channel(1, Name::Copied("video"), 4, 64),
        ];
        for (core, object) in objects.into_iter().enumerate() {
            if step == self.boots[core] {
                let tracer = chip.boot(core, ns + 5_000);
                tracer.point(Spec::main(core as u8)).milestone();
                self.made[core] = Some(tracer.create(object));
            }
        }
        if !step.is_multiple_of(TICK) {
            return;
        }
        let at = |core, us: u64| -> Tracer { chip.set_time(core, ns + us * 1000).unwrap() };
        if let [Some(pool), Some(channel)] = self.made {
            let buffer = (step / TICK % 8) as u32;
            at(0, 10).point(Spec::alloc(pool, 8)).record(buffer, 0);
            at(0, 20).point(Spec::put(channel).descriptors(pool, 8)).record(buffer, 0);
            at(1, 30).point(Spec::get(channel)).record(0, 0);
            at(1, 40).point(Spec::free(pool, 8)).record(buffer, 0);
        }
        for core in (0..2).filter(|&core| self.made[core].is_some()) {
            at(core, 50).point(Spec::mark(Id::unnamed(Class::Mark, 1), 14)).record(0, step as u32);
            at(core, 50).tick(|_, _| Err(Refusal::Unsupported));
        }
    }
}

impl Firmware for Passing {
    fn run_until(&mut self, chip: &mut Chip, ns: u64) {
        while self.step * STEP_NS <= ns {
            if let Some(&(_, mishap)) = self.mishaps.iter().find(|it| it.0 == self.step) {
                self.strike(chip, mishap);
            }
            self.work(chip);
            self.step += 1;
        }
    }
}

fn trace(mishaps: &[(u64, Mishap)], mut rng: Rng) -> (Vec<Event>, State) {
    let speed = if rng.bool() { LinkSpeed::Slow } else { LinkSpeed::Fast };
    let firmware =
        Passing { step: 0, mishaps: mishaps.into(), rng, boots: [0, TICK], made: [None; 2] };
    let mut board = Board::new(Chip::new(Counter::shared(20_000_000)), firmware, speed);
    let (mut host, mut time) = (Host::attach(&board), Duration::ZERO);
    for &(step, mishap) in mishaps {
        time = Duration::from_nanos(step * STEP_NS);
        if let Mishap::Unplug(millis) = mishap {
            host.drain_until(&mut board, time.saturating_sub(ms(20)));
            let since =
                if board.unplugged.end > board.now() { board.unplugged.start } else { time };
            board.unplugged = since..board.unplugged.end.max(time + ms(millis));
        }
    }
    let end = time.max(board.unplugged.end) + ms(400);
    host.drain_until(&mut board, end);
    host.detach(&mut board);
    replay(&host.manifest, host.rounds)
}

/// What is wrong with the trace of a seed, if anything.
fn fault(seed: u64) -> Option<String> {
    let mut rng = Rng::with_seed(seed);
    let mishaps = schedule(&mut rng);
    let (events, state) = trace(&mishaps, rng);
    let has = |is_it: fn(&Mishap) -> bool| mishaps.iter().any(|it| is_it(&it.1));
    let is_scribbled = has(|it| matches!(it, Mishap::Scribble(_)));
    let is_true = |kind| match kind {
        FindingKind::UnexpectedReset => has(|it| matches!(it, Mishap::Reset | Mishap::BrownOut(_))),
        FindingKind::PeerReset => has(|it| *it == Mishap::ResetCore1),
        FindingKind::RingGarbled => is_scribbled,
        _ => false,
    };
    let finding =
        state.findings.iter().find(|it| it.severity != Severity::Note && !is_true(it.kind));
    // Runs that a gap cuts short may overlap, but the last must be in step.
    let last_run = events.rsplit(|event| event.kind == Kind::Boot).next().unwrap();
    let steps = last_run.iter().filter_map(|event| match event.kind {
        Kind::Mark(step) => Some(step),
        _ => None,
    });
    let fault = match finding {
        Some(finding) => &finding.message,
        None if !steps.is_sorted() => "the cores are out of step",
        None if state.blind_spots.open().count() != 0 && !is_scribbled => "a gap never ends",
        None => return None,
    };
    Some(format!("seed {seed}, {mishaps:?}: {fault}"))
}

#[test]
fn the_cores_end_in_step_and_nothing_is_blamed() {
    // Each of these needs another of the safeguards.
    let telling =
        [8, 15, 28, 29, 49, 204, 226, 231, 589, 982, 989, 1111, 2007, 12508, 26760, 29377];
    let count = std::env::var("BENCH_SEEDS").map_or(50, |count| count.parse().unwrap());
    let faults = Vec::from_iter(telling.into_iter().chain(0..count).filter_map(fault));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

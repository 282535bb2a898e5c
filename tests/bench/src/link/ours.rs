//! The shipped agent, drain and decoder on a workload.

use std::time::Duration;

use anyhow::{Result, ensure};
use ipcscope_agent::{Class, Name, Object, Point, Refusal, Spec};
use ipcscope_model::{Event, Kind};
use ipcscope_sim::{Board, Chip, Counter, Firmware, Host, replay};
use ipcscope_trace::State;

use super::Case;
use super::workload::{Action, DESCRIPTORS, MAX_LEN, Step, Workload};

const TICK_NS: u64 = 1_000_000;

struct Player<'a> {
    case: &'a Case,
    steps: &'a [Step],
    next_tick_ns: u64,
    /// By channel: its put and its get.
    channels: Vec<(Point, Point)>,
    /// By core: its alloc, its free and its interrupt.
    cores: Vec<[Point; 3]>,
}

impl Player<'_> {
    fn boot(&mut self, chip: &mut Chip) {
        let tracers = [chip.boot(0, 0), chip.boot(1, 0)];
        let pool = tracers[0].create(Object::pool(
            1,
            Name::Copied("pool"),
            DESCRIPTORS.into(),
            MAX_LEN.into(),
        ));
        for channel in 0..self.case.workload.channels() + self.case.idle_channels {
            let (writer, reader) =
                (tracers[usize::from(channel % 2)], tracers[usize::from(1 - channel % 2)]);
            let id = reader.create(Object::channel(
                channel.into(),
                Name::Copied(&channel.to_string()),
                32,
                MAX_LEN.into(),
            ));
            let put = match self.case.workload {
                Workload::Pooled => {
                    Spec::put(id).descriptors(pool, DESCRIPTORS.into()).lengths(MAX_LEN)
                }
                _ => Spec::put(id),
            };
            self.channels.push((writer.point(put), reader.point(Spec::get(id))));
        }
        for tracer in tracers {
            let doorbell =
                tracer.create(Object::named(Class::Interrupt, 6, Name::Copied("doorbell")));
            let specs = [
                Spec::alloc(pool, DESCRIPTORS.into()),
                Spec::free(pool, DESCRIPTORS.into()),
                Spec::run(doorbell),
            ];
            self.cores.push(specs.map(|spec| tracer.point(spec)));
        }
    }

    fn play(&self, step: &Step) {
        let [alloc, free, interrupt] = self.cores[usize::from(step.core)];
        let points = |channel| self.channels[usize::from(channel)];
        match step.action {
            Action::Put { channel } => points(channel).0.record(0, 0),
            Action::PutPooled { channel, descriptor, len } => {
                points(channel).0.record(descriptor.into(), len.into())
            }
            Action::Get { channel } => points(channel).1.record(0, 0),
            Action::Alloc { descriptor } => alloc.record(descriptor.into(), 0),
            Action::Free { descriptor } => free.record(descriptor.into(), 0),
            Action::Interrupt { begins } => interrupt.record(begins.into(), 0),
        }
    }
}

impl Firmware for Player<'_> {
    fn run_until(&mut self, chip: &mut Chip, ns: u64) {
        if self.cores.is_empty() {
            self.boot(chip);
        }
        loop {
            let due = ns.min(self.next_tick_ns);
            while let Some((step, rest)) =
                self.steps.split_first().filter(|(step, _)| step.ns <= due)
            {
                chip.set_time(step.core.into(), step.ns);
                self.play(step);
                self.steps = rest;
            }
            if ns < self.next_tick_ns {
                return;
            }
            (0..2)
                .filter_map(|core| chip.set_time(core, due))
                .for_each(|tracer| tracer.tick(|_, _| Err(Refusal::Unsupported)));
            self.next_tick_ns += TICK_NS;
        }
    }
}

/// Traces `steps` from reset. `None` if any event was lost.
pub fn trace(case: &Case, steps: &[Step]) -> Result<Option<Host>> {
    let player =
        Player { case, steps, next_tick_ns: TICK_NS, channels: Vec::new(), cores: Vec::new() };
    let mut board = Board::new(Chip::new(Counter::shared(case.hz)), player, case.speed);
    let mut host = Host::attach(&board);
    let end = Duration::from_nanos(steps.last().map_or(0, |step| step.ns));
    host.drain_until(&mut board, end + Duration::from_millis(100));
    host.detach(&mut board);
    let (events, state) = replay(&host.manifest, host.rounds.iter().cloned());
    if state.lost() != 0 {
        return Ok(None);
    }
    verify(case, steps, &events, &state)?;
    Ok(Some(host))
}

/// Checks that each core's decoded events are its steps, to the tick, and that every get is paired.
fn verify(case: &Case, steps: &[Step], events: &[Event], state: &State) -> Result<()> {
    let numbers: Vec<u8> =
        state.channels.iter().map(|channel| channel.name.parse()).collect::<Result<_, _>>()?;
    let action = |event: &Event| {
        let (channel, descriptor) = (
            event.channel.map(|id| numbers[id.index()]),
            event.descriptor.map(|index| index as u8),
        );
        Some(match (event.kind, descriptor) {
            (Kind::Put, None) => Action::Put { channel: channel? },
            (Kind::Put, Some(descriptor)) => {
                Action::PutPooled { channel: channel?, descriptor, len: event.len? as u16 }
            }
            (Kind::Get, _) => Action::Get { channel: event.latency.and(channel)? },
            (Kind::Alloc, Some(descriptor)) => Action::Alloc { descriptor },
            (Kind::Free, Some(descriptor)) => Action::Free { descriptor },
            (Kind::Enter | Kind::Exit, _) => {
                Action::Interrupt { begins: event.kind == Kind::Enter }
            }
            _ => return None,
        })
    };
    let counter = Counter::shared(case.hz)[0];
    let nearest_tick = |ns| counter.ticks(ns + 500_000_000 / u64::from(case.hz));
    for core in 0..2 {
        let made = steps
            .iter()
            .filter(|step| step.core == core)
            .map(|step| (counter.ticks(step.ns), step.action));
        let on_core = events.iter().filter(|event| event.core == core);
        let decoded =
            on_core.filter_map(|event| Some((nearest_tick(event.time_ns), action(event)?)));
        ensure!(made.eq(decoded), "core {core}'s decoded events are not those that it recorded");
    }
    Ok(())
}

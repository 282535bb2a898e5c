//! Firmware that uses every word of the vocabulary, the same way in each of its rounds.

mod messages;
mod services;

use std::time::Duration;

use ipcscope_agent::{Class, Name, Object, Point, Refusal, Spec, Tracer};
use ipcscope_model::{LinkSpeed, Manifest, Place, Round};

use crate::{Board, Chip, Counter, Firmware, Host};
use messages::Messages;
use services::Services;

const MS: u64 = 1_000_000;
const ROUND_MS: u64 = 10;

/// Core 0 starts core 1, they do [`Tour::ROUNDS`] rounds, and then leave some things unfinished.
#[derive(Default)]
pub struct Tour {
    /// Whether, from the tenth round to the twentieth, each core floods its ring.
    pub floods: bool,
    /// Whether core 1 broadcasts a trap in the end, and is torn down with exit code -3.
    pub finishes: bool,
    ms: u64,
    parts: Option<(Messages, Services)>,
}

/// The chip during one millisecond.
struct Cores<'a> {
    chip: &'a Chip,
    ns: u64,
}

impl Cores<'_> {
    fn pass(&mut self, us: u64) {
        self.ns += us * 1000;
    }

    /// A core's tracer, a microsecond on.
    fn on(&mut self, core: usize) -> Tracer {
        self.pass(1);
        self.chip.set_time(core, self.ns).expect("both cores have booted")
    }

    fn point(&mut self, core: usize, spec: Spec) -> Point {
        self.on(core).point(spec)
    }

    fn record(&mut self, core: usize, spec: Spec, a: u32, b: u32) {
        self.point(core, spec).record(a, b);
    }

    fn during(&mut self, core: usize, spec: Spec, body: impl FnOnce(&mut Self)) {
        self.record(core, spec, 1, 0);
        body(self);
        self.record(core, spec, 0, 0);
    }
}

impl Tour {
    /// How many rounds it does.
    pub const ROUNDS: u32 = 40;
    const LAST_MS: u64 = (Self::ROUNDS as u64 + 1) * ROUND_MS;

    /// A tour with these settings.
    pub fn new(floods: bool, finishes: bool) -> Self {
        Self { floods, finishes, ..Self::default() }
    }

    /// Traces it from `attach_ms`, or from reset if that is 0, until it has long been quiet.
    pub fn record(self, attach_ms: u64) -> (Manifest, Vec<Round>) {
        let mut board = Board::new(Chip::new(Counter::shared(1_000_000)), self, LinkSpeed::Fast);
        if attach_ms != 0 {
            board.wait(Duration::from_millis(attach_ms));
        }
        let mut host = Host::attach(&board);
        host.drain_until(&mut board, Duration::from_millis(attach_ms.max(Self::LAST_MS) + 300));
        host.detach(&mut board);
        // There is no ELF, so this stands in for its line table.
        let readings = host.rounds.iter_mut().flat_map(|round| &mut round.cores);
        for tables in readings.filter_map(|core| core.tables.as_mut()) {
            let points = tables.points.iter().map(|point| point.binding);
            let sections = points.filter(|binding| binding.class == Class::Section as u8);
            let place = |line| Place { file: "tasks.rs".into(), line, function: None };
            tables.symbols.places = sections.map(|it| it.site).zip((40..).map(place)).collect();
        }
        (Manifest { chip: "sim".into(), ..host.manifest }, host.rounds)
    }

    fn boot(&mut self, chip: &mut Chip) {
        chip.boot(0, 0).point(Spec::main(0)).milestone();
        Cores { chip, ns: 99_000 }.point(0, Spec::launch(1)).milestone();
        chip.boot(1, 150_000);
        let cores = &mut Cores { chip, ns: 199_000 };
        cores.point(1, Spec::main(1)).milestone();
        self.parts = Some((Messages::new(cores), Services::new(cores)));
        (0..2).for_each(|core| cores.record(core, Spec::idle(), 1, 0));
    }

    fn step(&mut self, cores: &mut Cores) {
        let (round, phase) = ((self.ms / ROUND_MS) as u32, self.ms % ROUND_MS);
        let Some((messages, services)) = &mut self.parts else { return };
        (0..2).for_each(|core| cores.on(core).tick(|_, _| Err(Refusal::Unsupported)));
        if round == 0 || self.ms > Self::LAST_MS || phase % 5 != 0 {
            return;
        }
        (0..2).for_each(|core| cores.record(core, Spec::idle(), 0, 0));
        if self.floods && (10..20).contains(&round) {
            (0..2).for_each(|core| flood(cores.on(core)));
        }
        match phase {
            _ if self.ms == Self::LAST_MS => {
                messages.leave_waiting(cores);
                services.leave_pending(cores);
            }
            0 => messages.round(cores, round),
            _ => services.round(cores, round),
        }
        (0..2).for_each(|core| cores.record(core, Spec::idle(), 1, 0));
        if self.finishes && self.ms == Self::LAST_MS {
            [1, 0].into_iter().for_each(|core| cores.point(core, Spec::alarm(1)).milestone());
            cores.point(0, Spec::finish(1)).set(-3i32 as u32);
        }
    }
}

fn flood(tracer: Tracer) {
    let mark = tracer.point(Spec::mark(ipcscope_agent::Id::unnamed(Class::Mark, 1), 1000));
    (0..2000).for_each(|value| mark.record(0, value));
}

fn channel(key: u32, name: &str, capacity: u32, item_size: u32) -> Object<'_> {
    Object::channel(key, Name::Copied(name), capacity, item_size)
}

impl Firmware for Tour {
    fn run_until(&mut self, chip: &mut Chip, ns: u64) {
        while self.ms * MS <= ns {
            match self.ms {
                0 => self.boot(chip),
                _ => self.step(&mut Cores { chip, ns: self.ms * MS }),
            }
            self.ms += 1;
        }
    }
}

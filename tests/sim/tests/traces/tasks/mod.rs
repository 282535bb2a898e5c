//! The edges of the lints on tasks, asks and tells.

mod asks;
mod holds;
mod races;

use std::cell::Cell;
use std::ops::Range;

use ipcscope_agent::{Id, Object, Point, Spec, Tracer};
use ipcscope_model::RunState;
use ipcscope_sim::{Counter, Host};
use ipcscope_trace::{Config, Decoder, Finding, FindingKind, Limits, Trace};

use crate::ms;
use crate::script::{Now, board};

/// One millisecond of firmware, each of whose events takes 5 µs.
struct Moment<'a, 'b> {
    now: &'a Now<'b>,
    us: Cell<u64>,
    ms: u64,
}

impl Moment<'_, '_> {
    fn on(&self, core: usize) -> Tracer {
        self.now.core(core, self.us.replace(self.us.get() + 5))
    }

    fn point(&self, core: usize, spec: Spec) -> Point {
        self.on(core).point(spec)
    }

    fn record(&self, core: usize, spec: Spec, a: u32) {
        self.point(core, spec).record(a, 0);
    }

    fn during(&self, core: usize, spec: Spec, body: impl FnOnce()) {
        self.record(core, spec, 1);
        body();
        self.record(core, spec, 0);
    }
}

/// How firmware is run and watched. Times are in milliseconds.
#[derive(Clone, Default)]
struct Setup {
    attach: u64,
    end: u64,
    /// When a debugger holds core 1.
    halt: Range<u64>,
    /// When core 1 takes no tick, and nor does core 0.
    frozen: Range<u64>,
    chip: &'static str,
    probe: &'static str,
    limits: Limits,
}

fn until(end: u64) -> Setup {
    Setup { end, ..Setup::default() }
}

impl Setup {
    /// Has each of the `objects` made by its core, and then calls `step` every millisecond.
    fn findings<const N: usize>(
        &self,
        kind: FindingKind,
        objects: [(usize, Object<'static>); N],
        mut step: impl FnMut(&Moment<'_, '_>, [Id; N]),
    ) -> Vec<Finding> {
        let mut ids = None;
        let mut board = board(Counter::shared(1_000_000), |now| {
            let ids = *ids.get_or_insert_with(|| {
                let tracers = [0, 1].map(|core| now.boot(core));
                objects.map(|(core, object)| tracers[core].create(object))
            });
            if !self.frozen.contains(&now.ms) {
                (0..2).for_each(|core| now.tick(core));
            }
            step(&Moment { now, us: Cell::new(5), ms: now.ms }, ids);
        });
        if self.attach != 0 {
            board.wait(ms(self.attach));
        }
        let mut host = Host::attach(&board);
        host.drain_until(&mut board, ms(self.end));
        host.detach(&mut board);
        let halt = ms(self.halt.start)..ms(self.halt.end);
        let halted = host.rounds.iter_mut().filter(|round| halt.contains(&round.host_time));
        halted.for_each(|round| round.cores[1].run = RunState::Halted);
        (host.manifest.chip, host.manifest.probe) = (self.chip.into(), self.probe.into());
        let (mut trace, mut decoder) = (Trace::new(&host.manifest), Decoder::new(&host.manifest));
        trace.configure(Config { limits: self.limits, ..Config::default() }.into());
        host.rounds.into_iter().for_each(|round| trace.push(decoder.decode(round), |_, _| {}));
        trace.finish(&mut decoder, |_, _| {});
        trace.state().findings.iter().filter(|it| it.kind == kind).cloned().collect()
    }
}

#[track_caller]
fn only(findings: Vec<Finding>, words: &str) -> Finding {
    assert!(findings.len() == 1 && findings[0].message.contains(words), "{findings:#?}");
    findings.into_iter().next().unwrap()
}

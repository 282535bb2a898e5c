//! The lints on who waits for whom, beside the healthy firmware that most resembles each bug.

mod deadlock;
mod overflow;
mod peers;
mod wakeup;

use std::ops::Range;

use ipcscope_agent::{Class, Id, Name, Object, Point, Spec};
use ipcscope_model::RunState;
use ipcscope_sim::{Counter, Host, replay};
use ipcscope_trace::{FindingKind, Severity};

use crate::ms;
use crate::script::{Now, board};

/// Two cores that sleep unless they are told to act. Each reads one channel of two messages, and
/// has a task, a doorbell and a semaphore.
struct Pair<'a> {
    now: &'a Now<'a>,
    ms: u64,
    inbox: [Id; 2],
    task: [Id; 2],
    doorbell: [Id; 2],
    lock: [Id; 2],
    us: u64,
}

impl Pair<'_> {
    fn point(&mut self, core: usize, spec: Spec) -> Point {
        self.us += 5;
        self.now.core(core, self.us).point(spec)
    }

    fn awake(&mut self, core: usize, body: impl FnOnce(&mut Self)) {
        self.point(core, Spec::idle()).record(0, 0);
        body(self);
        self.point(core, Spec::idle()).record(1, 0);
    }

    fn within(&mut self, core: usize, context: Id, body: impl FnOnce(&mut Self)) {
        self.awake(core, |it| {
            it.point(core, Spec::run(context)).record(1, 0);
            body(it);
            it.point(core, Spec::run(context)).record(0, 0);
        });
    }

    /// To the other core.
    fn put(&mut self, core: usize) {
        self.point(core, Spec::put(self.inbox[1 - core])).record(0, 0);
    }

    fn notify(&mut self, core: usize) {
        self.point(core, Spec::notify(self.inbox[1 - core])).notify();
    }

    fn get(&mut self, core: usize) {
        self.point(core, Spec::get(self.inbox[core])).record(0, 0);
    }

    fn for_message(&self, core: usize) -> Spec {
        Spec::wait(self.inbox[core])
    }

    fn for_room(&self, core: usize) -> Spec {
        Spec::wait(self.inbox[1 - core]).for_room()
    }

    fn wait(&mut self, core: usize, spec: Spec) {
        self.point(core, spec).begin_wait();
    }
}

#[derive(Default)]
struct Watch {
    attach_ms: u64,
    /// When a debugger holds core 1.
    halt_ms: Range<u64>,
    /// Whether interrupts stay masked, so that the agents say nothing of the time.
    is_tickless: bool,
}

type Found = Vec<(FindingKind, Severity, String)>;

impl Watch {
    /// The findings in the ten seconds after the attach. `step` is called each millisecond.
    fn run(self, mut step: impl FnMut(&mut Pair)) -> Found {
        let mut made = None;
        let mut board = board(Counter::shared(1_000_000), |now| {
            let [inbox, task, doorbell, lock] = *made.get_or_insert_with(|| {
                let [first, second] = [0, 1].map(|core| {
                    let (tracer, key) = (now.boot(core), core as u32 + 1);
                    let name = |names: [&'static str; 2]| Name::Copied(names[core]);
                    let made = [
                        Object::channel(key, name(["up", "down"]), 2, 4),
                        Object::task(key, name(["client", "server"]), 0),
                        Object::named(Class::Interrupt, 6, Name::Copied("doorbell")),
                        Object::pool(key, name(["bus", "flash"]), 1, 0),
                    ];
                    let made = made.map(|object| tracer.create(object));
                    tracer.point(Spec::get(made[0]));
                    tracer.point(Spec::idle()).record(1, 0);
                    made
                });
                std::array::from_fn(|index| [first[index], second[index]])
            });
            (0..2).filter(|_| !self.is_tickless).for_each(|core| now.tick(core));
            step(&mut Pair { now, ms: now.ms, inbox, task, doorbell, lock, us: 0 });
        });
        if self.attach_ms != 0 {
            board.wait(ms(self.attach_ms));
        }
        let mut host = Host::attach(&board);
        host.drain_until(&mut board, ms(self.attach_ms + 10_000));
        host.detach(&mut board);
        let halt = ms(self.halt_ms.start)..ms(self.halt_ms.end);
        for round in host.rounds.iter_mut().filter(|round| halt.contains(&round.host_time)) {
            round.cores[1].run = RunState::Halted;
        }
        let findings = replay(&host.manifest, host.rounds).1.findings;
        findings.into_iter().map(|it| (it.kind, it.severity, it.message)).collect()
    }
}

fn watch(step: impl FnMut(&mut Pair)) -> Found {
    Watch::default().run(step)
}

fn attach_late(mut step: impl FnMut(&mut Pair)) -> Found {
    Watch { attach_ms: 3000, ..Watch::default() }.run(|it| {
        step(it);
        if (100..2500).contains(&it.ms) {
            let mark = Spec::mark(Id::unnamed(Class::Mark, 0), 1);
            (0..2).for_each(|core| it.point(core, mark).record(0, 1));
        }
    })
}

#[track_caller]
fn assert_only(found: Found, kind: FindingKind, severity: Severity, words: &str) {
    let is_it = |it: &(_, _, String)| (it.0, it.1) == (kind, severity) && it.2.contains(words);
    assert!(matches!(&found[..], [only] if is_it(only)), "{found:#?}");
}

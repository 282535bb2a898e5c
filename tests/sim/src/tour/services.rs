//! The tour's calls, tasks, variables, name databases and resources.

use std::panic::Location;

use ipcscope_agent::{CallKind, Class, Id, Name, Object, Phase, Resource, Sharing, Spec};

use super::Cores;

pub struct Services {
    /// By the calling core.
    add: [Id; 2],
    blink: Id,
    handler: Id,
    timer: Id,
    /// With priorities 0, 0 and 2.
    tasks: [Id; 3],
    level: Id,
    /// By core.
    gain: [Id; 2],
}

impl Services {
    pub(super) fn new(cores: &mut Cores) -> Self {
        let name = Name::Copied;
        let tracer = cores.on(0);
        let grants = [
            ("bus", Resource::Queue, 1, 4),
            ("near", Resource::Memory, 256, 1024),
            ("samples", Resource::Queue, 1, 4),
            ("far", Resource::Memory, 512, 1024),
            ("video", Resource::Memory, 512, 1024),
        ];
        for (turn, (label, resource, amount, limit)) in (0..).zip(grants) {
            tracer.create(Object::grant(turn, name(label), resource, amount, limit));
        }
        let blink = tracer.create(Object::call(2, name("blink"), CallKind::Message));
        let add = [0, 1]
            .map(|core| cores.on(core).create(Object::call(1, name("add"), CallKind::Function)));
        let gain = [0, 1].map(|core| enter(cores, core, 0, "gain", 1));
        let tracer = cores.on(1);
        let tasks = [(1, "filter", 0), (2, "log", 0), (3, "urgent", 2)];
        Self {
            add,
            blink,
            gain,
            handler: tracer.create(Object::named(Class::Handler, 1, name("add"))),
            timer: tracer.create(Object::named(Class::Interrupt, 3, name("timer"))),
            tasks: tasks
                .map(|(key, it, priority)| tracer.create(Object::task(key, name(it), priority))),
            level: tracer.create(Object::variable(1, name("level"), 4, Sharing::Guarded)),
        }
    }

    /// `filter` runs for 100 µs of its own, around 21 µs of `add` and 2 µs of `timer`.
    pub(super) fn round(&self, cores: &mut Cores, round: u32) {
        let (add, blink) = (Spec::ask(self.add[0], 8).lane(1), Spec::ask(self.blink, 8).lane(1));
        cores.point(0, add).ask(Phase::Asked, 3);
        cores.point(0, add).ask(Phase::Asked, 5);
        cores.record(1, Spec::post(self.tasks[0]), 0, 0);
        cores.during(1, Spec::run(self.tasks[0]), |cores| {
            cores.during(1, Spec::run(self.handler), |cores| cores.pass(20));
            cores.during(1, Spec::run(self.timer), |cores| {
                cores.point(1, Spec::write(self.level)).set(round * 1000);
            });
            cores.during(1, Spec::section().at(Location::caller()), |cores| {
                cores.record(1, Spec::read(self.level), 0, round * 1000);
            });
            cores.pass(94);
        });
        cores.point(0, add).ask(Phase::Answered, 3);
        cores.point(0, add).ask(if round == 30 { Phase::Failed } else { Phase::Answered }, 5);
        for (core, spec) in [(0, blink), (1, Spec::ask(self.add[1], 8).lane(0))] {
            cores.point(core, spec).ask(Phase::Asked, 0);
            cores.point(core, spec).ask(Phase::Answered, 0);
        }
        for core in 0..2 {
            cores.point(core, Spec::write(self.gain[core])).set(round);
            let scratch = enter(cores, core, 1, &format!("scratch{round}"), round);
            cores.on(core).delete(scratch);
        }
    }

    pub(super) fn leave_pending(&self, cores: &mut Cores) {
        cores.point(0, Spec::ask(self.add[0], 8).lane(1)).ask(Phase::Asked, 2);
        for task in [1, 0, 2] {
            cores.record(1, Spec::post(self.tasks[task]), 0, 0);
        }
        enter(cores, 0, 2, "mode", 0x2000_0040);
    }
}

fn enter(cores: &mut Cores, core: usize, slot: u32, name: &str, value: u32) -> Id {
    let tracer = cores.on(core);
    let entry = tracer.create(Object::entry((core as u32) << 8 | slot, Name::Copied(name), 0));
    tracer.point(Spec::write(entry)).set(value);
    entry
}

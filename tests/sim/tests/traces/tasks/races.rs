use ipcscope_agent::{Class, Id, Name, Object, Sharing, Spec};
use ipcscope_trace::{Finding, FindingKind};

use super::{Moment, only, until};

struct Firmware<'a> {
    at: &'a Moment<'a, 'a>,
    ids: [Id; 6],
}

impl Firmware<'_> {
    fn read(&self, core: usize) {
        self.at.record(core, Spec::read(self.ids[0]), 0);
    }

    fn write(&self, core: usize) {
        self.at.point(core, Spec::write(self.ids[0])).set(1);
    }

    fn put(&self) {
        self.at.record(0, Spec::put(self.ids[1]), 0);
    }

    fn get(&self) {
        self.at.record(1, Spec::get(self.ids[1]), 0);
    }

    fn locked(&self, core: usize, body: impl FnOnce()) {
        self.at.record(core, Spec::alloc(self.ids[2], 1), 0);
        body();
        self.at.record(core, Spec::free(self.ids[2], 1), 0);
    }

    fn atomic(&self, core: usize, body: impl FnOnce()) {
        self.at.during(core, Spec::section(), body);
    }

    fn interrupt(&self, number: usize, body: impl FnOnce()) {
        self.at.during(0, Spec::run(self.ids[3 + number]), body);
    }
}

/// Runs `round` every 20 ms, with its number.
fn races(sharing: Sharing, round: impl Fn(&Firmware<'_>, u64)) -> Vec<Finding> {
    let name = Name::Copied;
    let objects = [
        Object::variable(1, name("level"), 4, sharing),
        Object::channel(1, name("ready"), 1024, 0),
        Object::pool(1, name("lock"), 1, 0),
        Object::named(Class::Interrupt, 1, name("timer")),
        Object::named(Class::Interrupt, 2, name("uart")),
        Object::task(1, name("filter"), 0),
    ];
    until(400).findings(FindingKind::Race, objects.map(|it| (0, it)), |at, ids| {
        if at.ms % 20 == 10 {
            round(&Firmware { at, ids }, at.ms / 20);
        }
    })
}

fn unguarded(round: impl Fn(&Firmware<'_>, u64)) -> Vec<Finding> {
    races(Sharing::Unguarded, round)
}

#[test]
fn a_section_guards_against_its_own_cores_interrupts_only() {
    let guarded = unguarded(|it, _| {
        it.interrupt(0, || it.write(0));
        it.atomic(0, || it.read(0));
        it.at.record(0, Spec::write(it.ids[0]).lane(Sharing::MASKED_LANE), 0);
    });
    assert_eq!(guarded, []);
    let backwards = unguarded(|it, _| {
        it.interrupt(0, || it.atomic(0, || it.write(0)));
        it.read(0);
    });
    only(
        backwards,
        "the main thread reads it outside an atomic section, and the interrupt `timer`",
    );
    let both = |it: &Firmware<'_>, _| (0..2).for_each(|core| it.atomic(core, || it.write(core)));
    assert!(only(unguarded(both), "nothing to order them").fix.contains("another core"));
    assert_eq!(races(Sharing::Racy, both), []);
}

#[test]
fn interrupts_race_only_if_one_preempts_the_other() {
    let run = |nests: bool| {
        unguarded(|it, round| {
            (0..2).for_each(|number| it.interrupt(number, || it.write(0)));
            if nests && round == 5 {
                it.interrupt(0, || it.interrupt(1, || {}));
            }
        })
    };
    assert_eq!(run(false), []);
    only(run(true), "`timer` writes it outside an atomic section, and the interrupt `uart`");
}

#[test]
fn a_message_hands_it_over_until_a_write_overtakes_a_read() {
    let run = |writes: u32| {
        unguarded(|it, _| {
            (0..writes).for_each(|_| _ = (it.write(0), it.put()));
            (0..writes).for_each(|_| _ = (it.get(), it.read(1)));
        })
    };
    assert_eq!(run(1), []);
    let finding =
        only(run(2), "core 0 (core0) writes it and the main thread on core 1 (core1) reads");
    assert_eq!(Vec::from_iter(finding.evidence.iter().map(|it| it.core)), [0, 1]);
}

#[test]
fn a_semaphore_a_post_and_setting_up_order_it() {
    assert_eq!(unguarded(|it, _| (0..2).for_each(|core| it.locked(core, || it.write(core)))), []);
    only(unguarded(|it, _| _ = (it.locked(0, || it.write(0)), it.read(1))), "`level`");
    let posted = unguarded(|it, _| {
        it.interrupt(0, || _ = (it.write(0), it.at.record(0, Spec::post(it.ids[5]), 0)));
        it.at.during(0, Spec::run(it.ids[5]), || it.read(0));
    });
    assert_eq!(posted, []);
    let set_up = |it: &Firmware<'_>, round| match round {
        0 => it.write(0),
        _ => it.interrupt(0, || it.read(0)),
    };
    assert_eq!(unguarded(set_up), []);
    assert_eq!(unguarded(|it, _| (0..2).for_each(|core| it.read(core))), []);
}

#[test]
fn a_gap_may_hide_the_message() {
    let findings = unguarded(|it, round| match round {
        2 => {
            it.write(0);
            let noise = it.at.point(0, Spec::mark(Id::unnamed(Class::Mark, 1), 1));
            (0..5000).for_each(|_| noise.record(0, 1));
            it.locked(0, || {});
        }
        15 => it.locked(1, || it.read(1)),
        _ => {}
    });
    assert_eq!(findings, []);
}

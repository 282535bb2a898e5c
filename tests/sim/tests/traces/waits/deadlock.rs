//! Cycles of each sort of wait, and those that something can still end.

use ipcscope_agent::{CallKind, ChannelKind, Name, Object, Phase, Spec};
use ipcscope_trace::{FindingKind, Severity};

use super::{Found, Pair, Watch, assert_only, attach_late, watch};

#[track_caller]
fn assert_cycle(found: Found, severity: Severity, words: &str) {
    assert_only(found, FindingKind::Deadlock, severity, words);
}

fn on_each_core(body: impl Fn(&mut Pair, usize)) -> impl FnMut(&mut Pair) {
    move |it| {
        if it.ms == 10 {
            (0..2).for_each(|core| it.awake(core, |it| body(it, core)));
        }
    }
}

fn both_full(wait: [fn(Spec) -> Spec; 2]) -> impl FnMut(&mut Pair) {
    on_each_core(move |it, core| {
        (0..2).for_each(|_| it.put(core));
        it.wait(core, wait[core](it.for_room(core)));
    })
}

#[test]
fn waits_for_room_are_a_deadlock_unless_one_has_a_timeout() {
    let words = "waits for room in `down`, and core 1 (core1) waits for room in `up`";
    assert_cycle(attach_late(both_full([Spec::endless; 2])), Severity::Error, words);
    assert_eq!(watch(both_full([Spec::endless, Spec::timed])), []);
}

#[test]
fn a_deadlock_that_stops_the_ticks_is_found_from_the_tables() {
    let found = Watch { is_tickless: true, ..Watch::default() }.run(both_full([Spec::endless; 2]));
    assert_cycle(found, Severity::Error, "wait for each other");
}

#[test]
fn a_cycle_of_futures_that_ends_becomes_a_note() {
    let ending_at = |end_ms| {
        let mut hang = both_full([|it| it; 2]);
        watch(move |it| match it.ms == end_ms {
            true => it.point(0, it.for_room(0)).end_wait(),
            false => hang(it),
        })
    };
    assert_eq!(ending_at(900), []);
    assert_cycle(ending_at(1700), Severity::Note, "a timeout, ended it after 1.");
    assert_cycle(ending_at(50_000), Severity::Error, "wait for each other");
}

#[test]
fn one_that_comes_again_is_an_error_only_if_it_outlasts_its_timeout() {
    let again = |times: u64| {
        let mut hang = both_full([|it| it; 2]);
        watch(move |it| match it.ms % 1700 {
            0 if (1..=times).contains(&(it.ms / 1700)) => {
                it.point(0, it.for_room(0)).end_wait();
                it.wait(0, it.for_room(0));
            }
            _ => hang(it),
        })
    };
    assert_cycle(again(1), Severity::Error, "wait for each other");
    assert_cycle(again(5), Severity::Note, "a timeout, ended it");
}

#[test]
fn two_semaphores_taken_in_opposite_orders() {
    let take = || {
        on_each_core(|it, core| {
            it.point(core, Spec::alloc(it.lock[core], 1)).record(0, 0);
            it.wait(core, Spec::wait(it.lock[1 - core]).endless());
        })
    };
    let words = "waits for `flash`, and core 1 (core1) waits for `bus`";
    assert_cycle(watch(take()), Severity::Error, words);
    assert_cycle(attach_late(take()), Severity::Error, words);
}

#[test]
fn a_call_to_a_core_that_waits_for_the_answer_to_an_ask() {
    let mut port = None;
    let found = attach_late(|it| match it.ms {
        0 => {
            let object = Object::channel(9, Name::Copied("control"), 1, 8);
            port = Some(it.now.core(0, 0).create(object.of_kind(ChannelKind::Port)));
        }
        10 => {
            let object = Object::call(1, Name::Copied("sum"), CallKind::Function);
            let call = it.now.core(0, 0).create(object);
            it.point(0, Spec::ask(call, 1).lane(1)).ask(Phase::Asked, 0);
            it.wait(0, it.for_message(0).for_answer().endless());
            it.point(1, Spec::ask(port.unwrap(), 1)).ask(Phase::Asked, 0);
            it.wait(1, Spec::wait(port.unwrap()).for_answer().endless());
        }
        _ => {}
    });
    let words = "the call `sum`, and core 1 (core1) waits for an answer on `control`";
    assert_cycle(found, Severity::Error, words);
}

#[test]
fn a_task_that_waits_for_room_in_its_own_queue() {
    let found = watch(|it| {
        if it.ms == 10 {
            it.within(1, it.task[1], |it| {
                (0..3).for_each(|_| it.point(1, Spec::put(it.inbox[1])).record(0, 0));
                it.get(1);
                it.wait(1, Spec::wait(it.inbox[1]).for_room().endless().by_task(it.task[1].key));
            });
        }
    });
    assert_cycle(
        found,
        Severity::Error,
        "task `server` on core 1 (core1) waits for room in `down`",
    );
}

/// The cores trade `rounds` messages each way, and then both wait for another.
fn both_idle(rounds: u64, from_interrupt: bool) -> Found {
    watch(move |it| match it.ms {
        ms if ms % 10 == 0 && ms < 10 * rounds => {
            match from_interrupt {
                true => it.within(0, it.doorbell[0], |it| it.put(0)),
                false => it.awake(0, |it| it.put(0)),
            }
            it.awake(1, |it| {
                it.get(1);
                it.put(1);
            });
            it.awake(0, |it| it.get(0));
        }
        100 => (0..2).for_each(|core| {
            it.point(core, Spec::put(it.inbox[1 - core]));
            it.wait(core, it.for_message(core).endless());
        }),
        _ => {}
    })
}

#[test]
fn waits_for_messages_are_a_deadlock_only_if_no_interrupt_may_send() {
    assert_cycle(both_idle(5, false), Severity::Error, "waits for a message on `up`");
    assert_cycle(both_idle(1, false), Severity::Note, "unless an interrupt is to send");
    assert_eq!(both_idle(5, true), []);
}

//! Each step at which a notification can fail, and accumulators.

use ipcscope_agent::{Property, Spec};
use ipcscope_trace::{FindingKind, Severity};

use super::{Found, Pair, Watch, assert_only, attach_late, watch};

#[track_caller]
fn assert_lost(found: Found, words: &str) {
    assert_only(found, FindingKind::LostWakeup, Severity::Error, words);
}

/// Core 1 takes five messages in its doorbell's handler, and then `last` happens.
fn after_five(last: impl Fn(&mut Pair)) -> impl FnMut(&mut Pair) {
    move |it| match it.ms {
        10 | 20 | 30 | 40 | 50 => {
            it.awake(0, send);
            it.within(1, it.doorbell[1], |it| it.get(1));
        }
        60 => last(it),
        _ => {}
    }
}

fn send(it: &mut Pair) {
    it.put(0);
    it.notify(0);
}

/// Core 1's task waits, and then `last` happens.
fn once_waiting(last: impl Fn(&mut Pair)) -> impl FnMut(&mut Pair) {
    move |it| match it.ms {
        10 => {
            it.point(1, Spec::post(it.task[1])).record(0, 0);
            it.within(1, it.task[1], |it| it.wait(1, it.for_message(1).by_task(it.task[1].key)));
        }
        20 => last(it),
        _ => {}
    }
}

#[test]
fn never_notified() {
    assert_lost(watch(after_five(|it| it.put(0))), "never notified");
    assert_lost(attach_late(once_waiting(|it| it.put(0))), "never notified");
}

#[test]
fn notified_but_masked() {
    assert_lost(watch(after_five(send)), "the interrupt never ran");
}

#[test]
fn notified_on_the_wrong_core() {
    let found = watch(after_five(|it| {
        send(it);
        it.within(0, it.doorbell[0], |_| {});
    }));
    assert_lost(found, "core 0 (core0) took the interrupt `doorbell`");
}

#[test]
fn handled_but_not_drained() {
    let found = watch(after_five(|it| {
        (0..2).for_each(|_| send(it));
        it.within(1, it.doorbell[1], |it| it.get(1));
    }));
    assert_lost(found, "`doorbell` ran, but did not drain");
}

#[test]
fn a_task_that_is_queued_differs_from_one_that_ran() {
    let wake = |it: &mut Pair| {
        send(it);
        it.point(1, Spec::post(it.task[1])).record(0, 0);
    };
    assert_lost(attach_late(once_waiting(wake)), "its executor never ran it");
    let found = attach_late(once_waiting(|it| {
        wake(it);
        it.within(1, it.task[1], |_| {});
    }));
    assert_lost(found, "task `server` on core 1 (core1) sleeps: it was notified and ran");
}

#[test]
fn a_reader_that_is_halted_or_busy_has_lost_nothing() {
    assert_eq!(Watch { halt_ms: 50..50_000, ..Watch::default() }.run(after_five(send)), []);
    let found = watch(once_waiting(|it| {
        it.point(1, Spec::idle()).record(0, 0);
        send(it);
    }));
    assert_eq!(found, []);
}

#[test]
fn nor_has_one_that_collects_by_a_timer() {
    let found = watch(|it| match it.ms {
        ..100 if it.ms % 10 == 1 => send(it),
        ..100 if it.ms % 10 == 5 => it.within(1, it.doorbell[1], |it| it.get(1)),
        100 => send(it),
        _ => {}
    });
    assert_eq!(found, []);
}

fn accumulating(timeout_us: u32, wait: fn(Spec) -> Spec) -> impl FnMut(&mut Pair) {
    move |it| {
        if it.ms == 0 {
            let accumulator = Property::Accumulator { watermark: 2, timeout_us };
            it.now.core(1, 0).describe(it.inbox[1], accumulator);
            it.wait(1, wait(it.for_message(1)));
            it.put(0);
        }
    }
}

#[test]
fn an_accumulator_stalls_only_with_no_timeout_anywhere() {
    let found = attach_late(accumulating(0, Spec::endless));
    assert_only(found, FindingKind::AccumulatorStall, Severity::Warning, "holds 1 message back");
    assert_eq!(watch(accumulating(5_000_000, Spec::endless)), []);
    assert_eq!(watch(accumulating(0, Spec::timed)), []);
}

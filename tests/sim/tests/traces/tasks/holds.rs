use std::ops::Range;

use ipcscope_agent::{Class, Name, Object, Spec};
use ipcscope_trace::{Finding, FindingKind, Limits};

use super::{Moment, Setup, only, until};
use crate::ms;

/// Records the start and the end of what lasts for `span`.
fn span(at: &Moment<'_, '_>, core: usize, spec: Spec, span: &Range<u64>) {
    if at.ms == span.start || at.ms == span.end {
        at.record(core, spec, (at.ms == span.start).into());
    }
}

/// Core 1 is in a section for each of the `sections`, and sleeps for `sleep`.
fn masked(setup: Setup, sections: &[Range<u64>], sleep: Option<Range<u64>>) -> Vec<Finding> {
    setup.findings(FindingKind::LongAtomic, [], |at, []| {
        sections.iter().for_each(|it| span(at, 1, Spec::section(), it));
        sleep.iter().for_each(|it| span(at, 1, Spec::idle(), it));
    })
}

#[test]
fn a_section_is_named_with_its_worst_run() {
    let finding = only(masked(until(300), &[10..13, 50..59, 100..102], None), "for 9.00 ms, over");
    assert_eq!((finding.count, finding.core), (3, 1));
}

#[test]
fn a_project_can_move_each_limit() {
    let within = |limits| Setup { limits, ..until(300) };
    let section = |masked| {
        self::masked(within(Limits { masked, ..Limits::default() }), &[10..13, 50..59], None)
    };
    assert_eq!(only(section(ms(5)), "over the limit of 5.00 ms").count, 1);
    assert_eq!(section(ms(10)), []);
    let task = |scheduler_held| {
        held_in(within(Limits { scheduler_held, ..Limits::default() }), true, 125, 110..111)
    };
    only(task(ms(2)), "over the limit of 2.00 ms");
    assert_eq!(task(ms(6)), []);
}

#[test]
fn sleep_and_halts_are_not_counted() {
    assert_eq!(masked(until(300), &[5..6, 10..200], Some(10..201)), []);
    assert_eq!(masked(Setup { halt: 110..1500, ..until(2000) }, &[5..6, 100..1500], None), []);
}

#[test]
fn one_that_never_ends_is_found_however_it_is_watched() {
    let frozen = Setup { frozen: 100..u64::MAX, ..until(7000) };
    for setup in [until(1000), Setup { attach: 3000, ..until(5500) }, frozen] {
        let finding = only(masked(setup, &[5..6, 100..u64::MAX], None), "has not ended");
        assert_eq!(finding.count, 1);
    }
}

#[test]
fn an_emulator_is_given_the_benefit_of_the_doubt() {
    let sections = Vec::from_iter((1..=5).map(|round| 20 * round..20 * round + 5));
    let in_turns = Setup { chip: "qemu-an521", ..until(300) };
    assert_eq!(masked(in_turns.clone(), &sections, None), [], "core 0 never sleeps");
    let parallel = Setup { probe: "QEMU, parallel", ..in_turns };
    assert_eq!(masked(parallel.clone(), &sections[1..], None), []);
    only(masked(parallel, &sections, None), "for 5.00 ms");
}

fn held(is_whole: bool, post: u64, interrupt: Range<u64>) -> Vec<Finding> {
    held_in(until(300), is_whole, post, interrupt)
}

/// `crunch` runs from 100 ms to 130 ms, with an interrupt in it, and `blink` is posted at `post`.
fn held_in(setup: Setup, is_whole: bool, post: u64, interrupt: Range<u64>) -> Vec<Finding> {
    let task = |key, name| {
        let task = Object::task(key, Name::Copied(name), 0);
        (0, if is_whole { task.runs_to_completion() } else { task })
    };
    let timer = (0, Object::named(Class::Interrupt, 1, Name::Copied("timer")));
    let objects = [task(1, "crunch"), task(2, "blink"), timer];
    setup.findings(FindingKind::LongAtomic, objects, |at, [crunch, blink, timer]| {
        // The first run is its start-up.
        for run in [10..60, 100..130] {
            (at.ms == run.start).then(|| at.record(0, Spec::post(crunch), 0));
            span(at, 0, Spec::run(crunch), &run);
        }
        span(at, 0, Spec::run(timer), &interrupt);
        [11, post].contains(&at.ms).then(|| at.record(0, Spec::post(blink), 0));
        [61, 200].contains(&at.ms).then(|| at.during(0, Spec::run(blink), || {}));
    })
}

#[test]
fn a_task_holds_the_scheduler_only_while_another_waits_for_it() {
    let finding = only(held(true, 105, 110..111), "task `crunch` kept `blink` from running");
    assert!(finding.message.contains("for 24.0 ms") && finding.count == 1, "{finding:#?}");
    assert_eq!(held(true, 125, 110..111), []);
    assert_eq!(held(true, 150, 110..111), []);
    assert_eq!(held(true, 101, 103..128), [], "the interrupt took the time");
    assert_eq!(held(false, 105, 110..111), [], "a thread can be preempted");
}

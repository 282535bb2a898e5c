use ipcscope_agent::{CallKind, ChannelKind, Class, Name, Object, Phase, PortLane, Spec};
use ipcscope_trace::{Finding, FindingKind, Severity};

use super::{Setup, only, until};

const NEVER: u64 = u64::MAX;

fn channel(kind: ChannelKind) -> [(usize, Object<'static>); 1] {
    [(1, Object::channel(1, Name::Copied("status"), 1, 12).of_kind(kind))]
}

/// Core 0 asks at `asked` and gives up 20 ms later. Core 1 takes it and answers at the other times.
fn ask(setup: Setup, [asked, taken, answered]: [u64; 3], is_injected: bool) -> Vec<Finding> {
    setup.findings(FindingKind::UnansweredAsk, channel(ChannelKind::Port), |at, [port]| {
        let lane = PortLane::Ask.lane(false);
        for (ms, phase) in [(asked, Phase::Asked), (asked + 20, Phase::Abandoned)] {
            if at.ms == ms {
                at.record(0, Spec::idle(), 1);
                at.record(0, Spec::idle(), 0);
                let point = at.point(0, Spec::ask(port, 1));
                is_injected.then(|| point.mark_injected());
                point.ask(phase, 0);
            }
        }
        (at.ms == asked).then(|| at.record(0, Spec::put(port).lane(lane), 0));
        if at.ms == taken {
            at.point(1, Spec::get(port).lane(lane).newest()).record_numbered(0, 0, 0);
        }
        let answer = Spec::put(port).lane(PortLane::Answer.lane(true));
        (at.ms == answered).then(|| at.record(1, answer, 0));
    })
}

#[test]
fn it_says_how_far_the_ask_got() {
    for (taken, answered, words) in [
        (NEVER, NEVER, "never took it"),
        (1150, NEVER, "took it 30.0 ms too late"),
        (1101, NEVER, "took it but never answered"),
        (1101, 1160, "answered 40.0 ms too late"),
    ] {
        let finding = only(ask(until(1400), [1100, taken, answered], false), words);
        assert_eq!((finding.severity, finding.count), (Severity::Warning, 1));
    }
}

#[test]
fn a_probe_at_start_up_is_a_note_and_the_hosts_doing_is_nothing() {
    let probe = only(ask(until(300), [10, NEVER, NEVER], false), "yet to take any");
    assert_eq!(probe.severity, Severity::Note);
    assert_eq!(ask(until(1400), [1100, NEVER, NEVER], true), []);
    assert_eq!(ask(Setup { halt: 1000..1200, ..until(1400) }, [1100, 1201, 1202], false), []);
    let parallel = Setup { chip: "qemu-an521", probe: "QEMU, parallel", ..until(1800) };
    assert_eq!(ask(parallel.clone(), [1100, 1101, 1160], false), []);
    only(ask(parallel, [1100, 1101, NEVER], false), "never answered");
}

#[test]
fn a_call_is_taken_by_its_handler() {
    let name = Name::Copied("add");
    let objects = [
        (0, Object::call(1, name, CallKind::Function)),
        (1, Object::named(Class::Handler, 1, name)),
    ];
    let findings =
        until(300).findings(FindingKind::UnansweredAsk, objects, |at, [call, handler]| {
            match at.ms {
                100 => at.point(0, Spec::ask(call, 8).lane(1)).ask(Phase::Asked, 3),
                120 => at.point(0, Spec::ask(call, 8).lane(1)).ask(Phase::Abandoned, 3),
                101 | 150 => at.record(1, Spec::run(handler), (at.ms == 101).into()),
                _ => {}
            }
        });
    only(findings, "answered 30.0 ms too late, and was running `add` at the timeout");
}

/// Each 10 ms, the next of `steps` puts to a signal, resets it, or gets a message by its number.
fn signal(steps: &str) -> Vec<Finding> {
    until(400).findings(FindingKind::LostTell, channel(ChannelKind::Signal), |at, [signal]| {
        let get = || at.point(1, Spec::get(signal).newest());
        match steps.as_bytes().get(at.ms as usize / 10).filter(|_| at.ms % 10 == 5) {
            Some(b'p') => at.record(0, Spec::put(signal), 0),
            Some(b'r') => get().pass_over(steps[..at.ms as usize / 10].matches('p').count() as u32),
            Some(digit) => get().record_numbered((digit - b'0').into(), 0, 0),
            None => {}
        }
    })
}

#[test]
fn only_a_value_that_is_never_taken_is_lost() {
    for healthy in ["p0p1p", "pp01", "prp1", "prprprprprp"] {
        assert_eq!(signal(healthy), [], "{healthy}");
    }
    for (steps, lost) in [("pp1", 1), ("pp", 1), ("ppp2p3", 2), ("prprpp3", 1)] {
        assert_eq!(only(signal(steps), "the signal `status`").count, lost, "{steps}");
    }
}

use ipcscope_model::stack::TrapBacktrace;
use ipcscope_model::{Note, RunState};

use super::*;
use crate::stream::Rare;

#[test]
fn a_core_that_locks_up_gets_a_finding_with_the_cause_that_the_probe_read() {
    let mut state = State::new(2, true);
    let status = [0x8200, 1 << 30, 0, 0x7000_0000];
    state.learn(1, Note::Backtrace(TrapBacktrace::LockUp { status }));
    let mut event = Event::new(0, 1, Kind::Unknown);
    let happened = state.apply_rare(Rare::Run(RunState::LockedUp), &mut event);
    assert_eq!(happened, Some((Kind::Trap(0), Subject::None)));
    let message = &state.findings[0].message;
    assert!(message.starts_with("core 1 (core1) locked up: bus fault at address 0x70000000"));
}

#[test]
fn traps_without_end_take_no_more_room_and_the_first_is_kept_for_its_finding() {
    let mut state = State::new(2, true);
    state.take_stuck(0, Stuck { exception: Stuck::PANIC, status: [0; 4] });
    for number in 1..=1000 {
        state.advance(number.into());
        assert_eq!(state.take_lock_up(1), Kind::Trap(number));
    }
    let kept = Vec::from_iter(state.traps.iter().map(|it| it.number));
    assert_eq!(kept, Vec::from_iter([0, 1].into_iter().chain(901..=1000)));
    assert_eq!((state.trap(2), state.trap(950).unwrap().time_ns), (None, 950));
    assert_eq!((state.findings[1].count, state.trap_count()), (1000, 1001));
    assert!(state.findings.iter().all(|it| it.trap(&state).is_some()));
}

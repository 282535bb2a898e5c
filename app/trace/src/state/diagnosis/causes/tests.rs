use ipcscope_model::{ChannelId, PoolId};

use crate::state::diagnosis::FindingKind::{self, *};
use crate::state::diagnosis::{Clue, Severity, Wording};
use crate::state::{Channel, Pool, State, Subject};

const MS: i64 = 1_000_000;

/// Three cores. Channel 0 is read by core 1, and channel 1 by core 2.
fn system() -> State {
    let mut state = State::new(3, true);
    for reader in [1, 2] {
        state
            .channels
            .push_mut(Channel::new(String::new(), reader as u32, 1))
            .readers
            .insert(reader);
    }
    state
}

/// Raises a finding at `time_ms`, of trouble on `core` that began at `since_ms`.
fn find(
    state: &mut State,
    kind: FindingKind,
    core: usize,
    channel: Option<usize>,
    [since_ms, time_ms]: [i64; 2],
) {
    state.advance(time_ms * MS);
    let subject = channel.map_or(Subject::None, |it| Subject::Channel(ChannelId::at(it)));
    let evidence = vec![Clue::of_core(since_ms * MS, core, String::new())];
    state.raise(kind.on(core).about(subject), |_| Wording { evidence, ..Wording::default() });
    state.link_causes();
}

fn causes(state: &State) -> Vec<Option<usize>> {
    state.findings.iter().map(|it| it.cause).collect()
}

#[test]
fn only_a_trapped_cores_own_queues_fill_because_of_it() {
    let mut state = system();
    find(&mut state, Trap, 1, None, [100, 100]);
    find(&mut state, QueueOverflow, 1, Some(0), [100, 200]);
    find(&mut state, QueueOverflow, 2, Some(1), [100, 200]);
    assert_eq!(causes(&state), [None, Some(0), None]);
}

#[test]
fn a_queue_that_overflowed_before_its_reader_stopped_is_a_bug_of_its_own() {
    for (began_ms, cause) in [(50, Some(1)), (150, None)] {
        let mut state = system();
        find(&mut state, QueueOverflow, 1, Some(0), [100, 100]);
        find(&mut state, LostWakeup, 1, Some(0), [began_ms, 600]);
        assert_eq!(causes(&state), [cause, None]);
    }
}

#[test]
fn a_trap_explains_nothing_once_its_core_has_booted_again() {
    let mut state = system();
    find(&mut state, Trap, 1, None, [100, 100]);
    state.cores[1].start.boot(200 * MS as u64);
    find(&mut state, QueueOverflow, 1, Some(0), [800, 900]);
    assert_eq!(causes(&state), [None, None]);
}

#[test]
fn findings_that_each_fit_under_the_other_keep_a_root() {
    let mut state = system();
    state.pools.push(Pool::default());
    for kind in [DoubleFree, UseAfterFree] {
        let pool = Subject::Pool(PoolId::at(0));
        state.raise(kind.on(0).about(pool), |_| Wording::default());
    }
    state.link_causes();
    assert_eq!(causes(&state).iter().filter(|it| it.is_none()).count(), 1);
}

#[test]
fn nothing_follows_from_a_note_until_it_is_one_no_more() {
    let mut state = system();
    find(&mut state, AccumulatorStall, 1, Some(0), [0, 100]);
    state.findings[0].severity = Severity::Note;
    find(&mut state, QueueOverflow, 1, Some(0), [100, 200]);
    assert_eq!(causes(&state), [None, None]);
    state.findings[0].severity = Severity::Warning;
    state.link_causes();
    assert_eq!(causes(&state), [None, Some(0)]);
}

#[test]
fn what_followed_from_a_finding_stands_alone_once_that_is_a_note() {
    let mut state = system();
    find(&mut state, LostWakeup, 1, Some(0), [0, 100]);
    find(&mut state, QueueOverflow, 1, Some(0), [100, 200]);
    assert_eq!(causes(&state), [None, Some(0)]);
    state.regrade(0, Severity::Note);
    state.link_causes();
    assert_eq!(causes(&state), [None, None]);
}

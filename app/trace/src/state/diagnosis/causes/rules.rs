//! Which kinds of finding can follow from which.

use super::ties::{
    AT_ONCE_NS, cites_boot, found_ns, is_later_on_channel, onset_ns, shares_channel,
};
use crate::state::diagnosis::Finding;
use crate::state::diagnosis::FindingKind::{self, *};
use crate::state::{CoreSet, State, Subject};

/// Findings of the first kinds follow from those of the second, if the test holds for the two.
pub(super) type Rule =
    (&'static [FindingKind], &'static [FindingKind], fn(&State, &Finding, &Finding) -> bool);

/// What keeps a core from serving anybody.
const STOPPAGES: &[FindingKind] = &[Trap, PeerReset, CoreNeverStarted, Deadlock, LongAtomic];

/// What keeps one channel from being read.
const STALLS: &[FindingKind] = &[RingCorrupt, LostWakeup, AccumulatorStall];

/// What a call fails with, or what gives the firmware bad data.
const MISHAPS: &[FindingKind] = &[
    OverSubscribed,
    PoolExhausted,
    QueueOverflow,
    UnboundSend,
    NameClash,
    LayoutMismatch,
    UnansweredAsk,
    RingCorrupt,
    StaleData,
    DoubleFree,
    UseAfterFree,
    EarlyReuse,
    Leak,
];

/// The first that holds decides.
pub(super) const RULES: &[Rule] = &[
    (&[PoolExhausted], &[Leak], |_, effect, cause| effect.subject == cause.subject),
    (&[Trap], MISHAPS, State::is_panic_over),
    (&[Trap], &[StackFull], |state, trap, stack| trap.core == stack.core && !state.is_panic(trap)),
    (&[Trap], &[Trap], State::is_answer_to_alarm),
    (&[PeerReset, UnexpectedReset], &[Trap], |_, reset, trap| {
        reset
            .evidence
            .iter()
            .any(|it| it.is_trap() && (it.core, it.source) == (trap.core, trap.source))
    }),
    (&[UnexpectedReset], &[Deadlock, LostWakeup], State::is_reset_during),
    (
        &[NameClash, RingCorrupt, UnboundSend, Leak, PoolExhausted, DoubleFree],
        &[PeerReset],
        State::is_left_by_restart,
    ),
    (&[Trap], &[PeerReset], |_, trap, reset| {
        trap.core == reset.core && (0..=AT_ONCE_NS).contains(&(found_ns(trap) - onset_ns(reset)))
    }),
    (&[LostWakeup], &[PeerReset], cites_boot),
    (
        &[QueueOverflow, LostWakeup, AccumulatorStall, UnansweredAsk, LostTell, PoolExhausted],
        STOPPAGES,
        State::is_behind_stopped_core,
    ),
    (&[UnboundSend], &[CoreNeverStarted, Trap], State::has_lost_maker),
    (&[QueueOverflow, UnansweredAsk, LostTell], STALLS, is_later_on_channel),
    (&[LostWakeup, StaleData], &[RingCorrupt], is_later_on_channel),
    (&[RingCorrupt, StaleData], &[LayoutMismatch], |_, effect, cause| {
        shares_channel(effect, cause)
    }),
    (
        &[PoolExhausted],
        &[RingCorrupt, LostWakeup, AccumulatorStall, QueueOverflow],
        |state, effect, cause| {
            found_ns(effect) >= onset_ns(cause)
                && state.holds_most(
                    effect,
                    CoreSet::default(),
                    cause.channel.map(Subject::Channel).as_slice(),
                )
        },
    ),
    (
        &[DoubleFree, UseAfterFree, StaleData, EarlyReuse],
        &[DoubleFree, UseAfterFree],
        State::is_later_in_pool,
    ),
    (&[StaleData], &[EarlyReuse], is_later_on_channel),
];

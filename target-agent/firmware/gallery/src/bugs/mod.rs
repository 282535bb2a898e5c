//! The bugs, each named after its finding.

mod accumulator_stall;
mod core_never_started;
mod deadlock;
mod double_free;
mod early_reuse;
mod latency_spike;
mod leak;
mod long_atomic;
mod lost_tell;
mod lost_wakeup;
mod name_clash;
mod over_subscribed;
mod peer_reset;
mod pool_exhausted;
mod queue_overflow;
mod race;
mod ring_corrupt;
mod stale_data;
mod unanswered_ask;
mod unbound_send;
mod unexpected_reset;
mod use_after_free;

use crate::Ending;
use crate::choice::Name;

pub fn run(bug: &Name, fixed: bool) -> Ending {
    match bug.split(|&byte| byte == 0).next().unwrap_or_default() {
        b"peer-reset" => peer_reset::run(fixed),
        b"unexpected-reset" => unexpected_reset::run(fixed),
        b"core-never-started" => core_never_started::run(fixed),
        b"queue-overflow" => queue_overflow::run(fixed),
        b"lost-wakeup" => lost_wakeup::run(fixed),
        b"deadlock" => deadlock::run(fixed),
        b"accumulator-stall" => accumulator_stall::run(fixed),
        b"double-free" => double_free::run(fixed),
        b"early-reuse" => early_reuse::run(fixed),
        b"leak" => leak::run(fixed),
        b"pool-exhausted" => pool_exhausted::run(fixed),
        b"stale-data" => stale_data::run(fixed),
        b"use-after-free" => use_after_free::run(fixed),
        b"latency-spike" => latency_spike::run(fixed),
        b"unbound-send" => unbound_send::run(fixed),
        b"name-clash" => name_clash::run(fixed),
        b"ring-corrupt" => ring_corrupt::run(fixed),
        b"over-subscribed" => over_subscribed::run(fixed),
        b"race" => race::run(fixed),
        b"long-atomic" => long_atomic::run(fixed),
        b"unanswered-ask" => unanswered_ask::run(fixed),
        b"lost-tell" => lost_tell::run(fixed),
        _ => panic!("no bug is chosen; run this with `ipcscope demo`"),
    }
}

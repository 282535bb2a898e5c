//! The bugs, each named after its finding.

mod core_never_started;
mod over_subscribed;
mod peer_reset;
mod unexpected_reset;

use crate::Ending;
use crate::choice::Name;

pub fn run(bug: &Name, fixed: bool) -> Ending {
    match bug.split(|&byte| byte == 0).next().unwrap_or_default() {
        b"peer-reset" => peer_reset::run(fixed),
        b"unexpected-reset" => unexpected_reset::run(fixed),
        b"core-never-started" => core_never_started::run(fixed),
        b"over-subscribed" => over_subscribed::run(fixed),
        _ => panic!("no bug is chosen; run this with `ipcscope demo`"),
    }
}

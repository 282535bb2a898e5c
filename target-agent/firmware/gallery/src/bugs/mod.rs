//! The bugs, each named after its finding.

mod over_subscribed;

use crate::Ending;
use crate::choice::Name;

pub fn run(bug: &Name, fixed: bool) -> Ending {
    match bug.split(|&byte| byte == 0).next().unwrap_or_default() {
        b"over-subscribed" => over_subscribed::run(fixed),
        _ => panic!("no bug is chosen; run this with `ipcscope demo`"),
    }
}

//! Carries out what a script asks.

use super::Debugger;
use crate::live::service::Bench;

impl Debugger {
    pub(super) fn run_errand(&mut self, _: &mut Bench<'_>) {}
}

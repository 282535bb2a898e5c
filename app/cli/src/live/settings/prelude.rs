//! What the command line's messages wait for, so that its settings apply to them.

use ipcscope_model::setting::{Fault, FaultRule};

/// The settings keep it up to date, and the injector reads it.
#[derive(Default)]
pub struct Prelude {
    /// The channels that the command line injects into.
    channels: Vec<String>,
    /// The core that the first fault of each of those is armed on, which also sends its messages.
    cores: Vec<(String, usize)>,
    /// Those with a fault that no agent has taken yet.
    pub(super) unarmed: Vec<String>,
    /// Whether an agent has yet to take some capture or muting.
    pub(super) is_tuning: bool,
}

impl Prelude {
    pub fn expect(&mut self, channels: impl Iterator<Item = String>) {
        self.channels.extend(channels);
    }

    pub fn holds_up(&self, channel: &str) -> bool {
        self.is_tuning || self.unarmed.iter().any(|name| name == channel)
    }

    pub fn core(&self, channel: &str) -> Option<usize> {
        self.cores.iter().find(|(name, _)| name == channel).map(|&(_, core)| core)
    }

    /// Whether `rule` is there to strike injected messages.
    pub(super) fn is_aimed(&self, rule: &FaultRule) -> bool {
        rule.fault != Fault::Starve && rule.times != 0 && self.channels.contains(&rule.name)
    }

    pub(super) fn agree_on(&mut self, channel: &str, core: usize) {
        self.cores.push((channel.into(), core));
    }
}

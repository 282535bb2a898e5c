//! Tells the agents how to trace and disturb each channel.

use crate::firmware::Firmware;
use crate::live::service::Service;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {}

pub struct Settings {}

impl Settings {
    /// Bad options are found here, before the target is touched.
    pub fn new(_: Options, _: &Firmware) -> anyhow::Result<Self> {
        Ok(Self {})
    }
}

impl Service for Settings {}

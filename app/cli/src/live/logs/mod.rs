//! Reads the firmware's own RTT channels.

use crate::firmware::Firmware;
use crate::live::service::Service;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {}

pub struct Logs {}

impl Logs {
    /// Bad options are found here, before the target is touched.
    pub fn new(_: Options, _: &Firmware) -> anyhow::Result<Self> {
        Ok(Self {})
    }
}

impl Service for Logs {}

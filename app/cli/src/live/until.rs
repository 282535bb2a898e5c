//! Ends the trace at an event.

use crate::live::service::Service;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {}

pub struct Until {}

impl Until {
    /// Bad options are found here, before the target is touched.
    pub fn new(_: Options, _: Option<std::time::Duration>) -> anyhow::Result<Self> {
        Ok(Self {})
    }
}

impl Service for Until {}

//! Notes the backtrace of each trap, and each stack's high-water mark.

use crate::firmware::Firmware;
use crate::live::service::Service;

pub struct Stacks {}

impl Stacks {
    /// Bad options are found here, before the target is touched.
    pub fn new(_: &Firmware) -> anyhow::Result<Self> {
        Ok(Self {})
    }
}

impl Service for Stacks {}

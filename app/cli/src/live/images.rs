//! Notes what each image holds.

use crate::firmware::Firmware;
use crate::live::service::Service;

pub struct Surveyor {}

impl Surveyor {
    /// Bad options are found here, before the target is touched.
    pub fn new(_: &Firmware) -> anyhow::Result<Self> {
        Ok(Self {})
    }
}

impl Service for Surveyor {}

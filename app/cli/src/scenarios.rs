//! The demo's firmware and recordings, which `cargo xtask assets` makes.

use anyhow::Result;

use crate::firmware::Firmware;

pub struct Scenario {
    pub name: &'static str,
    pub about: &'static str,
    /// The same firmware without its bug.
    pub fixed: Option<&'static Scenario>,
    compressed_elf: &'static [u8],
    /// What is played where QEMU is missing.
    pub recording: &'static [u8],
}

macro_rules! scenario {
    ($name:literal, $about:literal, $fixed:expr) => {
        Scenario {
            name: $name,
            about: $about,
            fixed: $fixed,
            compressed_elf: include_bytes!(concat!("../assets/", $name, ".elf.zst")),
            recording: include_bytes!(concat!("../assets/", $name, ".mcap")),
        }
    };
}

static PIPELINE: Scenario = scenario!(
    "pipeline",
    "a healthy audio pipeline with a control plane; `echo` answers on `echo.reply`",
    None
);
static FLOOD: Scenario =
    scenario!("flood", "two writers on one channel, as fast as the cores can go", None);
static TRAP: Scenario =
    scenario!("trap", "the pipeline, with a bug that makes core 1 fault", Some(&PIPELINE));

pub static ALL: [&Scenario; 3] = [&PIPELINE, &FLOOD, &TRAP];

impl Scenario {
    pub fn firmware(&self) -> Result<Firmware> {
        Firmware::parse([(self.name.into(), zstd::decode_all(self.compressed_elf)?)])
    }
}

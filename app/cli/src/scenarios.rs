//! The demo's firmware and recordings, which `cargo xtask assets` makes.

use anyhow::Result;

use crate::firmware::Firmware;

pub struct Scenario {
    pub name: &'static str,
    pub about: &'static str,
    /// The same firmware without its bug.
    pub fixed: Option<&'static Scenario>,
    /// Each image's name, and its ELF, compressed.
    images: &'static [(&'static str, &'static [u8])],
    /// What is played where QEMU is missing.
    pub recording: &'static [u8],
}

macro_rules! image {
    ($name:literal) => {
        ($name, include_bytes!(concat!("../assets/", $name, ".elf.zst")))
    };
}

macro_rules! scenario {
    ($name:literal, $about:literal, $fixed:expr $(, $other:literal)*) => {
        Scenario {
            name: $name,
            about: $about,
            fixed: $fixed,
            images: &[image!($name) $(, image!($other))*],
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
static TOUR: Scenario = scenario!(
    "tour",
    "each kind of channel, a port, calls, tasks, a loaded core and a console",
    None,
    "tour-dsp"
);

pub static ALL: [&Scenario; 4] = [&PIPELINE, &TOUR, &FLOOD, &TRAP];

impl Scenario {
    pub fn firmware(&self) -> Result<Firmware> {
        let images =
            self.images.iter().map(|&(name, elf)| Ok((name.into(), zstd::decode_all(elf)?)));
        Firmware::parse(images.collect::<Result<Vec<_>>>()?)
    }
}

//! The demo's firmware and recordings, which `cargo xtask assets` makes.

use anyhow::Result;

use crate::firmware::Firmware;

pub struct Scenario {
    pub name: &'static str,
    pub about: &'static str,
    /// The same firmware without its bug.
    pub fixed: Option<&'static Scenario>,
    /// Its firmware captures no payloads unless the host asks, so the demo does.
    pub needs_capture: bool,
    /// Each image's name, and its ELF, compressed.
    images: &'static [(&'static str, &'static [u8])],
    /// What is played where QEMU is missing.
    pub recording: &'static [u8],
}

macro_rules! scenario {
    ($name:literal, [$($image:literal),+], $about:literal, $fixed:expr) => {
        Scenario {
            name: $name,
            about: $about,
            fixed: $fixed,
            needs_capture: false,
            images: &[$(($image, include_bytes!(concat!("../assets/", $image, ".elf.zst")))),+],
            recording: include_bytes!(concat!("../assets/", $name, ".mcap")),
        }
    };
}

static PIPELINE: Scenario = scenario!(
    "pipeline",
    ["pipeline"],
    "a healthy audio pipeline with a control plane; `echo` answers on `echo.reply`",
    None
);
static FLOOD: Scenario =
    scenario!("flood", ["flood"], "two writers on one channel, as fast as the cores can go", None);
static TRAP: Scenario = scenario!(
    "trap",
    ["trap"],
    "the pipeline, with a bug that makes core 1 fault",
    Some(&PIPELINE)
);
static TOUR: Scenario = scenario!(
    "tour",
    ["tour", "tour-dsp"],
    "each kind of channel, a port, calls, tasks, a loaded core and a console",
    None
);
static EMBASSY: Scenario = Scenario {
    needs_capture: true,
    ..scenario!(
        "embassy",
        ["embassy-demo"],
        "an oven written with embassy, which logs with defmt; it obeys `commands`",
        None
    )
};
static FREERTOS: Scenario = scenario!(
    "freertos",
    ["freertos", "freertos-sensor"],
    "an oven in C, with a FreeRTOS kernel on each core; it obeys `commands`",
    None
);

pub static ALL: [&Scenario; 6] = [&PIPELINE, &TOUR, &EMBASSY, &FREERTOS, &FLOOD, &TRAP];

impl Scenario {
    pub fn firmware(&self) -> Result<Firmware> {
        let images =
            self.images.iter().map(|&(name, elf)| Ok((name.into(), zstd::decode_all(elf)?)));
        Firmware::parse(images.collect::<Result<Vec<_>>>()?)
    }
}

//! The demo's firmware and recordings, which `cargo xtask assets` makes.

mod bugs;
mod choice;

use std::io::Read;

use anyhow::{Result, bail};
use ipcscope_link::Machine;

use crate::firmware::Firmware;
use bugs::{BUGS, Bug};

/// The gallery's images and recordings, which have much in common and so compress well together.
const GALLERY: &[u8] = include_bytes!("../assets/gallery.tar.zst");

#[derive(Clone, Copy)]
pub struct Scenario {
    pub name: &'static str,
    pub about: &'static str,
    pub machine: &'static Machine,
    /// Whether its firmware leaves it to the host to ask for payloads.
    pub needs_capture: bool,
    assets: Assets,
}

#[derive(Clone, Copy)]
enum Assets {
    Own {
        /// Each image's name, and its ELF, compressed.
        images: &'static [(&'static str, &'static [u8])],
        recording: &'static [u8],
        twin: Option<&'static Scenario>,
    },
    Gallery {
        bug: &'static Bug,
        fixed: bool,
    },
}

macro_rules! scenario {
    ($name:literal, [$($image:literal),+], $about:literal, $twin:expr) => {
        Scenario {
            name: $name,
            about: $about,
            machine: Machine::AN521,
            needs_capture: false,
            assets: Assets::Own {
                images: &[$(($image, include_bytes!(concat!("../assets/", $image, ".elf.zst")))),+],
                recording: include_bytes!(concat!("../assets/", $name, ".mcap")),
                twin: $twin,
            },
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
static WORKERS: Scenario = Scenario {
    machine: Machine::VIRT,
    ..scenario!(
        "workers",
        ["workers"],
        "four RISC-V harts, of which one hands out work to three over ports",
        None
    )
};

impl Scenario {
    pub const DEFAULT: &str = PIPELINE.name;

    /// The healthy ones come first.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        let of_bug = |bug: &'static Bug| Self {
            name: bug.name,
            about: bug.about,
            machine: Machine::AN521,
            needs_capture: false,
            assets: Assets::Gallery { bug, fixed: false },
        };
        [PIPELINE, TOUR, EMBASSY, FREERTOS, WORKERS, FLOOD, TRAP]
            .into_iter()
            .chain(BUGS.iter().map(of_bug))
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|scenario| scenario.name == name)
    }

    /// The same firmware without its bug, if it has one.
    pub fn fixed(self) -> Option<Self> {
        match self.assets {
            Assets::Own { twin, .. } => twin.copied(),
            Assets::Gallery { bug, .. } => {
                Some(Self { assets: Assets::Gallery { bug, fixed: true }, ..self })
            }
        }
    }

    pub fn firmware(&self) -> Result<Firmware> {
        let images: Result<Vec<_>> = match self.assets {
            Assets::Own { images, .. } => images
                .iter()
                .map(|&(name, elf)| Ok((name.into(), zstd::decode_all(elf)?)))
                .collect(),
            Assets::Gallery { bug, fixed } => {
                let chosen = |&name: &&str| {
                    let mut elf = from_gallery(name)?;
                    choice::choose(&mut elf, bug.name, fixed);
                    Ok((name.into(), elf))
                };
                bug.images[usize::from(fixed)].iter().map(chosen).collect()
            }
        };
        Firmware::parse(images?)
    }

    /// What is played where QEMU is missing.
    pub fn recording(&self) -> Result<Vec<u8>> {
        match self.assets {
            Assets::Own { recording, .. } => Ok(recording.into()),
            Assets::Gallery { bug, fixed } => from_gallery(&bug.recording(fixed)),
        }
    }
}

fn from_gallery(name: &str) -> Result<Vec<u8>> {
    for entry in tar::Archive::new(zstd::Decoder::new(GALLERY)?).entries()? {
        let (mut entry, mut bytes) = (entry?, Vec::new());
        if *entry.path_bytes() == *name.as_bytes() {
            entry.read_to_end(&mut bytes)?;
            return Ok(bytes);
        }
    }
    bail!("this build of ipcscope lacks the gallery's `{name}`; run `cargo xtask assets`")
}

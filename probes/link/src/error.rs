//! Why a target could not be reached, and what to do about it.

use std::ops::Range;
use std::path::PathBuf;

use ipcscope_model::Architecture;

/// A target could not be attached to or loaded. Each message is one line and complete in itself.
///
/// ELF files are numbered from 1, in the order in which they were given.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each variant is described by its message")]
pub enum Error {
    #[error("no chip was named; pass --chip (qemu-an521 is an emulated board)")]
    NoChip,
    #[error("no one chip is called `{name}`; {}", suggest(near))]
    UnknownChip { name: String, near: Vec<String> },
    #[error("{0} is neither an Arm Cortex-M nor an RV32 chip; `inspect` reads dumps of any chip")]
    UnsupportedChip(String),
    #[error(
        "the debug module of {0} is not behind a memory access port, as those of RP235x_riscv and \
         qemu-riscv are, and ipcscope reaches no other; `inspect` reads dumps of any chip"
    )]
    OnlyJtag(String),
    #[error("the debug module of {chip} {why}")]
    DebugModule { chip: String, why: &'static str },
    #[error("the memory of {0} is read without its harts; leave out --halt-to-read")]
    NeedlessHalt(String),
    #[error("cannot use {} as a chip description: {cause}", path.display())]
    ChipDescription { path: PathBuf, cause: String },

    #[error("no debug probe was found; plug one in, or try `ipcscope demo`, which needs none")]
    NoProbe,
    #[error("no connected probe matches {0}; leave out --probe to choose among them")]
    NoSuchProbe(String),
    #[error("several probes are connected; pass one as --probe: {}", .0.join(", "))]
    SeveralProbes(Vec<String>),
    #[error("you are not permitted to open {0}; install probe-rs's udev rules and plug it in anew")]
    ProbeNotPermitted(String),
    #[error("cannot open {probe}; close any other debugger that is using it ({cause})")]
    ProbeUnavailable { probe: String, cause: String },
    #[error("{0} has no serial number to tell it from its like, so it is not opened again")]
    Twins(String),
    #[error("the probe refuses that {option}; leave it out ({cause})")]
    ProbeSetting { option: &'static str, cause: String },

    #[error("attaching never resets the chip; leave out --connect-under-reset, or use `run`")]
    AttachUnderReset,
    #[error("{option} is only for emulated boards, and {chip} is a real chip; try qemu-an521")]
    NotEmulated { option: &'static str, chip: String },
    #[error("attaching to {0} needs a running board; pass the --probe `ipcscope emulate` prints")]
    NoBoard(String),
    #[error("a board is set up when it starts; pass {0} to `ipcscope emulate`")]
    AlreadyStarted(&'static str),
    #[error("`emulate` starts a board of its own; leave out --probe and unset PROBE_RS_PROBE")]
    EmulateWithProbe,
    #[error("cannot use --mishap {}: {why}", mishap.escape_debug())]
    Mishap { mishap: String, why: String },
    #[error(transparent)]
    Emulator(#[from] ipcscope_qemu::Error),

    #[error("there is nothing to load; name an ELF file")]
    NoImage,
    #[error("ELF {image} cannot be loaded: {cause}")]
    BadImage { image: usize, cause: String },
    #[error(
        "ELF {image} is built for {built_for}, and {chip} is {found}; check --chip, or build it \
         for the chip's target"
    )]
    WrongArchitecture { image: usize, built_for: String, chip: String, found: Architecture },
    #[error(
        "ELF {image} puts {range:#010x?} outside the memory of {chip}, which is {}; \
         check --chip and the linker script",
        list(memory)
    )]
    ImageDoesNotFit { image: usize, range: Range<u64>, chip: String, memory: Vec<Range<u64>> },
    #[error("ELF {first} and ELF {second} overlap at {address:#010x}; link each at its own place")]
    ImagesOverlap { first: usize, second: usize, address: u64 },

    #[error("the chip does not answer; check --chip, its power and the wiring ({0})")]
    Connect(String),
    #[error(
        "the memory of {0} does not answer while its core runs or sleeps; pass --halt-to-read to have \
         it halted briefly for each look, which changes its timing, or check that it is not locked"
    )]
    MustHalt(String),
    #[error("the firmware could not be loaded and started: {0}")]
    Load(String),
}

impl Error {
    pub(crate) fn connect(error: impl std::error::Error) -> Self {
        Self::Connect(cause(&error))
    }

    pub(crate) fn load(error: &dyn std::error::Error) -> Self {
        Self::Load(cause(error))
    }
}

fn list(ranges: &[Range<u64>]) -> String {
    let ranges: Vec<_> = ranges.iter().map(|range| format!("{range:#010x?}")).collect();
    ranges.join(", ")
}

fn suggest(near: &[String]) -> String {
    if near.is_empty() {
        "see `probe-rs chip list`, or pass --chip-description-path".to_owned()
    } else {
        format!("did you mean {}?", near.join(", "))
    }
}

/// The innermost cause, on one line. probe-rs's outer errors say only which layer failed.
pub(crate) fn cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    let text = error.to_string();
    let words: Vec<_> = text.split_whitespace().collect();
    words.join(" ").trim_end_matches('.').to_owned()
}

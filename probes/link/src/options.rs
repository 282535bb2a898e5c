//! The command-line options that choose a chip and a probe.

use std::path::PathBuf;

use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use ipcscope_model::LinkSpeed;
use ipcscope_qemu::Uart;
use probe_rs::probe::{DebugProbeSelector, WireProtocol};

use crate::{AgentPlaces, Mishap};

/// Which chip to reach, and how. The names and variables are those of probe-rs's own tools.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct ProbeOptions {
    /// The chip's name in probe-rs, or an emulated board: qemu-an521, qemu-riscv or qemu-microbit
    #[arg(long, env = "PROBE_RS_CHIP")]
    pub chip: Option<String>,

    /// A probe-rs target description, for a chip that is not built in
    #[arg(long, env = "PROBE_RS_CHIP_DESCRIPTION_PATH", value_name = "FILE")]
    pub chip_description_path: Option<PathBuf>,

    /// The probe to use, or the value that `ipcscope emulate` prints
    #[arg(long, env = "PROBE_RS_PROBE", value_name = "VID:PID[:SERIAL]")]
    pub probe: Option<DebugProbeSelector>,

    /// The protocol between probe and chip: swd or jtag
    #[arg(long, env = "PROBE_RS_PROTOCOL")]
    pub protocol: Option<WireProtocol>,

    /// The protocol's speed
    #[arg(long, env = "PROBE_RS_SPEED", value_name = "KHZ")]
    pub speed: Option<u32>,

    /// Hold the chip in reset while connecting to load it
    #[arg(long, env = "PROBE_RS_CONNECT_UNDER_RESET", value_parser = BoolishValueParser::new())]
    pub connect_under_reset: bool,

    /// Fail instead of asking which of several probes to use
    #[arg(long, env = "PROBE_RS_NON_INTERACTIVE", value_parser = BoolishValueParser::new())]
    pub non_interactive: bool,

    /// Halt the core briefly for each look, on a chip whose memory cannot be read while it runs
    #[arg(long)]
    pub halt_to_read: bool,

    /// For an emulated board.
    #[command(flatten)]
    pub emulation: Emulation,
}

/// How an emulated board and its probe behave.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Emulation {
    /// On an emulated board, imitate a full-speed (slow) or high-speed (fast) USB probe
    #[arg(long, value_name = "SPEED", value_parser = link_speed())]
    pub link: Option<LinkSpeed>,

    /// On an emulated board, run the cores on separate host threads and by the host's clock
    #[arg(long)]
    pub parallel: bool,

    /// On an emulated board, tie UART0 to a Unix socket: listen:PATH or connect:PATH
    #[arg(long, value_name = "ROLE:PATH")]
    pub uart: Option<Uart>,

    /// On an emulated board, rehearse a bad bench: seed:7, unplug:2s@500ms, reset@1s, brown-out@1s and more
    #[arg(long = "mishap", value_name = "KIND@TIME", value_delimiter = ',')]
    pub mishaps: Vec<Mishap>,

    /// By core, what a wild write may hit.
    #[arg(skip)]
    pub agents: Vec<AgentPlaces>,
}

impl Emulation {
    /// The name of an option that was given, if any was.
    pub fn any_given(&self) -> Option<&'static str> {
        self.link.map(|_| "--link").or(self.given_for_start())
    }

    /// The same, among those that take effect only as a board starts.
    pub(crate) fn given_for_start(&self) -> Option<&'static str> {
        let (uart, mishap) = (self.uart.as_ref(), self.mishaps.first());
        self.parallel
            .then_some("--parallel")
            .or(uart.map(|_| "--uart"))
            .or(mishap.map(|_| "--mishap"))
    }
}

impl ProbeOptions {
    /// The defaults for `chip`, whatever the environment says.
    pub fn for_chip(chip: &str) -> Self {
        Self { chip: Some(chip.to_owned()), ..Self::default() }
    }
}

fn link_speed() -> impl TypedValueParser<Value = LinkSpeed> {
    PossibleValuesParser::new(["slow", "fast"]).map(|name| match name.as_str() {
        "slow" => LinkSpeed::Slow,
        _ => LinkSpeed::Fast,
    })
}

//! `--mishap`: what is to go wrong with an emulated board, as its user writes it.

mod blows;
mod draw;

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use humantime::format_duration;

pub(crate) use blows::blows;

/// The most that one wild write covers.
const MAX_SCRIBBLE: u32 = 1 << 20;
/// The longest that a seed's mishaps go on, and that a transfer hangs.
const MAX_SPAN: Duration = Duration::from_secs(24 * 3600);
const MAX_HANG: Duration = Duration::from_secs(10);

const KINDS: &str = "write seed:N[:SPAN], or KIND@TIME with one of error[:COUNT], timeout:SPAN, \
    unplug[:SPAN], zeros:SPAN, reset[:CORE], brown-out[:zeros], flash:ELF, wait:WRITES, \
    scribble:ring|event|tables|offsets and scribble:0xADDRESS+BYTES";

/// One thing that goes wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mishap {
    /// What.
    pub kind: MishapKind,
    /// When, counted from a probe's first look at the running firmware.
    pub time: Duration,
}

/// What can go wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MishapKind {
    /// Whatever this seed draws for this long.
    Seed(u64, Duration),
    /// Later mishaps wait until probes have made this many writes.
    Wait(u32),
    /// This many transfers fail.
    Error(u32),
    /// A transfer hangs for this long, and fails.
    Timeout(Duration),
    /// The probe is gone for this long, or for good.
    Unplug(Option<Duration>),
    /// RAM reads as zeros for this long.
    Zeros(Duration),
    /// One core, or the chip, is reset.
    Reset(Option<usize>),
    /// The chip is reset and loses its RAM.
    BrownOut {
        /// Whether that leaves zeros, and not noise.
        leaves_zeros: bool,
    },
    /// The chip is loaded with this ELF file, and reset.
    Flash(PathBuf),
    /// Noise is written over a part of one core's agent.
    Scribble(AgentPart),
    /// Noise is written over these addresses.
    ScribbleAt(Range<u32>),
}

/// A part of a core's agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AgentPart {
    /// Its ring of events.
    Ring,
    /// The newest word in that ring.
    Event,
    /// The entries of its points and objects.
    Tables,
    /// Its up-channel's offsets and flags.
    Offsets,
}

/// Where each part of one core's agent lies.
pub type AgentPlaces = Vec<(AgentPart, Range<u32>)>;

impl FromStr for Mishap {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, time) = match text.rsplit_once('@') {
            Some((kind, time)) => (kind, span(time, MAX_SPAN)?),
            None if text.starts_with("seed:") => (text, Duration::ZERO),
            None => return Err(KINDS.into()),
        };
        Ok(Self { kind: kind.parse()?, time })
    }
}

impl FromStr for MishapKind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(match split(text, ':') {
            ("seed", Some(rest)) => {
                let (seed, length) = split(rest, ':');
                Self::Seed(number(seed)?, span(length.unwrap_or("1s"), MAX_SPAN)?)
            }
            ("wait", Some(writes)) => Self::Wait(number(writes)?),
            ("error", count) => Self::Error(count.map_or(Ok(1), number)?),
            ("timeout", Some(length)) => Self::Timeout(span(length, MAX_HANG)?),
            ("unplug", length) => Self::Unplug(length.map(|it| span(it, MAX_SPAN)).transpose()?),
            ("zeros", Some(length)) => Self::Zeros(span(length, MAX_SPAN)?),
            ("reset", core) => Self::Reset(core.map(number).transpose()?),
            ("brown-out", left @ (None | Some("zeros"))) => {
                Self::BrownOut { leaves_zeros: left.is_some() }
            }
            ("flash", Some(path)) => Self::Flash(path.into()),
            ("scribble", Some("ring")) => Self::Scribble(AgentPart::Ring),
            ("scribble", Some("event")) => Self::Scribble(AgentPart::Event),
            ("scribble", Some("tables")) => Self::Scribble(AgentPart::Tables),
            ("scribble", Some("offsets")) => Self::Scribble(AgentPart::Offsets),
            ("scribble", Some(place)) => Self::ScribbleAt(addresses(place).ok_or(
                "scribble over ring, event, tables or offsets, or up to 1 MiB, as in 0x80001000+64",
            )?),
            _ => return Err(KINDS.into()),
        })
    }
}

fn split(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(head, rest)| (head, Some(rest)))
}

fn number<T: FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("{text:?} is no number; {KINDS}"))
}

fn span(text: &str, most: Duration) -> Result<Duration, String> {
    let span = humantime::parse_duration(text).ok().filter(|span| *span <= most);
    span.ok_or_else(|| {
        format!("{text:?} is no time of up to {}, such as 300ms", format_duration(most))
    })
}

fn addresses(text: &str) -> Option<Range<u32>> {
    let (start, bytes) = text.strip_prefix("0x")?.split_once('+')?;
    let (start, bytes) = (u32::from_str_radix(start, 16).ok()?, bytes.parse().ok()?);
    (bytes <= MAX_SCRIBBLE).then_some(start..start.checked_add(bytes)?)
}

/// As it is parsed.
impl fmt::Display for Mishap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |span: &Duration| format_duration(*span).to_string().replace(' ', "");
        match &self.kind {
            MishapKind::Seed(seed, span) => write!(f, "seed:{seed}:{}", shown(span)),
            MishapKind::Wait(writes) => write!(f, "wait:{writes}"),
            MishapKind::Error(count) => write!(f, "error:{count}"),
            MishapKind::Timeout(span) => write!(f, "timeout:{}", shown(span)),
            MishapKind::Unplug(Some(span)) => write!(f, "unplug:{}", shown(span)),
            MishapKind::Unplug(None) => write!(f, "unplug"),
            MishapKind::Zeros(span) => write!(f, "zeros:{}", shown(span)),
            MishapKind::Reset(Some(core)) => write!(f, "reset:{core}"),
            MishapKind::Reset(None) => write!(f, "reset"),
            MishapKind::BrownOut { leaves_zeros: true } => write!(f, "brown-out:zeros"),
            MishapKind::BrownOut { .. } => write!(f, "brown-out"),
            MishapKind::Flash(path) => write!(f, "flash:{}", path.display()),
            MishapKind::Scribble(AgentPart::Ring) => write!(f, "scribble:ring"),
            MishapKind::Scribble(AgentPart::Event) => write!(f, "scribble:event"),
            MishapKind::Scribble(AgentPart::Tables) => write!(f, "scribble:tables"),
            MishapKind::Scribble(AgentPart::Offsets) => write!(f, "scribble:offsets"),
            MishapKind::ScribbleAt(at) => write!(f, "scribble:{:#x}+{}", at.start, at.len()),
        }?;
        write!(f, "@{}", shown(&self.time))
    }
}

//! What the agent can be told while it runs, in the words that a user types.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

pub use ipcscope_wire::setting::{
    BREAK_SYMBOL, Comparison, Fault, MAX_BREAKPOINTS, MAX_TESTS, Test,
};

use ipcscope_wire::vocabulary::Class;
use serde::{Deserialize, Serialize};

/// A change to how something is traced or behaves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    /// `capture audio=all`
    Capture(CaptureRule),
    /// `mute audio`, where the name may be a glob, a [`Group`]'s, or that of any named thing.
    Mute(String),
    /// `unmute audio`
    Unmute(String),
    /// `fault audio=drop:3`
    Fault(FaultRule),
}

/// All things of one sort, whenever they are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// With the cores' sleep.
    Tasks,
    /// Their handlers.
    Interrupts,
}

impl Group {
    /// Every one.
    pub const ALL: [Self; 2] = [Self::Tasks, Self::Interrupts];

    /// What a user writes in place of a name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tasks => "@tasks",
            Self::Interrupts => "@interrupts",
        }
    }

    /// That of its members.
    pub fn class(self) -> Class {
        match self {
            Self::Tasks => Class::Task,
            Self::Interrupts => Class::Interrupt,
        }
    }
}

/// How much of each message is recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    /// Nothing.
    Off,
    /// A checksum at its put, and another at its get.
    Checksum,
    /// Up to this many bytes.
    First(u16),
    /// All of it.
    All,
}

/// What an agent made of a message's bytes. The same bytes give the same value on every core.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checksum {
    /// Their 32-bit FNV-1a hash.
    pub value: u32,
    /// Whether they may include padding, which a move is free to change.
    pub may_have_padding: bool,
}

/// `CHANNEL=off|checksum|all|N|default`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CaptureRule {
    /// A name or a glob.
    pub channel: String,
    /// `None` leaves it to the firmware.
    pub capture: Option<Capture>,
}

/// `NAME=FAULT[:DETAIL][:TIMES][:coreN]`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FaultRule {
    /// Of a channel, or of a pool that is to starve.
    pub name: String,
    /// What goes wrong.
    pub fault: Fault,
    /// How often. 0 takes back those of its kind that have yet to strike.
    pub times: u32,
    /// The id of the core that it strikes on, if that is not to be the busiest.
    pub core: Option<u8>,
}

/// The messages of a channel at which its agents are to stop their cores.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MessageBreak {
    /// Whether it stops inside the put, before the reader can see the message.
    pub at_put: bool,
    /// Whether it stops inside the get.
    pub at_get: bool,
    /// Up to [`MAX_TESTS`], which must all hold.
    pub tests: Vec<Test>,
}

/// A [`Fault`] in the four bytes that an event has room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Strike(u32);

impl From<Fault> for Strike {
    fn from(fault: Fault) -> Self {
        Self(fault.to_word())
    }
}

impl Strike {
    /// What goes wrong.
    pub fn fault(self) -> Fault {
        Fault::from_word(self.0).expect("it was made from a fault")
    }
}

/// The word for a kind of fault.
pub fn fault_name(fault: Fault) -> &'static str {
    match fault {
        Fault::Drop => "drop",
        Fault::Delay { .. } => "delay",
        Fault::Duplicate => "duplicate",
        Fault::Corrupt { .. } => "corrupt",
        Fault::Swallow => "swallow",
        Fault::Starve => "starve",
    }
}

/// A fault and its detail, as a user writes them: `delay:5ms`.
pub fn fault_text(fault: Fault) -> String {
    let name = fault_name(fault);
    match fault {
        Fault::Delay { micros } if micros % 1000 == 0 => format!("{name}:{}ms", micros / 1000),
        Fault::Delay { micros } => format!("{name}:{micros}us"),
        Fault::Corrupt { offset, mask } => format!("{name}:{offset}^{mask:#04x}"),
        _ => name.into(),
    }
}

impl FromStr for Setting {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        const FORMS: &str = "write capture CHANNEL=all, mute NAME, unmute NAME or fault NAME=drop";
        let (verb, rest) = written.trim().split_once(char::is_whitespace).ok_or(FORMS)?;
        Ok(match verb {
            "capture" => Self::Capture(rest.parse()?),
            "mute" => Self::Mute(rest.trim().into()),
            "unmute" => Self::Unmute(rest.trim().into()),
            "fault" => Self::Fault(rest.parse()?),
            _ => return Err(FORMS.into()),
        })
    }
}

/// Names may hold `=`, and values never do.
fn name_and_value(written: &str) -> Option<(String, String)> {
    let (name, value) = written.rsplit_once('=').filter(|(name, _)| !name.trim().is_empty())?;
    Some((name.trim().into(), value.trim().to_lowercase()))
}

impl FromStr for CaptureRule {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        const FORMS: &str =
            "write CHANNEL= and then off, checksum, all, default, or a number of bytes up to 65535";
        let (channel, value) = name_and_value(written).ok_or(FORMS)?;
        let capture = match &*value {
            "default" => None,
            "off" => Some(Capture::Off),
            "checksum" => Some(Capture::Checksum),
            "all" => Some(Capture::All),
            bytes => Some(Capture::of_bytes(number(bytes).ok_or(FORMS)?)),
        };
        Ok(Self { channel, capture })
    }
}

impl FromStr for FaultRule {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        const FORMS: &str = "write NAME= and then drop, delay:5ms, duplicate, corrupt, \
            corrupt:OFFSET^MASK, swallow or starve, with :TIMES and :coreN after it if you like";
        let (name, value) = name_and_value(written).ok_or(FORMS)?;
        let mut parts = value.split(':').map(str::trim).peekable();
        let fault = match parts.next().ok_or(FORMS)? {
            "drop" => Fault::Drop,
            "delay" if parts.peek() == Some(&"0") => Fault::Delay { micros: 0 },
            "delay" => delay(parts.next())?,
            "duplicate" => Fault::Duplicate,
            "corrupt" => corruption(parts.next_if(|part| part.contains('^')).unwrap_or("0^0xff"))?,
            "swallow" => Fault::Swallow,
            "starve" => Fault::Starve,
            _ => return Err(FORMS.into()),
        };
        let times = parts.next_if(|part| !part.starts_with("core")).map_or(Some(1), number);
        let core = parts.next().map(|part| number(part.strip_prefix("core")?));
        match (times, core, parts.next()) {
            (Some(times), None | Some(Some(_)), None) => {
                Ok(Self { name, fault, times, core: core.flatten() })
            }
            _ => Err(FORMS.into()),
        }
    }
}

fn delay(written: Option<&str>) -> Result<Fault, String> {
    let time = written.and_then(|time| humantime::parse_duration(time).ok());
    let micros = time.and_then(|time| u32::try_from(time.as_micros()).ok());
    let longest = Duration::from_micros(Fault::MAX_MICROS.into()).as_secs();
    match micros {
        Some(micros @ 1..=Fault::MAX_MICROS) => Ok(Fault::Delay { micros }),
        _ => Err(format!("a delay needs a time from 1us to {longest}s, as in delay:5ms")),
    }
}

fn corruption(written: &str) -> Result<Fault, &'static str> {
    match written.split_once('^').map(|(offset, mask)| (number(offset), number(mask))) {
        Some((Some(offset), Some(mask @ 1..))) => Ok(Fault::Corrupt { offset, mask }),
        _ => Err("write a byte's offset and the bits to invert in it, as in corrupt:4^0x80"),
    }
}

fn number<T: TryFrom<u32>>(written: &str) -> Option<T> {
    let (digits, radix) = written.strip_prefix("0x").map_or((written, 10), |digits| (digits, 16));
    u32::from_str_radix(digits, radix).ok()?.try_into().ok()
}

impl Capture {
    /// The one that records up to `bytes`.
    pub fn of_bytes(bytes: u16) -> Self {
        match bytes {
            0 => Self::Off,
            u16::MAX => Self::All,
            _ => Self::First(bytes),
        }
    }

    /// The most bytes that it records.
    pub fn bytes(self) -> u16 {
        match self {
            Self::Off | Self::Checksum => 0,
            Self::First(bytes) => bytes,
            Self::All => u16::MAX,
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Capture(CaptureRule { channel, capture: Some(capture) }) => {
                write!(f, "capture {channel}={capture}")
            }
            Self::Capture(CaptureRule { channel, .. }) => write!(f, "capture {channel}=default"),
            Self::Mute(name) => write!(f, "mute {name}"),
            Self::Unmute(name) => write!(f, "unmute {name}"),
            Self::Fault(FaultRule { name, fault, times, core }) => {
                let fault =
                    if *times == 0 { fault_name(*fault).into() } else { fault_text(*fault) };
                write!(f, "fault {name}={fault}:{times}")?;
                core.map_or(Ok(()), |core| write!(f, ":core{core}"))
            }
        }
    }
}

impl fmt::Display for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Off => f.pad("off"),
            Self::Checksum => f.pad("checksum"),
            Self::First(bytes) => bytes.fmt(f),
            Self::All => f.pad("all"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_is_shown_in_words_that_give_it_again() {
        for (typed, shown) in [
            (" capture  a=b = ALL ", "capture a=b=all"),
            ("capture ctl.*=0x10", "capture ctl.*=16"),
            ("capture audio=0", "capture audio=off"),
            ("capture audio=checksum", "capture audio=checksum"),
            ("capture audio=default", "capture audio=default"),
            ("mute irq 6", "mute irq 6"),
            ("unmute  *", "unmute *"),
            ("fault audio=drop", "fault audio=drop:1"),
            ("fault audio=delay:1.5ms:3", "fault audio=delay:1500us:3"),
            ("fault audio=delay:2s:core1", "fault audio=delay:2000ms:1:core1"),
            ("fault audio=delay:0", "fault audio=delay:0"),
            ("fault audio=corrupt:2", "fault audio=corrupt:0^0xff:2"),
            ("fault audio=corrupt:4^1", "fault audio=corrupt:4^0x01:1"),
            ("fault frames=starve:10:core0", "fault frames=starve:10:core0"),
        ] {
            let setting: Setting = typed.parse().unwrap();
            assert_eq!(setting.to_string(), shown);
            assert_eq!(shown.parse(), Ok(setting));
        }
    }

    #[test]
    fn nothing_doubtful_is_guessed_at() {
        let captures = ["a", "=all", "a=some", "a=65536", "a=-1"].map(|it| format!("capture {it}"));
        let faults = ["lose", "drop:5ms", "drop:1:2", "drop:core", "drop:core1:2", "drop:"]
            .into_iter()
            .chain(["delay", "delay:5", "delay:1ns", "delay:1h", "corrupt:1^0", "corrupt:1^256"])
            .map(|it| format!("fault a={it}"));
        for written in faults.chain(captures).chain(["mute ".into(), "hush a".into()]) {
            assert!(written.parse::<Setting>().is_err(), "{written}");
        }
    }
}

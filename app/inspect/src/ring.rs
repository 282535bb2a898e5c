//! Where a ring lies, and the words of `--ring` that say so.

use std::fmt;
use std::str::FromStr;

use ipcscope_model::printable;
use ipcscope_values::suggestion;
use serde::{Deserialize, Serialize};

const RPMSG_FORM: &str = "rpmsg:vring0=ADDRESS,vring1=ADDRESS,entries=8,align=16,dialect=openamp";
const ICMSG_FORM: &str = "icmsg:base=ADDRESS,size=1024,align=4";

/// A link's shared memory. One that has been parsed lies within the address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Ring {
    /// Both directions of an rpmsg link.
    Rpmsg(Rpmsg),
    /// One direction of an icmsg link.
    Icmsg(Icmsg),
}

/// Two virtio rings that carry rpmsg.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rpmsg {
    /// The first carries messages to the host, and the second to the remote.
    pub vrings: [u32; 2],
    /// Of each ring. A power of two.
    pub entries: u32,
    /// Of each used ring.
    pub align: u32,
    /// The host's library.
    pub dialect: Dialect,
    /// Added to a descriptor's address, with wrapping, to give the probe's.
    pub offset: u32,
}

/// The library that set up an rpmsg link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// It fills both rings with buffers at the start, and has no `used_event`.
    RpmsgLite,
    /// It takes buffers for sending as it needs them, as Linux does.
    OpenAmp,
}

/// Zephyr's packet buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Icmsg {
    /// Where its read index is.
    pub base: u32,
    /// With its indexes.
    pub size: u32,
    /// How far the write index is from the read index.
    pub align: u32,
    /// Where its packets start, from `base`.
    pub data: u32,
}

impl Dialect {
    pub(crate) const ALL: [Self; 2] = [Self::RpmsgLite, Self::OpenAmp];

    fn name(self) -> &'static str {
        match self {
            Self::RpmsgLite => "rpmsg-lite",
            Self::OpenAmp => "openamp",
        }
    }
}

impl Rpmsg {
    pub(crate) const MAX_ENTRIES: u32 = 1 << 15;

    /// Where the used ring of the vring at `base` is.
    pub(crate) fn used_ring(&self, base: u32) -> u64 {
        let tail = if self.dialect == Dialect::RpmsgLite { 4 } else { 6 };
        (u64::from(base) + 18 * u64::from(self.entries) + tail).next_multiple_of(self.align.into())
    }

    /// Where the last entry of that used ring ends.
    pub(crate) fn end(&self, base: u32) -> u64 {
        self.used_ring(base) + 4 + 8 * u64::from(self.entries)
    }

    /// Whether `len` bytes at `start` have any in common with a vring.
    pub(crate) fn overlaps(&self, start: u64, len: u32) -> bool {
        let end = start + u64::from(len);
        self.vrings.iter().any(|&base| start < self.end(base) && u64::from(base) < end)
    }

    fn check(&self) -> Result<(), String> {
        let Self { vrings: [first, second], entries, align, .. } = *self;
        let (low, high) = (first.min(second), first.max(second));
        require(
            entries.is_power_of_two() && entries <= Self::MAX_ENTRIES,
            "`entries` must be a power of two, up to 32768",
        )?;
        require(align.is_power_of_two(), "`align` must be a power of two")?;
        require((first | second).is_multiple_of(2), "a vring's address must be even")?;
        require(self.end(high) < 1 << 32, "a vring would end beyond address 0xffffffff")?;
        require(
            self.end(low) <= high.into(),
            "the vrings overlap; check their addresses, `entries` and `align`",
        )
    }
}

impl Icmsg {
    const MAX_SIZE: u32 = 16 << 20;

    /// As Zephyr lays one out.
    pub fn new(base: u32, size: u32, align: u32) -> Self {
        let align = align.max(4);
        Self { base, size, align, data: align.saturating_add(4) }
    }

    fn check(&self) -> Result<(), String> {
        let Self { base, size, align, data } = *self;
        require(
            (base | size | align | data).is_multiple_of(4),
            "`base`, `size`, `align` and `data` must be multiples of 4",
        )?;
        require(data > align, "`data` must lie after the write index, which is at `align`")?;
        require(
            size.saturating_sub(data) >= 8,
            "`size` leaves no room for a packet; it includes the indexes",
        )?;
        require(size <= Self::MAX_SIZE, "`size` must be 16 MiB at most")?;
        require(base.checked_add(size - 1).is_some(), "it would end beyond address 0xffffffff")
    }
}

impl Ring {
    /// The address of each of its queues.
    pub fn addresses(&self) -> &[u32] {
        match self {
            Self::Rpmsg(rpmsg) => &rpmsg.vrings,
            Self::Icmsg(icmsg) => std::slice::from_ref(&icmsg.base),
        }
    }

    /// Itself, if its geometry is possible.
    pub fn checked(self) -> Result<Self, String> {
        match self {
            Self::Rpmsg(rpmsg) => rpmsg.check(),
            Self::Icmsg(icmsg) => icmsg.check(),
        }?;
        Ok(self)
    }
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

/// Decimal, or hex after `0x`. Underscores are ignored.
pub fn parse_number(text: &str) -> Result<u32, String> {
    let digits = text.trim().replace('_', "").to_ascii_lowercase();
    let parsed = digits.strip_prefix("0x").map_or(digits.parse(), |it| u32::from_str_radix(it, 16));
    parsed.map_err(|_| {
        format!("`{}` is not a 32-bit number; write it as in 0x20000000 or 1024", printable(text))
    })
}

/// Likewise, but for what is surely hex with no prefix: no address is so round in decimal.
pub fn parse_address(text: &str) -> Result<u32, String> {
    let (address, digits) = (parse_number(text)?, text.trim().replace('_', ""));
    let is_bare =
        digits.len() == 8 && digits.parse() == Ok(address) && address.is_multiple_of(1000);
    let hint = format!("`{digits}` looks like hex, and would be read as decimal; write 0x{digits}");
    require(!is_bare || address == 0, &hint).map(|()| address)
}

/// The `key=value` pairs after the kind.
struct Fields<'a> {
    pairs: Vec<(&'a str, &'a str)>,
    form: &'static str,
}

impl<'a> Fields<'a> {
    fn parse(text: &'a str, keys: &[&str], form: &'static str) -> Result<Self, String> {
        let mut fields = Self { pairs: Vec::new(), form };
        for pair in text.split([',', ' ']).filter(|pair| !pair.is_empty()) {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            if !keys.contains(&key) {
                let hint = suggestion(key, keys.iter().copied()).unwrap_or_default();
                return Err(format!("there is no key `{}`; {hint}", printable(key)));
            }
            require(fields.find(key).is_none(), &format!("`{key}` is given twice"))?;
            require(!value.is_empty(), &format!("`{key}` has no value; write {form}"))?;
            fields.pairs.push((key, value));
        }
        Ok(fields)
    }

    fn find(&self, key: &str) -> Option<&'a str> {
        self.pairs.iter().find(|pair| pair.0 == key).map(|pair| pair.1)
    }

    fn text(&self, key: &str) -> Result<&'a str, String> {
        self.find(key).ok_or_else(|| format!("`{key}` is missing; write {}", self.form))
    }

    fn number(&self, key: &str) -> Result<u32, String> {
        parse_number(self.text(key)?)
    }

    fn address(&self, key: &str) -> Result<u32, String> {
        parse_address(self.text(key)?)
    }

    fn number_or(&self, key: &str, default: u32) -> Result<u32, String> {
        self.find(key).map_or(Ok(default), parse_number)
    }
}

fn parse_rpmsg(text: &str) -> Result<Rpmsg, String> {
    let keys = ["vring0", "vring1", "entries", "align", "dialect", "offset"];
    let fields = Fields::parse(text, &keys, RPMSG_FORM)?;
    let vrings = [fields.address("vring0")?, fields.address("vring1")?];
    let (entries, align) = (fields.number("entries")?, fields.number("align")?);
    let name = fields.text("dialect")?.replace('_', "-");
    let dialect = Dialect::ALL.into_iter().find(|dialect| dialect.name() == name);
    let dialect = dialect.ok_or("`dialect` must be rpmsg-lite or openamp, as the host uses")?;
    let offset = match fields.find("offset").and_then(|it| it.strip_prefix('-')) {
        Some(magnitude) => parse_number(magnitude)?.wrapping_neg(),
        None => fields.number_or("offset", 0)?,
    };
    Ok(Rpmsg { vrings, entries, align, dialect, offset })
}

fn parse_icmsg(text: &str) -> Result<Icmsg, String> {
    let fields = Fields::parse(text, &["base", "size", "align", "data"], ICMSG_FORM)?;
    let (base, size) = (fields.address("base")?, fields.number("size")?);
    let usual = Icmsg::new(base, size, fields.number_or("align", 4)?);
    Ok(Icmsg { data: fields.number_or("data", usual.data)?, ..usual })
}

impl FromStr for Ring {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let words = Vec::from_iter(text.split_whitespace()).join(" ").to_ascii_lowercase();
        let text = words.replace(" =", "=").replace("= ", "=").replace(" :", ":");
        match text.split_once(':').unwrap_or((&text, "")) {
            ("rpmsg", fields) => Self::Rpmsg(parse_rpmsg(fields)?).checked(),
            ("icmsg", fields) => Self::Icmsg(parse_icmsg(fields)?).checked(),
            _ => Err(format!("that is no kind of ring; write {RPMSG_FORM} or {ICMSG_FORM}")),
        }
    }
}

impl fmt::Display for Ring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Rpmsg(Rpmsg { vrings: [first, second], entries, align, dialect, offset }) => {
                write!(f, "rpmsg:vring0={first:#010x},vring1={second:#010x},")?;
                write!(f, "entries={entries},align={align},dialect={}", dialect.name())?;
                if offset == 0 { Ok(()) } else { write!(f, ",offset={offset:#x}") }
            }
            Self::Icmsg(icmsg @ Icmsg { base, size, align, data }) => {
                write!(f, "icmsg:base={base:#010x},size={size},align={align}")?;
                let is_usual = icmsg == Icmsg::new(base, size, align);
                if is_usual { Ok(()) } else { write!(f, ",data={data}") }
            }
        }
    }
}

impl TryFrom<String> for Ring {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Ring> for String {
    fn from(ring: Ring) -> Self {
        ring.to_string()
    }
}

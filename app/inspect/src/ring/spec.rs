//! The words of `--ring`.

use std::fmt;
use std::str::FromStr;

use ipcscope_model::printable;
use ipcscope_values::suggestion;

use super::{Dialect, Icmsg, Ring, Rpmsg, require};

const RPMSG_FORM: &str = "rpmsg:vring0=ADDRESS,vring1=ADDRESS,entries=8,align=16,dialect=openamp";
const ICMSG_FORM: &str = "icmsg:base=ADDRESS,size=1024,align=4";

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

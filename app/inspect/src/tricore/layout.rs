//! The two layouts of PCXI. They agree on where a link points, and not on what it points to.

use serde::{Deserialize, Serialize};

/// Where PCXI keeps its flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PcxiLayout {
    /// TC1.6.1 and later.
    #[serde(rename = "aurix")]
    Aurix,
    /// Earlier cores.
    #[serde(rename = "tc1.3")]
    Tc13,
}

impl PcxiLayout {
    /// As the command line writes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Aurix => "aurix",
            Self::Tc13 => "tc1.3",
        }
    }

    fn upper_bit(self) -> u32 {
        match self {
            Self::Aurix => 20,
            Self::Tc13 => 22,
        }
    }

    /// Whether `link` points to an upper context.
    pub(super) fn is_upper(self, link: u32) -> bool {
        link >> self.upper_bit() & 1 == 1
    }

    /// The interrupt priority that the core had when it made `link`.
    pub(super) fn priority(self, link: u32) -> u8 {
        (link >> (self.upper_bit() + 2)) as u8
    }

    /// Whether `link` sets a bit that this layout leaves at zero.
    pub(super) fn rules_out(self, link: u32) -> bool {
        let reserved = match self {
            Self::Aurix => 0b11 << 30,
            Self::Tc13 => 0b11 << 20,
        };
        link & reserved != 0
    }
}

/// The layout that was taken.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    pub layout: PcxiLayout,
    /// Whether the links leave it open.
    pub guessed: bool,
    pub why: String,
}

impl Choice {
    /// `links` are those that led to a context.
    pub fn new(given: Option<PcxiLayout>, links: &[u32]) -> Self {
        use PcxiLayout::{Aurix, Tc13};
        let ruled_out = |layout: PcxiLayout| links.iter().any(|&link| layout.rules_out(link));
        // Read as AURIX's, such links would all be to lower contexts. One or two may be.
        let uppers = links.iter().filter(|&&link| Tc13.is_upper(link)).count();
        let (layout, guessed, why) = match (given, ruled_out(Aurix), ruled_out(Tc13)) {
            (Some(layout), ..) => (layout, false, "it was given"),
            (_, false, true) => {
                (Aurix, false, "links set bit 20 or 21, which TC1.3 leaves at zero")
            }
            (_, true, false) => (Tc13, false, "links set bit 30 or 31, which AURIX leaves at zero"),
            (_, true, true) => (Aurix, true, "the links fit neither layout"),
            _ if uppers == 0 => (Aurix, true, "no link tells the layouts apart"),
            _ => (
                Tc13,
                uppers < 3,
                "links set bit 22 and never bit 20, so as AURIX's they would hold no call",
            ),
        };
        Self { layout, guessed, why: why.into() }
    }
}

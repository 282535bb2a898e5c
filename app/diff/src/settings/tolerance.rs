//! What is compared of each flow, and how far it may shift.

use ipcscope_query::Error;

use super::Written;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    Presence,
    Type,
    Cores,
    Failures,
    Order,
    Rate,
    Depth,
    P50,
    P99,
}

const KEYS: [(&str, &[Aspect]); 9] = [
    ("type", &[Aspect::Type]),
    ("cores", &[Aspect::Cores]),
    ("failures", &[Aspect::Failures]),
    ("order", &[Aspect::Order]),
    ("rate", &[Aspect::Rate]),
    ("depth", &[Aspect::Depth]),
    ("p50", &[Aspect::P50]),
    ("p99", &[Aspect::P99]),
    ("latency", &[Aspect::P50, Aspect::P99]),
];

impl Aspect {
    pub const TUNABLE: [Self; 8] = {
        use Aspect::*;
        [Type, Cores, Failures, Order, Rate, Depth, P50, P99]
    };

    pub fn title(self) -> &'static str {
        match self {
            Self::Presence => "presence",
            Self::Type => "type",
            Self::Cores => "cores",
            Self::Failures => "failures",
            Self::Order => "order",
            Self::Rate => "rate",
            Self::Depth => "depth",
            Self::P50 => "p50 latency",
            Self::P99 => "p99 latency",
        }
    }

    /// Whether it takes many messages to compare.
    pub fn is_measured(self) -> bool {
        matches!(self, Self::Rate | Self::P50 | Self::P99)
    }

    pub(super) fn named(key: &Written<'_>) -> Result<&'static [Self], Error> {
        let found = KEYS.iter().find(|(name, _)| name.eq_ignore_ascii_case(key.text));
        found.map(|it| it.1).ok_or_else(|| key.is_none_of("a measure", &KEYS.map(|it| it.0)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    /// Of the baseline's value.
    Share(f64),
    /// In nanoseconds, messages, or messages a second.
    Amount(f64),
    /// It is not compared at all.
    Off,
}

impl Tolerance {
    /// Below the 30% that must be caught, by more than a percentile's rounding and scatter.
    pub const DEFAULT: Self = Self::Share(0.2);

    /// How far from `value` is tolerated.
    pub fn of(self, value: f64) -> f64 {
        match self {
            Self::Share(share) => share * value,
            Self::Amount(amount) => amount,
            Self::Off => f64::INFINITY,
        }
    }

    pub fn show(self, amount: impl Fn(f64) -> String) -> String {
        match self {
            Self::Share(share) => format!("{}%", (share * 100.0) as f32),
            other => amount(other.of(0.0)),
        }
    }

    pub(super) fn parse(aspect: Aspect, value: &Written<'_>) -> Result<Self, Error> {
        let text = value.text.trim();
        let number = |unit| {
            let digits = text.to_ascii_lowercase().strip_suffix(unit)?.trim_end().replace('_', "");
            digits.parse().ok().filter(|number: &f64| (0.0..f64::INFINITY).contains(number))
        };
        let (amount, example) = match aspect {
            _ if text.eq_ignore_ascii_case("off") => return Ok(Self::Off),
            Aspect::Rate => (number("/s"), "`30%`, `10/s` or `off`"),
            Aspect::Depth => (number("").filter(|it| it.fract() == 0.0), "`30%`, `4` or `off`"),
            Aspect::P50 | Aspect::P99 => {
                (value.time().ok().map(|ns| ns as f64), "`30%`, `200us` or `off`")
            }
            _ => {
                let message = format!("`{}` is either the same or not", aspect.title());
                return Err(value.mistake(message, "write `off` to leave it out"));
            }
        };
        let share = number("%").map(|percent| Self::Share(percent / 100.0));
        share.or(amount.map(Self::Amount)).ok_or_else(|| {
            let message = format!("`{text}` is not a tolerance for this measure");
            value.mistake(message, format!("write it as in {example}"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::per_second;

    #[test]
    fn a_rate_is_shown_with_its_fraction() {
        let tolerance = Tolerance::parse(Aspect::Rate, &Written::whole("0.5/s")).unwrap();
        assert_eq!(tolerance.show(per_second), "0.5/s");
    }
}

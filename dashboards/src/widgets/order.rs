//! Which of a table's rows the user wants, and in what order.
//!
//! Rows are compared by what their cells say, so that none moves for a difference that cannot be seen.

use std::cmp::Ordering;

use wildmatch::WildMatch;

/// How many times its plain figure each unit or prefix is.
const SCALES: [(&str, f64); 6] =
    [(" ns", 1e-9), (" µs", 1e-6), (" ms", 1e-3), ("k", 1e3), ("M", 1e6), ("G", 1e9)];

#[derive(Clone, Default)]
pub struct Arrangement {
    /// The title of the column to sort by. With none, rows are in the table's own order.
    pub column: Option<String>,
    /// Figures begin with the largest, and words with the first of the alphabet, unless this is set.
    pub is_reversed: bool,
    /// A part of a name, or a pattern for all of it.
    pub filter: String,
}

/// What a cell is sorted by.
#[derive(Debug, PartialEq, PartialOrd)]
pub enum Key {
    /// Negated, as the largest comes first.
    Figure(f64),
    Words(Vec<Word>),
}

/// Digits count as a number, so that `rx.9` comes before `rx.10`.
#[derive(Debug, PartialEq, PartialOrd)]
pub enum Word {
    Number(u64),
    Letters(String),
}

impl Arrangement {
    pub fn is_plain(&self) -> bool {
        self.column.is_none() && !self.is_reversed && self.filter.is_empty()
    }

    pub fn is_by(&self, title: &str) -> bool {
        self.column.as_deref() == Some(title)
    }

    /// Tests a name against the filter, in any case.
    pub fn matcher(&self) -> impl Fn(&str) -> bool + use<> {
        let pattern = match self.filter.contains(['*', '?']) {
            true => self.filter.to_lowercase(),
            false => format!("*{}*", self.filter.to_lowercase()),
        };
        let pattern = WildMatch::new(&pattern);
        move |name| pattern.matches(&name.to_lowercase())
    }

    /// Rows that tie keep their order, and those with nothing to say come last either way.
    pub fn sort(&self, rows: &mut Vec<usize>, key: impl Fn(usize) -> Option<Key>) {
        let mut keyed = Vec::from_iter(rows.iter().map(|&row| (key(row), row)));
        keyed.sort_by(|(one, _), (other, _)| match (one, other) {
            (Some(one), Some(other)) => {
                let order = one.partial_cmp(other).unwrap_or(Ordering::Equal);
                if self.is_reversed { order.reverse() } else { order }
            }
            _ => one.is_none().cmp(&other.is_none()),
        });
        *rows = keyed.into_iter().map(|(_, row)| row).collect();
    }
}

impl Key {
    /// The value of the figure that `text` begins with: `1,204`, `12.4k/s`, `850 µs*`, `3/8`, `#7`.
    pub fn figure(text: &str) -> Option<Self> {
        if let Some(Ok(value)) = text.strip_prefix("0x").map(|it| u32::from_str_radix(it, 16)) {
            return Some(Self::Figure(-f64::from(value)));
        }
        let text = text.trim_start_matches(['#', '±', '+']);
        let end = text.find(|it: char| !it.is_ascii_digit() && !"-,.".contains(it));
        let (digits, unit) = text.split_at(end.unwrap_or(text.len()));
        let scale = SCALES.iter().find(|(name, _)| unit.starts_with(name)).map_or(1.0, |it| it.1);
        Some(Self::Figure(-scale * digits.replace(',', "").parse::<f64>().ok()?))
    }

    pub fn words(text: &str) -> Option<Self> {
        let letters = Vec::from_iter(text.chars().flat_map(char::to_lowercase));
        let runs = letters.chunk_by(|one, other| one.is_ascii_digit() == other.is_ascii_digit());
        // An address has as many digits as any other, and letters among them.
        let is_hex = text.starts_with("0x");
        let word = |run: String| run.parse().map_or(Word::Letters(run), Word::Number);
        match text {
            "" | "-" => None,
            _ if is_hex => Some(Self::Words(vec![Word::Letters(text.into())])),
            _ => Some(Self::Words(runs.map(String::from_iter).map(word).collect())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sorted<'a>(cells: &[&'a str], key: fn(&str) -> Option<Key>, is_reversed: bool) -> String {
        let mut rows = Vec::from_iter(0..cells.len());
        Arrangement { is_reversed, ..Default::default() }.sort(&mut rows, |row| key(cells[row]));
        Vec::from_iter(rows.into_iter().map(|row| cells[row])).join("|")
    }

    #[test]
    fn figures_sort_by_value_whatever_their_units() {
        let times = ["999 µs", "-", "1.20 s", "40 ns", "3.00 ms*", "unknown"];
        assert_eq!(sorted(&times, Key::figure, false), "1.20 s|3.00 ms*|999 µs|40 ns|-|unknown");
        assert_eq!(sorted(&times, Key::figure, true), "40 ns|999 µs|3.00 ms*|1.20 s|-|unknown");
        let counts = ["999,999", "9/16", "1.20M", "-3", "12.4k/s", "#10", "0x00100000"];
        let expected = "1.20M|0x00100000|999,999|12.4k/s|#10|9/16|-3";
        assert_eq!(sorted(&counts, Key::figure, false), expected);
    }

    #[test]
    fn numbers_in_names_sort_as_numbers() {
        assert_eq!(sorted(&["rx.10", "", "Tx", "rx.9"], Key::words, false), "rx.9|rx.10|Tx|");
        assert_eq!(sorted(&["0x20a0", "0x2090"], Key::words, false), "0x2090|0x20a0");
    }

    #[test]
    fn a_filter_is_a_part_of_a_name_or_a_pattern_for_all_of_it() {
        let matches = |filter: &str| {
            let matcher = Arrangement { filter: filter.into(), ..Default::default() }.matcher();
            ["Audio.in", "raw.audio"].map(matcher)
        };
        assert_eq!([matches("audio"), matches("audio*")], [[true, true], [true, false]]);
    }
}

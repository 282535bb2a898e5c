//! The round figures that scales and zooms step through: 1, 2, 5, 10, 20 and so on.

/// The greatest first.
pub const UNITS: [(u64, &str); 4] =
    [(1_000_000_000, "s"), (1_000_000, "ms"), (1000, "µs"), (1, "ns")];

pub fn figures() -> impl DoubleEndedIterator<Item = u64> {
    (0..19).flat_map(|power| [1, 2, 5].map(|figure| figure * 10_u64.pow(power)))
}

/// The least that is at least `ns`.
pub fn up(ns: u64) -> u64 {
    figures().find(|&figure| figure >= ns).unwrap_or(ns)
}

/// The greatest that is at most `ns`, or else 1.
pub fn down(ns: u64) -> u64 {
    figures().rfind(|&figure| figure <= ns).unwrap_or(1)
}

/// A time with no more digits than it needs: `20 µs`, `1.5 ms`.
pub fn time(ns: u64) -> String {
    let (unit_ns, name) = UNITS.into_iter().find(|(unit_ns, _)| ns >= *unit_ns).unwrap_or(UNITS[3]);
    format!("{} {name}", ns as f64 / unit_ns as f64)
}

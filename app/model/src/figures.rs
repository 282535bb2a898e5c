//! Numbers in sentences.

/// `1,234,567`.
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// A count that may be short: `12+`, or `?` if none were counted. A whole one stays as it is.
pub fn at_least(figure: String, may_be_short: bool) -> String {
    match may_be_short {
        true if figure == "0" => "?".into(),
        true => figure + "+",
        false => figure,
    }
}

/// `1 byte`, `2 bytes`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

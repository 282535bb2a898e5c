//! A core's registers, from text as debuggers and trap handlers print it.

use std::collections::BTreeMap;

use super::Error;

/// Those that say something of a trap or a backtrace. Any others are passed over.
const USED: [&str; 9] = ["PC", "PSW", "PCXI", "FCX", "LCX", "BTV", "A11", "D15", "CORE_ID"];

/// The registers that the user gave.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Registers(BTreeMap<&'static str, u32>);

impl Registers {
    /// Picks out each register's name that a hexadecimal number follows.
    pub fn pasted(text: &str) -> Result<Self, Error> {
        let mut registers = Self::default();
        for (name, value) in uncoloured(text).split(['\n', '\r']).flat_map(pairs) {
            if let Some(first) = registers.0.insert(name, value).filter(|&first| first != value) {
                return Err(Error::Twice(name, first, value));
            }
        }
        if registers.0.is_empty() { Err(Error::NoRegisters) } else { Ok(registers) }
    }

    /// Reads one `NAME=HEX`.
    pub fn assigned(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').ok_or("write NAME=HEX, such as pcxi=0x170e32")?;
        let name =
            used(&canonical(name)).ok_or_else(|| format!("give one of {}", USED.join(", ")))?;
        let value = number(value.trim()).ok_or("the value is not a 32-bit hexadecimal number")?;
        Ok(Self([(name, value)].into()))
    }

    /// Takes all of `newer`, in place of any that it has.
    pub fn update(&mut self, newer: &Self) {
        self.0.extend(&newer.0);
    }

    pub(super) fn get(&self, name: &str) -> Option<u32> {
        self.0.get(name).copied()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (&'static str, u32)> {
        USED.into_iter().filter_map(|name| Some((name, self.get(name)?)))
    }
}

/// Without the escape sequences that a terminal's log has.
fn uncoloured(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let first = pieces.next();
    let rest =
        pieces.filter_map(|it| Some(it.split_once(|end: char| end.is_ascii_alphabetic())?.1));
    first.into_iter().chain(rest).collect()
}

fn pairs(line: &str) -> Vec<(&'static str, u32)> {
    let words = line.split(|it: char| !it.is_ascii_graphic() || "=:,;|\"(){}".contains(it));
    let words = words.map(|word| word.trim_matches(['\'', '`', '.']));
    // TRACE32 puts an access class before an address, as in `P:80000000`.
    let words = Vec::from_iter(words.filter(|word| !matches!(*word, "" | "P")));
    // QEMU prints four registers after the name of the first.
    if let ["GPR", first, values @ ..] = &words[..]
        && let Some((bank, first)) = general(first)
    {
        let one = |(index, value): (usize, &&str)| {
            Some((used(&format!("{bank}{}", first + index))?, number(value)?))
        };
        return values.iter().enumerate().filter_map(one).collect();
    }
    // In a row of headings, `A12` is not the value of `A11`.
    let named = words.windows(2).filter(|pair| general(pair[1]).is_none());
    named.filter_map(|pair| Some((used(&canonical(pair[0]))?, number(pair[1])?))).collect()
}

/// `A11` for `$a11`, `A[11]` or `CPU1_A11`.
fn canonical(word: &str) -> String {
    let name = word.trim().to_ascii_uppercase().replace(['$', '%', '[', ']'], "");
    let after_core = name.strip_prefix("CPU").and_then(|rest| rest.split_once(['_', '.']));
    match after_core.map_or(&*name, |(_, name)| name) {
        "RA" => "A11".into(),
        "PCX" => "PCXI".into(),
        name => name.into(),
    }
}

fn used(name: &str) -> Option<&'static str> {
    USED.into_iter().find(|used| *used == name)
}

/// The bank and number of an address or data register.
fn general(word: &str) -> Option<(char, usize)> {
    let bank = word.chars().next()?.to_ascii_uppercase();
    let number = word.get(1..).filter(|digits| digits.len() <= 2)?.parse().ok()?;
    (matches!(bank, 'A' | 'D') && number < 16).then_some((bank, number))
}

fn number(word: &str) -> Option<u32> {
    let word = word.to_ascii_lowercase().replace(['_', '\''], "");
    let digits = word.strip_prefix("0x").or(word.strip_suffix('h')).unwrap_or(&word);
    u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

#[cfg(test)]
mod tests {
    use super::Registers;

    #[test]
    fn each_debuggers_text_gives_the_same_registers() {
        let expected = Registers([("PC", 0x8000_1a2c), ("A11", 0xc000_0010), ("D15", 2)].into());
        for text in [
            "pc  0x80001a2c  0x80001a2c <main+4>\na11 0xc0000010 -1073741808\nd15 0x2 2\nd14 0x7 7",
            "V _ D15 2 A11 C0000010 +04 00000000\nPC P:80001A2C",
            "PC: 80001a2c ICR: 0\nGPR A08: 0 0 0 c0000010\nGPR D12: 00000000 0 0 00000002",
            "A10 A11 A12\nCPU1_PC = 8000_1A2Ch; A[11]=0xC0000010, D[15]=0x2",
            "{'pc': '0x80001a2c', 'a11': '0xc0000010', 'd15': '0x2'}",
            "\x1b[1;31mPC\x1b[0m\u{a0}80001a2c\rGPR A08: 0 0 0 c0000010\rD15\u{fffd}0x2.",
            r#"{"$pc": "0x80001a2c", "ra": "c0000010", "d15": "2"}"#,
        ] {
            assert_eq!(Registers::pasted(text).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn two_cpus_registers_are_refused() {
        assert!(Registers::pasted("PC 80000000\nPC 80000000").is_ok());
        assert!(Registers::pasted("PC 80000000\nPC 80000002").is_err());
    }
}

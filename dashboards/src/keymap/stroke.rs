//! A key with its modifiers, and its name.

use std::fmt;
use std::str::FromStr;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

const MODIFIERS: [(&str, KeyModifiers); 3] =
    [("Ctrl", KeyModifiers::CONTROL), ("Alt", KeyModifiers::ALT), ("Shift", KeyModifiers::SHIFT)];

/// A key is shown by the first of its names.
const NAMES: [(&str, KeyCode); 21] = [
    ("Space", KeyCode::Char(' ')),
    ("Enter", KeyCode::Enter),
    ("Esc", KeyCode::Esc),
    ("Tab", KeyCode::Tab),
    ("Backspace", KeyCode::Backspace),
    ("Delete", KeyCode::Delete),
    ("Insert", KeyCode::Insert),
    ("Home", KeyCode::Home),
    ("End", KeyCode::End),
    ("PgUp", KeyCode::PageUp),
    ("PgDn", KeyCode::PageDown),
    ("PageUp", KeyCode::PageUp),
    ("PageDown", KeyCode::PageDown),
    ("←", KeyCode::Left),
    ("→", KeyCode::Right),
    ("↑", KeyCode::Up),
    ("↓", KeyCode::Down),
    ("Left", KeyCode::Left),
    ("Right", KeyCode::Right),
    ("Up", KeyCode::Up),
    ("Down", KeyCode::Down),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stroke {
    code: KeyCode,
    modifiers: KeyModifiers,
}

impl Stroke {
    pub const INTERRUPT: Self = Self { code: KeyCode::Char('c'), modifiers: KeyModifiers::CONTROL };

    pub fn is_arrow(self) -> bool {
        use KeyCode::{Down, Left, Right, Up};
        matches!(self.code, Left | Right | Up | Down) && self.modifiers.is_empty()
    }

    /// Terminals differ in how they tell of Shift, so a character has it only in its case.
    fn new(code: KeyCode, modifiers: KeyModifiers) -> Self {
        let unshifted = modifiers - KeyModifiers::SHIFT;
        let (code, modifiers) = match code {
            KeyCode::BackTab => (KeyCode::Tab, modifiers | KeyModifiers::SHIFT),
            // Windows tells of AltGr, which many keyboards need for `[` or `@`, as Ctrl and Alt.
            KeyCode::Char(it)
                if !it.is_alphanumeric()
                    && unshifted == KeyModifiers::CONTROL | KeyModifiers::ALT =>
            {
                (code, KeyModifiers::NONE)
            }
            KeyCode::Char(it) if modifiers.contains(KeyModifiers::CONTROL) => {
                (KeyCode::Char(it.to_ascii_lowercase()), unshifted)
            }
            KeyCode::Char(it) if modifiers != unshifted => {
                (KeyCode::Char(it.to_ascii_uppercase()), unshifted)
            }
            _ => (code, modifiers),
        };
        Self { code, modifiers }
    }
}

impl From<KeyEvent> for Stroke {
    fn from(event: KeyEvent) -> Self {
        Self::new(event.code, event.modifiers)
    }
}

impl From<Stroke> for KeyEvent {
    fn from(stroke: Stroke) -> Self {
        Self::new(stroke.code, stroke.modifiers)
    }
}

impl FromStr for Stroke {
    /// What to write instead.
    type Err = String;

    fn from_str(mut text: &str) -> Result<Self, String> {
        let mut modifiers = KeyModifiers::NONE;
        while let Some((head, rest)) = text.split_once(['-', '+'])
            && let Some((_, held)) = MODIFIERS.iter().find(|it| it.0.eq_ignore_ascii_case(head))
        {
            (text, modifiers) = (rest, modifiers | *held);
        }
        let named = NAMES.iter().find(|it| it.0.eq_ignore_ascii_case(text)).map(|it| it.1);
        let character = text.parse().ok().filter(|it: &char| !it.is_control()).map(KeyCode::Char);
        let number = text.strip_prefix(['F', 'f']).and_then(|number| number.parse().ok());
        let function = number.filter(|number| (1..=24).contains(number)).map(KeyCode::F);
        match named.or(character).or(function) {
            // Terminals send these as the bytes of Tab, Enter and Esc.
            Some(KeyCode::Char('i' | 'I' | 'm' | 'M' | '['))
                if modifiers.contains(KeyModifiers::CONTROL) =>
            {
                Err("terminals cannot tell it from Tab, Enter or Esc; choose another".into())
            }
            Some(code) => Ok(Self::new(code, modifiers)),
            None => Err(match ipcscope_values::closest(text, NAMES.map(|it| it.0)) {
                Some(near) => format!("did you mean `{near}`?"),
                None => {
                    "write one key, such as `x`, `Space`, `F2`, `Ctrl-x` or `Shift-Left`".into()
                }
            }),
        }
    }
}

impl fmt::Display for Stroke {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, _) in MODIFIERS.iter().filter(|it| self.modifiers.contains(it.1)) {
            write!(f, "{name}-")?;
        }
        match (NAMES.iter().find(|it| it.1 == self.code), self.code) {
            (Some((name, _)), _) => f.write_str(name),
            (_, KeyCode::Char(it)) if self.modifiers.contains(KeyModifiers::CONTROL) => {
                write!(f, "{}", it.to_ascii_uppercase())
            }
            (_, code) => write!(f, "{code}"),
        }
    }
}

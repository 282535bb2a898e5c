//! The themes, and the colours that each gives the finished screen.

use std::str::FromStr;

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};

/// How many cores have a colour of their own.
pub const CORES: usize = 8;

/// A set of colours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Theme {
    /// The terminal's own 16 colours on its own background, which suits dark and light alike.
    #[default]
    Ansi,
    /// Light on dark, in 256 colours.
    Dark,
    /// Dark on white, in 256 colours.
    Light,
    /// No colour at all.
    Mono,
}

/// A colour, and the same when dim, among the 256 that terminals agree on.
type Ink = [u8; 2];

struct Palette {
    paper: u8,
    frame: u8,
    plain: Ink,
    /// In the order of [`NAMED`].
    named: [Ink; 6],
    cores: [Ink; CORES],
}

const NAMED: [Color; 6] =
    [Color::Red, Color::Green, Color::Yellow, Color::Blue, Color::Magenta, Color::Cyan];

/// Grey, black and white are left out, since each is the background of some terminal.
const ANSI_CORES: [Color; CORES] = {
    use Color::*;
    [Cyan, Magenta, Blue, Green, Yellow, LightRed, Reset, LightMagenta]
};

const DARK: Palette = Palette {
    paper: 234,
    frame: 240,
    plain: [253, 246],
    named: [[203, 167], [114, 71], [221, 179], [75, 68], [176, 133], [80, 37]],
    cores: [
        [44, 37],
        [212, 169],
        [75, 68],
        [113, 71],
        [214, 172],
        [141, 98],
        [229, 144],
        [209, 167],
    ],
};

const LIGHT: Palette = Palette {
    paper: 231,
    frame: 248,
    plain: [235, 242],
    named: [[160, 167], [28, 65], [130, 136], [26, 68], [127, 133], [24, 31]],
    cores: [[23, 30], [162, 168], [26, 68], [28, 65], [130, 166], [92, 98], [60, 103], [88, 131]],
};

impl Theme {
    /// All of them, the default first.
    pub const ALL: [Self; 4] = [Self::Ansi, Self::Dark, Self::Light, Self::Mono];
    /// What the user calls each.
    pub const NAMES: [&str; 4] = ["ansi", "dark", "light", "mono"];

    /// What the user calls it.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// Colours a screen that has been drawn in the styles of this module.
    pub(crate) fn paint(self, screen: &mut Buffer) {
        for cell in &mut screen.content {
            match (self, cell.fg) {
                (Self::Ansi, Color::Indexed(core)) => cell.fg = ANSI_CORES[usize::from(core)],
                (Self::Ansi, _) => {}
                (Self::Dark, _) => DARK.paint(cell),
                (Self::Light, _) => LIGHT.paint(cell),
                (Self::Mono, _) => (cell.fg, cell.bg) = (Color::Reset, Color::Reset),
            }
        }
    }
}

impl FromStr for Theme {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let theme = Self::ALL.into_iter().find(|theme| theme.name().eq_ignore_ascii_case(name));
        theme.ok_or_else(|| format!("the themes are {}", Self::NAMES.join(", ")))
    }
}

impl Palette {
    /// Terminals differ in how faint they make dim text, so that has colours of its own too.
    fn paint(&self, cell: &mut Cell) {
        let is_dim = cell.modifier.contains(Modifier::DIM);
        let ink = match cell.fg {
            Color::Indexed(core) => self.cores[usize::from(core)],
            Color::Reset if is_dim && is_line(cell) => [self.frame; 2],
            colour => {
                NAMED.iter().position(|&it| it == colour).map_or(self.plain, |at| self.named[at])
            }
        };
        (cell.fg, cell.bg) = (Color::Indexed(ink[usize::from(is_dim)]), Color::Indexed(self.paper));
        cell.modifier.remove(Modifier::DIM);
    }
}

fn is_line(cell: &Cell) -> bool {
    cell.symbol().starts_with(|symbol| ('─'..='╿').contains(&symbol))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rgb(index: u8) -> [f64; 3] {
        let level = |step: u8| [0, 95, 135, 175, 215, 255][usize::from((index - 16) / step % 6)];
        if index < 232 { [36, 6, 1].map(level) } else { [8 + 10 * (index - 232); 3] }.map(f64::from)
    }

    /// As WCAG defines it.
    fn contrast(colours: [u8; 2]) -> f64 {
        let [one, other] = colours.map(|index| {
            let [red, green, blue] = rgb(index).map(|it| ((it / 255.0 + 0.055) / 1.055).powf(2.4));
            0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05
        });
        one.max(other) / one.min(other)
    }

    #[test]
    fn text_stands_out_from_the_background() {
        for Palette { paper, plain, named, cores, .. } in [DARK, LIGHT] {
            assert!(contrast([paper, plain[1]]) >= 4.5);
            for &[full, dim] in [plain].iter().chain(&named).chain(&cores) {
                assert!(contrast([paper, full]) >= 4.5, "{full} on {paper}");
                assert!(contrast([paper, dim]) >= 3.0, "{dim} on {paper}");
            }
        }
    }

    #[test]
    fn no_two_cores_look_alike() {
        for (one, other) in (0..CORES).flat_map(|one| (0..one).map(move |other| (one, other))) {
            assert_ne!(ANSI_CORES[one], ANSI_CORES[other]);
            for Palette { cores, .. } in [DARK, LIGHT] {
                let parts = rgb(cores[one][0]).into_iter().zip(rgb(cores[other][0]));
                let distance: f64 = parts.map(|(a, b)| (a - b).abs()).sum();
                assert!(distance >= 120.0, "cores {one} and {other}");
            }
        }
    }
}

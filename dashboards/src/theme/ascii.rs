//! The finished screen in ASCII, for a serial console or a font that lacks the other characters.

use ratatui::buffer::Buffer;
use ratatui::text::Span;

/// Each character, and those that it stands for.
const STAND_INS: &[(char, &str)] = &[
    ('-', "─┄┈╌╴╶‐‑–—−▬"),
    ('=', "━═┅┉╍╸╺≡▅▒⇄⇆↔⇔"),
    ('|', "│┃║┆┇┊┋╎╏╵╷╹╻▏▎▍▌▐▕↕¦"),
    ('/', "╱↗↙"),
    ('\\', "╲↘↖"),
    ('`', "└↳"),
    ('<', "←◀◂◁◄‹«≤⇐↤⇤↩⏮"),
    ('>', "→▶▸▷►›»≥⇒↦⇥↪⏭"),
    ('^', "↑▲▴△⇑"),
    ('v', "↓▼▾▽⇓"),
    ('.', "·∙⋅▁▂░"),
    (':', "▃▄⋮"),
    ('"', "“”▀▔‖⏸"),
    ('\'', "‘’′"),
    ('#', "■▆▇█▉▊▋▓▮"),
    ('*', "●•★✱◉"),
    ('o', "○◌□◇◦▫°òóôõöø"),
    ('@', "↺↻⟲⟳"),
    ('%', "◆"),
    ('x', "×"),
    ('X', "✖✗✘✕╳"),
    ('+', "✔✓"),
    ('!', "↯≠⚠⚡⚑"),
    ('~', "…⋯±≈"),
    ('u', "µμùúûü"),
    ('d', "Δ∆"),
    ('a', "àáâãäå"),
    ('c', "ç"),
    ('e', "èéêë"),
    ('i', "ìíîï"),
    ('n', "ñ"),
    (' ', "\u{a0}\u{2800}"),
];

/// Every cell keeps its place: a wide character becomes two.
pub fn transcribe(screen: &mut Buffer) {
    let cells = &mut screen.content;
    for at in 0..cells.len() {
        let symbol = cells[at].symbol();
        let Some(first) = symbol.chars().next().filter(|_| !symbol.is_ascii()) else { continue };
        let is_wide = Span::raw(symbol).width() > 1;
        // A corner that a line leads on from is no branch of a tree.
        let is_corner = first == '└' && cells.get(at + 1).is_some_and(|it| it.symbol() != " ");
        cells[at].set_char(if is_corner { '+' } else { stand_in(first) });
        if is_wide && at + 1 < cells.len() {
            cells[at + 1] = cells[at].clone();
        }
    }
}

fn stand_in(symbol: char) -> char {
    let listed = STAND_INS.iter().find(|(_, symbols)| symbols.contains(symbol));
    match symbol {
        // It was followed by combining marks.
        ' '..='~' => symbol,
        _ if let Some(&(stand_in, _)) = listed => stand_in,
        '─'..='╿' => '+',
        '▀'..='▟' => '#',
        '■'..='◿' => '*',
        // Braille, by whether it has dots in its upper half and in its lower.
        '⠀'..='⣿' => match [0b0001_1011, 0b1110_0100].map(|half| symbol as u32 & half != 0) {
            [true, true] => ':',
            [true, false] => '\'',
            [false, _] => '.',
        },
        _ => '?',
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_character_keeps_its_columns() {
        let mut screen = Buffer::with_lines(["╭─┤ 音声 re\u{301} 3 µs ×2 ▁▄█ ⠁⡀⣿ └ a └─→│"]);
        transcribe(&mut screen);
        assert_eq!(screen, Buffer::with_lines(["+-+ ???? re 3 us x2 .:# '.: ` a +->|"]));
    }
}

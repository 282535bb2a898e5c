//! The characters that terminals draw themselves, because a font's would leave seams.

use crate::glyphs::{HEIGHT, WIDTH};

/// The pixel that lines pass through.
const MIDDLE: (u32, u32) = (WIDTH / 2, HEIGHT / 2);

/// Those that have a thin arm, and those that have a thick one: left, right, up and down.
const ARMS: [[&str; 2]; 4] = [
    ["─┐┘┤┬┴┼╴╼┒┚┨┰┸╂", "━┓┛┫┳┻╋╸╾┑┙┥┯┷┿"],
    ["─┌└├┬┴┼╶╾┎┖┠┰┸╂", "━┏┗┣┳┻╋╺╼┍┕┝┯┷┿"],
    ["│└┘├┤┴┼╵╽┕┙┝┥┷┿", "┃┗┛┣┫┻╋╹╿┖┚┠┨┸╂"],
    ["│┌┐├┤┬┼╷╿┍┑┝┥┯┿", "┃┏┓┣┫┳╋╻╽┎┒┠┨┰╂"],
];

/// `symbol` as SVG that fills one cell, if it is one of them.
pub fn of(symbol: char) -> Option<String> {
    let eighths = |length: u32, count: u32| (length * count + 4) / 8;
    let code = symbol as u32;
    Some(match symbol {
        '▁'..='█' => {
            let height = eighths(HEIGHT, code - '▀' as u32);
            rect(0, HEIGHT - height, WIDTH, height)
        }
        '▉'..='▏' => rect(0, 0, eighths(WIDTH, '▐' as u32 - code), HEIGHT),
        '▀' => rect(0, 0, WIDTH, HEIGHT / 2),
        '▔' => rect(0, 0, WIDTH, eighths(HEIGHT, 1)),
        '▐' => rect(eighths(WIDTH, 4), 0, WIDTH, HEIGHT),
        '▕' => rect(eighths(WIDTH, 7), 0, WIDTH, HEIGHT),
        '░'..='▓' => {
            let opacity = [0.3, 0.6, 0.8][(code - '░' as u32) as usize];
            format!("<g opacity='{opacity}'>{}</g>", rect(0, 0, WIDTH, HEIGHT))
        }
        '⠀'..='⣿' => braille(code as u8),
        '╭' => corner(WIDTH, HEIGHT),
        '╮' => corner(0, HEIGHT),
        '╯' => corner(0, 0),
        '╰' => corner(WIDTH, 0),
        _ => Some(arms(symbol)).filter(|arms| !arms.is_empty())?,
    })
}

fn rect(x: u32, y: u32, width: u32, height: u32) -> String {
    format!("<rect x='{x}' y='{y}' width='{width}' height='{height}'/>")
}

fn arms(symbol: char) -> String {
    let (x, y) = MIDDLE;
    let arm = |(side, weights): (usize, &[&str; 2])| {
        let extra = weights.iter().position(|symbols| symbols.contains(symbol))? as u32;
        let thickness = 1 + 2 * extra;
        Some(match side {
            0 => rect(0, y - extra, x + 1 + extra, thickness),
            1 => rect(x - extra, y - extra, WIDTH, thickness),
            2 => rect(x - extra, 0, thickness, y + 1 + extra),
            _ => rect(x - extra, y - extra, thickness, HEIGHT),
        })
    };
    ARMS.iter().enumerate().filter_map(arm).collect()
}

/// A curve from the side at `x` to the side at `y`.
fn corner(x: u32, y: u32) -> String {
    let (middle_x, middle_y) = (f64::from(MIDDLE.0) + 0.5, f64::from(MIDDLE.1) + 0.5);
    let straight = middle_y + if y == 0 { -middle_x } else { middle_x };
    let path = format!("M{x} {middle_y}Q{middle_x} {middle_y} {middle_x} {straight}V{y}");
    format!("<path d='{path}' fill='none' stroke='black'/>")
}

fn braille(dots: u8) -> String {
    let places = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)];
    let raised = (0..).zip(places).filter(|(bit, _)| dots >> bit & 1 != 0);
    raised.map(|(_, (x, y))| rect(1 + x * 5, 1 + y * HEIGHT / 4, 2, 2)).collect()
}

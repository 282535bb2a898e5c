//! Themes and the ASCII mode.

use std::collections::HashSet;

use insta::assert_snapshot;
use ipcscope_dashboards::{Theme, View};
use ratatui::style::{Color, Modifier};

use crate::desk::{Desk, ESC, LARGE, SMALL};

fn colours(desk: &mut Desk, theme: Theme) -> HashSet<[Color; 2]> {
    desk.dashboard.preferences.theme = theme;
    desk.buffer(LARGE).content.iter().map(|cell| [cell.fg, cell.bg]).collect()
}

#[test]
fn each_theme_keeps_to_the_colours_that_it_promises() {
    let mut desk = Desk::crowded();
    assert_eq!(colours(&mut desk, Theme::Mono), [[Color::Reset; 2]].into());
    for [ink, paper] in colours(&mut desk, Theme::default()) {
        assert!(paper == Color::Reset && !matches!(ink, Color::Indexed(_) | Color::Rgb(..)));
    }
    for theme in [Theme::Dark, Theme::Light] {
        let all = colours(&mut desk, theme);
        assert!(all.iter().flatten().all(|colour| matches!(colour, Color::Indexed(16..))));
        assert_eq!(HashSet::<Color>::from_iter(all.iter().map(|[_, paper]| *paper)).len(), 1);
    }
}

#[test]
fn eight_cores_have_eight_colours() {
    let mut desk = Desk::crowded();
    let screen = desk.screen(LARGE);
    let first = screen.lines().position(|line| line.contains("0 core0")).unwrap() as u16;
    for theme in [Theme::Ansi, Theme::Dark, Theme::Light] {
        desk.dashboard.preferences.theme = theme;
        let buffer = desk.buffer(LARGE);
        let colours = HashSet::<Color>::from_iter((0..8).map(|core| buffer[(2, first + core)].fg));
        assert_eq!(colours.len(), 8, "{theme:?}");
    }
}

#[test]
fn the_selection_stands_out_with_no_colour() {
    let mut desk = Desk::replayed("pipeline");
    desk.dashboard.preferences.theme = Theme::Mono;
    let buffer = desk.buffer(SMALL);
    let mark = buffer.content.iter().rposition(|cell| cell.symbol() == "▸").unwrap();
    assert!(buffer.content[mark + 1].modifier.contains(Modifier::REVERSED));
}

#[test]
fn every_character_of_every_view_has_a_stand_in() {
    for name in ["tour", "trap", "flood", "deadlock"] {
        let mut desk = Desk::replayed(name);
        let views = View::ALL.into_iter().flat_map(|view| [view.key().to_string(), "\n".into()]);
        for keys in views.chain([format!("{ESC}?")]) {
            desk.press(&keys);
            let [full, ascii] = [false, true].map(|is_ascii| {
                desk.dashboard.preferences.is_ascii = is_ascii;
                desk.screen(LARGE)
            });
            assert!(ascii.is_ascii(), "{ascii}");
            let lost = full.chars().zip(ascii.chars()).find(|&(was, is)| is == '?' && was != '?');
            assert_eq!(lost, None, "add it to theme/ascii.rs");
        }
    }
}

#[test]
fn a_crowd_in_ascii() {
    let mut desk = Desk::crowded();
    desk.dashboard.preferences.is_ascii = true;
    desk.press("4");
    assert_snapshot!("crowd_ascii_80x24", desk.screen(SMALL));
}

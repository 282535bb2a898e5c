//! What the mouse does.

use std::time::{Duration, Instant};

use crossterm::event::MouseEventKind::{self, Down, ScrollDown, ScrollUp};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent};
use ipcscope_dashboards::Effect;

use crate::desk::{Desk, SMALL};
use crate::layouts::selected;

const PRESS: MouseEventKind = Down(MouseButton::Left);

/// The event of `kind` on the first `text` of the small screen.
fn on(desk: &Desk, text: &str, kind: MouseEventKind) -> MouseEvent {
    let screen = desk.screen(SMALL);
    let place = |(row, line): (u16, &str)| Some((line[..line.find(text)?].chars().count(), row));
    let found = (0..).zip(screen.lines()).find_map(place);
    let (column, row) = found.unwrap_or_else(|| panic!("no `{text}` in:\n{screen}"));
    MouseEvent { kind, column: column as u16, row, modifiers: KeyModifiers::NONE }
}

fn point(desk: &mut Desk, text: &str, kind: MouseEventKind) -> Option<Effect> {
    let event = on(desk, text, kind);
    desk.dashboard.point(event, Instant::now())
}

#[test]
fn a_click_opens_a_group_a_tab_or_a_hint() {
    let mut desk = Desk::replayed("pipeline");
    point(&mut desk, "Messages▸", PRESS);
    point(&mut desk, "4 Queues", PRESS);
    desk.assert_shows("╭ Queues");
    point(&mut desk, "views", PRESS);
    point(&mut desk, "Who holds", PRESS);
    desk.assert_shows("╭ Pools");
    assert_eq!(point(&mut desk, "quit", PRESS), Some(Effect::Quit));
}

#[test]
fn a_click_selects_a_row_of_any_panel_and_a_quick_second_opens_it() {
    let mut desk = Desk::replayed("pipeline");
    point(&mut desk, "meter", PRESS);
    assert!(selected(&desk).contains("▸meter"));
    let (press, start) = (on(&desk, "1 dsp", PRESS), Instant::now());
    for (milliseconds, is_open) in [(0, false), (1_000, false), (1_100, true)] {
        desk.dashboard.point(press, start + Duration::from_millis(milliseconds));
        assert_eq!(desk.screen(SMALL).contains("Load of dsp"), is_open);
    }
}

#[test]
fn a_click_selects_in_the_second_of_a_views_lists() {
    let mut desk = Desk::toured(Default::default());
    desk.press("9");
    let mut press = on(&desk, "╭ Ports", PRESS);
    (press.column, press.row) = (4, press.row + 3);
    desk.dashboard.point(press, Instant::now());
    assert!(desk.screen(SMALL).lines().nth(press.row.into()).unwrap().starts_with("│▸"));
}

#[test]
fn a_click_on_a_row_of_a_detail_leaves_the_selection_alone() {
    let mut desk = Desk::replayed("pipeline");
    desk.press("4j");
    let mut press = on(&desk, "╭ Waiting in meter", PRESS);
    (press.column, press.row) = (4, press.row + 2);
    desk.dashboard.point(press, Instant::now());
    desk.assert_shows("▸meter");
}

#[test]
fn a_click_chooses_the_panel_that_is_to_have_the_screen() {
    let mut desk = Desk::replayed("pipeline");
    desk.press("4");
    point(&mut desk, "Depth of", PRESS);
    desk.press("z");
    let screen = desk.screen(SMALL);
    assert!(screen.contains("\n╭ Depth of") && !screen.contains("╭ Queues"), "{screen}");
}

#[test]
fn the_wheel_scrolls_what_is_under_the_pointer() {
    let mut desk = Desk::replayed("pipeline");
    point(&mut desk, "╭ Cores", ScrollDown);
    assert!(selected(&desk).contains("▸1 dsp") && selected(&desk).contains("▸playback"));
    point(&mut desk, "╭ Channels", ScrollDown);
    assert!(selected(&desk).contains("▸meter"));
    desk.press("?");
    let help = desk.screen(SMALL);
    point(&mut desk, "╭ Help", ScrollDown);
    assert_ne!(desk.screen(SMALL), help);
    point(&mut desk, "╭ Help", ScrollUp);
    assert_eq!(desk.screen(SMALL), help);
}

#[test]
fn a_click_beside_an_overlay_closes_it_and_does_no_more() {
    let mut desk = Desk::replayed("pipeline");
    let (before, quit) = (desk.screen(SMALL), on(&desk, "quit", PRESS));
    desk.press("D");
    desk.assert_shows("╭ Dashboard ›");
    assert_eq!(desk.dashboard.point(quit, Instant::now()), None);
    assert_eq!(desk.screen(SMALL), before);
}

#[test]
fn it_can_be_turned_off_and_on() {
    let mut desk = Desk::replayed("pipeline");
    for effect in [None, Some(Effect::Quit)] {
        desk.dashboard.press(KeyEvent::new(KeyCode::Char('t'), KeyModifiers::CONTROL));
        assert_eq!(point(&mut desk, "quit", PRESS), effect);
    }
}

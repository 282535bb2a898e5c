//! Keys of the user's own choosing.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ipcscope_dashboards::{Effect, Keys, Preferences};
use ipcscope_query::{Error, from_toml};
use ipcscope_verdict::Source;

use crate::desk::{Desk, LARGE};

fn rebound(text: &str) -> Result<Preferences, Error> {
    let (source, mut preferences) = (Source::new("keys.toml", text), Preferences::default());
    preferences.keymap.rebind(&source, &from_toml::<Keys>(&source, "")?)?;
    Ok(preferences)
}

#[test]
fn the_keys_the_footer_the_tabs_and_the_help_all_follow() {
    let text = "quit = ['ctrl+q', 'F2']\nshow-overview = 'q'\nsearch = []\nup = 'j'\ndown = 'k'";
    let mut desk = Desk::replayed("pipeline").preferring(rebound(text).unwrap());
    desk.assert_shows(" Ctrl-Q quit ");
    desk.assert_shows(" q Overview ");
    assert!(!desk.screen(LARGE).contains("search"));
    assert_eq!(desk.press("6q/k"), []);
    desk.assert_shows("▸meter");
    desk.press("?");
    desk.assert_shows("Ctrl-Q F2      Quit");
    for letter in ['q', 'c'] {
        let key = KeyEvent::new(KeyCode::Char(letter), KeyModifiers::CONTROL);
        assert_eq!(desk.dashboard.press(key), Some(Effect::Quit));
    }
}

#[test]
fn the_hints_in_panels_follow() {
    let text = "halt = 'F2'\nbreak = 'F3'\nwatch = 'F4'";
    let mut desk = Desk::live("pipeline").preferring(rebound(text).unwrap());
    desk.play(0.1).press("d");
    for hint in ["F2 halts them all", "None is set. Press F3,", "Nothing is watched. Press F4,"] {
        assert!(desk.screen(LARGE).contains(hint), "{hint}");
    }
    desk.press("t");
    desk.assert_shows("Press F2 to halt them.");
}

#[test]
fn mistakes_are_shown_where_they_are() {
    for (text, place, words) in [
        ("quitt = 'Q'", "quitt", "did you mean `quit`?"),
        ("quit = ['Q', 'Spcae']", "'Spcae'", "did you mean `Space`?"),
        ("quit = ''", "''", "write one key"),
        ("quit = 3", "3", "a string or a list"),
        ("quit = 'Ctrl-m'", "'Ctrl-m'", "cannot tell it from"),
        ("quit = 'z'", "'z'", "`z` is the key of `full-screen`"),
        ("help = 'F3'\nquit = 'F3'", "'F3'", "is the key of `quit`"),
        ("help = 'Shift-f'", "'Shift-f'", "`F` is the key of `show-findings`"),
        ("help = 'Ctrl-C'", "'Ctrl-C'", "always quits"),
    ] {
        let error = rebound(text).unwrap_err();
        assert_eq!(&text[error.span.clone()], place, "{}", error.drawn());
        assert!(error.drawn().contains(words), "{}", error.drawn());
    }
}

//! Dashboards from files, the pickers, and any panel at full screen.

use ipcscope_dashboards::{Layout, Preferences, View};
use ipcscope_verdict::Source;

use crate::desk::{Desk, ESC, LARGE, SMALL};

/// The end of the pipeline, in the layout that `text` describes.
pub fn showing(text: &str) -> Desk {
    let mut preferences = Preferences::default();
    preferences.add_layout("mine", &Source::new("mine.toml", text)).unwrap();
    preferences.open_with("mine").unwrap();
    Desk::replayed("pipeline").preferring(preferences)
}

/// The rows that have the selection's mark.
pub fn selected(desk: &Desk) -> String {
    let screen = desk.screen(SMALL);
    screen.lines().filter(|row| row.contains("│▸")).collect()
}

#[test]
fn every_shipped_layout() {
    for layout in Preferences::default().layouts() {
        let name = layout.name();
        let recording = match name {
            "memory" => "leak",
            "faults" => "trap",
            _ => "pipeline",
        };
        let mut desk = Desk::replayed(recording);
        desk.press(&format!("D{name}\n"));
        crate::assert_screens(&format!("layout_{name}"), &desk);
    }
}

#[test]
fn every_named_panel_draws_at_any_size_and_takes_the_arrows() {
    let table = ipcscope_dashboards::panels_in_markdown();
    let names: Vec<_> = table.lines().filter_map(|row| row.split('`').nth(1)).collect();
    assert!(names.len() > 50);
    let mut preferences = Preferences::default();
    for name in &names {
        let text = format!("panel = '{name}'");
        preferences.add_layout(&format!("only-{name}!"), &Source::new("", &text)).unwrap();
    }
    for desk in [Desk::live("trap"), Desk::replayed("trap")] {
        let mut desk = desk.preferring(preferences.clone());
        for name in &names {
            desk.press(&format!("Donly-{name}!\njk]zz"));
            assert!(desk.screen(SMALL).contains('╭'), "{name} has no frame");
            for size in [(1, 1), (2, 7), (5, 9), (38, 12), (200, 8)] {
                assert_eq!(desk.screen(size).lines().count(), usize::from(size.1));
            }
        }
    }
}

#[test]
fn mistakes_are_shown_where_they_are() {
    let deep =
        format!("rows = {}[{{ panel = 'cores' }}]{}", "[{ rows = ".repeat(8), " }]".repeat(8));
    let many = format!("rows = [{}]", "{ panel = 'cores' },".repeat(64) + "{ panel = 'pools' }");
    let vast = format!("rows = {}", "[{ rows = ".repeat(5_000));
    let long = "#".repeat(Layout::MAX_BYTES + 1);
    for (text, place, words) in [
        ("panel = 'chanels'", "'chanels'", "did you mean `channels`?"),
        ("rows = [{ panel = 'cores', sise = 4 }]", "sise", "did you mean `size`?"),
        ("rows = [{ panel = 'cores', size = '120%' }]", "'120%'", "\"100%\""),
        ("rows = [{ panel = 'cores', size = -1 }]", "-1", "1 to 10000 cells"),
        ("rows = [{ panel = 'cores', share = 0 }]", "0", "from 1 to 100"),
        ("rows = [{ panel = 'cores', size = 4, share = 2 }]", "2", "only one"),
        ("rows = [{ panel = 'cores', from = '120' }]", "'120'", "\"120x35\""),
        ("rows = [{ panel = 'rate-chart', size = 'fit' }]", "'fit'", "height of its own"),
        ("columns = [{ panel = 'cores', size = 'fit' }]", "'fit'", "only a row"),
        ("rows = [{ size = 4 }]", "{ size = 4 }", "exactly one of"),
        ("rows = ['cores']", "'cores'", "{ panel = \"cores\" }"),
        ("rows = []", "[", "empty"),
        ("", "", "exactly one of"),
        ("title = 'x'\nrows = [{ panel = 'cores' }]", "'x'", "goes with a `panel`"),
        ("panel = 'events'\nfilter = 'put and latancy > 1ms'", "latancy", "`latency`"),
        ("panel = 'cores'\nfilter = 'put'", "'put'", "it takes `cores`"),
        ("panel = 'channels'\nchannels = []", "[]", "leave it out"),
        (
            "rows = [{ panel = 'cores', focus = true }, { panel = 'core', focus = true }]",
            "true",
            "earlier",
        ),
        (&deep, "[", "at most 8 deep"),
        (&many, "'pools'", "at most 64 panels"),
        (&long, "", "at most 64 KiB"),
    ] {
        let error = Layout::parse("x", &Source::new("x.toml", text)).unwrap_err();
        assert_eq!(&text[error.span.clone()], place, "{}", error.drawn());
        assert!(error.drawn().contains(words), "{}", error.drawn());
    }
    assert!(Layout::parse("x", &Source::new("x.toml", &vast)).is_err());
    let help = Preferences::default().open_with("memroy").unwrap_err();
    assert_eq!(help, "did you mean `memory`?");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved_and_its_text_stays_text() {
    let text = "[[rows]]\npanel = 'cores'\ntitle = \"a\\u001b[2J\"\n[[rows]]\npanel = 'queues'\n";
    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(showing(&saved).screen(SMALL), showing(text).screen(SMALL));
    showing(text).assert_shows(r"╭ a\u{1b}[2J ─");
}

#[test]
fn each_panel_shows_only_what_it_is_narrowed_to() {
    let mut desk = showing(
        "rows = [
          { panel = 'channels', channels = 'echo*', size = 'fit' },
          { panel = 'cores', cores = '1', size = 'fit' },
          { panel = 'rate-chart', channels = 'meter', size = 4 },
          { panel = 'events', filter = 'get', channels = 'control' },
        ]",
    );
    let screen = desk.screen(SMALL);
    assert!(screen.contains("╭ Channels (echo*)") && screen.contains("Rate of meter"), "{screen}");
    assert!(!screen.contains("playback") && !screen.contains("│ 0 app"), "{screen}");
    assert!(selected(&desk).contains("▸echo.reply"), "{screen}");
    desk.press("jjj");
    assert!(selected(&desk).contains("▸echo "));
    desk.press("[kk");
    let screen = desk.screen(SMALL);
    let events = screen.lines().skip_while(|row| !row.contains("╭ Events")).skip(2);
    let events: Vec<_> = events.take_while(|row| row.starts_with('│')).collect();
    assert!(events.len() > 1 && events[1].contains('▸'), "{screen}");
    assert!(events.iter().all(|row| row.contains("get") && row.contains("control")), "{screen}");
}

#[test]
fn a_name_that_the_trace_lacks_is_pointed_out() {
    showing("panel = 'queues'\nchannels = 'audoi'")
        .assert_shows("no channel `audoi`; did you mean `audio`?");
    showing("panel = 'events'\nfilter = 'channel == audoi'").assert_shows("did you mean `audio`?");
}

#[test]
fn a_panel_with_no_room_is_left_out_but_can_have_the_screen() {
    let mut desk = showing(
        "columns = [{ panel = 'cores' }, { panel = 'pools' }, { panel = 'queues' },
          { panel = 'console', from = '100x30' }, { panel = 'traps', below = '100x30' }]",
    );
    let titles = |desk: &Desk, size| {
        let screen = desk.screen(size);
        let words = screen.split("╭ ").skip(1).filter_map(|rest| rest.split(' ').next());
        Vec::from_iter(words).join(" ")
    };
    assert_eq!(titles(&desk, LARGE), "Cores Pools Queues Console");
    assert_eq!(titles(&desk, (200, 24)), "Cores Pools Queues Traps");
    assert_eq!(titles(&desk, SMALL), "Cores Pools");
    desk.press("z]]");
    assert_eq!(titles(&desk, SMALL), "Queues");
    desk.press("z");
    assert_eq!(titles(&desk, SMALL), "Cores Queues");
}

#[test]
fn the_focused_panel_has_the_arrows_and_enter_and_esc_comes_back() {
    let mut desk = showing("rows = [{ panel = 'queues' }, { panel = 'cores' }]");
    desk.press("]j");
    assert!(selected(&desk).contains("▸1 dsp"));
    let layout = desk.screen(SMALL);
    desk.press("\n");
    desk.assert_shows("Load of dsp");
    desk.press(ESC);
    assert_eq!(desk.screen(SMALL), layout);
    desk.press(&format!("6{ESC}"));
    desk.assert_shows("╭ Queues");
}

#[test]
fn every_panel_of_every_view_can_have_the_screen() {
    let mut desk = Desk::toured(Default::default());
    for view in View::ALL {
        desk.press(&view.key().to_string());
        let whole = desk.screen(LARGE);
        desk.press("z");
        let mut seen = std::collections::BTreeSet::new();
        for _ in 0..12 {
            let screen = desk.screen(SMALL);
            let top = screen.lines().find(|row| row.starts_with('╭')).unwrap();
            assert_eq!(top.matches('╭').count(), 1, "{screen}");
            seen.insert(top.to_owned());
            desk.press("]");
        }
        let frames = whole.lines().map(|row| row.matches("╭ ").count()).sum();
        assert!(seen.len() >= frames, "{seen:#?}\n{whole}");
        desk.press(ESC);
        assert_eq!(desk.screen(LARGE).matches("╭ ").count(), frames);
    }
}

#[test]
fn the_picker_goes_by_a_few_letters_or_by_what_a_view_is_for() {
    let mut desk = Desk::replayed("pipeline");
    desk.press("V");
    insta::assert_snapshot!("picker_80x24", desk.screen(SMALL));
    desk.press(ESC);
    for (typed, title) in
        [("que", "Queues"), ("dscr", "Descriptors"), ("panics", "Traps"), ("RUELS", "Rules")]
    {
        desk.press(&format!("V{typed}\n"));
        desk.assert_shows(&format!("╭ {title}"));
    }
    assert_eq!(desk.press("Vqqqq\n"), []);
    desk.assert_shows("Nothing is called that");
}

#[test]
fn at_80_columns_each_view_has_its_tab_and_every_group_is_named() {
    let mut desk = Desk::replayed("pipeline");
    for view in View::ALL {
        desk.press(&view.key().to_string());
        let screen = desk.screen(SMALL);
        let tabs = screen.lines().nth(2).unwrap();
        assert!(tabs.contains(&format!("{} {}", view.key(), view.title())), "{tabs}");
        assert!(tabs.matches('▸').count() >= 3 || tabs.matches('│').count() > 2, "{tabs}");
    }
}

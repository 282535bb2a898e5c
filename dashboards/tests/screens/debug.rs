//! The Debug view. No recording has what the debugger sees, so this is made from a trap's.

use std::sync::Arc;

use insta::assert_snapshot;
use ipcscope_dashboards::{Effect, Request, View};
use ipcscope_model::control::{
    Breakpoint, Cause, Evaluator, Halted, Lateness, MemoryWindow, Names, Sight, Source, Stop, Watch,
};
use ipcscope_model::stack::Row;

use crate::desk::{Desk, ESC, LARGE, SMALL};
use crate::{assert_screens, digit};

pub fn sight() -> Sight {
    let trap = Desk::replayed("explained").scene.trace().state().traps[0].clone();
    let backtrace = trap.backtrace.unwrap();
    let source = |row: &Row| {
        let Row::Frame(frame) = row else { return Source::default() };
        let lines =
            (1..frame.line + 30).map(|line| (line, format!("line {line} of {}", frame.file)));
        Source { lines: lines.collect(), line: frame.line, caveat: None }
    };
    let late = Some(Lateness { ns: 3_100_000, events: 12 });
    let cause = Cause::Message { number: 2, event: "the get of message 7 on `audio`".into(), late };
    let breakpoint = |number, trigger: &str, detail: &str, evaluator, hits| Breakpoint {
        number,
        trigger: trigger.into(),
        detail: detail.into(),
        evaluator,
        hits,
    };
    let watch = |name: &str, value| Watch {
        name: name.into(),
        core: 1,
        address: 0x8000_2418,
        type_name: "i8".into(),
        value,
    };
    Sight {
        breakpoints: vec![
            breakpoint(1, "mix", "demo::effects::Effects::mix", Evaluator::Hardware, 0),
            breakpoint(
                2,
                "when latency > 1ms",
                "late, as it asks for a latency",
                Evaluator::Host,
                1,
            ),
        ],
        halted: vec![Halted {
            core: 1,
            stop: Stop { cause, place: None },
            registers: trap.registers.iter().map(|&(name, value)| (name.into(), value)).collect(),
            sources: backtrace.rows.iter().map(source).collect(),
            backtrace,
        }],
        watches: vec![watch("GAIN_DB", Ok("-6".into())), watch("FAR", Err("no answer".into()))],
        memory: Some(MemoryWindow {
            core: 1,
            address: 0x8000_2410,
            focus: 0x8000_2418,
            bytes: (0..=255).map(|at: u8| (at < 40).then(|| at + 48)).collect(),
        }),
        names: Arc::new(Names {
            functions: vec!["demo::dsp::run".into(), "demo::effects::Effects::mix".into()],
            files: vec!["demo/src/effects.rs".into()],
            statics: vec!["demo::effects::GAIN_DB".into()],
        }),
    }
}

fn running() -> Desk {
    let mut desk = Desk::live("typed");
    desk.play(0.9);
    desk
}

pub fn halted() -> Desk {
    let mut desk = running();
    desk.scene.sight = sight();
    desk.play(0.0);
    desk
}

fn order(text: &str) -> [Effect; 1] {
    [Effect::Request(Request::Debug(text.parse().unwrap()))]
}

#[test]
fn a_hit_brings_the_view_forward_and_each_panel_has_its_turn() {
    let mut desk = halted();
    assert_screens("debug", &desk);
    for name in ["registers", "breakpoints", "watches", "memory"] {
        desk.press("]");
        assert_snapshot!(format!("debug_{name}_80x24"), desk.screen(SMALL));
    }
}

#[test]
fn a_hit_interrupts_no_typing_but_shows_in_every_view() {
    let mut desk = running();
    desk.press("i");
    desk.scene.sight = sight();
    desk.play(0.0).assert_shows("╭ Channels");
    desk.press(ESC);
    desk.play(0.0).assert_shows("╭ Channels");
    for view in View::ALL {
        desk.press(&digit(view));
        desk.assert_shows("■ HALTED: core 1 (dsp) halted by breakpoint 2 after the get");
    }
    // Round a loop, to the very same state.
    desk.scene.sight.breakpoints[1].hits += 1;
    desk.play(0.0).assert_shows("Backtrace");
}

#[test]
fn the_source_follows_the_selected_frame() {
    let mut desk = halted();
    desk.press("G");
    let halted = &desk.scene.sight.halted[0];
    let frame = halted.backtrace.frames().last().unwrap();
    desk.assert_shows(&format!("→{0}  line {0} of {1}", frame.line, frame.file));
    desk.press("[k");
    desk.assert_shows("This core runs");
}

#[test]
fn keys_and_commands_give_orders() {
    let mut desk = running();
    assert_eq!(desk.press("dt"), []);
    desk.assert_shows("No core is halted. Press p");
    assert_eq!(desk.press("p"), order("halt"));
    let mut desk = halted();
    for (keys, expected) in [
        ("p", "resume"),
        ("t", "step 1"),
        ("o", "next 1"),
        ("bmi\t on d\t\n", "break demo::effects::Effects::mix on dsp"),
        ("x", "delete 2"),
        ("kx", "delete 1"),
        ("beffects.\t41\n", "break demo/src/effects.rs:41"),
        ("bwh\tpayload.d\t < 0\n", "break when payload.db < 0"),
        ("wgain\t\n", "watch demo::effects::GAIN_DB"),
        ("x", "unwatch FAR"),
        ("]j", "memory 0x80002420 1"),
        ("j", "memory 0x80002430 1"),
    ] {
        assert_eq!(desk.press(keys), order(expected), "{}", desk.screen(SMALL));
    }
}

#[test]
fn a_replay_shows_its_halts_and_takes_no_orders() {
    let mut desk = Desk::replayed("typed");
    desk.press("d");
    assert_snapshot!("debug_replay_80x24", desk.screen(SMALL));
    for key in [":halt\n", "p", "t", "b", "r"] {
        assert_eq!(desk.press(key), []);
        desk.assert_shows("needs a live target");
        desk.press(ESC);
    }
}

#[test]
fn a_static_of_two_images_is_told_apart_by_its_core() {
    let mut desk = halted();
    let watches = &mut desk.scene.sight.watches;
    watches[1] = Watch { core: 0, ..watches[0].clone() };
    desk.play(0.0).press("]]]");
    desk.assert_shows("GAIN_DB on dsp");
    desk.assert_shows("GAIN_DB on app");
}

#[test]
fn every_key_is_safe_once_what_was_selected_has_gone() {
    for turns in 0..6 {
        let mut desk = halted();
        desk.press(&format!("{}G", "]".repeat(turns)));
        desk.scene.sight = Sight::default();
        for key in "jGxJto\nkg".chars() {
            assert_eq!(desk.play(0.0).press(&key.to_string()), []);
            assert!([SMALL, LARGE].iter().all(|&size| !desk.screen(size).contains("HALTED")));
        }
    }
}

//! Comparisons of typed and raw payloads, captured in whole or in part.

use ipcscope_model::Event;
use ipcscope_query::Truth::{No, Unknown, Yes};

use crate::world::{STATE, filter, play, put, types};

/// `id` 7, `ratio` 0.1, `samples` -2 and 300, `label` "ab", `urgent`, `Off`, `Some(3)`, `lane` 5.
const REPORT: &[u8] = b"\x07\0\0\0\xcd\xcc\xcc\x3d\xfe\xff\x2c\x01ab\0z\x01\xff\x03\xf7";

/// A channel, a message, conditions that hold for it, and conditions that do not.
const CASES: [(&str, &[u8], &str, &str); 4] = [
    (
        "audio",
        REPORT,
        ".id == 7; .id = 0x7; .id < 7.5; .id < 1KiB; .ratio == 0.1; .ratio > 1e-2; .ratio <= .1; \
         .samples[0] == -2; .samples[1] >= 300; .label == ab; .label ~ 'a?'; .label[1] == 98; \
         .label == hex:6162007a; .urgent == true; .urgent != 0; .mode == Off; .mode == -1; \
         .mode < 0; .mode != Mode::Fast; .mode ~ O*; .retry == Some; .retry == 3; .retry.0 > 2; \
         .lane == 0b101; [0] == 7; .mode == Idle",
        ".id != 7; .ratio < 0.1; .samples[0] > 0; .label == a; .label !~ a*; .urgent == false; \
         .label == hex:61620000; .mode == Slow; .mode >= 0; .retry == None; .lane > 5; \
         [20] != 0; .db != 1; == hex:07; .mode != Idle; .lane == hex:f7",
    ),
    (
        "control",
        &[0, 0xfa],
        "== SetGain; == \"SetGain\"; == Control::SetGain; != Mute; ~ Set*; .db == -6; .db < 0; \
         .SetGain.db == -6; == hex:00fa; [1] == 250",
        "== Mute; !~ Set*; .db > 0; .stages == 250; .stages != 250; == hex:00fb",
    ),
    (
        "echo",
        b"hello",
        "== 'hello'; == text:hello; == hex:68656c6c6f; ~ he*; ~ *ll?; != \"help\"; [4] == 0x6f; \
         == 0x6f6c6c6568",
        "== 'hell'; == 'hellp'; ~ h*l; != 'hello'; [5] != 0; < 5",
    ),
    ("echo", b"a\"\n\\", r#"== "a\"\n\\"; == 'a"\n\\'"#, r#"== "a\"n\\""#),
];

#[test]
fn each_comparison_is_right_and_capturing_less_can_only_make_it_unknown() {
    for (channel, message, holding, failing) in CASES {
        let cases = [(holding, Yes), (failing, No)];
        for (text, expected) in
            cases.iter().flat_map(|it| it.0.split("; ").map(|text| (text, it.1)))
        {
            let mut filter = filter(&format!("payload{text}"));
            let mut test = |captured| filter.test(&STATE, &put(channel, message, captured));
            assert_eq!(test(message.len()), expected, "{text}");
            for captured in 0..message.len() {
                assert!(
                    [expected, Unknown].contains(&test(captured)),
                    "{text} on {captured} bytes"
                );
            }
            assert!(expected == No || text.starts_with("!=") || test(0) == Unknown, "{text}");
        }
    }
}

#[test]
fn the_first_bytes_decide_what_they_can() {
    let test = |text, channel, message, captured| {
        filter(text).test(&STATE, &put(channel, message, captured))
    };
    assert_eq!(test("payload.id == 7", "audio", REPORT, 4), Yes);
    assert_eq!(test("payload.id == 7", "audio", REPORT, 3), Unknown);
    assert_eq!(test("not payload.id == 7", "audio", REPORT, 3), Unknown);
    assert_eq!(test("payload.id == 7 or len == 20", "audio", REPORT, 0), Yes);
    assert_eq!(test("payload.id == 7 and len == 2", "audio", REPORT, 0), No);
    assert_eq!(test("payload.stages == 1", "control", &[0, 1], 1), No);
    assert_eq!(test("payload ~ he*", "echo", b"hello", 2), Yes);
    assert_eq!(test("payload == 'jello'", "echo", b"hello", 1), No);
    assert_eq!(test("payload.id == 7", "echo", REPORT, 20), Unknown);
    assert_eq!(test("payload == SetGain", "control", &[9, 0], 2), Unknown);
    assert_eq!(test("not payload.db < 0", "control", &[9, 0xfa], 2), Unknown);
}

#[test]
fn a_filter_that_is_older_than_its_channel_finds_the_field() {
    let (mut filter, mut found) =
        (filter("get and channel == audio and payload.id == 17"), Vec::new());
    play("pipeline", types(), |state, event| {
        filter.check_certain(state).unwrap();
        // The recording's frames are longer than the type.
        if filter.matches(state, &Event { len: event.len.map(|_| 20), ..event.clone() }) {
            found.push(event.payload.as_ref().unwrap().to_vec());
        }
    });
    assert_eq!(found, [[17, 0, 0, 0]]);
}

#[test]
fn a_type_that_is_learnt_late_is_used_from_then_on() {
    let (mut filter, event) = (filter("payload.id == 7"), put("audio", REPORT, 20));
    assert_eq!(filter.test(&play("pipeline", Vec::new(), |_, _| {}), &event), Unknown);
    assert_eq!(filter.test(&STATE, &event), Yes);
}

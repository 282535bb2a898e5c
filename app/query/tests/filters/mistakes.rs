//! What people type by mistake, and what they are told.

use ipcscope_query::{Filter, MAX_LEN, MAX_NESTING};

use crate::world::{STATE, filter};

fn drawn(texts: &str) -> String {
    let draw = |text: &str| match text.trim().parse().and_then(|it: Filter| it.check(&STATE)) {
        Ok(()) => panic!("`{text}` was accepted"),
        Err(error) => error.drawn(),
    };
    Vec::from_iter(texts.split(';').map(draw)).join("\n\n")
}

#[test]
fn mistakes_in_the_text() {
    insta::assert_snapshot!(drawn(
        "; put and; put channel == audio; (put or get; put); pt; audio; channel == a or b; len;
        chanel == audio; kind == put; latency_ns > 5; gain > 5; 5 < len; 1 < len < 5;
        injected == true; put and get; put and latency > 1ms; put & get; len => 4; channel =~ a;
        channel ==; channel == \"audio; channel == 3; channel > a; channel.name == a; len ~ 4;
        latency > 5; latency > 5 sec; latency > '5ms'; len < 2ms; len < 4KB; len < 1.5; len > -1;
        depth > 4KiB; len > depth; level == warning; payload == hex:123; payload.id > 2ms;
        payload > Mute; payload..id == 1; core > dsp"
    ));
}

#[test]
fn names_that_the_trace_lacks() {
    insta::assert_snapshot!(drawn(
        "channel == audi; channel != video; channel == echo*; channel ~ cho; pool == frame;
        core == 7; core == dps; source == mesages.rs or source == dsp.r:3;
        payload.dB == 1 and channel == control; channel == control and payload.id == 1;
        payload.ratoi > 1; channel == control and payload == SetGian;
        channel == control and payload == 1; channel == control and payload.db == 250;
        channel == audio and payload == 1; channel == audio and payload.samples[2] == 0;
        payload.urgent == yes; channel == echo and payload.id == 1"
    ));
}

#[test]
fn only_what_no_new_channel_can_put_right_is_certain() {
    for (text, is_certain) in [
        ("channel == control and payload.id == 1", true),
        (
            "(channel == audio and payload.id == 1) or (channel == control and payload.id == 1)",
            true,
        ),
        ("channel != control or payload.id == 1", true),
        ("core == 7", true),
        ("core == dps", true),
        ("channel == video", false),
        ("payload.gain == 1", false),
        ("channel ~ cont* and payload.id == 1", false),
        ("(channel == control or channel == video) and payload.id == 1", false),
    ] {
        assert!(filter(text).check(&STATE).is_err(), "{text}");
        assert_eq!(filter(text).check_certain(&STATE).is_err(), is_certain, "{text}");
    }
}

#[test]
fn what_people_paste_is_understood() {
    for text in [
        "\u{feff}PUT And Channel = “echo.reply”\r\n",
        "channel==‘echo’||channel=='audio'&&!(get)",
        "latency>200µs or latency ≥ 200 μs or latency<1_000ns or\ttime>0",
        "len\u{a0}>= 4 KiB or len < 1.5kB or(len!=0XfF)",
        "channel ~ echo.* and not not core == dsp",
        "payload.db > 1 or payload.id > 1",
        "trap and source == never_ran.rs:1",
    ] {
        filter(text).check(&STATE).unwrap();
    }
}

#[test]
fn nesting_and_length_are_limited() {
    let nested = |depth| format!("{}put{}", "(".repeat(depth), ")".repeat(depth));
    let long = |len: usize| format!("text == '{}'", "a".repeat(len - 10));
    for (fits, too_much, words) in [
        (nested(MAX_NESTING), nested(MAX_NESTING + 1), "nested"),
        ("!".repeat(MAX_NESTING) + "put", "!".repeat(MAX_LEN), "nested"),
        (long(MAX_LEN), long(MAX_LEN + 1), "longer"),
        (["put"; 500].join(" or "), "é(".repeat(1 << 20), "longer"),
    ] {
        filter(&fits);
        let drawn = too_much.parse::<Filter>().unwrap_err().drawn();
        assert!(drawn.contains(words) && drawn.len() < 1000, "{drawn}");
    }
}

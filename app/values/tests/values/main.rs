//! Values of layouts that are written out here. Those of real compilers are tested with `symbols`.

mod properties;
mod types;

use ipcscope_model::types::{Field, Shape, Tag};
use ipcscope_values::{Guard, Missing, Path, Scalar, Type, Value, complete, parse, template};
use serde_json::json;
use types::{array, byte, control, field, frame, in_c, make, option};

const FRAME: [u8; 12] = [0, 0, 0xc0, 0x3f, 1, 0, 0xfa, 0, b'h', b'i', 0, 0];

#[test]
fn a_narrow_line_keeps_its_start_and_its_brackets() {
    let ty = frame();
    assert_eq!(
        [80, 74, 58, 30, 8].map(|width| Value::new(&ty, &FRAME).line(width)),
        [
            "Frame { gain: 1.5, next: Some(Control::SetGain { db: -6 }), name: [104, …] }",
            "Frame { gain: 1.5, next: Some(Control::SetGain { db: -6 }), name: […] }",
            "Frame { gain: 1.5, next: Some(Control::SetGain { … }), … }",
            "Frame { gain: 1.5, … }",
            "…",
        ]
    );
    assert_eq!(Value::new(&control(), &FRAME[4..8]).line(10), "SetGain…");
}

#[test]
fn what_is_uncaptured_or_invalid_is_marked() {
    let ty = frame();
    let shown = |bytes| (Value::new(&ty, bytes).to_string(), json!(Value::new(&ty, bytes)));
    assert_eq!(
        shown(&FRAME[..6]),
        (
            "Frame { gain: 1.5, next: Some(Control::SetGain { db: ? }), name: ? }".into(),
            json!({"gain": 1.5, "next": {"Some": {"SetGain": {"db": null}}}, "name": null})
        )
    );
    assert_eq!(
        shown(&[0, 0, 0x80, 0xff, 9, 0, 0, 0, 7]),
        (
            "Frame { gain: -inf, next: Some(<invalid Control: tag 0x9>), name: [7, ?×3] }".into(),
            json!({"gain": "-inf", "next": {"Some": {"invalid": "0x9"}}, "name": [7, null]})
        )
    );
}

#[test]
fn rows_nest_and_pack_arrays() {
    let ty = frame();
    let rows = |width, most| {
        let rows = Value::new(&ty, &FRAME[..11]).rows(width, most).into_iter();
        rows.map(|row| format!("{} {}={}", row.depth, row.label, row.text)).collect::<Vec<_>>()
    };
    let head = ["0 =", "1 gain=1.5", "1 next=Some", "2 0=Control::SetGain", "3 db=-6"];
    assert_eq!(rows(40, 99), [&head[..], &["1 name=[104, 105, 0, ?×1]"]].concat());
    assert_eq!(rows(8, 99)[5..], ["1 name=", "2 [0..2]=104, 105", "2 [2]=0", "2 [3..4]=?"]);
    assert_eq!(rows(40, 3), ["0 =", "1 gain=1.5", "1 =…"]);
}

#[test]
fn paths_go_through_whichever_variant_is_active() {
    let ty = frame();
    let path = |text| Path::compile(&ty, text).unwrap();
    let fade = [0, 0, 0, 0, 3, 5, 9, 0];
    for text in ["next.db", "next.0.db", ".next.Some.0.SetGain.db", "next.SetGain.db"] {
        assert_eq!(path(text).read(&FRAME), Ok(Scalar::Int(-6)), "{text}");
    }
    assert_eq!(path("next.db").read(&fade), Ok(Scalar::Int(5)));
    assert_eq!(path("next.SetGain.db").read(&fade), Err(Missing::Absent));
    assert_eq!(path("next.db").read(&[0, 0, 0, 0, 4]), Err(Missing::Absent));
    assert_eq!(path("next.db").read(&FRAME[..6]), Err(Missing::Uncaptured));
    assert_eq!(path("next.0").read(&[0, 0, 0, 0, 9]), Err(Missing::Invalid));
    assert_eq!(path("next.db").read(&[0, 0, 0, 0, 9]), Err(Missing::Invalid));
    assert_eq!(path("next.0").read(&fade), Ok(Scalar::Name("Fade")));
    assert_eq!(path("name").read(&FRAME), Ok(Scalar::Text(b"hi")));
    assert_eq!(path("name[1]").read(&FRAME), Ok(Scalar::Int(105)));

    let (ms, tag) = (path("next.ms"), Tag { offset: 4, size: 1 });
    let guard = |value, is_among| Guard { tag, values: vec![value], is_among };
    let [route] = ms.routes() else { panic!("{ms:?}") };
    assert_eq!((route.offset, &route.guards[..]), (6, &[guard(4, false), guard(3, true)][..]));

    let error = |text| Path::compile(&ty, text).map(drop).map_err(|it| (it.span, it.message));
    assert_eq!(
        error("gian"),
        Err((0..4, "`Frame` has no field `gian`; did you mean `gain`?".into()))
    );
    assert_eq!(error("name[4]"), Err((4..7, "index 4 is past the end of `[u8; 4]`".into())));
    assert_eq!(error("name["), Err((4..5, "expected `.field` or `[index]`".into())));
}

#[test]
fn what_people_type_is_accepted() {
    for text in [
        r#"Frame { gain: 1.5, next: Some(Control::SetGain { db: -6 }), name: [104, 105, 0, 0] }"#,
        r#"{name:"hi",gain:15e-1f32,next:Option::Some(demo::Control::SetGain{db:-0b1_10i8,},),}"#,
        r#" demo::Frame(+1.5, Some(SetGain(-0x06)), [b'h', 0o151, ..]) "#,
        r#"{ .gain = 1.5f, .next = Some(SetGain { -6 }), .name = b"h\x69\0" }"#,
    ] {
        assert_eq!(parse(&frame(), text).as_deref(), Ok(&FRAME[..]), "{text}");
    }
    assert_eq!(
        parse(&frame(), "{ name: [7; 4], .. }").unwrap(),
        [0, 0, 0, 0, 0, 0, 0, 0, 7, 7, 7, 7]
    );
    assert_eq!(parse(&frame(), "..").unwrap(), [0; 12]);
}

#[test]
fn a_mistake_is_named_and_pointed_at() {
    let nonzero = make("NonZero<u8>", 1, Shape::NonZero { signed: false });
    let members = ["a", "b"].map(|name| Field { overlaid: true, ..field(name, 0, &byte()) });
    let union = in_c(&make("word", 1, Shape::Struct(members.into())));
    let cases: [(Type, &str, &str); 17] = [
        (
            control(),
            "SetGain { db: «200» }",
            "200 is out of range for `i8`, which holds -128 to 127",
        ),
        (
            control(),
            "Control::«SetGian» {}",
            "`Control` has no variant `SetGian`; did you mean `SetGain`?",
        ),
        (control(), "«Mode::Stop»", "expected a `Control`, not a `Mode`"),
        (control(), "Fade { «bd»: 1 }", "`Fade` has no field `bd`; did you mean `db`?"),
        (control(), "Fade «{ db: 1 }»", "`Fade` lacks the field `ms`; end with `..` for zeros"),
        (control(), "Fade { db: 1, «db»: 2 }", "`db` is given twice"),
        (control(), "SetGain { db: «1.5» }", "expected an integer for `i8`, not `1.5`"),
        (control(), "Mute(«2»)", "2 is no valid `bool`"),
        (control(), "Mute(true«»", "expected `,` or `)`, but the text ends"),
        (control(), "Stop «Stop»", "expected the end of the value, not `Stop`"),
        (frame(), "{ gain: «1e39»", "1e39 is out of range for `f32`"),
        (
            frame(),
            "{ gain: «?»",
            "expected a number for `f32`, but this part was not captured; fill it in",
        ),
        (frame(), "{ name: «[0; 5]»", "`[u8; 4]` has 4 items, not 5"),
        (frame(), "{ name: «\"hello\"»", "the text has 5 bytes, and `[u8; 4]` holds 4"),
        (array(&nonzero, 2), "[1, «..»]", "zeros are no valid `NonZero<u8>`; write each item out"),
        (option(&byte(), 0), "«Some(0)»", "these are the bits of `None`"),
        (
            union,
            "{ .a = 1, .b = «2» }",
            "this contradicts an earlier member of the union; give only one",
        ),
    ];
    for (ty, marked, message) in cases {
        let text = marked.replace(['«', '»'], "");
        let error = parse(&ty, &text).unwrap_err();
        let (start, end) = (error.span.start, error.span.end);
        let pointed = format!("{}«{}»{}", &text[..start], &text[start..end], &text[end..]);
        assert_eq!((&*pointed, &*error.message), (marked, message));
    }
}

#[test]
fn completion_offers_what_may_stand_at_the_cursor() {
    let completed = |ty: Type, marked: &str| {
        let text = marked.replace('|', "");
        let completion = complete(&ty, &text, marked.find('|').unwrap());
        let (before, after) = (&text[..completion.span.start], &text[completion.span.end..]);
        Vec::from_iter(
            completion.candidates.iter().map(|it| format!("{before}{}{after}", it.insert)),
        )
    };
    assert_eq!(completed(control(), "s|"), ["Control::Stop", "Control::SetGain { db: 0 }"]);
    assert_eq!(completed(control(), "Con|").len(), 4);
    assert_eq!(completed(control(), "Control::M|u"), ["Control::Mute(false)"]);
    assert_eq!(completed(control(), "Mute(t|)"), ["Mute(true)"]);
    assert_eq!(completed(control(), "Fade { db: 1, | }"), ["Fade { db: 1, ms:  }"]);
    assert_eq!(completed(frame(), "{next:N|"), ["{next:None"]);
    assert_eq!(completed(in_c(&frame()), "{ .g|"), ["{ .gain = "]);
    assert_eq!(completed(control(), "Fade { db: 999, |"), [""; 0]);
    assert_eq!(template(&frame()), "Frame { gain: 0.0, next: None, name: [0, 0, 0, 0] }");
}

#[test]
fn the_recorded_form_of_a_type_stays_as_it_is() {
    let recorded = json!([
        {"name": "u8", "size": 1, "shape": "unsigned"},
        {"name": "[u8; 2]", "size": 2, "shape": {"array": {"item": 0, "len": 2}}},
        {"name": "Option<[u8; 2]>", "size": 2, "shape": {"variants": {
            "tag": {"offset": 0, "size": 1},
            "variants": [
                {"name": "None", "tag": 4, "fields": []},
                {"name": "Some", "tag": null, "fields": [{"name": "0", "offset": 0, "type": 1}]},
            ],
        }}},
    ]);
    assert_eq!(json!(option(&array(&byte(), 2), 4)), recorded);
}

#[test]
fn a_type_of_very_many_layouts_is_compared_in_good_time() {
    let wide = || {
        let part = |index| field("x", index, &make(&format!("T{index}"), 1, Shape::Unsigned));
        make("Wide", 100_000, Shape::Struct((0..100_000).map(part).collect()))
    };
    assert_eq!(wide(), wide());
}

#[test]
fn an_item_that_is_repeated_no_times_is_not_sent_once() {
    let bytes = make("[u8]", 0, Shape::Array { item: byte(), len: None });
    assert_eq!(parse(&bytes, "[7; 0]").unwrap_err().span, 4..5);
}

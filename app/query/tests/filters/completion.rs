//! What is offered at a cursor.

use ipcscope_query::complete;

use crate::world::STATE;

#[test]
fn each_place_offers_what_can_stand_there() {
    // The brackets hold what is replaced, and end at the cursor.
    for (marked, expected) in [
        ("⟨la⟩", "latency launch"),
        ("put and not (⟨CHAN⟩ == a)", "channel"),
        ("put ⟨⟩", "and or"),
        ("len > 4 ⟨o⟩", "or"),
        ("channel ⟨⟩", "== != ~ !~"),
        ("len ⟨⟩", "== != < <= > >="),
        ("channel==⟨e⟩", "\"echo\" \"echo.reply\""),
        ("channel == ⟨“echo.⟩", "\"echo.reply\""),
        ("channel == 'a b' or core == ⟨\"d⟩", "\"dsp\""),
        ("level >= ⟨w⟩", "warn"),
        ("channel == control and payload.⟨⟩", "db stages SetGain SetFilter"),
        ("payload.⟨r⟩ and channel == \"audio\"", "ratio retry"),
        ("payload.⟨s⟩ and channel == \"audio\"", "samples"),
        ("payload.SetGain.⟨⟩", "db"),
        ("payload == ⟨Set⟩", "SetGain SetFilter"),
        ("payload.urgent != ⟨⟩", "false true"),
        ("put put ⟨⟩", ""),
    ] {
        let (start, text) = (marked.find('⟨').unwrap(), marked.replace('⟨', ""));
        let (cursor, text) = (text.find('⟩').unwrap(), text.replace('⟩', ""));
        let completion = complete(&text, cursor, &STATE);
        assert_eq!(
            (completion.span, &*completion.candidates.join(" ")),
            (start..cursor, expected),
            "{marked}"
        );
    }
}

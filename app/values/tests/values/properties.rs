//! What holds for every type.

use fastrand::Rng;
use ipcscope_values::{Path, Type, Value, complete, parse, template};

use crate::types::{random, random_bytes};

fn for_random_values(mut check: impl FnMut(&mut Rng, &Type, &[u8])) {
    for seed in 0..6000 {
        let mut rng = Rng::with_seed(seed);
        let ty = random(&mut rng, seed as u32 % 4, seed % 3 == 0);
        let bytes = random_bytes(&mut rng, ty.size);
        check(&mut rng, &ty, &bytes);
    }
}

#[test]
fn a_valid_value_parses_back_bit_for_bit_and_an_invalid_one_does_not_parse() {
    let mut valid = 0;
    for_random_values(|_, ty, bytes| {
        let value = Value::new(ty, bytes);
        let text = value.to_string();
        match parse(ty, &text) {
            Ok(parsed) => assert_eq!((&*parsed, value.is_valid()), (bytes, true), "{text}"),
            Err(error) => {
                assert!(text.contains("<invalid") && !value.is_valid(), "{text}: {error}")
            }
        }
        valid += usize::from(value.is_valid());
    });
    assert!((3000..5900).contains(&valid), "{valid}");
}

#[test]
fn a_cut_value_never_parses_to_other_bytes() {
    for_random_values(|rng, ty, bytes| {
        let text = Value::new(ty, &bytes[..rng.usize(..=bytes.len())]).line(rng.usize(..200));
        assert!(parse(ty, &text).ok().is_none_or(|parsed| parsed == bytes), "{text}");
    });
}

#[test]
fn lines_and_rows_keep_to_their_limits() {
    for_random_values(|rng, ty, bytes| {
        let (value, width) = (Value::new(ty, &bytes[..rng.usize(..=bytes.len())]), rng.usize(..90));
        let (line, whole) = (value.line(width), value.to_string());
        assert!(line.chars().count() <= width, "{width}: {line}");
        assert!(line == whole || whole.chars().count() > width, "{width}: {line} for {whole}");
        let rows = value.rows(width, 20);
        assert!(
            rows.len() <= 20 && rows.iter().all(|row| row.text.chars().count() <= width.max(1))
        );
        serde_json::from_str::<serde_json::Value>(&serde_json::to_string(&value).unwrap()).unwrap();
    });
}

#[test]
fn garbage_gives_a_valid_value_or_an_error_within_the_text() {
    let pieces =
        ["{", "}", "(", ")", "[", "]", ",", ";", "..", ".", ":", "=", "\"", "'", "\\", "é"];
    let words = ["-", "0x", "99999", "1e999", "NaN", "Rest", "f0", "::", " ", "0", "?", "\x1b"];
    for_random_values(|rng, ty, bytes| {
        let mut text: Vec<char> = Value::new(ty, bytes).to_string().chars().collect();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..=text.len());
            let piece = rng.choice(pieces.iter().chain(&words).collect::<Vec<_>>()).unwrap();
            text.splice(at..text.len().min(at + rng.usize(..3)), piece.chars());
        }
        let text = String::from_iter(text);
        match parse(ty, &text) {
            Ok(bytes) => {
                assert!(bytes.len() == ty.size as usize && Value::new(ty, &bytes).is_valid())
            }
            Err(error) => {
                assert!(text.get(error.span).is_some() && !error.message.contains('\x1b'))
            }
        }
        assert!(text.get(complete(ty, &text, rng.usize(..=text.len())).span).is_some());
        if let Err(error) = Path::compile(ty, &text) {
            assert!(text.get(error.span).is_some());
        }
    });
}

#[test]
fn templates_parse_and_types_survive_a_recording() {
    for_random_values(|_, ty, _| {
        let text = template(ty);
        assert!(parse(ty, &text).is_ok() || ty.is_c, "{text}");
        assert_eq!(&serde_json::from_str::<Type>(&serde_json::to_string(ty).unwrap()).unwrap(), ty);
    });
}

#[test]
fn a_recorded_type_with_changed_numbers_is_refused_or_harmless() {
    let mut accepted = 0;
    for_random_values(|rng, ty, bytes| {
        let mut json = serde_json::to_string(ty).unwrap();
        let digits: Vec<_> = json.match_indices(char::is_numeric).map(|(at, _)| at).collect();
        let at = rng.choice(digits).unwrap();
        json.replace_range(at..=at, ["0", "1", "3", "17", "4294967295"][rng.usize(..5)]);
        let Ok(ty) = serde_json::from_str::<Type>(&json) else { return };
        let value = Value::new(&ty, bytes);
        _ = (
            parse(&ty, &value.to_string()),
            value.rows(40, 40),
            template(&ty),
            complete(&ty, "", 0),
        );
        serde_json::to_string(&value).unwrap();
        accepted += 1;
    });
    assert!((500..5500).contains(&accepted), "{accepted}");
}

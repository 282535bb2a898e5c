//! A function's name as people write it.

/// How both of Rust's manglings come to name a closure.
pub(super) const CLOSURE: &str = "{closure}";

/// `name` without generic arguments, traits or parameters, so that it is the same for every
/// instance: `<net::Link<B> as Write>::flush` is `net::Link::flush`.
pub(super) fn plain(name: &str) -> String {
    let name = name.trim().replace("{{closure}}", CLOSURE).replace("{closure#0}", CLOSURE);
    let name = name.replace("->", "").replace("(anonymous namespace)::", "");
    let (mut plain, mut depth) = (String::new(), 0_usize);
    // Brackets at the very start hold the type itself, and perhaps `as` a trait.
    let (mut in_type, mut in_trait) = (name.starts_with('<'), false);
    for (index, character) in name.char_indices().skip(usize::from(in_type)) {
        match character {
            '(' if depth == 0 && !in_type => break,
            '<' => depth += 1,
            '>' if depth == 0 => (in_type, in_trait) = (false, false),
            '>' => depth -= 1,
            ' ' if depth == 0 && in_type && name[index..].starts_with(" as ") => in_trait = true,
            _ if depth == 0 && !in_trait => plain.push(character),
            _ => {}
        }
    }
    plain.replace("::::", "::").trim_end_matches("::").to_owned()
}

#[cfg(test)]
mod tests {
    use super::plain;

    #[test]
    fn every_instance_has_one_name() {
        for (name, expected) in [
            ("demo::mix", "demo::mix"),
            ("demo::mix::<[i16; 4]>", "demo::mix"),
            ("net::Link<B>::send::{{closure}}", "net::Link::send::{closure}"),
            ("<net::Link<fn() -> u8>>::send::{closure#0}", "net::Link::send::{closure}"),
            ("<net::Link<B> as core::ops::Add<u8>>::add", "net::Link::add"),
            ("core::num::<impl u32>::pow", "core::num::pow"),
            ("dsp::Filter<float>::run(float const*, int)", "dsp::Filter::run"),
        ] {
            assert_eq!(plain(name), expected);
        }
    }
}

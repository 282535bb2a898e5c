//! Where two types would make different things of the same bytes.
//!
//! What varies between languages is let pass: the spelling of names, nesting, explicit padding, an
//! enum for an integer, and bytes or a word in place of finer fields.

use ipcscope_model::types::{Bits, Shape, Type};

/// Bounds the work, which is quadratic.
const MAX_PARTS: usize = 512;

/// A scalar or an array within a type.
struct Part<'a> {
    path: String,
    /// The path as any language would spell it.
    key: String,
    offset: u32,
    bits: Option<Bits>,
    ty: &'a Type,
}

impl Part<'_> {
    fn is_scalar(&self) -> bool {
        self.bits.is_none() && (self.ty.is_integral() || self.ty.shape == Shape::Float)
    }

    fn contradicts(&self, other: &Self) -> bool {
        use Shape::{Float, Signed, Unsigned};
        if self.bits.is_some() != other.bits.is_some() {
            return false;
        }
        let is_sized = self.bits.is_none() && !self.ty.is_flexible() && !other.ty.is_flexible();
        let is_other_number = match (&self.ty.shape, &other.ty.shape) {
            // Whether C's `char` is signed is up to the compiler.
            (Signed, Unsigned) | (Unsigned, Signed) => self.ty.size > 1,
            (one, other) => (*one == Float) != (*other == Float),
        };
        (self.offset, self.bits) != (other.offset, other.bits)
            || is_sized && self.ty.size != other.ty.size
            || is_other_number && self.is_scalar() && other.is_scalar()
    }

    fn words(&self) -> String {
        let bits = self.bits.map(|it| format!(", {} bits from bit {}", it.width, it.shift));
        let name = if self.path.is_empty() { String::new() } else { format!("{}: ", self.path) };
        format!("`{name}{}` at byte {}{}", self.ty, self.offset, bits.unwrap_or_default())
    }
}

fn is_padding(name: &str) -> bool {
    let name = name.to_lowercase();
    let stem = name.trim_matches(|it: char| it == '_' || it.is_ascii_digit());
    ["pad", "padding", "reserved", "rsvd", "spare", "unused"].contains(&stem)
}

fn flatten<'a>(
    ty: &'a Type,
    path: String,
    offset: u32,
    bits: Option<Bits>,
    parts: &mut Vec<Part<'a>>,
) {
    match &ty.shape {
        _ if parts.len() >= MAX_PARTS => {}
        Shape::Struct(fields) | Shape::Tuple(fields) => {
            for field in fields.iter().filter(|it| !it.overlaid && !is_padding(&it.name)) {
                let path =
                    format!("{path}{}{}", if path.is_empty() { "" } else { "." }, field.name);
                flatten(&field.ty, path, offset.saturating_add(field.offset), field.bits, parts);
            }
        }
        shape => {
            let key = path.to_lowercase().replace('_', "");
            parts.push(Part { path: path.clone(), key, offset, bits, ty });
            if let Shape::Array { item, .. } = shape
                && item.size > 1
            {
                flatten(item, format!("{path}[0]"), offset, None, parts);
            }
        }
    }
}

/// What each of two types has at the first place where they disagree.
pub(super) fn first_difference(types: [&Type; 2]) -> Option<[String; 2]> {
    let [ones, others] = types.map(|ty| {
        let mut parts = Vec::new();
        flatten(ty, String::new(), 0, None, &mut parts);
        parts
    });
    // One side may see as a plain word or as bytes what the other takes apart.
    let is_plain = |ty: &Type| !matches!(ty.shape, Shape::Struct(_) | Shape::Tuple(_));
    let is_alike = is_plain(types[0]) == is_plain(types[1]);
    let pairs = ones.iter().filter(|_| is_alike).filter_map(|one| {
        let is_there = |it: &&Part| it.offset == one.offset && it.is_scalar() && one.is_scalar();
        let namesake = others.iter().find(|it| it.key == one.key);
        let renamed = || others.iter().find(is_there).filter(|it| it.ty.size == one.ty.size);
        Some([one, namesake.or_else(renamed)?])
    });
    let field = pairs.into_iter().find(|[one, other]| one.contradicts(other));
    let is_sized = !types[0].is_flexible() && !types[1].is_flexible();
    let size = || types.map(|ty| format!("{} bytes in `{ty}`", ty.size));
    field
        .map(|pair| pair.map(Part::words))
        .or_else(|| (is_sized && types[0].size != types[1].size).then(size))
}

#[cfg(test)]
mod tests {
    use ipcscope_model::types::{Field, Layout};

    use super::*;

    fn ty(name: &str, size: u32, shape: Shape) -> Type {
        Type::new(Layout { name: name.into(), size, is_c: false, may_be_unset: false, shape })
            .unwrap()
    }

    fn record(size: u32, fields: &[(&str, u32, &Type)]) -> Type {
        let field = |&(name, offset, ty): &(&str, u32, &Type)| Field {
            name: name.into(),
            offset,
            bits: None,
            overlaid: false,
            ty: ty.clone(),
        };
        ty("Sample", size, Shape::Struct(fields.iter().map(field).collect()))
    }

    #[test]
    fn only_what_changes_the_meaning_of_bytes_is_a_difference() {
        let [byte, word] = [("u8", 1), ("u32", 4)].map(|it| ty(it.0, it.1, Shape::Unsigned));
        let three = ty("[u8; 3]", 3, Shape::Array { item: byte.clone(), len: Some(3) });
        let c = record(8, &[("kind", 0, &byte), ("rawValue", 4, &word)]);
        let differs = |other: Type| first_difference([&c, &other]).map(|it| it.join(" / "));

        let padded = [("kind", 0, &byte), ("_pad", 1, &three), ("raw_value", 4, &word)];
        assert_eq!(differs(record(8, &padded)), None);
        assert_eq!(differs(record(8, &[("tag", 0, &byte), ("value", 4, &word)])), None);
        assert_eq!(
            differs(ty("[u8; 8]", 8, Shape::Array { item: byte.clone(), len: Some(8) })),
            None
        );

        let packed = record(5, &[("kind", 0, &byte), ("rawValue", 1, &word)]);
        assert_eq!(
            differs(packed).unwrap(),
            "`rawValue: u32` at byte 4 / `rawValue: u32` at byte 1"
        );
        let float = record(8, &[("kind", 0, &byte), ("value", 4, &ty("f32", 4, Shape::Float))]);
        assert!(differs(float).unwrap().ends_with("`value: f32` at byte 4"));
        let longer = record(12, &[("kind", 0, &byte), ("rawValue", 4, &word), ("crc", 8, &word)]);
        assert_eq!(differs(longer).unwrap(), "8 bytes in `Sample` / 12 bytes in `Sample`");
    }
}

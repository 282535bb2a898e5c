//! Layouts written out, and random ones.

use fastrand::Rng;
use ipcscope_model::types::{Bits, Field, Layout, Shape, Tag, Type, Variant};

pub fn make(name: &str, size: u32, shape: Shape) -> Type {
    Type::new(Layout { name: name.into(), size, is_c: false, may_be_unset: false, shape }).unwrap()
}

pub fn in_c(ty: &Type) -> Type {
    Type::new(Layout { is_c: true, ..Layout::clone(ty) }).unwrap()
}

pub fn field(name: &str, offset: u32, ty: &Type) -> Field {
    Field { name: name.into(), offset, bits: None, overlaid: false, ty: ty.clone() }
}

pub fn array(item: &Type, len: u32) -> Type {
    let shape = Shape::Array { item: item.clone(), len: Some(len) };
    make(&format!("[{item}; {len}]"), item.size * len, shape)
}

pub fn byte() -> Type {
    make("u8", 1, Shape::Unsigned)
}

fn variant(name: &str, tag: Option<u128>, fields: Vec<Field>) -> Variant {
    Variant { name: name.into(), tag, fields }
}

/// `enum Control { Stop, SetGain { db: i8 }, Mute(bool), Fade { ms: u16, db: i8 } }`
pub fn control() -> Type {
    let (db, ms) = (make("i8", 1, Shape::Signed), make("u16", 2, Shape::Unsigned));
    let variants = vec![
        variant("Stop", Some(0), vec![]),
        variant("SetGain", Some(1), vec![field("db", 2, &db)]),
        variant("Mute", Some(2), vec![field("0", 1, &make("bool", 1, Shape::Bool))]),
        variant("Fade", Some(3), vec![field("ms", 2, &ms), field("db", 1, &db)]),
    ];
    make("Control", 4, Shape::Variants { tag: Some(Tag { offset: 0, size: 1 }), variants })
}

/// An `Option` whose `None` is `niche` in the first byte.
pub fn option(inner: &Type, niche: u128) -> Type {
    let variants = vec![
        variant("None", Some(niche), vec![]),
        variant("Some", None, vec![field("0", 0, inner)]),
    ];
    let tag = Some(Tag { offset: 0, size: 1 });
    make(&format!("Option<{inner}>"), inner.size, Shape::Variants { tag, variants })
}

/// `struct Frame { gain: f32, next: Option<Control>, name: [u8; 4] }`
pub fn frame() -> Type {
    let fields = vec![
        field("gain", 0, &make("f32", 4, Shape::Float)),
        field("next", 4, &option(&control(), 4)),
        field("name", 8, &array(&byte(), 4)),
    ];
    make("Frame", 12, Shape::Struct(fields))
}

/// A type with no padding, so that a valid value's every bit must come back.
pub fn random(rng: &mut Rng, depth: u32, is_c: bool) -> Type {
    let (size, signed) = (1 << rng.u32(0..5), rng.bool());
    let fields = |rng: &mut Rng, is_named: bool, mut end: u32| {
        let fields = (0..rng.usize(0..4)).map(|index| {
            let ty = random(rng, depth - 1, is_c);
            end += ty.size;
            field(&format!("{}{index}", if is_named { "f" } else { "" }), end - ty.size, &ty)
        });
        (fields.collect::<Vec<_>>(), end)
    };
    let (size, shape) = match rng.u32(0..if depth == 0 { 8 } else { 14 }) {
        0 => (size, if signed { Shape::Signed } else { Shape::Unsigned }),
        1 => (size, Shape::NonZero { signed }),
        2 => (if signed { 4 } else { 8 }, Shape::Float),
        3 => (1, Shape::Bool),
        4 => (if is_c { 1 } else { 4 }, Shape::Char),
        5 => (size, if signed { Shape::Pointer } else { Shape::Opaque }),
        6 => (1, Shape::Enum { signed, names: vec![("A".into(), 0), ("Z".into(), 255)] }),
        7 => {
            let ty = make("int", 4, if signed { Shape::Signed } else { Shape::Unsigned });
            let cut = rng.u8(1..16);
            let low = Field { bits: Some(Bits { shift: 0, width: cut }), ..field("low", 0, &ty) };
            let bits = Some(Bits { shift: cut % 8, width: 16 - cut });
            (2, Shape::Struct(vec![low, Field { bits, ..field("high", (cut / 8).into(), &ty) }]))
        }
        8 | 9 => {
            let (item, len) = (random(rng, depth - 1, is_c), rng.u32(0..11));
            (item.size * len, Shape::Array { item, len: Some(len) })
        }
        10 => {
            let (fields, size) = fields(rng, signed, 0);
            (size, if signed || rng.bool() { Shape::Struct(fields) } else { Shape::Tuple(fields) })
        }
        11 => {
            let inner = random(rng, depth - 1, is_c);
            let members =
                [field("value", 0, &inner), field("bytes", 0, &array(&byte(), inner.size))];
            (inner.size, Shape::Struct(members.map(|it| Field { overlaid: true, ..it }).into()))
        }
        _ => {
            let (first, size) = fields(rng, signed, 1);
            let second = vec![field("0", 0, &array(&byte(), size))];
            let variants = vec![variant("First", Some(0), first), variant("Rest", None, second)];
            (size, Shape::Variants { tag: Some(Tag { offset: 0, size: 1 }), variants })
        }
    };
    Type::new(Layout { name: "Some_type<u8>".into(), size, is_c, may_be_unset: false, shape })
        .unwrap()
}

/// Rich in the zeros and ones that tags and `bool`s need, and in the ones of NaNs.
pub fn random_bytes(rng: &mut Rng, len: u32) -> Vec<u8> {
    let wild = rng.u32(1..6);
    let mut byte =
        || if rng.u32(..wild) == 0 { rng.u8(..) } else { [0, 0, 1, 255][rng.usize(..4)] };
    (0..len).map(|_| byte()).collect()
}

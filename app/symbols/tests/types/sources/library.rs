//! Types in a crate of their own, so that LTO makes units refer to each other.
#![no_std]

#[allow(dead_code, reason = "only the agent reads an anchor")]
#[path = "../../../../../target-agent/agent/src/anchor.rs"]
pub mod anchor;

const ENABLED: bool = true;

pub enum Control {
    Stop,
    SetGain { db: i8 },
    Route(u8, u32),
    Mute(bool),
}
pub enum Mode {
    Off,
    On,
    Auto,
}
#[repr(i32)]
pub enum Level {
    Low = -200,
    High = 200,
}
#[repr(i32)]
pub enum Signed {
    Below(u8) = -1,
    Above(u16) = 200,
}
#[repr(u128)]
pub enum Wide {
    Small = 1,
    Large = 1 << 100,
}
#[repr(C, u8)]
pub enum Plain {
    A(u32),
    B { x: u8, y: u16 },
}
pub enum Only {
    One(u16),
}
pub struct Reordered {
    pub a: u8,
    pub b: u32,
    pub c: u16,
}
#[repr(C, packed)]
pub struct Packed {
    pub a: u8,
    pub b: u32,
}
pub struct Meters(pub f32);
pub struct Unit;
pub struct Pair<A, B> {
    pub first: A,
    pub second: B,
}
pub union Word {
    pub whole: u16,
    pub bytes: [u8; 2],
}
pub struct Shared<T>(pub T);
unsafe impl<T> Sync for Shared<T> {}

pub mod left {
    pub struct Twin(pub u8);
    #[used]
    pub static TWIN: Twin = Twin(1);
}
pub mod right {
    pub struct Twin(pub u16);
    #[used]
    pub static TWIN: Twin = Twin(2);
}
/// It only shares a name with one of `core`'s.
pub mod own {
    pub struct Cell {
        pub value: u8,
    }
}

pub fn anchor_of_mode() -> anchor::TypeAnchor {
    anchor::TypeAnchor::of::<Mode>()
}

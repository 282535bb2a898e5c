//! Each static must be shown as it is initialised here, or as its comment says.
#![no_std]
#![no_main]
// The test reads each static's value from its one line.
#![cfg_attr(rustfmt, rustfmt::skip)]
#![allow(clippy::type_complexity, reason = "complex types are what it is for")]

use core::cell::{Cell, UnsafeCell};
use core::convert::Infallible;
use core::marker::PhantomData;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::num::{NonZeroI8, NonZeroU32};
use core::ptr::NonNull;
use core::sync::atomic::{AtomicBool, AtomicI16};
use core::time::Duration;

use library::anchor::TypeAnchor;
use library::*;

#[used] static SCALARS: (u8, i16, u64, bool, char) = (255, -2, 18446744073709551615, true, 'é');
#[used] static HUGE: (u128, i128) = (340282366920938463463374607431768211455, -170141183460469231731687303715884105728);
#[used] static FLOATS: (f32, f64, f32) = (0.1, -1e-300, -0.0);
#[used] static SINGLE: (u8,) = (1,);
#[used] static EMPTY: ((), Unit, u8) = ((), Unit, 1);
#[used] static GRID: [[i8; 2]; 3] = [[1, -2], [3, 4], [5, 6]];
#[used] static SILENCE: [i16; 192] = [7; 192];
#[used] static CONTROLS: [Control; 4] = [Control::Stop, Control::SetGain { db: -6 }, Control::Route(1, 70000), Control::Mute(true)];
#[used] static MODES: [Option<Mode>; 3] = [Some(Mode::Off), Some(Mode::Auto), None];
#[used] static LEVELS: [Level; 2] = [Level::Low, Level::High];
#[used] static SIGNED: [Signed; 2] = [Signed::Below(1), Signed::Above(2)];
#[used] static WIDE: [Wide; 2] = [Wide::Small, Wide::Large];
#[used] static PLAIN: [Plain; 2] = [Plain::A(9), Plain::B { x: 1, y: 2 }];
#[used] static ONLY: Only = Only::One(5);
#[used] static NESTED: [Option<Option<bool>>; 4] = [None, Some(None), Some(Some(false)), Some(Some(true))];
#[used] static LETTERS: [Option<char>; 2] = [Some('\n'), None];
#[used] static OPTIONAL: [Option<Control>; 2] = [None, Some(Control::Stop)];
#[used] static LARGE: [Option<u128>; 2] = [Some(3), None];
#[used] static RESULTS: [Result<u8, Mode>; 2] = [Ok(1), Err(Mode::On)];
#[used] static FAILURE: Result<Infallible, u8> = Err(3);
#[used] static SUCCESS: Result<u8, Infallible> = Ok(4);
#[used] static REORDERED: Reordered = Reordered { a: 1, b: 2, c: 3 };
#[used] static PACKED: Packed = Packed { a: 1, b: 2 };
#[used] static GENERIC: Pair<Meters, PhantomData<u8>> = Pair { first: Meters(1.5), second: PhantomData };
#[used] static mut COUNTER: u32 = 77;
#[used] static WORD: Word = Word { whole: 258 }; // Word { whole: 258, bytes: [2, 1] }
#[used] static NONZERO: [Option<NonZeroU32>; 2] = [NonZeroU32::new(8), None]; // [Some(8), None]
#[used] static NEGATIVE: NonZeroI8 = NonZeroI8::MIN; // -128
#[used] static ATOMICS: (AtomicBool, AtomicI16) = (AtomicBool::new(true), AtomicI16::new(-3)); // (true, -3)
#[used] static CELLS: Shared<(Cell<u8>, UnsafeCell<Mode>)> = Shared((Cell::new(1), UnsafeCell::new(Mode::On))); // Shared((1, Mode::On))
#[used] static HELD: (MaybeUninit<u16>, ManuallyDrop<i8>) = (MaybeUninit::new(2), ManuallyDrop::new(-1)); // (2, -1)
#[used] static OWN_CELL: own::Cell = own::Cell { value: 1 }; // Cell { value: 1 }
#[used] static POINTERS: Shared<(*const u8, Option<NonNull<u32>>, Option<&u8>)> = Shared((0x2000_0000 as _, NonNull::new(8 as _), None)); // Shared((0x20000000, Some(0x00000008), None))
#[used] static SLICE: Shared<*const [u8]> = Shared(core::ptr::slice_from_raw_parts(4 as _, 3)); // Shared({ data_ptr: 0x00000004, length: 3 })
#[used] static TIME: Option<Duration> = Some(Duration::new(1, 2)); // Some(Duration { secs: 1, nanos: 2 })

#[unsafe(no_mangle)] #[used] static _IPCSCOPE_LAYOUT: u32 = (env!("WIRE_VERSION").as_bytes()[0] - b'0') as u32; // skip
#[unsafe(no_mangle)] #[used] static _IPCSCOPE_RTT: u32 = 0; // skip

// The optimiser is free to merge these under one symbol.
static mut FIRST: u16 = 11;
static mut SECOND: u32 = 22;

#[unsafe(no_mangle)]
fn _start() {
    unsafe { (FIRST, SECOND) = (FIRST.wrapping_add(SECOND as u16), SECOND.wrapping_mul(FIRST.into())) };
    core::hint::black_box([
        TypeAnchor::of::<u32>(),
        TypeAnchor::of::<i32>(),
        TypeAnchor::of::<Option<Control>>(),
        TypeAnchor::of::<([u32; 3], ())>(),
        anchor_of_mode(),
    ]);
    core::hint::black_box(bystander::<Mode> as fn());
}

fn bystander<T>() {
    core::hint::black_box(size_of::<T>());
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {}
}

//! A Cortex-M0 whose timer interrupt sends readings to its main loop. A message on `peek` has it read
//! a word of memory, and an address that is not aligned makes it fault.
#![no_std]
#![no_main]
#![allow(unsafe_code)]

mod board;
mod queue;

use core::panic::PanicInfo;

use bytemuck::{Pod, Zeroable};
use cortex_m_rt::{ExceptionFrame, entry, exception};
use ipcscope_agent::{Agent, Config, Image, Refusal, Tracer};

use queue::Queue;

ipcscope_agent::agent!(static AGENT: Agent<1>);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Reading {
    number: u16,
    level: i16,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Peek {
    address: u32,
}

static READINGS: Queue<Reading> = Queue::new();
static PEEKS: Queue<Peek> = Queue::new();

const TICKS_PER_READING: u16 = 4;

#[entry]
fn main() -> ! {
    let clock = board::start_clock();
    let config = Config { name: "app", core_id: || 0, clock, image: Image::cortex_m_rt() };
    // SAFETY: this runs once, and SysTick's counter can always be read.
    let tracer = unsafe { AGENT.start(config) }.unwrap();
    READINGS.create(tracer, 1, "readings");
    PEEKS.create(tracer, 2, "peek");
    board::start_tick();

    let mut average = 0;
    loop {
        while let Some(reading) = READINGS.receive(tracer) {
            average += (i32::from(reading.level) - average) / 8;
        }
        while let Some(Peek { address }) = PEEKS.receive(tracer) {
            core::hint::black_box((average, peek(address)));
        }
        cortex_m::asm::wfi();
    }
}

#[inline(never)]
fn peek(address: u32) -> u32 {
    let word;
    // SAFETY: a load changes no memory. Rust's own would assume that the address is aligned.
    unsafe { core::arch::asm!("ldr {}, [{}]", out(reg) word, in(reg) address) };
    word
}

/// The timer's is the only interrupt that is enabled.
#[exception]
unsafe fn DefaultHandler(_: i16) {
    let (ticks, Some(tracer)) = (board::take_tick(), Tracer::current()) else { return };
    if ticks % u32::from(TICKS_PER_READING) == 0 {
        let number = (ticks / u32::from(TICKS_PER_READING)) as u16;
        let level = ((number % 256) as i16 - 128).abs();
        _ = READINGS.send(tracer, Reading { number, level }, false);
    }
    tracer.tick(|channel, bytes| match channel {
        _ if READINGS.is(channel) => READINGS.inject(tracer, bytes),
        _ if PEEKS.is(channel) => PEEKS.inject(tracer, bytes),
        _ => Err(Refusal::NoChannel),
    });
}

#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    if let Some(tracer) = Tracer::current() {
        tracer.panic(info);
    }
    board::stop()
}

#[exception]
unsafe fn HardFault(frame: &ExceptionFrame) -> ! {
    if let Some(tracer) = Tracer::current() {
        // SAFETY: this is the frame that the core stacked, in its handler.
        unsafe { tracer.fault(core::ptr::from_ref(frame).cast()) };
    }
    board::stop()
}

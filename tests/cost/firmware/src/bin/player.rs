//! Drives the agent's public API as a script from the host says.
#![no_std]
#![no_main]
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cortex_m_semihosting::hio::{self, HostStream};
use ipcscope_agent::{Agent, Class, Id, Layout, Name, Object, Point, Spec, Tracer};
use ipcscope_cost_firmware::script::{self, Action, OBJECTS, POINTS, Verb};
use ipcscope_cost_firmware::{board, reader};
use ipcscope_wire::tables;

type Memory = Agent<1, 1024, POINTS, OBJECTS>;
const LAYOUT: Layout = Memory::LAYOUT;
const KEYS: usize = 2 * POINTS;
const POOL: Id = Id::unnamed(Class::Pool, 1);
const NAME: Name<'_> = Name::Copied("a name that is longer than its entry");

ipcscope_agent::agent!(static AGENT: Memory);

static mut INTERRUPT_POINT: Option<Point> = None;

struct Player {
    output: HostStream,
    ticks: u32,
    clock_mask: u32,
    channels: [Id; KEYS],
    points: [Option<Point>; KEYS],
}

impl Player {
    fn play(&mut self, Action(verb, key, a, b): Action) {
        let (channel, point) = (&mut self.channels[key as usize], &mut self.points[key as usize]);
        let tracer = || Tracer::current().unwrap();
        // SAFETY: the agent has an up-channel and a down-channel.
        let (up, down) = unsafe { (reader::channel(&AGENT, 0), reader::channel(&AGENT, 1)) };
        match verb {
            Verb::Start => {
                self.points = [None; KEYS];
                self.clock_mask = u32::MAX >> (32 - b);
                self.wait(0);
                // SAFETY: as after a reset, no handle from before is used again.
                unsafe { AGENT.start(board::config(a, b as u8)) };
            }
            Verb::Wait => self.wait(a),
            Verb::Lease => word(LAYOUT.lease).store(a, Relaxed),
            Verb::Drain => {
                let (mut read, write) = (up.read.load(Relaxed), up.write.load(Relaxed));
                if write < read {
                    self.dump(LAYOUT.ring.offset + read, LAYOUT.ring.len - read);
                    read = 0;
                }
                self.dump(LAYOUT.ring.offset + read, write - read);
                up.read.store(write, Relaxed);
            }
            Verb::Tick => tracer().tick(|_, _| Ok(())),
            Verb::Spell => word(LAYOUT.commands.offset + 4 * a).store(b, Relaxed),
            Verb::Command => {
                down.read.store(0, Relaxed);
                down.write.store(LAYOUT.commands.len - 4, Relaxed);
            }
            Verb::Create => *channel = tracer().create(Object::channel(key, NAME, 8, 64)),
            Verb::Delete => tracer().delete(*channel),
            Verb::Open => {
                let spec = Spec::put(*channel).descriptors(POOL, a as u16);
                *point = Some(tracer().point(if b == 0 { spec } else { spec.lengths(b as u16) }));
            }
            Verb::OpenNumbered => {
                let spec = Spec::put(*channel).numbered().background().capture(a as u16);
                *point = Some(tracer().point(spec));
            }
            Verb::Filter => tracer().filter(*channel, a == 1),
            Verb::Show => point.unwrap().capture_value(&a),
            Verb::Record => point.unwrap().record(a, b),
            Verb::RecordNumbered => {
                point.unwrap().mark_injected();
                point.unwrap().capture(&[0xa5; 80]);
                point.unwrap().record_numbered(a, 0, 0);
            }
            Verb::Retract => point.unwrap().retract(),
            Verb::Block => {
                let wait = tracer().point(Spec::wait(*channel));
                wait.begin_wait();
                tracer().point(Spec::notify(*channel)).notify();
                wait.end_wait();
            }
            // SAFETY: nothing else uses SysTick, whose handler is not running as its point is set.
            Verb::Interrupt => unsafe {
                let timer = &*cortex_m::peripheral::SYST::PTR;
                timer.csr.write(0);
                if a != 0 {
                    (&raw mut INTERRUPT_POINT).write_volatile(*point);
                    timer.rvr.write(a);
                    timer.csr.write(0b111);
                }
            },
            // SAFETY: the frame is readable, and so are the fault registers outside a handler.
            Verb::Fault => unsafe { tracer().fault(&[0; 8]) },
            Verb::End => {
                for index in 0..LAYOUT.points.len {
                    let entry = LAYOUT.points.offset + index * LAYOUT.points.stride;
                    self.dump(entry, size_of::<tables::Point>() as u32);
                }
                self.dump(LAYOUT.status + core::mem::offset_of!(tables::Status, events) as u32, 4);
                board::exit(true)
            }
        }
    }

    fn wait(&mut self, ticks: u32) {
        self.ticks = self.ticks.wrapping_add(ticks);
        let reading = if cfg!(feature = "count-down") { !self.ticks } else { self.ticks };
        board::CLOCK.store(reading & self.clock_mask, Relaxed);
    }

    fn dump(&mut self, offset: u32, len: u32) {
        let start = reader::part(&AGENT, &LAYOUT, offset);
        // SAFETY: inside the agent's memory, which the emulator zeroed and which is now at rest.
        self.output.write_all(unsafe { core::slice::from_raw_parts(start, len as usize) }).unwrap();
    }
}

fn word(offset: u32) -> &'static AtomicU32 {
    // SAFETY: a word of the agent's memory that is the host's to write.
    unsafe { &*reader::part(&AGENT, &LAYOUT, offset) }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    if cfg!(not(target_has_atomic = "32")) {
        board::forbid_unaligned();
    }
    let mut player = Player {
        output: hio::hstdout().unwrap(),
        ticks: 0,
        clock_mask: 0,
        channels: core::array::from_fn(|key| Id::unnamed(Class::Channel, key as u32)),
        points: [None; KEYS],
    };
    let mut next = script::ADDRESS as *const [u32; 4];
    loop {
        // SAFETY: the emulator loaded a script there, whose last action exits.
        player.play(bytemuck::checked::cast(unsafe { next.read() }));
        next = next.wrapping_add(1);
    }
}

#[cortex_m_rt::exception]
fn SysTick() {
    static mut NUMBER: u32 = 0;
    // SAFETY: written only while SysTick is stopped.
    unsafe { (&raw const INTERRUPT_POINT).read_volatile() }.unwrap().record(0, *NUMBER & 0xff);
    *NUMBER += 1;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    board::panicked()
}

#[cortex_m_rt::exception]
unsafe fn HardFault(_: &cortex_m_rt::ExceptionFrame) -> ! {
    board::exit(false)
}

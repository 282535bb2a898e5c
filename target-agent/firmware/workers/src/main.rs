//! Four RISC-V harts count primes: one hands out ranges of numbers, and three work on them.
//!
//! Each worker has a port to the boss, of its own name.
//!
//! | Message | From | Words |
//! |---|---|---|
//! | An ask | A worker that is free | How many ranges it has done |
//! | Its answer | The boss | The first number of a range, and the one after its last |
//! | A tell | That worker | The same two, and how many primes lie between |
//!
//! The static `PRIMES` is there to be watched from the debugger.
#![no_std]
#![no_main]

use core::convert::Infallible;
use core::sync::atomic::{AtomicU32, Ordering};
use core::time::Duration;

use ipcscope_runtime::{Error, Incoming};
use virt::ipc::{Port, Runtime};

ipcscope_agent::agent!(static AGENT: ipcscope_agent::Agent<4, { 64 * 1024 }, 64>);

const WORKERS: [&str; 3] = ["worker1", "worker2", "worker3"];
const RANGE: u32 = 100;
/// Where the ranges start over, so that they take no longer and longer.
const LIMIT: u32 = 20_000;

/// How many have been found, over all the passes.
static PRIMES: AtomicU32 = AtomicU32::new(0);

#[virt::entry]
fn main() -> ! {
    virt::start(&AGENT, "boss");
    let runtime = virt::ipc::init(&[]);
    let ports = WORKERS.map(|name| runtime.serve_port(name).expect("the board has four ports"));
    for (name, rest_ticks) in WORKERS.into_iter().zip([7, 11, 17]) {
        virt::spawn(move || {
            virt::start(&AGENT, name);
            let Err(error) = work(runtime, name, rest_ticks);
            panic!("{name} has lost its boss: {error}");
        });
    }
    let Err(error) = hand_out(runtime, ports);
    panic!("the boss has lost a worker: {error}");
}

fn hand_out(runtime: Runtime, mut ports: [Port; WORKERS.len()]) -> Result<Infallible, Error> {
    let mut next = 0;
    loop {
        runtime.sleep_until(|| ports.iter().any(Port::is_ready));
        for port in &mut ports {
            match port.try_receive()? {
                Some(Incoming::Ask(ask)) => {
                    port.answer(ask, [next, next + RANGE, 0])?;
                    next = (next + RANGE) % LIMIT;
                }
                Some(Incoming::Tell { words: [_, _, primes], .. }) => {
                    PRIMES.fetch_add(primes, Ordering::Relaxed);
                }
                None => {}
            }
        }
    }
}

/// Each rests for a different time after a range, so that they take different shares.
fn work(runtime: Runtime, name: &str, rest_ticks: u32) -> Result<Infallible, Error> {
    let mut boss = runtime.open_port(name, Duration::MAX)?;
    let mut done = 0_u32;
    loop {
        let [first, end, _] = boss.ask([done, 0, 0], Duration::MAX)?;
        let primes = (first..end).filter(|&number| is_prime(number)).count();
        boss.tell([first, end, primes as u32])?;
        done = done.wrapping_add(1);
        virt::time::sleep_ticks(rest_ticks);
    }
}

#[inline(never)]
fn is_prime(number: u32) -> bool {
    number >= 2 && (2..=number.isqrt()).all(|divisor| !number.is_multiple_of(divisor))
}

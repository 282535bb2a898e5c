//! A message through each adapter and through its original, a task's poll, and an interrupt.
//!
//! One core plays both ends. embassy's lock only masks interrupts.
#![no_std]
#![no_main]
#![allow(unsafe_code)]

#[path = "../exchange.rs"]
mod exchange;

use core::hint::black_box;
use core::task::Poll;

use embassy_executor::raw::Executor;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex as Lock;
use exchange::{exchange, host};
use ipcscope_cost_firmware::board;
use ipcscope_cost_firmware::workload::{SHORT_GAP, measure};

/// Measures one of each container, whose names all end in `$form`.
macro_rules! containers {
    ($host:expr, $form:literal, $channel:expr, $signal:expr, $pipe:expr, $queue:expr) => {{
        let channel = $channel;
        let channel = black_box(&channel);
        let send = |&[word]: &[u32; 1]| assert!(channel.try_send(word).is_ok());
        exchange($host, concat!("channel", $form), send, || _ = black_box(channel.try_receive()));

        let signal = $signal;
        let signal = black_box(&signal);
        let send = |&[word]: &[u32; 1]| signal.signal(word);
        exchange($host, concat!("signal", $form), send, || _ = black_box(signal.try_take()));

        let (pipe, mut buffer) = ($pipe, [0; 16]);
        let pipe = black_box(&pipe);
        let send = |words: &[u32; 4]| assert!(pipe.try_write(bytemuck::bytes_of(words)) == Ok(16));
        let receive = || _ = black_box(pipe.try_read(black_box(&mut buffer)));
        exchange($host, concat!("pipe", $form), send, receive);

        let mut queue = $queue;
        let (mut producer, mut consumer) = black_box(&mut queue).split();
        let send = |&[word]: &[u32; 1]| assert!(producer.enqueue(word).is_ok());
        exchange($host, concat!("spsc", $form), send, || _ = black_box(consumer.dequeue()));
    }};
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let host = &mut host();
    containers!(
        host,
        "-original",
        embassy_sync::channel::Channel::<Lock, u32, 8>::new(),
        embassy_sync::signal::Signal::<Lock, u32>::new(),
        embassy_sync::pipe::Pipe::<Lock, 64>::new(),
        heapless::spsc::Queue::<u32, 8>::new()
    );
    containers!(
        host,
        "",
        ipcscope_embassy::Channel::<Lock, u32, 8>::named("channel"),
        ipcscope_embassy::Signal::<Lock, u32>::named("signal"),
        ipcscope_embassy::Pipe::<Lock, 64>::named("pipe"),
        ipcscope_heapless::spsc::Queue::<u32, 8>::named("spsc")
    );

    let executor = Executor::new(core::ptr::null_mut());
    let executor = &*cortex_m::singleton!(: Executor = executor).unwrap();
    executor.spawner().spawn(restless().unwrap());
    // SAFETY: nothing else polls it.
    measure("poll", host, SHORT_GAP, |_, _, _| unsafe { executor.poll() });
    measure("interrupt-original", host, SHORT_GAP, |_, _, _| plain_handler());
    measure("interrupt", host, SHORT_GAP, |_, _, _| traced_handler());
    board::exit(true)
}

/// Each of its polls has a wake, a run and the core's sleep.
#[embassy_executor::task]
async fn restless() {
    core::future::poll_fn(|context| {
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}

#[unsafe(export_name = "__pender")]
fn pend(_: *mut ()) {}

#[inline(never)]
fn plain_handler() {
    black_box(());
}

#[inline(never)]
fn traced_handler() {
    ipcscope_agent::trace_interrupt!("handler");
    black_box(());
}

//! Each traced type does just what the original does.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Wake, Waker};

use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex as Lock;
use embedded_io_async::{BufRead, Read, Write};

#[derive(Default)]
struct Task(AtomicUsize);

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

/// Has two tasks take a long run of steps at random, on the traced crate and on the original. Each
/// step's result must match, and so must how often each task has been woken. Every future is polled
/// once and dropped, so those that are pending are cancelled.
macro_rules! compare {
    ($sync:ident, $cx:ident, $number:ident, { $($setup:tt)* } [$($step:expr,)*]) => {
        let [traced, original] = [
            compare!(@ipcscope_embassy as $sync, $cx, $number, { $($setup)* } [$($step,)*]),
            compare!(@embassy_sync as $sync, $cx, $number, { $($setup)* } [$($step,)*]),
        ];
        for (step, (traced, original)) in traced.into_iter().zip(original).enumerate() {
            assert_eq!(traced, original, "at step {step}");
        }
    };
    (@$from:ident as $sync:ident, $cx:ident, $number:ident, { $($setup:tt)* } [$($step:expr,)*]) => {{
        use $from as $sync;
        $($setup)*
        let tasks: [Arc<Task>; 2] = Default::default();
        let wakers = tasks.clone().map(Waker::from);
        let (steps, mut random) = ([$(stringify!($step)),*], 1_u32);
        Vec::from_iter((0..5000_usize).map(|$number| {
            random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let $cx = &mut Context::from_waker(&wakers[(random >> 31) as usize]);
            let (chosen, mut result) = (steps[(random >> 16) as usize % steps.len()], None);
            $(if chosen == stringify!($step) && result.is_none() {
                result = Some(format!("{:?}", $step));
            })*
            (chosen, result, tasks.each_ref().map(|task| task.0.load(Ordering::Relaxed)))
        }))
    }};
}

fn text(number: usize) -> &'static [u8] {
    &b"abcdefghi"[number % 10..]
}

#[test]
fn a_channel_matches() {
    compare!(sync, cx, number, {
        let channel = sync::channel::Channel::<Lock, usize, 2>::new();
        let (tx, rx) = (channel.sender(), channel.receiver());
        let (any_tx, any_rx) = (sync::channel::SendDynamicSender::from(tx), channel.dyn_receiver());
    } [
        pin!(tx.send(number)).poll(cx),
        pin!(channel.send(number)).poll(cx),
        pin!(any_tx.send(number)).poll(cx),
        tx.try_send(number),
        any_tx.try_send(number),
        futures_sink::Sink::start_send(pin!(tx), number),
        tx.poll_ready_to_send(cx),
        pin!(rx.receive()).poll(cx),
        pin!(any_rx.receive()).poll(cx),
        pin!(rx.ready_to_receive()).poll(cx),
        futures_core::Stream::poll_next(pin!(rx), cx),
        any_rx.try_receive(),
        any_rx.try_peek(),
        rx.poll_ready_to_receive(cx),
        rx.clear(),
        (tx.len(), tx.free_capacity(), tx.capacity(), rx.is_empty(), rx.is_full()),
    ]);
}

#[test]
fn a_signal_matches() {
    compare!(sync, cx, number, {
        let signal = sync::signal::Signal::<Lock, String>::default();
    } [
        signal.signal(number.to_string()),
        futures_sink::Sink::start_send(pin!(&signal), String::new()),
        pin!(signal.wait()).poll(cx),
        futures_core::Stream::poll_next(pin!(&signal), cx),
        signal.try_take(),
        signal.reset(),
        signal.signaled(),
    ]);
}

#[test]
fn a_pipe_matches() {
    compare!(sync, cx, number, {
        let (pipe, mut buf) = (sync::pipe::Pipe::<Lock, 13>::new(), [0; 6]);
    } [
        pin!(pipe.write(text(number))).poll(cx),
        pin!(pipe.write_all(text(number))).poll(cx),
        pin!(Write::write(&mut &pipe, text(number))).poll(cx),
        pipe.try_write(text(number)),
        pipe.try_write_all(text(number)),
        pin!(pipe.read(&mut buf[..number % 7])).poll(cx),
        pin!(Read::read(&mut &pipe, &mut buf)).poll(cx),
        (pipe.try_read(&mut buf[..number % 7]), buf),
        pin!(pipe.wait_full()).poll(cx),
        pipe.clear(),
        (pipe.len(), pipe.free_capacity(), pipe.capacity(), pipe.is_empty(), pipe.is_full()),
    ]);
}

#[test]
fn a_split_pipe_matches() {
    compare!(sync, cx, number, {
        let (mut pipe, mut buf) = (sync::pipe::Pipe::<Lock, 13>::new(), [0; 6]);
        let (mut reader, mut writer) = pipe.split();
        let any_writer = sync::pipe::DynamicWriter::from(writer);
    } [
        pin!(any_writer.write(text(number))).poll(cx),
        pin!(Write::write_all(&mut writer, text(number))).poll(cx),
        any_writer.try_write(text(number)),
        pin!(reader.read(&mut buf)).poll(cx),
        (reader.try_read(&mut buf[..number % 7]), buf),
        pin!(BufRead::fill_buf(&mut reader)).poll(cx),
        reader.try_fill_buf().map(<[u8]>::len).map(|len| reader.consume(len.div_ceil(2))),
    ]);
}

#[test]
fn futures_can_be_sent_as_the_originals_can() {
    fn send(_: impl Send) {}
    let channel = ipcscope_embassy::Channel::<Lock, u32, 1>::named("jobs");
    let signal = ipcscope_embassy::Signal::<Lock, u32>::named("level");
    let pipe = ipcscope_embassy::Pipe::<Lock, 1>::named("text");
    send((channel.send(0), channel.receive(), channel.ready_to_receive(), signal.wait()));
    send((pipe.write_all(&[]), pipe.read(&mut []), pipe.wait_full()));
}

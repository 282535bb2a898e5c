//! Uses each queue in many ways. It is only built and measured.

use core::future::poll_fn;
use core::hint::black_box;
use core::pin::{Pin, pin};

use an521 as _;
use embedded_io_async::{BufRead, Read, Write};
use futures_core::Stream;

use crate::spsc::{Consumer, Queue, QueueView};
use crate::sync::blocking_mutex::raw::CriticalSectionRawMutex as Lock;
use crate::sync::channel::{Channel, DynamicReceiver, SendDynamicSender, Sender};
use crate::sync::pipe::{DynamicWriter, Pipe};
use crate::sync::signal::Signal;

static JOBS: Channel<Lock, [u16; 3], 4> = make!(Channel, "jobs");
static SENDER: Sender<'static, Lock, [u16; 3], 4> = JOBS.sender();
static LEVEL: Signal<Lock, u32> = make!(Signal, "level");
static TEXT: Pipe<Lock, 32> = make!(Pipe, "text");

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut queue: Queue<u8, 8> = make!(Queue, "bytes");
    loop {
        spsc(black_box(&mut queue));
        run(channel(JOBS.dyn_receiver()));
        run(signal());
        run(pipe());
        run(split_pipe());
    }
}

/// As in an executor, each task is a function of its own.
#[inline(never)]
fn run(task: impl Future) {
    embassy_futures::block_on(black_box(pin!(task)));
}

async fn channel(receiver: DynamicReceiver<'_, [u16; 3]>) {
    SENDER.send(black_box([1, 2, 3])).await;
    SendDynamicSender::from(SENDER).send(JOBS.receive().await).await;
    JOBS.ready_to_receive().await;
    black_box((JOBS.try_peek().ok(), JOBS.try_send(receiver.receive().await).ok(), JOBS.len()));
    black_box(poll_fn(|cx| Pin::new(&mut JOBS.receiver()).poll_next(cx)).await);
    JOBS.clear();
}

async fn signal() {
    LEVEL.signal(LEVEL.wait().await + 1);
    black_box((LEVEL.try_take(), LEVEL.signaled()));
    LEVEL.reset();
}

async fn pipe() {
    let mut bytes = [0; 8];
    let len = TEXT.read(&mut bytes).await;
    TEXT.write_all(&bytes[..len]).await;
    black_box(Read::read_exact(&mut &TEXT, &mut bytes).await.ok());
    black_box(Write::write(&mut &TEXT, &bytes).await.ok());
    black_box((TEXT.try_write(&bytes).ok(), TEXT.try_read(&mut bytes).ok(), TEXT.capacity()));
    TEXT.wait_full().await;
}

async fn split_pipe() {
    let mut pipe: Pipe<Lock, 16> = const { make!(Pipe, "own") };
    let (mut reader, writer) = pipe.split();
    DynamicWriter::from(writer).write(black_box(b"abc")).await;
    let len = BufRead::fill_buf(&mut reader).await.map_or(0, <[u8]>::len);
    reader.consume(len);
}

#[inline(never)]
fn spsc(queue: &mut QueueView<u8>) {
    black_box((queue.enqueue(black_box(1)).ok(), queue.iter().max(), queue.len()));
    black_box(queue.dequeue());
    let (mut producer, mut consumer): (_, Consumer<'_, u8>) = queue.split();
    black_box((producer.ready(), producer.enqueue(black_box(2)).ok()));
    black_box((consumer.peek().copied(), consumer.dequeue()));
}

//! The traced channel does just what the original does.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Wake, Waker};

use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;

type Original = embassy_sync::channel::Channel<CriticalSectionRawMutex, u32, 2>;
type Traced = ipcscope_embassy::Channel<CriticalSectionRawMutex, u32, 2>;

const OPERATIONS: u32 = 12;

#[derive(Default)]
struct Task(AtomicUsize);

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

/// The result of each step of a long, mixed run by two tasks, and how often each has been woken.
/// Every future is polled once and dropped, so those that are pending are cancelled.
macro_rules! transcript {
    ($channel:expr) => {{
        let channel = $channel;
        let (tx, rx) = (channel.sender(), channel.receiver());
        let tasks: [Arc<Task>; 2] = Default::default();
        let wakers = tasks.clone().map(Waker::from);
        let mut random = 1_u32;
        Vec::from_iter((0..5000).map(|message| {
            random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let cx = &mut Context::from_waker(&wakers[(random >> 31) as usize]);
            let result = match (random >> 16) % OPERATIONS {
                0..=2 => format!("{:?}", pin!(tx.send(message)).poll(cx)),
                3 => format!("{:?}", tx.try_send(message)),
                4 => format!("{:?}", tx.poll_ready_to_send(cx)),
                5 => format!("{:?}", pin!(rx.receive()).poll(cx)),
                6 => format!("{:?}", pin!(rx.ready_to_receive()).poll(cx)),
                7 => format!("{:?}", rx.try_receive()),
                8 => format!("{:?}", rx.try_peek()),
                9 => format!("{:?}", rx.poll_receive(cx)),
                10 => format!("{:?}", rx.poll_ready_to_receive(cx)),
                _ => format!("{:?}", rx.clear()),
            };
            let sizes = (tx.len(), tx.free_capacity(), tx.capacity(), rx.is_empty(), rx.is_full());
            (result, sizes, tasks.each_ref().map(|task| task.0.load(Ordering::Relaxed)))
        }))
    }};
}

#[test]
fn results_and_wake_ups_match_the_original() {
    let steps = transcript!(Traced::named("jobs")).into_iter().zip(transcript!(Original::new()));
    for (step, (traced, original)) in steps.enumerate() {
        assert_eq!(traced, original, "at step {step}");
    }
}

#[test]
fn only_tracing_adds_to_its_size() {
    fn sent<T: Send>(value: T) -> usize {
        size_of_val(&value)
    }
    let (traced, original) = (Traced::new(), Original::new());
    let sizes = [
        (size_of::<Traced>(), size_of::<Original>()),
        (sent(traced.send(0)), sent(original.send(0))),
        (sent(traced.receive()), sent(original.receive())),
    ];
    for (traced, original) in sizes {
        assert_eq!(traced != original, ipcscope_agent::ENABLED);
    }
}

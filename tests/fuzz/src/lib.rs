//! A seeded, mutating fuzzer. A target is an ordinary test in a module called `fuzz`, which spoils
//! a sound input and feeds it to a parser. The tests' build has overflow checks, so it needs no other.

pub mod mutate;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::{Duration, Instant};

pub use fastrand::Rng;

/// Far longer than any case takes on a busy machine.
const PATIENCE: Duration = Duration::from_secs(120);

/// Runs `case` with `count` seeds, and names those with which it panics or hangs.
///
/// `cargo xtask fuzz` sets `FUZZ_SEED`, the first seed, and `FUZZ_SECONDS`, which replaces `count`.
pub fn run(count: u64, case: impl Fn(&mut Rng) + Send + 'static) {
    let variable = |name| std::env::var(name).ok().map(|it| it.parse::<u64>().expect(name));
    let (first, seconds) = (variable("FUZZ_SEED").unwrap_or(0), variable("FUZZ_SECONDS"));
    let (began, (send, results)) = (Instant::now(), mpsc::channel());
    let goes_on = move |seed: &u64| match seconds {
        Some(seconds) => *seed == first || began.elapsed().as_secs() < seconds,
        None => *seed < first + count,
    };
    // One that hangs is left behind.
    std::thread::spawn(move || {
        for seed in (first..).take_while(goes_on) {
            let result = catch_unwind(AssertUnwindSafe(|| case(&mut Rng::with_seed(seed))));
            if result.is_err() {
                println!("That was seed {seed}.");
            }
            _ = send.send(result.is_ok());
        }
    });
    let (mut seed, mut failed) = (first, Vec::new());
    loop {
        match results.recv_timeout(PATIENCE) {
            Ok(has_passed) => failed.extend((!has_passed).then_some(seed)),
            Err(mpsc::RecvTimeoutError::Timeout) => panic!("seed {seed} hangs"),
            Err(mpsc::RecvTimeoutError::Disconnected) => break,
        }
        seed += 1;
    }
    println!("{}: {} runs", std::thread::current().name().unwrap_or_default(), seed - first);
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
}

/// One of `items`.
pub fn pick<'a, T>(rng: &mut Rng, items: &'a [T]) -> &'a T {
    &items[rng.usize(..items.len())]
}

/// Checks that nothing in `text` can steer a terminal.
#[track_caller]
pub fn assert_text(text: &str) {
    let steers = |it: char| it.is_control() && it != '\n' || it == '\u{202e}';
    let line = text.lines().find(|line| line.contains(steers));
    assert!(line.is_none(), "not plain text: {line:?}");
}

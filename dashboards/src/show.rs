//! The loop that reads keys, catches up with the scene and draws.

use std::io;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crossterm::event::{self, Event};

use crate::moment::Change;
use crate::terminal::Screen;
use crate::{Dashboard, Effect, Preferences, Request, Scene};

/// The least time between frames.
const FRAME: Duration = Duration::from_millis(25);
/// How long a frame waits for the moment to catch up with the cursor, so that both move at once.
const GRACE: Duration = Duration::from_millis(15);
/// How soon an answer is noticed, and how soon anything else is.
const NAPS: (Duration, Duration) = (Duration::from_millis(2), Duration::from_millis(50));
/// How often figures change while there is traffic. Any faster, and they cannot be read.
const BUSY_REFRESH: Duration = Duration::from_millis(100);
/// How often they change while only the clock does.
const QUIET_REFRESH: Duration = Duration::from_millis(500);

/// Shows `scene` until the user quits or `is_over` says so. The terminal is restored either way,
/// and also on a panic in any thread, after which this returns an error.
pub fn show(
    scene: &Mutex<Scene>,
    preferences: Preferences,
    mut request: impl FnMut(Request),
    is_over: impl Fn() -> bool,
) -> io::Result<()> {
    let lock = || scene.lock().unwrap_or_else(PoisonError::into_inner);
    let mut dashboard = Dashboard::with(&lock(), preferences);
    let mut screen = Screen::take()?;
    let (mut observed, mut advanced, mut drawn) = (Instant::now(), Instant::now(), Instant::now());
    let mut stale_since = Some(drawn);
    while !is_over() {
        screen.check()?;
        let mut has_changed =
            observed.elapsed() >= BUSY_REFRESH && catch_up(&mut dashboard, &lock(), &mut observed);
        if advanced.elapsed() >= NAPS.1 {
            has_changed |=
                dashboard.advance(std::mem::replace(&mut advanced, Instant::now()).elapsed());
        }
        has_changed |= dashboard.collect();
        // A long job's progress is shown as it goes.
        if has_changed || dashboard.is_waiting() && drawn.elapsed() >= BUSY_REFRESH {
            stale_since.get_or_insert_with(Instant::now);
        }
        start_jobs(&mut dashboard)?;
        let is_ready = |since: &mut Instant| {
            drawn.elapsed() >= FRAME && (!dashboard.is_seeking() || since.elapsed() >= GRACE)
        };
        if stale_since.take_if(is_ready).is_some() {
            drawn = Instant::now();
            screen.take_mouse(!dashboard.preferences.ignores_mouse)?;
            screen.draw(&dashboard)?;
            dashboard.cases.end_frame();
            start_jobs(&mut dashboard)?;
        }
        let mut nap = if stale_since.is_some() || dashboard.is_waiting() { NAPS.0 } else { NAPS.1 };
        let due = Instant::now() + nap + FRAME;
        while Instant::now() < due && has_input_within(std::mem::take(&mut nap))? {
            stale_since.get_or_insert_with(Instant::now);
            let effects = match event::read()? {
                Event::Key(key) if !key.is_release() => Vec::from_iter(dashboard.press(key)),
                Event::Mouse(mouse) => Vec::from_iter(dashboard.point(mouse, Instant::now())),
                Event::Paste(text) => dashboard.paste(&text),
                _ => Vec::new(),
            };
            for effect in effects {
                let asked = match effect {
                    Effect::Request(asked) => asked,
                    Effect::Copy(text) => {
                        screen.copy(&text)?;
                        continue;
                    }
                    Effect::Quit => return Ok(()),
                };
                if !matches!(asked, Request::Type(_)) {
                    // Its result may read the same as the last one's, and must still be news.
                    lock().notice = None;
                }
                request(asked);
            }
        }
    }
    Ok(())
}

fn start_jobs(dashboard: &mut Dashboard) -> io::Result<()> {
    dashboard
        .jobs()
        .into_iter()
        .try_for_each(|job| std::thread::Builder::new().spawn(job).map(drop))
}

fn has_input_within(time: Duration) -> io::Result<bool> {
    // crossterm sleeps for whole milliseconds and spins through the rest, so leave it almost none.
    event::poll(Duration::from_millis(time.as_millis() as u64) + Duration::from_micros(20))
}

/// Copies the scene if it has changed enough since it was last `observed`, and says whether it did.
fn catch_up(dashboard: &mut Dashboard, scene: &Scene, observed: &mut Instant) -> bool {
    let is_due = match dashboard.change(scene) {
        Change::Events => observed.elapsed() >= BUSY_REFRESH,
        Change::Time => observed.elapsed() >= QUIET_REFRESH,
        Change::None => false,
    };
    if is_due {
        *observed = Instant::now();
        dashboard.observe(scene);
    }
    is_due
}

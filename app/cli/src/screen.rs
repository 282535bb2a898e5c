//! The terminal interface, or its absence.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::ScopedJoinHandle;

use anyhow::{Context, Result};
use ipcscope_dashboards::{Preferences, Request, Scene};
use ipcscope_export::Report;

use crate::cut::Saves;
use crate::output::emit_if_read;
use crate::stop::Stop;

/// Whether there is a terminal to draw on and read keys from.
pub fn is_available() -> bool {
    io::stdout().is_terminal() && io::stdin().is_terminal()
}

/// Shows `scene` while another thread runs `feed`, until the user quits or `feed` returns.
///
/// It saves ranges itself, though never over the files `in_use`, and waits for that to end.
pub fn show_while(
    scene: &Mutex<Scene>,
    preferences: Preferences,
    in_use: &[PathBuf],
    stop: &Stop,
    mut request: impl FnMut(Request),
    feed: impl FnOnce() -> Result<()> + Send,
) -> Result<()> {
    std::thread::scope(|scope| {
        let feeder = scope.spawn(|| {
            let _stop = stop.when_dropped();
            feed()
        });
        let mut saves = Saves::new(scope, scene, in_use);
        let request = |asked| match asked {
            Request::Save { from_ns, to_ns, path, force } => {
                saves.begin(from_ns..=to_ns, path, force)
            }
            asked => request(asked),
        };
        let shown = {
            let _stop = stop.when_dropped();
            ipcscope_dashboards::show(scene, preferences, request, || stop.is_set())
        };
        let fed = join(feeder);
        saves.finish().and(fed)?;
        shown.context("the terminal failed")
    })
}

/// Passes its panic on.
pub fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// A panic while it was held ends the program anyway.
pub fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Prints what a scene shows.
pub fn print_report(scene: &Scene) -> Result<()> {
    emit_if_read(Report::new(&scene.manifest, scene.state(), scene.is_truncated).to_string())
}

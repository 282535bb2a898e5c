//! The terminal interface, or its absence.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use ipcscope_dashboards::{Preferences, Request, Scene};
use ipcscope_export::Report;

use crate::output::emit;
use crate::stop::Stop;

/// Whether there is a terminal to draw on and read keys from.
pub fn is_available() -> bool {
    io::stdout().is_terminal() && io::stdin().is_terminal()
}

/// Shows `scene` while another thread runs `feed`, until the user quits or `feed` returns.
pub fn show_while(
    scene: &Mutex<Scene>,
    preferences: Preferences,
    stop: &Stop,
    request: impl FnMut(Request),
    feed: impl FnOnce() -> Result<()> + Send,
) -> Result<()> {
    std::thread::scope(|scope| {
        let feeder = scope.spawn(|| {
            let _stop = stop.when_dropped();
            feed()
        });
        let shown = {
            let _stop = stop.when_dropped();
            ipcscope_dashboards::show(scene, preferences, request, || stop.is_set())
        };
        feeder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        shown.context("the terminal failed")
    })
}

/// A panic while it was held ends the program anyway.
pub fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Prints what a scene shows.
pub fn print_report(scene: &Scene) -> Result<()> {
    emit(Report::new(&scene.manifest, scene.state(), scene.is_truncated).to_string())
}

//! The terminal interface, or its absence.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::ScopedJoinHandle;

use anyhow::{Context, Result};
use ipcscope_dashboards::{Notice, Preferences, Request, Scene};
use ipcscope_export::Report;
use ipcscope_model::printable;

use crate::cut::save_history;
use crate::output::{emit, tell};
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
        // The latest, and those that were under way then.
        let mut saves: Vec<ScopedJoinHandle<Notice>> = Vec::new();
        let request = |asked| match asked {
            Request::Save { from_ns, to_ns, path, force } => {
                let Some(history) = lock(scene).history.clone() else { return };
                notify(scene, Ok(format!("Saving {}…", path.display())));
                saves.retain(|save| !save.is_finished());
                saves.push(scope.spawn(move || {
                    let saved = save_history(&history, from_ns..=to_ns, &path, force, in_use);
                    notify(scene, saved.map(|saved| saved.to_string()))
                }));
            }
            asked => request(asked),
        };
        let shown = {
            let _stop = stop.when_dropped();
            ipcscope_dashboards::show(scene, preferences, request, || stop.is_set())
        };
        let fed = join(feeder);
        // The screen may have gone before it could show how they ended.
        for save in saves {
            if !save.is_finished() {
                tell("Saving…");
            }
            let Notice { text, is_error } = join(save);
            tell(if is_error { format!("The range was not saved: {text}") } else { text });
        }
        fed?;
        shown.context("the terminal failed")
    })
}

fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn notify(scene: &Mutex<Scene>, result: Result<String>) -> Notice {
    let is_error = result.is_err();
    let text = printable(&result.unwrap_or_else(|error| format!("{error:#}")));
    lock(scene).notice.insert(Notice { text, is_error }).clone()
}

/// A panic while it was held ends the program anyway.
pub fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Prints what a scene shows.
pub fn print_report(scene: &Scene) -> Result<()> {
    emit(Report::new(&scene.manifest, scene.state(), scene.is_truncated).to_string())
}

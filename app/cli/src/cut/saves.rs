//! `:save`: ranges of the history that the interface shows, each saved on a thread of its own.

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{Scope, ScopedJoinHandle};

use anyhow::{Result, ensure};
use ipcscope_dashboards::{Notice, Scene};
use ipcscope_model::printable;

use super::{INTERRUPTED, save};
use crate::output::{Destination, Progress, tell};
use crate::screen::{join, lock};
use crate::stop::Stop;

pub struct Saves<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    scene: &'env Mutex<Scene>,
    /// Files that must not be replaced.
    in_use: &'env [PathBuf],
    /// The latest, and those that were under way then.
    threads: Vec<ScopedJoinHandle<'scope, Notice>>,
    /// Set once the screen has gone. A signal then abandons them.
    afterwards: Arc<OnceLock<Stop>>,
}

impl<'scope, 'env> Saves<'scope, 'env> {
    pub fn new(
        scope: &'scope Scope<'scope, 'env>,
        scene: &'env Mutex<Scene>,
        in_use: &'env [PathBuf],
    ) -> Self {
        Self { scope, scene, in_use, threads: Vec::new(), afterwards: Arc::default() }
    }

    /// Its progress and its result become the scene's notice.
    pub fn begin(&mut self, range: RangeInclusive<u64>, path: PathBuf, force: bool) {
        let (scene, in_use, afterwards) = (self.scene, self.in_use, self.afterwards.clone());
        let Some(history) = lock(scene).history.clone() else { return };
        let what = format!("Saving {}", path.display());
        notify(scene, Ok(format!("{what}…")));
        self.threads.retain(|thread| !thread.is_finished());
        self.threads.push(self.scope.spawn(move || {
            let (told, progress) = (Cell::new(0), OnceLock::new());
            let watch = |share: f64| {
                let percent = (share * 100.0) as u8;
                if let Some(stop) = afterwards.get() {
                    progress.get_or_init(|| Progress::new(&what)).set_share(share);
                    ensure!(!stop.is_set(), INTERRUPTED);
                } else if told.replace(percent) != percent {
                    // Any other notice is newer.
                    let mut scene = lock(scene);
                    let own = scene.notice.iter_mut().filter(|it| it.text.starts_with(&what));
                    own.for_each(|notice| notice.text = format!("{what}… {percent}%"));
                }
                Ok(())
            };
            let to = Destination::check(&path, force, in_use);
            notify(scene, to.and_then(|to| Ok(save(&history, range, &to, watch)?.to_string())))
        }));
    }

    /// Waits for them, and says how they ended, since the screen may have gone before it could.
    pub fn finish(self) -> Result<()> {
        if !self.threads.iter().all(ScopedJoinHandle::is_finished) {
            _ = self.afterwards.set(Stop::on_signal()?);
            tell("Saving… Ctrl-C abandons it.");
        }
        for Notice { text, is_error } in self.threads.into_iter().map(join) {
            tell(if is_error { format!("The range was not saved: {text}") } else { text });
        }
        Ok(())
    }
}

fn notify(scene: &Mutex<Scene>, result: Result<String>) -> Notice {
    let is_error = result.is_err();
    let text = printable(&result.unwrap_or_else(|error| format!("{error:#}")));
    lock(scene).notice.insert(Notice { text, is_error }).clone()
}

//! A recording to travel in, which is indexed while it is shown.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use ipcscope_dashboards::{At, Mode, Notice, Opening, Preferences, Scene};
use ipcscope_export::TRUNCATED;
use ipcscope_history::{Cancel, History, Key, Options, Source};
use ipcscope_model::{Event, Manifest, Nanos};
use ipcscope_query::Rules;
use ipcscope_trace::State;

use super::pipe::Pipe;
use crate::output::{Progress, file_name};
use crate::project::Project;
use crate::screen::{self, lock};
use crate::stop::Stop;

/// How soon it notices the index's progress, or that it should stop.
const NAP: Duration = Duration::from_millis(20);

pub struct Replay {
    name: String,
    /// `None` if it is bundled.
    path: Option<PathBuf>,
    history: History,
    rules: Option<Rules>,
    stop: Arc<OnceLock<Stop>>,
}

impl Replay {
    pub fn open(path: &Path, project: &Project, rules: Option<Rules>) -> Result<Self> {
        let _progress = super::opening(path);
        let (file, stop) = (super::open(path)?, Arc::new(OnceLock::new()));
        let source = if file.metadata().is_ok_and(|metadata| metadata.is_file()) {
            Source::file(file)
        } else {
            Source::pipe(Box::new(Pipe::new(file, Arc::clone(&stop))))
        };
        let source = source.with_context(|| super::unreadable(path))?;
        let opened = Self::new(file_name(path), source, None, project, rules);
        let opened = opened.with_context(|| super::unreadable(path))?;
        Ok(Self { path: Some(path.into()), stop, ..opened })
    }

    /// Once `stop` is set, a pipe that has stalled ends there, as if it were truncated.
    pub fn heed(&self, stop: &Stop) {
        _ = self.stop.set(stop.clone());
    }

    /// It ends after `limit` of the target's time.
    pub fn bundled(
        name: &str,
        bytes: Vec<u8>,
        limit: Option<Duration>,
        project: &Project,
        rules: Option<Rules>,
    ) -> Result<Self> {
        Self::new(name.into(), Source::bytes(bytes), limit, project, rules)
    }

    fn new(
        name: String,
        source: Source,
        limit: Option<Duration>,
        project: &Project,
        rules: Option<Rules>,
    ) -> Result<Self> {
        let manifest = ipcscope_recording::Reader::new(source.clone())?.manifest().clone();
        let passenger = blank(manifest, &name, rules.clone()).passenger();
        let config = project.diagnosis.clone();
        let options = Options { config, limit, passenger, key: Key::User, ..Options::default() };
        let history = History::open(source, options)?;
        Ok(Self { name, path: None, history, rules, stop: Arc::default() })
    }

    pub fn manifest(&self) -> &Manifest {
        self.history.manifest()
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    fn scene(&self) -> Scene {
        let mut scene = blank(self.manifest().clone(), &self.name, self.rules.clone());
        scene.history = Some(self.history.clone());
        scene
    }

    /// The scene at its end.
    pub fn end(&self) -> Result<Scene> {
        self.history.wait(&Cancel::default())?;
        self.end_as_indexed()
    }

    fn end_as_indexed(&self) -> Result<Scene> {
        let mut scene = self.scene();
        scene.skip_to_end().with_context(|| format!("cannot read {}", self.name))?;
        scene.mode = Mode::Replay(self.name.clone(), 1.0);
        Ok(scene)
    }

    /// Waits until all that leads to `at` is indexed and known to be sound, or `check` fails.
    pub fn approach(&self, at: At, check: impl Fn() -> Result<()>) -> Result<()> {
        let progress = Progress::new(format!("Reading {}", self.name));
        while let Some(share) = self.history.approach(at) {
            check()?;
            progress.set_share(share);
            std::thread::sleep(NAP / 4);
        }
        Ok(())
    }

    /// The state at `at`, and the last event up to there.
    pub fn state_at(&self, at: At) -> Result<(State, Event)> {
        [At::Event(1), at].into_iter().try_for_each(|at| self.approach(at, || Ok(())))?;
        let (name, history, extent) = (&self.name, &self.history, self.history.extent());
        let (end, cut) =
            (extent.end, if extent.is_truncated { ", as it is truncated" } else { "" });
        match at {
            _ if end.events == 0 => bail!("{name} has no events{cut}; leave out --at"),
            At::Event(number) if number > end.events => {
                bail!(
                    "{name} ends before event {number}{cut}; give a number from 1 to {}",
                    end.events
                )
            }
            At::Time(ns) if ns > end.now_ns => bail!(
                "{name} ends before {}{cut}; give a time up to {}ns, which is {}",
                Nanos(ns),
                end.now_ns,
                Nanos(end.now_ns)
            ),
            _ => {}
        }
        let (state, event) = ipcscope_dashboards::state_at(history, at)?;
        Ok((state, event.with_context(|| format!("{name} has no event there"))?))
    }

    /// Shows it in the terminal interface until the user quits. The scene that it gives back is at
    /// the end, or else truncated.
    pub fn show(
        &self,
        opening: Opening,
        notice: Option<Notice>,
        preferences: Preferences,
    ) -> Result<Scene> {
        let mut scene = self.scene();
        (scene.opening, scene.notice, scene.is_truncated) = (opening, notice, true);
        let (scene, stop) = (Mutex::new(scene), Stop::on_signal()?);
        screen::show_while(&scene, preferences, self.path.as_slice(), &stop, drop, || {
            self.attend(&scene, &stop)
        })?;
        Ok(scene.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// Keeps the scene up with the index.
    fn attend(&self, scene: &Mutex<Scene>, stop: &Stop) -> Result<()> {
        let mut ended_at = None;
        while !stop.is_set() {
            let extent = self.history.extent();
            if !extent.is_complete {
                let share = extent.progress.unwrap_or(0.0).min(0.99);
                lock(scene).mode = Mode::Replay(self.name.clone(), share);
            } else if ended_at.replace(extent.revision) != Some(extent.revision) {
                let mut end = self.end_as_indexed()?;
                let (trouble, mut scene) = (trouble(&mut end), lock(scene));
                (end.opening, end.notice) = (scene.opening, trouble.or(scene.notice.take()));
                *scene = end;
            }
            std::thread::sleep(NAP);
        }
        Ok(())
    }
}

/// One in which nothing has happened yet.
fn blank(manifest: Manifest, name: &str, rules: Option<Rules>) -> Scene {
    let mut scene = Scene::new(manifest, Mode::Replay(name.into(), 0.0));
    rules.into_iter().for_each(|rules| scene.judge_by(rules));
    scene
}

/// Settles the rules of a scene that has ended, and says what is amiss.
fn trouble(scene: &mut Scene) -> Option<Notice> {
    let mistake = scene.verdicts().err();
    let mistake =
        mistake.map(|error| format!("{}: {error}", error.source.quote(error.span.clone())));
    let text = mistake.or(scene.is_truncated.then(|| TRUNCATED.into()))?;
    Some(Notice { text, is_error: true })
}

//! Feeding a scene from a recording.

use anyhow::{Result, bail};
use ipcscope_dashboards::{At, Mode, Scene};
use ipcscope_model::{Nanos, Round};
use ipcscope_query::Rules;

use super::{Recording, has_reached};
use crate::output::Progress;

impl Recording {
    /// One in which nothing has happened yet.
    pub fn scene(&self, rules: Option<Rules>) -> Scene {
        let mut scene = Scene::new(self.manifest().clone(), Mode::Replay(self.name.clone(), 0.0));
        scene.configure(self.project.diagnosis.clone());
        rules.into_iter().for_each(|rules| scene.judge_by(rules));
        scene
    }

    /// Gives `scene` the next round, or else finishes it. It says whether there was a round.
    pub fn feed(&mut self, scene: &mut Scene) -> Result<bool> {
        let round = if has_reached(scene.trace(), self.limit) { None } else { self.next_round()? };
        self.give(scene, round)
    }

    /// The same, with a round that has been read.
    pub(super) fn give(&self, scene: &mut Scene, round: Option<Round>) -> Result<bool> {
        let has_more = round.is_some();
        match round {
            Some(round) => scene.push(round),
            None => scene.finish(),
        }
        let played = (self.reader.bytes_read() as f64 / self.size.max(1) as f64).min(0.99);
        scene.mode = Mode::Replay(self.name.clone(), played);
        scene.check_rules()?;
        Ok(has_more)
    }

    /// Feeds `scene` at full speed, until it is paused `at` that moment.
    pub fn seek(&mut self, scene: &mut Scene, at: At) -> Result<()> {
        let progress = Progress::new(self.size);
        scene.pause_at(Some(at));
        while scene.is_seeking() && self.feed(scene)? {
            progress.set(self.reader.bytes_read());
        }
        let (name, state) = (&self.name, scene.state());
        let cut = if self.is_truncated() { ", as it is truncated" } else { "" };
        match (at, state.events()) {
            _ if scene.is_paused() => Ok(()),
            (_, 0) => bail!("{name} has no events{cut}; leave out --at"),
            (At::Event(number), last) => {
                bail!("{name} ends before event {number}{cut}; give a number from 1 to {last}")
            }
            (At::Time(ns), _) => bail!(
                "{name} ends before {}{cut}; give a time up to {}ns, which is {}",
                Nanos(ns),
                state.now_ns,
                Nanos(state.now_ns)
            ),
        }
    }
}

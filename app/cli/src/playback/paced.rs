//! Playing a recording at its own pace.

use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use ipcscope_dashboards::{Mode, Notice, Preferences, Request, Scene};
use ipcscope_export::TRUNCATED;

use super::{Recording, has_reached};
use crate::screen::{self, lock};
use crate::stop::Stop;

/// How soon it notices that it should stop.
const NAP: Duration = Duration::from_millis(50);

impl Recording {
    /// Plays it into `scene` in the terminal interface, and gives that back once the user quits.
    pub fn show(mut self, scene: Scene, preferences: Preferences) -> Result<Scene> {
        let (scene, stop, (send, requests)) =
            (Mutex::new(scene), Stop::on_signal()?, mpsc::channel());
        let (shown, stopped) = (&scene, &stop);
        screen::show_while(
            &scene,
            preferences,
            &stop,
            |request| _ = send.send(request),
            move || self.play(shown, stopped, &requests),
        )?;
        Ok(scene.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn play(
        &mut self,
        scene: &Mutex<Scene>,
        stop: &Stop,
        requests: &Receiver<Request>,
    ) -> Result<()> {
        let mut paced = true;
        while !stop.is_set() && lock(scene).is_paused() {
            if let Ok(request @ (Request::PlayOn | Request::SkipToEnd)) = requests.recv_timeout(NAP)
            {
                paced = request == Request::PlayOn;
                lock(scene).pause_at(None);
            }
        }
        let (began, skipped) = (Instant::now(), lock(scene).state().link.host_time);
        while !has_reached(lock(scene).trace(), self.limit) {
            let Some(round) = self.next_round()? else { break };
            let due = round.host_time.saturating_sub(skipped);
            while paced && !stop.is_set() && began.elapsed() < due {
                let wait = due.saturating_sub(began.elapsed()).min(NAP);
                paced = requests.recv_timeout(wait) != Ok(Request::SkipToEnd);
            }
            if stop.is_set() {
                lock(scene).is_truncated = true;
                return Ok(());
            }
            self.give(&mut lock(scene), Some(round))?;
        }
        self.end(&mut lock(scene))?;
        while !stop.is_set() {
            std::thread::sleep(NAP);
        }
        Ok(())
    }

    /// Settles the rules, and tells what is amiss.
    fn end(&self, scene: &mut Scene) -> Result<()> {
        self.give(scene, None)?;
        scene.mode = Mode::Replay(self.name.clone(), 1.0);
        scene.is_truncated = self.is_truncated();
        let mistake = scene
            .verdicts()
            .err()
            .map(|error| format!("{}: {error}", error.source.quote(error.span.clone())));
        if let Some(text) = mistake.or(scene.is_truncated.then(|| TRUNCATED.into())) {
            scene.notice = Some(Notice { text, is_error: true });
        }
        Ok(())
    }
}

//! Playing a recording at its own pace.

use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::Result;
use ipcscope_dashboards::{Mode, Notice, Request, Scene};
use ipcscope_export::TRUNCATED;

use super::{Recording, has_reached};
use crate::screen::{self, lock};
use crate::stop::Stop;

/// How soon it notices that it should stop.
const NAP: Duration = Duration::from_millis(50);

impl Recording {
    /// Plays it in the terminal interface, which opens with `notice`.
    pub fn show(mut self, notice: Option<Notice>) -> Result<()> {
        let mut scene = Scene::new(self.manifest().clone(), Mode::Replay(self.name.clone(), 0.0));
        scene.notice = notice;
        let (scene, stop, (send, requests)) =
            (Mutex::new(scene), Stop::on_signal()?, mpsc::channel());
        let (shown, stopped) = (&scene, &stop);
        screen::show_while(
            &scene,
            &stop,
            |request| _ = send.send(request),
            move || self.play(shown, stopped, &requests),
        )
    }

    fn play(
        &mut self,
        scene: &Mutex<Scene>,
        stop: &Stop,
        requests: &Receiver<Request>,
    ) -> Result<()> {
        let (began, mut paced) = (Instant::now(), true);
        while !has_reached(lock(scene).trace(), self.limit) {
            let Some(round) = self.next_round()? else { break };
            while paced && !stop.is_set() && began.elapsed() < round.host_time {
                let wait = round.host_time.saturating_sub(began.elapsed()).min(NAP);
                paced = requests.recv_timeout(wait) != Ok(Request::SkipToEnd);
            }
            if stop.is_set() {
                return Ok(());
            }
            let mut scene = lock(scene);
            scene.push(round);
            scene.mode = Mode::Replay(
                self.name.clone(),
                (self.reader.bytes_read() as f64 / self.size.max(1) as f64).min(0.99),
            );
        }
        {
            let mut scene = lock(scene);
            scene.finish();
            scene.mode = Mode::Replay(self.name.clone(), 1.0);
            if self.is_truncated() {
                scene.notice = Some(Notice { text: TRUNCATED.into(), is_error: true });
            }
        }
        while !stop.is_set() {
            std::thread::sleep(NAP);
        }
        Ok(())
    }
}

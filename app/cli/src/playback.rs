//! Reading a recording: all at once, or at its own pace for the terminal interface.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use ipcscope_dashboards::{Mode, Notice, Request, Scene};
use ipcscope_model::{Event, Manifest, Round};
use ipcscope_recording::Reader;
use ipcscope_trace::{State, Trace};

use crate::output::file_name;
use crate::screen::{self, lock};
use crate::stop::Stop;

/// How soon a paced replay notices that it should stop.
const NAP: Duration = Duration::from_millis(50);

/// Smaller recordings are read in well under a second, and get no progress bar.
const PROGRESS_BYTES: u64 = 20 << 20;

/// An open recording.
pub struct Recording {
    name: String,
    size: u64,
    reader: Reader<Box<dyn Read + Send>>,
    /// Where to stop, in the target's time.
    limit: Option<Duration>,
}

impl Recording {
    pub fn open(path: &Path) -> Result<Self> {
        let shown = path.display();
        let file = File::open(path)
            .map_err(|error| anyhow::anyhow!("cannot open {shown}: {error}; check the path"))?;
        let size = file.metadata()?.len();
        Self::new(file_name(path), size, Box::new(BufReader::new(file)))
            .with_context(|| format!("cannot read {shown}"))
    }

    pub fn bundled(name: &str, bytes: &'static [u8], limit: Option<Duration>) -> Result<Self> {
        Ok(Self { limit, ..Self::new(name.to_owned(), bytes.len() as u64, Box::new(bytes))? })
    }

    fn new(name: String, size: u64, source: Box<dyn Read + Send>) -> Result<Self> {
        Ok(Self { name, size, reader: Reader::new(source)?, limit: None })
    }

    pub fn manifest(&self) -> &Manifest {
        self.reader.manifest()
    }

    /// Once it has been read to its end, whether that end is missing.
    pub fn is_truncated(&self) -> bool {
        self.limit.is_none() && self.reader.is_truncated()
    }

    fn next_round(&mut self, trace: &Trace) -> Result<Option<Round>> {
        if self.limit.is_some_and(|limit| trace.watched() >= limit) {
            return Ok(None);
        }
        self.reader.next_round().with_context(|| format!("cannot read {}", self.name))
    }

    /// Gives every event to `sink`, along with `output`, which is passed to `flush` now and then.
    pub fn analyse<T>(
        &mut self,
        output: &mut T,
        sink: impl Fn(&mut T, &State, &Event),
        mut flush: impl FnMut(&mut T) -> Result<()>,
    ) -> Result<Trace> {
        let progress = if self.size < PROGRESS_BYTES {
            ProgressBar::hidden()
        } else {
            ProgressBar::new(self.size)
        };
        progress.set_style(ProgressStyle::with_template("{wide_bar} {percent}% {eta}")?);
        let mut trace = Trace::new(self.manifest());
        while let Some(round) = self.next_round(&trace)? {
            trace.push(round, |state, event| sink(output, state, event));
            flush(output)?;
            if progress.position() != self.reader.bytes_read() {
                progress.set_position(self.reader.bytes_read());
            }
        }
        trace.finish(|state, event| sink(output, state, event));
        progress.finish_and_clear();
        Ok(trace)
    }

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
        loop {
            let Some(round) = self.next_round(lock(scene).trace())? else { break };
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
                scene.notice = Some(Notice {
                    text: "The recording is truncated: its end is missing.".into(),
                    is_error: true,
                });
            }
        }
        while !stop.is_set() {
            std::thread::sleep(NAP);
        }
        Ok(())
    }
}

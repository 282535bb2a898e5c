//! The thread that owns the probe, and the handle through which the others use it.

mod outage;

use std::sync::mpsc::{self, Receiver, Sender, SyncSender, TrySendError};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use ipcscope_drain::{Drain, Error, Outcome, Progress, Schedule};
use ipcscope_link::Link;
use ipcscope_model::{Command, LinkError, Memory, Round};

use crate::stop::Stop;

/// How long to serve jobs before offering a round again to a session that has no room.
const RETRY: Duration = Duration::from_millis(1);

/// A job that comes during a pause this short can wait for its end.
const SHORT_PAUSE: Duration = Duration::from_micros(2100);

/// A resting target's rounds are handed over together, since waking the session for each would
/// cost more than all else.
const HANDOVER: Duration = Duration::from_millis(20);

/// On a chip that halts to be read, a halt waits this long for a job that follows another, and
/// serves jobs for this long in all.
const LINGER: (Duration, Duration) = (Duration::from_micros(300), Duration::from_millis(10));

/// What the probe's thread hands to the session.
pub enum Update {
    Round(Round),
    /// The target runs other firmware. The answer is whether the drain has been given its agents.
    Replaced(Sender<bool>),
    /// Nothing follows it.
    Failed(anyhow::Error),
}

type Job = Box<dyn FnOnce(&mut Link, &mut Drain) + Send>;

/// Runs short jobs on the probe's thread, between its rounds. The link lasts as long as this.
pub struct Probe {
    jobs: Arc<Sender<Job>>,
    began: Instant,
    /// Whether jobs wait for the chip's next halt.
    pub halts_to_read: bool,
    /// How many cores the chip's description has.
    pub cores: usize,
}

/// Reaches the probe without keeping it, for a thread that may never end.
pub struct Mailbox(Weak<Sender<Job>>);

pub struct Owner {
    link: Link,
    drain: Drain,
    jobs: Receiver<Job>,
    began: Instant,
    /// How long it waits for a target that has gone out of sight.
    patience: Duration,
    has_drained: bool,
    /// Rounds that wait for the next handover.
    held: Vec<Round>,
}

impl Probe {
    pub fn new(link: Link, drain: Drain, patience: Duration) -> (Self, Owner) {
        let (send, jobs) = mpsc::channel();
        let (began, halts_to_read) = (Instant::now(), link.halts_to_read());
        let probe = Self { jobs: Arc::new(send), began, halts_to_read, cores: link.core_count() };
        (probe, Owner { link, drain, jobs, began, patience, has_drained: false, held: Vec::new() })
    }

    /// The host's time, as rounds have it.
    pub fn now(&self) -> Duration {
        clock(self.began)
    }

    /// Waits for `job`. No ring is drained while it runs.
    pub fn with<R: Send + 'static>(&self, job: impl FnOnce(&mut Link) -> R + Send + 'static) -> R {
        self.with_drain(|link, _| job(link))
    }

    /// Drains the rings now, so that there is a round between the jobs before and after.
    pub fn visit(&self) -> Result<(), Error> {
        let began = self.began;
        self.with_drain(move |link, drain| {
            drain.visit(link, || clock(began)).map(drop).inspect_err(|_| drain.interrupt())
        })
    }

    /// As [`Probe::with`].
    pub fn with_drain<R: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Link, &mut Drain) -> R + Send + 'static,
    ) -> R {
        let (send, result) = mpsc::channel();
        _ = self.jobs.send(Box::new(move |link, drain| _ = send.send(job(link, drain))));
        result.recv().expect("the probe's thread outlasts its handle")
    }

    /// Queues a command for its core's agent.
    pub fn send(&self, command: Command) -> Receiver<Outcome> {
        let (send, outcome) = mpsc::channel();
        _ = self.jobs.send(Box::new(|_, drain| drain.send(command, send)));
        outcome
    }

    /// Sends commands at their times, until one fails or what this gives is dropped.
    pub fn feed(&self, schedule: Schedule, awaits_answers: bool) -> Arc<Mutex<Progress>> {
        let answered = awaits_answers.then_some(0);
        let progress = Arc::new(Mutex::new(Progress { answered, ..Progress::default() }));
        let watched = Arc::downgrade(&progress);
        _ = self.jobs.send(Box::new(|_, drain| drain.feed(schedule, watched)));
        progress
    }

    /// Keeps the commands under way from timing out for now.
    pub fn be_patient(&self) {
        _ = self.jobs.send(Box::new(|_, drain| drain.be_patient()));
    }

    pub fn mailbox(&self) -> Mailbox {
        Mailbox(Arc::downgrade(&self.jobs))
    }
}

/// To the microsecond, as recordings keep it.
fn clock(began: Instant) -> Duration {
    Duration::from_micros(began.elapsed().as_micros() as u64)
}

impl Mailbox {
    /// Queues the answer to a request of the firmware's, which asks again if it is lost.
    pub fn post(&self, command: Command) {
        if let Some(jobs) = self.0.upgrade() {
            _ = jobs.send(Box::new(|_, drain| drain.post(command)));
        }
    }
}

impl Memory for Probe {
    fn read(&mut self, core: usize, address: u32, words: &mut [u32]) -> Result<(), LinkError> {
        let mut read = vec![0; words.len()];
        let read = self.with(move |link| link.read(core, address, &mut read).map(|()| read))?;
        words.copy_from_slice(&read);
        Ok(())
    }

    fn write(&mut self, core: usize, address: u32, words: &[u32]) -> Result<(), LinkError> {
        let words = words.to_vec();
        self.with(move |link| link.write(core, address, &words))
    }
}

impl Owner {
    /// Drains until `stop` is set, and then serves jobs until its handle has gone.
    pub fn run(mut self, updates: SyncSender<Update>, stop: &Stop) {
        let result = self.drain_until(&updates, stop);
        // Dropping the link tries again.
        _ = self.link.end_pauses();
        self.pass_on(&updates);
        if let Err(error) = result {
            self.offer(&updates, Update::Failed(error));
        }
        drop(updates);
        while let Ok(job) = self.jobs.recv() {
            self.serve_in_halt(Some(job));
            _ = self.link.end_pauses();
        }
    }

    fn drain_until(&mut self, updates: &SyncSender<Update>, stop: &Stop) -> anyhow::Result<()> {
        self.link.prolong_pauses();
        while !stop.is_set() {
            self.persist(Self::visit, updates, stop)?;
        }
        self.persist(|owner, _| owner.finish(), updates, stop)
    }

    /// Makes a round or a few, and pauses until the next is due.
    fn visit(&mut self, updates: &SyncSender<Update>) -> Result<(), Error> {
        let began = self.began;
        if self.link.halts_to_read() {
            // The visit comes last, so that it follows every core's halt.
            self.serve_in_halt(self.jobs.try_recv().ok());
            self.drain.visit_halted(&mut self.link, || clock(began))?;
            let rest = self.end_pauses()?;
            self.pass_on(updates);
            std::thread::sleep(rest);
        } else {
            let pause = self.drain.visit(&mut self.link, || clock(began))?;
            self.held.extend(std::iter::from_fn(|| self.drain.next_round()));
            let is_due = |oldest: &Round| clock(began) >= oldest.host_time + HANDOVER;
            if !self.drain.is_resting(clock(began)) || self.held.first().is_some_and(is_due) {
                self.pass_on(updates);
            }
            self.serve(pause);
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<(), Error> {
        let began = self.began;
        self.drain.finish(&mut self.link, || clock(began))?;
        self.end_pauses().map(drop)
    }

    /// Gives how long the cores may now run.
    fn end_pauses(&mut self) -> Result<Duration, Error> {
        let pauses = self.link.end_pauses().map_err(|error| Error::Resume(error.into()))?;
        Ok(self.drain.note_pauses(&pauses))
    }

    /// Runs `next` and the jobs that follow it closely.
    fn serve_in_halt(&mut self, mut next: Option<Job>) {
        let end = Instant::now() + LINGER.1;
        while let Some(job) = next {
            job(&mut self.link, &mut self.drain);
            next = if Instant::now() < end { self.jobs.recv_timeout(LINGER.0).ok() } else { None };
        }
    }

    fn pass_on(&mut self, updates: &SyncSender<Update>) {
        for round in std::mem::take(&mut self.held) {
            self.offer(updates, Update::Round(round));
        }
        while let Some(round) = self.drain.next_round() {
            self.offer(updates, Update::Round(round));
        }
    }

    /// A session that has no room may be waiting for a job.
    fn offer(&mut self, updates: &SyncSender<Update>, mut update: Update) {
        while let Err(TrySendError::Full(refused)) = updates.try_send(update) {
            update = refused;
            self.serve(RETRY);
        }
    }

    /// Runs the jobs that wait, and those that come within `pause`.
    fn serve(&mut self, pause: Duration) {
        let end = Instant::now() + pause;
        let wait = || self.jobs.recv_timeout(end.saturating_duration_since(Instant::now())).ok();
        // Waiting on a channel spins at first, which adds up over a quiet trace's short pauses.
        let mut next = match pause <= SHORT_PAUSE {
            true => self.jobs.try_recv().inspect_err(|_| std::thread::sleep(pause)).ok(),
            false => wait(),
        };
        while let Some(job) = next {
            job(&mut self.link, &mut self.drain);
            next = if Instant::now() < end { wait() } else { None };
        }
    }
}

//! Serves the firmware's files and console. Requests are overheard in the trace, carried out on a
//! thread of their own, and answered by injection.

mod clerk;
mod files;
mod folder;
mod keyboard;

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};

use anyhow::Result;
use clerk::{Clerk, Job, Letter, MAX_CLIENTS};
use files::HostFiles;
pub use folder::Folder;
use ipcscope_dashboards::Notice;
use ipcscope_model::{ChannelId, Event, Kind};
use ipcscope_trace::State;
use ipcscope_wire::vocabulary::ChannelKind;
pub use keyboard::Keyboard;

use super::probe::Mailbox;
use super::service::{Bench, Service};

pub struct Host {
    /// By channel, until the clerk has room. A client that sends another request has given up on
    /// the one before, so however slow the disk, each has one here at most.
    jobs: BTreeMap<ChannelId, Job>,
    clerk: SyncSender<(ChannelId, Job)>,
    notices: Receiver<Notice>,
    /// By core.
    largest_messages: Vec<usize>,
}

impl Host {
    pub fn start(
        folder: Option<Folder>,
        keyboard: Keyboard,
        largest_messages: Vec<usize>,
        mailbox: Mailbox,
    ) -> Self {
        let (send_job, jobs) = mpsc::sync_channel(MAX_CLIENTS);
        let (send_notice, notices) = mpsc::channel();
        let clerk = Clerk::new(HostFiles::new(folder, keyboard, send_notice), mailbox);
        // Nothing waits for its end, as the disk may never answer.
        std::thread::spawn(|| clerk.run(jobs));
        Self { jobs: BTreeMap::new(), clerk: send_job, notices, largest_messages }
    }

    /// `None` if the request was not captured whole, or cannot be answered.
    fn letter(&self, state: &State, channel: ChannelId, put: &Event) -> Option<Letter> {
        let request = put.payload.as_ref()?.get(..put.len? as usize)?.to_vec();
        let (replies, envelope) = state.reply_route(channel)?;
        let room = self.largest_messages[envelope.core].min(replies.item_size as usize);
        Some(Letter { request, sent_ns: put.time_ns, envelope, room })
    }
}

impl Service for Host {
    fn overhear(&mut self, state: &State, event: &Event) {
        let is_ours = |id: &ChannelId| state.channels[id.index()].kind == Some(ChannelKind::Host);
        let Some(channel) = event.channel.filter(is_ours) else { return };
        match event.kind {
            Kind::Create | Kind::Delete => {
                self.jobs.insert(channel, Job { ends_client: true, letter: None });
            }
            Kind::Put if !event.injected => {
                self.jobs.entry(channel).or_default().letter = self.letter(state, channel, event);
            }
            _ => {}
        }
    }

    /// Passes on what a round brought. It never waits.
    fn advance(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        let scene = bench.scene();
        let trace = scene.trace();
        let attached_ns = trace.state().now_ns - trace.watched().as_nanos() as u64;
        drop(scene);
        while let Some((channel, mut job)) = self.jobs.pop_first() {
            // What a flight recorder held is history. A client that still waits will ask again.
            job.letter.take_if(|letter| letter.sent_ns <= attached_ns);
            if let Err(TrySendError::Full((channel, job))) = self.clerk.try_send((channel, job)) {
                self.jobs.insert(channel, job);
                break;
            }
        }
        if let Ok(notice) = self.notices.try_recv() {
            bench.notify(notice.text, notice.is_error);
        }
        Ok(())
    }
}

//! What the debugger does about a link that fails, and about new firmware.

use std::mem::take;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use ipcscope_link::{ControlError, Link};
use ipcscope_model::LinkError;
use ipcscope_model::control::Order;

use super::{Debugger, Images};
use crate::live::service::Bench;

/// A link that fails the debugger for this long, while the rings are drained, is no outage.
const PATIENCE: Duration = Duration::from_secs(2);

/// How often giving the cores back is tried.
const LAST_TRIES: usize = 3;

impl Debugger {
    /// The user's orders are refused, since they would take effect at some unknown time. A script's
    /// wait. Breakpoints are set again afterwards, in case the chip has lost them.
    pub(super) fn sit_out(&mut self, bench: &Bench<'_>) {
        self.failing_since = None;
        self.cores.iter_mut().for_each(|core| core.has_booted = true);
        let is_users = |order: &_| !matches!(order, Order::HaltForRule(_));
        if self.orders.iter().any(is_users) {
            self.orders.retain(|order| !is_users(order));
            bench.notify("Nothing was done: the target is out of sight.", true);
        }
    }

    /// What the link has failed is tried again at the next poll.
    pub(super) fn bear(&mut self, error: anyhow::Error) -> Result<()> {
        let since = self.failing_since.get_or_insert_with(Instant::now);
        if is_link_failure(&error) && since.elapsed() < PATIENCE { Ok(()) } else { Err(error) }
    }

    /// Looks breakpoints and watches up in the new firmware.
    pub(super) fn find_again(&mut self, bench: &mut Bench<'_>) {
        (self.images, self.memory) = (Images::default(), None);
        let mut lost = self.breakpoints.relocate(&bench.firmware, &mut self.images);
        for name in take(&mut self.watches).shown().into_iter().map(|watch| watch.name) {
            let added = self.watches.add(&name, &mut self.images, &bench.firmware);
            lost.extend(added.err().map(|error| format!("`{name}` is not watched: {error:#}.")));
        }
        lost.into_iter().for_each(|text| bench.notify(text, true));
        if !bench.is_headless {
            let names = Arc::new(self.images.names(&bench.firmware));
            bench.scene().sight.names = names;
        }
    }
}

pub(super) fn is_link_failure(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        cause.is::<LinkError>()
            || matches!(cause.downcast_ref(), Some(ControlError::Probe(_)))
            || matches!(cause.downcast_ref(), Some(ipcscope_drain::Error::Link(_)))
    })
}

/// No round follows that could find the probe again.
pub(super) fn give_all_back(link: &mut Link) -> Result<(), ControlError> {
    let first = link.give_all_back();
    (1..LAST_TRIES).fold(first, |result, _| {
        result.or_else(|error| link.reconnect().map_or(Err(error), |()| link.give_all_back()))
    })
}

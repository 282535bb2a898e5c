//! Follows each ask from its start until a while after its end, since a late answer changes what
//! there is to say.

use ipcscope_model::{ChannelId, ContextId, Event, Stage};
use ipcscope_wire::vocabulary::PortLane;

use super::{Inquiries, Inquiry, Standing};
use crate::state::diagnosis::Deed;
use crate::state::{State, Subject};

/// The most that are followed at once.
const MAX_ASKS: usize = 64;

impl State {
    /// Follows one of the stages that an asker records.
    pub(in crate::state) fn follow_ask(
        &mut self,
        route: usize,
        which: u8,
        stage: Stage,
        event: &Event,
    ) {
        let (deed, is_injected) = (Deed::of(event), event.injected);
        let sleeps = self.sleeps(deed.doer());
        let followed = &mut self.diagnosis.inquiries.followed;
        let is_it = |it: &Inquiry| (it.route, it.which) == (route, which) && it.timeout.is_none();
        let open = followed.iter().position(is_it);
        let (asked, messages, taken, answered, timeout) = Default::default();
        let new = Inquiry {
            route,
            which,
            is_injected,
            asked,
            sleeps,
            messages,
            taken,
            answered,
            timeout,
        };
        match (stage, open) {
            (Stage::Abandon, Some(place)) => self.time_out(place, deed),
            (Stage::Abandon, None) => {
                followed.push(new);
                let place = followed.len() - 1;
                self.time_out(place, deed);
            }
            _ => {
                followed.retain(|it| !is_it(it));
                if matches!(stage, Stage::Ask | Stage::Send) {
                    followed.push(Inquiry { asked: Some(deed), ..new });
                }
            }
        }
        let followed = &mut self.diagnosis.inquiries.followed;
        if followed.len() > MAX_ASKS {
            let is_closed = |it: &Inquiry| it.standing() == Some(Standing::Closed);
            followed.remove(followed.iter().position(is_closed).unwrap_or(0));
        }
    }

    /// Follows a put to a port, or a get from it.
    pub(in crate::state) fn follow_port(&mut self, id: ChannelId, is_put: bool, event: &Event) {
        let (subject, deed) = (Subject::Channel(id), Deed::of(event));
        let Inquiries { followed, served, .. } = &mut self.diagnosis.inquiries;
        let mut asks = followed.iter_mut().enumerate().rev();
        let route = |it: &Inquiry| (self.routes[it.route].subject, self.routes[it.route].caller);
        let changed = match (event.role, is_put) {
            (Some(PortLane::Ask), true) => {
                let newest = asks.find(|(_, it)| route(it) == (subject, deed.doer()));
                if let Some((_, Inquiry { asked: Some(_), messages: [ask, _], .. })) = newest {
                    *ask = ask.or(event.message);
                }
                return;
            }
            (Some(PortLane::Ask), false) if event.message.is_some() => {
                served.insert(subject);
                let found = asks.find(|(_, it)| it.messages[0] == event.message);
                found.map(|(place, it)| (place, &mut it.taken))
            }
            // Only the latest ask that was taken can be answered.
            (Some(PortLane::Answer), true) => asks
                .find(|(_, it)| {
                    route(it).0 == subject && it.taken.is_some_and(|it| it.core == deed.core)
                })
                .map(|(place, it)| {
                    it.messages[1] = it.messages[1].or(event.message);
                    (place, &mut it.answered)
                }),
            _ => return,
        };
        if let Some((place, stage @ None)) = changed {
            *stage = Some(deed);
            self.reword_ask(place);
        }
    }

    /// Follows the start or the end of a handler, which takes the calls of its name in turn.
    pub(in crate::state) fn follow_handler(
        &mut self,
        core: usize,
        handler: ContextId,
        begins: bool,
    ) {
        let is_its = |it: &Inquiry| {
            let is_next = if begins { it.taken.is_none() } else { it.taken.is_some() };
            let subject = self.routes[it.route].subject;
            is_next
                && it.answered.is_none()
                && matches!(subject, Subject::Context(_))
                && self.server(it.route) == Some(core)
                && self.name(subject) == self.name(Subject::Context(handler))
        };
        let Some(place) = self.diagnosis.inquiries.followed.iter().position(is_its) else { return };
        let Inquiries { followed, served, .. } = &mut self.diagnosis.inquiries;
        let Inquiry { route, taken, answered, .. } = &mut followed[place];
        served.insert(self.routes[*route].subject);
        *(if begins { taken } else { answered }) =
            Some(Deed { time_ns: self.now_ns, core: core as u8, source: None });
        self.reword_ask(place);
    }
}

//! The messages from one address to another, which make a channel.

use ipcscope_agent::{ChannelKind, Id, Object, Point, Property, Site, Spec, Tracer};

use super::super::catch_up;
use super::super::label::Label;
use super::names::{Endpoint, Payload};
use super::ring::Ring;
use super::{NAME_SERVICE, Rpmsg};

/// Longer messages take longer events.
const USUAL_LEN: u16 = 511;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Route {
    pub ring: usize,
    pub source: u32,
    pub destination: u32,
}

impl Route {
    /// All announcements make one channel.
    pub fn new(ring: usize, source: u32, destination: u32) -> Self {
        let source = if destination == NAME_SERVICE { NAME_SERVICE } else { source };
        Self { ring, source, destination }
    }

    /// This side's endpoint, and the other's.
    fn ends(self, is_sending: bool) -> [Endpoint; 2] {
        let end = |is_local, address| Endpoint { link: self.ring / 2, is_local, address };
        match is_sending {
            true => [end(true, self.source), end(false, self.destination)],
            false => [end(true, self.destination), end(false, self.source)],
        }
    }

    fn key(self, ring: &Ring) -> u32 {
        let mix = |key: u32, part: u32| (key ^ part).wrapping_mul(0x9e37_79b1).rotate_left(15);
        0xf000_0000 | [ring.key(), self.source, self.destination, 0].into_iter().fold(0, mix) >> 4
    }
}

#[derive(Clone, Copy)]
pub struct Flow {
    pub route: Route,
    /// Whether one of its messages has found no endpoint.
    pub has_dropped: bool,
    /// The messages that came before the agent had started.
    missed: u32,
    /// With this side's puts or gets.
    traced: Option<(Id, Point)>,
    is_sending: bool,
}

impl Flow {
    pub fn id(&self) -> Option<Id> {
        Some(self.traced?.0)
    }

    /// Counts a message, and gives its point if the agent runs.
    pub fn count(&mut self, is_bypassed: bool) -> Option<Point> {
        let Some((id, point)) = self.traced else {
            self.missed = self.missed.wrapping_add(1);
            return None;
        };
        if is_bypassed {
            // In a lane that the other side does not use, it is paired with nothing.
            let spec = self.spec(id, Payload::BYTES).lane(1 + u8::from(self.is_sending));
            return Some(Tracer::current()?.point(spec));
        }
        Some(point)
    }

    /// Gets capture too, as the sender may not be traced.
    fn spec(&self, id: Id, payload: Payload) -> Spec {
        let spec = if self.is_sending { Spec::put(id) } else { Spec::get(id) };
        spec.lengths(USUAL_LEN).capture(payload.capture())
    }
}

impl Rpmsg {
    /// The flow of `route`, which is declared as soon as the agent runs.
    #[inline(never)]
    pub(super) fn flow(&mut self, route: Route) -> Option<&mut Flow> {
        let ring = self.rings.get_mut(route.ring)?;
        let known = self.flows.iter().position(|it| it.is_some_and(|it| it.route == route));
        let Some(index) = known.or_else(|| self.flows.iter().position(Option::is_none)) else {
            ring.note_bypass();
            return None;
        };
        let is_sending = ring.is_sending;
        let new = Flow { route, has_dropped: false, missed: 0, traced: None, is_sending };
        let flow = *self.flows.get_mut(index)?.get_or_insert(new);
        let traced = flow.traced.or_else(|| self.declare(&flow));
        let flow = self.flows.get_mut(index)?.as_mut()?;
        flow.traced = traced;
        Some(flow)
    }

    #[cold]
    fn declare(&self, flow: &Flow) -> Option<(Id, Point)> {
        let (tracer, ring) = (Tracer::current()?, self.rings.get(flow.route.ring)?);
        let (carrier, (label, payload)) = (ring.id?, self.describe(flow));
        let channel = Object::channel(flow.route.key(ring), label.name(), ring.entries.into(), 0);
        let channel = channel.of_kind(ChannelKind::Virtual).of_type(payload.anchor());
        let id = tracer.declare(channel, ring.generation, Site::default());
        tracer.describe(id, Property::Carrier(carrier));
        let point = tracer.point(flow.spec(id, payload));
        catch_up(point, flow.missed);
        Some((id, point))
    }

    /// Brings the channels to and from `endpoint` up to date with its name and types.
    #[cold]
    pub(super) fn relabel(&self, endpoint: Endpoint) {
        for flow in self.flows.iter().flatten() {
            if flow.route.ends(flow.is_sending).iter().any(|end| endpoint.covers(end))
                && let Some((tracer, id)) = Tracer::current().zip(flow.id())
            {
                let (label, payload) = self.describe(flow);
                tracer.rename(id, label.name());
                tracer.retype(id, payload.anchor());
                tracer.point(flow.spec(id, payload));
            }
        }
    }

    /// `echo.h2r`; `echo@1025-31.h2r` if that is taken; or with no name, `1025-31.h2r`.
    fn describe(&self, flow: &Flow) -> (Label, Payload) {
        let Route { ring, source, destination } = flow.route;
        let direction = Ring::direction(ring);
        if destination == NAME_SERVICE {
            return (Label::new(b"name-service").and(direction), Payload::ANNOUNCEMENT);
        }
        let name_of = |flow: &Flow| self.names.of(flow.route.ends(flow.is_sending));
        let addresses = |start: &[u8]| {
            let source = Label::new(start).and_number::<10>(source);
            source.and(b"-").and_number::<10>(destination).and(direction)
        };
        let Some(name) = name_of(flow) else { return (addresses(b""), Payload::BYTES) };
        let earlier = self.flows.iter().flatten().take_while(|other| other.route != flow.route);
        let is_taken = earlier
            .filter(|other| other.route.ring == ring && other.route.destination != NAME_SERVICE)
            .any(|other| name_of(other).is_some_and(|it| it.label.text() == name.label.text()));
        let end = if is_taken { addresses(b"@") } else { Label::new(direction) };
        (name.label.ending(&end), name.payloads[usize::from(flow.is_sending)])
    }
}

//! What endpoints are called: by the name service, by the library, or by the user.

use ipcscope_agent::TypeAnchor;

use super::super::CAPTURED;
use super::super::label::Label;

const NAMES: usize = 16;

/// How a channel's messages are shown: C's `ipcscope_payload_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Payload {
    anchor: *const (),
    capture: u32,
}

impl Payload {
    pub const BYTES: Self = Self { anchor: core::ptr::null(), capture: 0 };
    pub const ANNOUNCEMENT: Self = Self { capture: 40, ..Self::BYTES };

    pub fn anchor(self) -> TypeAnchor {
        TypeAnchor::of_pointer_at(self.anchor)
    }

    pub fn capture(self) -> u16 {
        if self.capture == 0 { CAPTURED } else { self.capture.try_into().unwrap_or(u16::MAX) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Endpoint {
    pub link: usize,
    /// Whether it is this side's.
    pub is_local: bool,
    pub address: u32,
}

impl Endpoint {
    /// The user's names hold on every link, and outlast it.
    pub const ANY_LINK: usize = usize::MAX;

    pub fn covers(&self, other: &Self) -> bool {
        self == other || *self == Self { link: Self::ANY_LINK, ..*other }
    }
}

#[derive(Clone, Copy)]
pub struct Named {
    pub endpoint: Endpoint,
    pub label: Label,
    /// Of what this side receives, and of what it sends.
    pub payloads: [Payload; 2],
}

pub struct Names([Option<Named>; NAMES]);

impl Names {
    pub const NONE: Self = Self([None; _]);

    /// The name for messages between two endpoints. The user's comes first.
    pub fn of(&self, [local, peer]: [Endpoint; 2]) -> Option<&Named> {
        let named = |endpoint| self.0.iter().flatten().find(|it| it.endpoint == endpoint);
        [Endpoint { link: Endpoint::ANY_LINK, ..local }, peer, local].into_iter().find_map(named)
    }

    /// An empty label takes the name away.
    pub fn set(&mut self, endpoint: Endpoint, label: Label, payloads: [Payload; 2]) {
        self.0.iter_mut().for_each(|place| _ = place.take_if(|it| it.endpoint == endpoint));
        if let Some(place) = self.0.iter_mut().find(|place| place.is_none()) {
            *place = Some(Named { endpoint, label, payloads }).filter(|_| !label.text().is_empty());
        }
    }

    pub fn forget(&mut self, link: usize) {
        self.0.iter_mut().for_each(|place| _ = place.take_if(|it| it.endpoint.link == link));
    }

    /// Takes in a message to the name service, and gives the endpoint if it has gained a name.
    #[cold]
    pub fn overhear(&mut self, link: usize, is_local: bool, message: &[u8]) -> Option<Endpoint> {
        const DESTROY: u8 = 1;
        let (name, rest) = message.split_first_chunk::<32>()?;
        let &[a, b, c, d, flags, _, _, _] = rest else { return None };
        let endpoint = Endpoint { link, is_local, address: u32::from_le_bytes([a, b, c, d]) };
        let is_made = flags & DESTROY == 0;
        self.set(endpoint, Label::new(if is_made { name } else { b"" }), [Payload::BYTES; 2]);
        is_made.then_some(endpoint)
    }
}

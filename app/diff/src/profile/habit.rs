//! Things that a channel does or never does.

use ipcscope_model::Event;

/// So many times against none is beyond chance in any system.
const MAX_TIMES: usize = 32;

/// An event, kept as evidence.
#[derive(Clone, Debug)]
pub struct Moment {
    /// From 1.
    pub number: u64,
    pub event: Event,
}

impl Moment {
    #[inline]
    pub fn new(number: u64, event: &Event) -> Self {
        Self { number, event: Event { payload: None, ..*event } }
    }
}

/// The first few times that something happened.
#[derive(Clone, Debug, Default)]
pub struct Habit {
    times_ns: Vec<u64>,
    pub first: Option<Box<Moment>>,
}

impl Habit {
    #[inline]
    pub fn note(&mut self, number: u64, event: &Event) {
        if self.times_ns.len() < MAX_TIMES {
            self.times_ns.push(event.time_ns);
            self.first.get_or_insert_with(|| Moment::new(number, event).into());
        }
    }

    pub fn is_seen(&self) -> bool {
        self.first.is_some()
    }

    /// How often it had happened by then, as far as that is counted.
    pub fn times_by(&self, time_ns: u64) -> usize {
        self.times_ns.partition_point(|&it| it <= time_ns)
    }

    /// `3 times`.
    pub fn how_often(&self) -> String {
        match self.times_ns.len() {
            1 => "once".into(),
            MAX_TIMES => format!("{MAX_TIMES} times or more"),
            times => format!("{times} times"),
        }
    }
}

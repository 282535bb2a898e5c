//! The gallery's bugs, for `ipcscope demo`, for the task that bundles them, and for their tests.

pub struct Bug {
    pub name: &'static str,
    pub about: &'static str,
    /// The firmware workspace's programs that it runs, and those that its fixed twin does.
    pub images: [&'static [&'static str]; 2],
}

const fn bug(name: &'static str, about: &'static str) -> Bug {
    Bug { name, about, images: [&["gallery"]; 2] }
}

pub const BUGS: &[Bug] = &[
    // Buffers
    bug("leak", "a decoder's error path skips the free"),
    bug("double-free", "a driver and its caller both free a packet that failed"),
    bug("use-after-free", "a driver sends a buffer that was only lent to it"),
    bug("pool-exhausted", "a log that is seldom read takes the audio's buffers"),
    bug("early-reuse", "a picture is redrawn while DMA still sends it"),
    bug("stale-data", "a board's port never invalidates the reader's cache"),
    // Waits
    bug("queue-overflow", "a logger stops for longer than its queue can cover"),
    bug("lost-wakeup", "an early return leaves a core's doorbell masked"),
    bug("deadlock", "each core waits for room in a queue that the other reads"),
    bug("accumulator-stall", "the end of a burst never reaches the watermark"),
    // Peers
    bug("unbound-send", "two cores spell a channel's name differently"),
    bug("name-clash", "a copied driver keeps the name of its channel"),
    Bug {
        images: [&["gallery-meter", "gallery-sensor"]; 2],
        ..bug("layout-mismatch", "a struct's fields are reordered in only one image")
    },
    bug("ring-corrupt", "a label's terminator lands on a ring's index"),
    // Starts and resets
    bug("peer-reset", "a decoder recovers from a bad frame by restarting"),
    bug("unexpected-reset", "an idle worker stops feeding the watchdog"),
    bug("core-never-started", "a core sleeps in its start-up, and nothing wakes it"),
    bug("over-subscribed", "two channels each want the one spare interrupt line"),
    // Tasks
    bug("race", "a count is read and cleared while an interrupt adds to it"),
    bug("long-atomic", "a checksum is worked out with interrupts masked"),
    bug("unanswered-ask", "a server forgets to answer when it refuses a request"),
    bug("lost-tell", "two commands are told in a row, and the first is lost"),
    // Latency
    bug("latency-spike", "one message in a thousand waits for an interrupt"),
];

impl Bug {
    /// What its run, or that of its fixed twin, is called in the gallery's archive.
    pub fn recording(&self, fixed: bool) -> String {
        format!("{}{}.mcap", self.name, if fixed { "-fixed" } else { "" })
    }
}

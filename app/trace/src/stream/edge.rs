//! How far a core's stream has been decoded.

use ipcscope_model::RunState;
use ipcscope_wire::block::SIZE;

use super::Stream;

/// All that the bytes to come rely on.
#[derive(Clone, Copy)]
pub(crate) struct Edge<'a> {
    /// `None` before the first header.
    pub boot: Option<u8>,
    pub tag_bits: u8,
    pub events: u32,
    /// The core's time, as its agent would state it.
    pub ticks: u64,
    /// The next block with anything to decode.
    pub block: u64,
    /// Whether bytes are missing before it.
    pub has_skipped: bool,
    /// Whether their gap is open already.
    pub is_spoilt: bool,
    /// How many of its bytes have been decoded, and those that have arrived after them.
    pub decoded: usize,
    pub rest: &'a [u8],
    pub run: RunState,
}

impl Stream {
    pub fn edge(&self) -> Edge<'_> {
        let Self { block, parser, .. } = self;
        let is_done = block.cursor >= SIZE;
        Edge {
            boot: parser.boot,
            tag_bits: parser.tags.bits(),
            events: parser.events,
            ticks: (parser.time - parser.ticks(0)).max(0) as u64,
            block: block.number() + u64::from(is_done),
            has_skipped: parser.skipped,
            is_spoilt: parser.is_spoilt,
            decoded: if is_done { 0 } else { block.cursor },
            rest: block.bytes.get(block.cursor..block.filled).unwrap_or_default(),
            run: self.run,
        }
    }

    /// The time of the latest item, in its ticks.
    pub fn time(&self) -> Option<i64> {
        self.parser.boot.map(|_| self.parser.time)
    }
}

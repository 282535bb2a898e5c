//! A checkpoint as bytes: a head, the summary of the stretch that it ends, and the state.
//!
//! The three are sealed apart, since opening a recording reads every head and nothing else.

use std::io;
use std::sync::Arc;

use ipcscope_recording::{Batch, Encoder};
use ipcscope_trace::{Decoder, Keepsakes, Trace};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Mark;
use crate::overview::Summary;
use crate::seal::{Seal, TAG_BYTES, Tag};
use crate::source::Blob;

/// Room for a head and the summary's length, whatever their numbers.
const HEAD_BYTES: usize = 80;
const HEAD_LABEL: Tag = 0;
const COMPRESSION_LEVEL: i32 = 3;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Head {
    /// How many rounds came before the previous checkpoint.
    pub since: u64,
    pub mark: Mark,
    /// The [`Digest`](crate::cutter::Digest) of all the rounds before it.
    pub digest: u32,
}

pub(crate) struct Checkpoint {
    pub head: Head,
    pub summary: Piece,
    pub state: Piece,
}

/// A sealed value that has not been read yet.
#[derive(Clone)]
pub(crate) struct Piece {
    seal: Arc<Seal>,
    /// From its head's tag, so that it fits no other head.
    label: Tag,
    blob: Blob,
}

/// Keepsakes as a batch of rounds. Few players need them, so they are unpacked only on demand.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Packed(Vec<u8>);

impl Packed {
    fn new(keepsakes: &Keepsakes) -> Self {
        let rounds = keepsakes.rounds();
        let mut encoder = Encoder::new(rounds[0].cores.len());
        rounds.iter().for_each(|round| encoder.push(round));
        Self(encoder.take())
    }

    pub fn unpack(&self, cores: usize) -> Keepsakes {
        let mut keepsakes = Keepsakes::new(cores);
        if let Some((mut batch, _)) = Batch::open(self.0.clone(), cores) {
            std::iter::from_fn(|| batch.next_round(true)).for_each(|it| keepsakes.gather(&it));
        }
        keepsakes
    }
}

/// The labels of the summary and the state.
fn labels(head: Tag) -> [Tag; 2] {
    [head, !head]
}

pub(crate) fn compress(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, COMPRESSION_LEVEL).expect("any bytes compress")
}

fn pack(value: &impl Serialize) -> Vec<u8> {
    compress(&postcard::to_stdvec(value).expect("the state always serialises"))
}

impl Checkpoint {
    pub fn write(
        seal: &Seal,
        head: Head,
        summary: &Summary,
        decoder: &Decoder,
        trace: &Trace,
        keepsakes: &Keepsakes,
    ) -> Vec<u8> {
        let pieces = [pack(summary), pack(&(decoder, trace, Packed::new(keepsakes)))];
        let (mut padded, mut sealed) = ([0; HEAD_BYTES], Vec::new());
        postcard::to_slice(&(head, pieces[0].len()), &mut padded).expect("a head fits");
        let tag = seal.close(HEAD_LABEL, &padded, &mut sealed);
        for (label, piece) in labels(tag).into_iter().zip(pieces) {
            seal.close(label, &piece, &mut sealed);
        }
        sealed
    }

    /// Reads only the head. `None` if that is forged, stale or damaged.
    pub fn open(seal: &Arc<Seal>, blob: &Blob) -> Option<Self> {
        let (sealed, rest) = blob.split_at(TAG_BYTES + HEAD_BYTES)?;
        let sealed = sealed.read().ok()?;
        let (tag, padded) = seal.open(HEAD_LABEL, &sealed)?;
        let (head, summary_len): (Head, usize) = postcard::from_bytes(padded).ok()?;
        let (summary, state) = rest.split_at(TAG_BYTES + summary_len)?;
        let ([first, second], piece) =
            (labels(tag), |label, blob| Piece { seal: seal.clone(), label, blob });
        Some(Self { head, summary: piece(first, summary), state: piece(second, state) })
    }
}

impl Piece {
    pub fn is_intact(&self) -> bool {
        self.blob.read().is_ok_and(|sealed| self.seal.open(self.label, &sealed).is_some())
    }

    pub fn load<T: DeserializeOwned>(&self) -> io::Result<T> {
        let damaged = || io::Error::new(io::ErrorKind::InvalidData, "a checkpoint is damaged");
        let sealed = self.blob.read()?;
        let (_, packed) = self.seal.open(self.label, &sealed).ok_or_else(damaged)?;
        postcard::from_bytes(&zstd::decode_all(packed)?).map_err(|_| damaged())
    }
}

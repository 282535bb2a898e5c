//! File and console requests, which another core or the host serves.
//!
//! They are ordinary messages, on a channel of kind `Io` or `Host`. The replies come on a channel
//! with the `Replies` property. A client has one request under way at a time. It may send that
//! again, with the same sequence number, and then gets the same reply and causes nothing new.

mod server;

use core::ops::Range;

use bytemuck::{Pod, Zeroable};
pub use server::{Files, Server};

/// The most bytes that follow a request or a reply.
pub const MAX_BODY: usize = 512;

/// The numbers of the files that a client can open. It picks them itself, so that a server which
/// takes over from another never gives one number to two files.
pub const FILES: Range<u8> = 3..11;

/// The files that are always open.
pub mod console {
    /// What the user types.
    pub const INPUT: u8 = 0;
    /// What the firmware prints.
    pub const OUTPUT: u8 = 1;
    /// Its complaints.
    pub const ERRORS: u8 = 2;
}

codes! {
    /// What a request asks for.
    Call {
        /// Open the path in the body as `file`, with the [`Mode`] in `how`, and in place of any file
        /// with that number. The reply's value is the file.
        Open = 1,
        /// Read up to `amount` bytes, which follow the reply. None means the end of the file. A
        /// read of the console's input stops after a newline.
        Read = 2,
        /// Write the body. The reply's value is how many bytes were written.
        Write = 3,
        /// Move by `amount` from the [`Origin`] in `how`. The reply's value is the new position.
        Seek = 4,
        /// Close the file.
        Close = 5,
    }
}

codes! {
    /// How a file is opened.
    Mode {
        /// For reading. It must exist.
        Read = 1,
        /// For reading and writing, made new or emptied.
        Create = 2,
        /// For writing at its end, made new if need be.
        Append = 3,
        /// For reading and writing. It must exist.
        Update = 4,
    }
}

codes! {
    /// Where a seek counts from.
    Origin {
        /// The file's start.
        Start = 0,
        /// The present position.
        Current = 1,
        /// The file's end.
        End = 2,
    }
}

codes! {
    /// Why a request failed.
    Failure {
        /// No file has that path.
        NotFound = 1,
        /// The server does not allow it.
        Denied = 2,
        /// That file is not open, or not for this.
        BadFile = 3,
        /// The server can keep no more files open.
        TooManyFiles = 4,
        /// The request makes no sense.
        Invalid = 5,
        /// The server's own storage failed.
        Storage = 6,
        /// There is nothing to read yet; ask again, with a new sequence number.
        Later = 7,
    }
}

/// The start of a request. Its body follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Request {
    /// Differs from the previous request's.
    pub sequence: u8,
    /// A [`Call`].
    pub call: u8,
    /// The file that it is about.
    pub file: u8,
    /// A [`Mode`] or an [`Origin`].
    pub how: u8,
    /// A length or an offset.
    pub amount: i32,
}

/// The start of a reply. The bytes that were read follow.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Reply {
    /// The request's.
    pub sequence: u8,
    /// 0, or a [`Failure`].
    pub failure: u8,
    /// Zero.
    pub spare: u16,
    /// As the [`Call`] says.
    pub value: u32,
}

/// The [`Request`] or [`Reply`] that `message` starts with, and its body.
pub fn split<T: Pod>(message: &[u8]) -> Option<(T, &[u8])> {
    let (head, body) = message.split_at_checked(size_of::<T>())?;
    Some((bytemuck::pod_read_unaligned(head), body))
}

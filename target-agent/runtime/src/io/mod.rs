//! Files and a console for a core that has none, served by another core or by ipcscope.
//!
//! ```no_run
//! # use ipcscope_runtime::{Board, Runtime};
//! use core::fmt::Write;
//! use ipcscope_runtime::io::{Client, Error, Mode, PATIENCE};
//!
//! # fn example<B: Board>(runtime: Runtime<B>) -> Result<(), Error> {
//! let host = Client::of_host(runtime, "host", "io", PATIENCE)?;
//! _ = writeln!(host.console(), "Saving {} samples", 3);
//! host.open("samples.bin", Mode::Create)?.write_all(&[1, 2, 3])?;
//! # Ok(())
//! # }
//! ```

mod client;
mod console;
mod error;
mod file;
mod relay;
mod service;

use core::time::Duration;

pub use client::Client;
pub use console::Console;
pub use error::Error;
pub use file::File;
use heapless::String;
use ipcscope_agent::ChannelKind;
pub use ipcscope_wire::io::{Failure, Files, Mode, Origin};
use ipcscope_wire::io::{MAX_BODY, Request};
pub use service::Service;

use crate::{Board, ChannelConfig, MAX_NAME, Runtime};

/// How long a client should wait for an answer, unless its server is known to be faster or slower.
pub const PATIENCE: Duration = Duration::from_secs(2);

const HEAD: usize = size_of::<Request>();

/// The debugger follows the console, and serves, from what is captured.
fn captured<'a>(name: &'a str, pool: &'a str) -> ChannelConfig<'a> {
    ChannelConfig::new(name, pool).capture((HEAD + MAX_BODY) as u16)
}

/// A channel that holds one request, so that a writer with room knows it to be empty.
fn requests<'a, B: Board>(
    runtime: Runtime<B>,
    name: &'a str,
    pool: &'a str,
    kind: ChannelKind,
) -> Result<ChannelConfig<'a>, crate::Error> {
    let fits = runtime.pool(pool)?.buffer_size() > HEAD;
    fits.then(|| captured(name, pool).depth(1).of_kind(kind)).ok_or(crate::Error::TooLong)
}

/// The name of the channel that answers `requests`.
fn reply_name(requests: &str) -> Result<String<MAX_NAME>, crate::Error> {
    let mut name = String::new();
    let pushed = [requests, ".reply"].into_iter().try_for_each(|part| name.push_str(part));
    pushed.map(|()| name).map_err(|_| crate::Error::NameTooLong)
}

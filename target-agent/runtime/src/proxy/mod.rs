//! Channels to another device, over a byte stream.
//!
//! A [`Proxy`] reads the channels that it exports, and its peer puts each message on a channel that
//! it imports: in order, intact and once. Writers and readers use their channels as usual.
//!
//! ```
//! use ipcscope_runtime::proxy::{Loopback, Proxy};
//! use ipcscope_runtime::{Board, ChannelConfig, Error, Runtime};
//!
//! fn talk_to_itself<B: Board>(runtime: Runtime<B>) -> Result<(), Error> {
//!     let mut proxy: Proxy<B, _> = Proxy::new(runtime, "proxy", Loopback::default());
//!     proxy.export(ChannelConfig::new("uplink", "outgoing"), "downlink")?;
//!     proxy.import("downlink")?;
//!     let mut downlink = runtime.create(ChannelConfig::new("downlink", "incoming"))?;
//!
//!     runtime.find("uplink")?.send(b"abc")?;
//!     runtime.run_until(&mut [&mut proxy], || downlink.is_ready());
//!     assert_eq!(*downlink.get(), *b"abc");
//!     Ok(())
//! }
//! ```

mod exports;
mod frame;
mod framing;
mod imports;
mod retry;
mod stream;
mod undelivered;

use core::time::Duration;

use exports::Exports;
use frame::Head;
use framing::{Decoder, Encoder};
use imports::Imports;
pub use stream::{Loopback, Stream};
use undelivered::Reporter;
pub use undelivered::{Direction, Undelivered};

use crate::wait::{Timeout, Wait, Waking};
use crate::{Board, ChannelConfig, Error, Message, Runtime, Service, Task};

/// The most bytes that one run reads, so that a talkative peer cannot hold up other tasks.
const READ_PER_RUN: usize = 64;

/// One end of a link between two devices. It stays on the core that made it, and dropping it
/// deletes the channels that it exports.
///
/// It has room for `NAMES` exports, as many imports, and a frame of `FRAME` bytes each way. Give it
/// to [`Runtime::run`], call [`Service::run`] from a loop of your own, or await
/// [`Proxy::run_async`].
pub struct Proxy<'a, B: Board, S: Stream, const NAMES: usize = 8, const FRAME: usize = 304> {
    task: Task<B>,
    stream: S,
    encoder: Encoder<FRAME>,
    decoder: Decoder<FRAME>,
    exports: Exports<B, NAMES>,
    imports: Imports<NAMES>,
    patience: Duration,
    reporter: Reporter<'a>,
}

impl<'a, B: Board, S: Stream, const NAMES: usize, const FRAME: usize>
    Proxy<'a, B, S, NAMES, FRAME>
{
    /// The longest message that it sends or takes: 256 bytes with the default `FRAME`.
    pub const MAX_MESSAGE: usize = framing::max_payload(FRAME);

    /// A proxy that carries nothing yet. The debugger shows its task as `name`.
    pub fn new(_: Runtime<B>, name: &'static str, stream: S) -> Self {
        Self {
            task: Task::new(name),
            stream,
            encoder: Encoder::new(),
            decoder: Decoder::new(),
            exports: Exports::new(),
            imports: Imports::default(),
            patience: Duration::from_millis(100),
            reporter: Reporter::default(),
        }
    }

    /// How long it waits for an answer before it sends a message again, which is also how long a
    /// full channel on the other device is left alone. The default is 100 ms.
    pub fn retry_after(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Has it call `handler` for each message that is dropped, in either direction.
    pub fn on_undelivered(self, handler: &'a dyn Fn(Undelivered<'_>)) -> Self {
        Self { reporter: Reporter(Some(handler)), ..self }
    }

    /// Makes a channel whose messages go to the one called `far_name` on the other device.
    ///
    /// Fails as [`Runtime::create`] does. It is also [`Error::Duplicate`] if another export has
    /// that `far_name`, [`Error::NoRoom`] beyond `NAMES`, and [`Error::WrongType`] with DMA.
    #[track_caller]
    pub fn export(&mut self, config: ChannelConfig<'_>, far_name: &str) -> Result<(), Error> {
        self.exports.add::<[u8]>(config, far_name)
    }

    /// As [`Proxy::export`], for messages of one type, which the far channel must have too.
    #[track_caller]
    pub fn export_typed<T: Message>(
        &mut self,
        config: ChannelConfig<'_>,
        far_name: &str,
    ) -> Result<(), Error> {
        if size_of::<T>() > Self::MAX_MESSAGE {
            return Err(Error::TooLong);
        }
        self.exports.add::<T>(config, far_name)
    }

    /// Lets the peer write to the channel called `name`. Its messages wait until that exists.
    ///
    /// Fails with [`Error::Duplicate`], [`Error::NameTooLong`], or [`Error::NoRoom`] beyond `NAMES`.
    pub fn import(&mut self, name: &str) -> Result<(), Error> {
        self.imports.add(name)
    }

    /// Runs it for ever, on any executor of this core. The board must call
    /// [`Runtime::on_doorbell`] and [`Runtime::on_tick`]. Dropping the future loses no message.
    pub async fn run_async(&mut self) -> ! {
        self.exports.listen();
        loop {
            let wait = Wait::untraced(Waking::ByDoorbellOrTick);
            _ = wait.until::<B>(Timeout::NEVER, || self.is_ready()).await;
            self.run();
            // Yields once, so that the executor's other futures run however busy the stream is.
            let mut has_yielded = false;
            let pause = Wait::untraced(Waking::Never);
            _ = pause
                .until::<B>(Timeout::NEVER, || core::mem::replace(&mut has_yielded, true))
                .await;
        }
    }

    fn receive(&mut self) {
        let mut bytes = [0; READ_PER_RUN];
        let count = self.stream.read(&mut bytes);
        for byte in bytes.into_iter().take(count) {
            let Some((head, payload)) = self.decoder.feed(byte).and_then(Head::parse) else {
                continue;
            };
            match head {
                Head::Hello => self.imports.hear_hello(),
                Head::Welcome => self.exports.hear_welcome(),
                Head::Answer(id, verdict) => self.exports.hear_answer(id, verdict, &self.reporter),
                Head::Message(envelope) => {
                    let fits = payload.len() <= Self::MAX_MESSAGE;
                    let payload = fits.then_some(payload).ok_or(Error::TooLong);
                    self.imports.hear_message(envelope, payload, &self.task, &self.reporter);
                }
            }
        }
    }

    fn transmit(&mut self) {
        if self.encoder.is_idle() {
            match self.imports.next_reply() {
                Some(reply) => self.encoder.load(reply, None),
                None => self.exports.load_next(&mut self.encoder, &self.reporter),
            }
        }
        if !self.encoder.is_idle() {
            self.encoder.write_to(&mut self.stream);
            if self.encoder.is_idle() {
                self.exports.note_written(self.patience);
            }
        }
    }
}

impl<B: Board, S: Stream, const NAMES: usize, const FRAME: usize> Service<B>
    for Proxy<'_, B, S, NAMES, FRAME>
{
    fn task(&self) -> &Task<B> {
        &self.task
    }

    fn is_ready(&mut self) -> bool {
        self.stream.is_readable()
            || self.stream.has_room()
                && (!self.encoder.is_idle() || self.imports.owes_reply() || self.exports.is_due())
    }

    fn run(&mut self) {
        self.receive();
        self.transmit();
    }
}

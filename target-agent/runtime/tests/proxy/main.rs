//! Proxies joined by a stream in memory, and driven by hand.

mod delivery;
mod device;
mod line;
mod refusals;

use std::time::Duration;

use ipcscope_runtime::proxy::Proxy;
use ipcscope_runtime::{Board, ChannelConfig, Error, Reader, Runtime, Service, Writer};

use line::End;

/// A proxy on a device that has just started, which exports and imports those names.
fn start<'a, B: Board>(
    end: &End,
    exports: &[&str],
    imports: &[&str],
) -> (Runtime<B>, Proxy<'a, B, End>) {
    let runtime = device::boot();
    let mut proxy =
        Proxy::new(runtime, "proxy", end.clone()).retry_after(Duration::from_millis(20));
    for name in exports {
        proxy.export(ChannelConfig::new(name, "out").depth(2), name).unwrap();
    }
    imports.iter().for_each(|name| proxy.import(name).unwrap());
    (runtime, proxy)
}

fn create<B: Board>(runtime: Runtime<B>, name: &str) -> Reader<B> {
    runtime.create(ChannelConfig::new(name, "in").depth(2)).unwrap()
}

/// A millisecond, in which each proxy runs if it asks to.
fn step<A: Board, B: Board>(near: &mut impl Service<A>, far: &mut impl Service<B>) {
    device::pass_a_millisecond();
    if near.is_ready() {
        near.run();
    }
    if far.is_ready() {
        far.run();
    }
}

/// With no time passing.
fn run_until_idle<B: Board>(proxy: &mut impl Service<B>) {
    while proxy.is_ready() {
        proxy.run();
    }
}

/// Long enough for many retries.
fn settle<A: Board, B: Board>(near: &mut impl Service<A>, far: &mut impl Service<B>) {
    (0..1000).for_each(|_| step(near, far));
}

/// Sends a chain, if it takes that.
fn send<B: Board>(writer: &Writer<B>, bytes: &[u8]) -> Result<(), Error> {
    let mut message = writer.pool().alloc_chain(bytes.len())?;
    message.parts_mut().flatten().zip(bytes).for_each(|(place, byte)| *place = *byte);
    Ok(writer.put(message)?)
}

fn drain<B: Board>(reader: &mut Reader<B>) -> Vec<Vec<u8>> {
    let messages = std::iter::from_fn(|| reader.try_get());
    messages.map(|message| message.parts().flatten().copied().collect()).collect()
}

//! The agent on the workload, in each of the conditions that are reported.
#![no_std]
#![no_main]
#![allow(unsafe_code)]

use core::array::from_fn;
use core::hint::black_box;

use ipcscope_agent::{Agent, Hint, Id, Name, Object, Spec, Tracer};
use ipcscope_cost_firmware::board;
use ipcscope_cost_firmware::reader::{self, Reader};
use ipcscope_cost_firmware::workload::{CHANNELS, LONG_GAP, SHORT_GAP, measure};
use ipcscope_wire::command::Lease;

const CORES: usize = 2;

ipcscope_agent::agent!(static AGENT: Agent<CORES>);

#[inline(always)]
fn spec(channel: Id, pool: Id) -> Spec {
    Spec::put(channel).descriptors(pool, 64).lengths(255)
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let layout = Agent::<CORES>::LAYOUT;
    // SAFETY: started once, and then the control block and the lease are where the layout says.
    let (tracer, up, lease) = unsafe {
        let tracer = AGENT.start(board::config(150_000_000, 32)).unwrap();
        (tracer, reader::channel(&AGENT, 0), &*reader::part(&AGENT, &layout, layout.lease))
    };
    let pool = tracer.create(Object::pool(1, Name::Static("pool"), 64, 255));
    let channels: [Id; CHANNELS] =
        from_fn(|key| tracer.create(Object::channel(key as u32, Name::Static("put"), 8, 255)));
    let points = channels.map(|channel| tracer.point(spec(channel, pool)));
    let put = move |channel: usize, descriptor, len| points[channel].record(descriptor, len);
    let reader = &mut Reader::new(up, Some(lease));

    measure("put", reader, SHORT_GAP, put);
    measure("long-gaps", reader, LONG_GAP, put);

    let by_core = black_box([points; CORES]);
    measure("point-per-core", reader, SHORT_GAP, move |channel, descriptor, len| {
        by_core[usize::from(board::core_id()) % CORES][channel].record(descriptor, len);
    });
    let hints = [const { Hint::new() }; CHANNELS];
    measure("look-up", reader, SHORT_GAP, |channel, descriptor, len| {
        if let Some(tracer) = Tracer::current() {
            let point = tracer.point_near(&hints[channel], spec(channels[channel], pool));
            point.record(descriptor, len);
        }
    });

    reader.drains = false;
    measure("dropping", reader, SHORT_GAP, put);

    lease.store(Lease::NONE.0, core::sync::atomic::Ordering::Relaxed);
    let absent = &mut Reader::new(up, None);
    absent.drains = false;
    measure("overwriting", absent, SHORT_GAP, put);

    channels.into_iter().for_each(|channel| tracer.filter(channel, true));
    measure("filtered", absent, SHORT_GAP, put);
    board::exit(true)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    board::panicked()
}

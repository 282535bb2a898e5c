//! Times filters on the events of a recording: `cost FILE FILTER...`.

use std::error::Error;
use std::fs::File;
use std::time::Instant;

use ipcscope_query::Filter;
use ipcscope_recording::Reader;
use ipcscope_trace::{Decoder, Trace};

const PASSES: usize = 200;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let mut reader = Reader::new(File::open(arguments.next().ok_or("name a recording")?)?)?;
    let (mut decoder, mut trace) = (Decoder::new(reader.manifest()), Trace::new(reader.manifest()));
    let mut events = Vec::new();
    while let Some(round) = reader.next_round()? {
        trace.push(decoder.decode(round), |_, event| events.push(event.clone()));
    }
    for text in arguments {
        let (mut filter, mut matches): (Filter, _) = (text.parse()?, 0);
        filter.check(trace.state())?;
        let pass = |_| {
            let began = Instant::now();
            matches = events.iter().filter(|event| filter.matches(trace.state(), event)).count();
            began.elapsed()
        };
        let best = (0..PASSES).map(pass).min().unwrap_or_default();
        let each = best.as_nanos() as f64 / events.len() as f64;
        println!("{each:5.1} ns an event, {matches} of {} match: {text}", events.len());
    }
    Ok(())
}

//! Holds the rates that `ipcscope doctor` states to what the shipped agent and drain carry.

use std::time::Duration;

use ipcscope_drain::{Capacity, Monitor, Traffic};
use ipcscope_model::LinkSpeed;
use ipcscope_sim::{Board, Chip, Counter, Firmware};

use super::workload::Workload;
use super::{Case, ours};

struct Idle;

impl Firmware for Idle {
    fn run_until(&mut self, _: &mut Chip, _: u64) {}
}

fn capacity(speed: LinkSpeed) -> Capacity {
    let mut board = Board::new(Chip::new(Counter::shared(1)), Idle, speed);
    let monitors = Monitor::all(Chip::ADDRESS, &Chip::LAYOUT, 0).unwrap();
    let (rings, clock) =
        (Vec::from_iter(monitors.iter().map(Monitor::ring)), board.clock_from(Duration::ZERO));
    Capacity::measure(&mut board, &rings, Duration::from_millis(50), clock).unwrap()
}

#[test]
fn the_stated_rate_is_carried_and_three_times_it_is_not() {
    for speed in [LinkSpeed::Slow, LinkSpeed::Fast] {
        for (workload, traffic) in
            [(Workload::PingPong, Traffic::Plain), (Workload::Pooled, Traffic::Pooled)]
        {
            for hz in [1_000_000, 150_000_000] {
                let rate = capacity(speed).messages_per_second(traffic, hz);
                let case = Case { workload, hz, speed, idle_channels: 0 };
                let is_carried = |rate| {
                    ours::trace(&case, &workload.steps(rate, 200_000_000).0).unwrap().is_some()
                };
                let carried = [rate, 3.0 * rate].map(is_carried);
                assert_eq!(carried, [true, false], "{speed:?}, {traffic:?}, {hz} Hz: {rate}");
            }
        }
    }
}

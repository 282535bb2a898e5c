//! The C interface.

use ipcscope_c_build::Firmware;

use crate::support::{CHIP, Recording, ipcscope};

#[test]
fn the_least_firmware_gives_typed_messages() {
    let firmware =
        Firmware::an521("first", 0).sources(["target-agent/firmware/c-fixtures/first.c"]);
    let mut run = ipcscope(&["run", CHIP, "--headless"]);
    let recording =
        Recording::until(run.arg(firmware.build().unwrap()), |it| it.has_received("readings", 20));
    let events = recording.events();
    let get = events.iter().rfind(|event| event.is("get", "readings")).unwrap();
    assert_eq!(get.words()[1], 21.5_f32.to_bits());
    assert!(get.latency_ns.is_some() && get.source.as_ref().unwrap().contains("first.c:"));
}

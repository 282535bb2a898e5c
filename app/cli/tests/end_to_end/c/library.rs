//! What the library and its header add to a firmware, and what they refuse.

use ipcscope_c_build::{Counter, M0, M33};

use super::{fixture, inspect, run};
use crate::support::success;

#[test]
fn it_shows_only_its_own_names_and_needs_nothing_else() {
    for target in [M0, M33] {
        let library = target.library(Counter::Up).unwrap();
        let symbols = inspect("nm", &["--extern-only", "--portability"], &library);
        let symbols: Vec<_> = symbols.lines().skip(1).filter(|it| !it.contains(" w")).collect();
        let (ours, rest): (Vec<&str>, _) =
            symbols.iter().partition(|it| it.starts_with("ipcscope_"));
        assert!(ours.iter().all(|it| it.contains(" T ")) && ours.len() > 40, "{ours:?}");
        assert!(matches!(rest[..], [it] if it.starts_with("IPCSCOPE_AGENT_for")), "{rest:?}");
        assert!(!inspect("nm", &[], &library).contains("panicking"));
    }
}

#[test]
fn the_linker_drops_what_is_not_used() {
    let symbols = inspect("nm", &[], &fixture("first", "").build().unwrap());
    assert!(symbols.contains("ipcscope_put"));
    for unused in ["ipcscope_mark", "ipcscope_task", "rp2040", "freertos", "rpmsg", "Unwind"] {
        assert!(!symbols.contains(unused), "{unused}");
    }
}

#[test]
fn with_tracing_off_nothing_is_left_even_unoptimised() {
    let off = fixture("everything", "-off").flags(["-DIPCSCOPE_ENABLED=0", "-O0"]).build().unwrap();
    let symbols = inspect("nm", &[], &off).to_lowercase();
    assert!(symbols.contains("read_lines") && !symbols.contains("ipcscope"), "{symbols}");
    assert!(!inspect("strings", &["--data"], &off).contains("too early"));
}

#[test]
fn a_size_that_cannot_be_is_refused_by_the_compiler() {
    for size in ["RING_SIZE=3000", "POINTS=0", "OBJECTS=1025", "COMMAND_SIZE=33"] {
        let error =
            fixture("first", "-bad").flags([format!("-DIPCSCOPE_{size}")]).build().unwrap_err();
        let name = size.split('=').next().unwrap();
        assert!(error.to_string().contains(&format!("IPCSCOPE_{name} must be")), "{error}");
    }
}

#[test]
fn the_smallest_tables_overflow_with_advice() {
    let sizes = ["-DIPCSCOPE_POINTS=1", "-DIPCSCOPE_OBJECTS=1", "-DIPCSCOPE_RING_SIZE=512"];
    let elf = fixture("first", "-small").flags(sizes).build().unwrap();
    let (report, _) = success(run(elf).arg("--duration=50ms"));
    assert!(report.contains("readings") && report.contains("IPCSCOPE_POINTS"), "{report}");
}

/// Its code also runs on the board's Cortex-M33.
#[test]
fn the_library_for_cortex_m0_traces() {
    let elf = fixture("first", "-m0").target(M0).build().unwrap();
    success(run(elf).arg("--until=get and payload.number == 20 and payload.celsius == 21.5"));
}

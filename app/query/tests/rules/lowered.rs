//! An error that its lint later lowers to a note.

use ipcscope_sim::SlowStart;

use crate::world::Run;

const FOLLOWED: &str = "after finding expect trap within 10ms";
const PRECEDED: &str = "before finding expect trap";
const EXPECTED: &str = "after launch expect finding within 1400ms";

#[test]
fn it_counts_as_what_the_report_shows() {
    let once = "count(finding == core-never-started) == 1";
    Run::of(SlowStart::default(), 1_500_000).assert(&[
        ("never finding", "fail"),
        ("never severity == note", "pass"),
        (once, "pass"),
        (FOLLOWED, "fail"),
        (PRECEDED, "fail"),
        (EXPECTED, "pass"),
    ]);
    Run::of(SlowStart::default(), 2_000_000).assert(&[
        ("never finding", "pass"),
        ("never severity == note", "fail: 1 event"),
        (FOLLOWED, "pass"),
        ("after finding expect trap within 600ms", "pass"),
        ("after finding == core-never-started expect trap within 600ms", "fail"),
        (PRECEDED, "pass"),
        (EXPECTED, "inconclusive"),
        (once, "pass"),
    ]);
}

//! Why a message was slow.

use ipcscope_dashboards::View;

use crate::desk::Desk;
use crate::{assert_screens, digit};

#[test]
fn a_get_s_detail_has_its_parts_its_cause_and_its_effects() {
    let mut desk = Desk::replayed("pipeline");
    desk.press(&digit(View::Events));
    desk.press("/get and channel == \"playback\"\n\n");
    desk.assert_shows("reader asleep");
    desk.assert_shows("on `audio`: put by app");
    assert_screens("why_a_get", &desk);
}

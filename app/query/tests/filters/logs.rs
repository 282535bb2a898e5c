//! Conditions on log lines.

use ipcscope_model::log::Line;
use ipcscope_model::{Kind, Note};
use ipcscope_query::Truth::{No, Unknown, Yes};

use crate::world::{filter, play_noted};

#[test]
fn a_line_of_an_image_that_several_cores_run_has_no_known_core() {
    for (is_shared, expected) in [(false, [Yes, No, Yes]), (true, [Unknown; 3])] {
        let mut filters = ["core == 0", "core == 1", "core != dsp"].map(filter);
        let (line, mut answers) = (Line { is_shared, ..Line::default() }, None);
        play_noted("pipeline", Note::Log(line), |state, event| {
            if let Kind::Log(_) = event.kind {
                answers = Some(filters.each_mut().map(|filter| filter.test(state, event)));
            }
        });
        assert_eq!(answers, Some(expected));
    }
}

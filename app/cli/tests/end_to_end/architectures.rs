//! The one list of the tests that run on both architectures, with the same fixtures.

use crate::support::Chip;
use crate::traps::gdb;
use crate::{debugger, firmware, injection, mishaps, traps};

macro_rules! on_each_chip {
    ($($module:ident::$test:ident,)+) => {
        $(mod $test {
            use super::{Chip, $module};

            #[test]
            fn arm() {
                $module::$test(Chip::Arm);
            }

            #[test]
            fn riscv() {
                $module::$test(Chip::Riscv);
            }
        })+
    };
}

on_each_chip! {
    firmware::every_message_is_followed_from_its_alloc_to_its_free,
    injection::values_files_and_repeats_arrive_in_order_and_marked,
    injection::a_rate_is_kept_by_the_targets_clock_beside_later_messages,
    injection::a_stimulus_reproduces_the_recorded_replies_and_never_runs_ahead,
    mishaps::injections_and_breakpoints_outlast_the_probe,
    debugger::a_function_breakpoint_is_set_before_the_first_instruction,
    debugger::panic_names_the_panic_handler,
    debugger::a_core_that_is_halted_in_a_handler_shows_what_that_interrupted,
    debugger::a_line_breakpoint_shows_the_calls_the_source_and_the_watches,
    debugger::the_agent_stops_a_core_at_the_very_put_or_get,
    debugger::the_host_halts_for_other_filters_and_says_how_late,
    debugger::a_watch_touches_no_core,
    debugger::one_core_goes_on_while_the_other_is_halted_and_no_message_is_lost,
    debugger::quitting_removes_breakpoints_and_resumes_only_the_cores_that_the_tool_halted,
    debugger::a_semihosting_exit_ends_the_run_with_the_firmwares_status,
    debugger::any_other_breakpoint_instruction_traps_as_it_would_with_no_probe,
    traps::each_trap_is_told_with_its_line_its_message_and_its_callers,
    traps::a_backtrace_crosses_exceptions_and_stacks_and_ends_at_its_entry,
    traps::an_overflow_of_each_stack_is_reported_with_its_recursion_folded,
    traps::a_corrupt_stack_ends_its_backtrace_and_says_so,
    traps::a_fault_behind_a_full_ring_is_found_later_with_its_backtrace,
    traps::after_a_reset_the_top_of_the_stack_is_shown_and_nothing_of_the_new_one,
    traps::a_short_trace_ends_with_each_stacks_high_water_mark,
    gdb::backtraces_agree_with_gdbs_frame_for_frame,
}

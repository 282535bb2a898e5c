//! Results for CI servers.

use quick_junit::{NonSuccessKind, Report, SerializeError, TestCase, TestCaseStatus, TestSuite};

use crate::text::story;
use crate::{Outcome, Suite, Verdict};

/// JUnit XML, in which what is inconclusive is an error, so that no server takes it for a pass.
pub fn junit(suites: &[Suite]) -> Result<String, SerializeError> {
    let mut report = Report::new("ipcscope");
    for suite in suites {
        let mut tests = TestSuite::new(suite.name());
        tests.add_test_cases(suite.outcomes.iter().map(|outcome| case(suite, outcome)));
        report.add_test_suite(tests);
    }
    report.to_string()
}

fn case(suite: &Suite, outcome: &Outcome) -> TestCase {
    let mut status = match outcome.verdict {
        Verdict::Pass => TestCaseStatus::success(),
        Verdict::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
        Verdict::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    status
        .set_type(outcome.verdict.name())
        .set_message(&outcome.detail)
        .set_description(story(suite, outcome));
    let mut case = TestCase::new(&outcome.rule, status);
    case.set_classname(suite.name());
    if outcome.verdict == Verdict::Pass {
        case.set_system_out(&outcome.detail);
    }
    case
}

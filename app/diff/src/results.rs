//! What a comparison concludes.

use ipcscope_verdict::{Evidence, Outcome, Verdict};
use serde::Serialize;

/// How a run differs from its baseline.
#[derive(Debug, Default)]
pub struct Diff {
    /// All that was compared. An improvement passes.
    pub outcomes: Vec<Outcome>,
    /// Those of them that are improvements.
    pub improved: Vec<Remark>,
    /// What has no outcome, and so neither passes nor fails.
    pub not_compared: Vec<Remark>,
}

/// Something to be told of one comparison.
#[derive(Debug, Serialize)]
pub struct Remark {
    /// What it is about, named as an outcome is. Safe to print.
    pub rule: String,
    /// Why it was not compared, in words that others share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
    /// What was measured. Safe to print.
    pub detail: String,
}

/// The result of one comparison, with what was measured. Of several, the greatest counts.
#[derive(Debug)]
pub(crate) enum Judgement {
    Same(String),
    Better(String),
    NotCompared(&'static str, String),
    /// The trace lacks what would tell.
    Open(String),
    Worse(String, Option<Evidence>),
}

impl Judgement {
    pub fn weight(&self) -> u8 {
        match self {
            Self::Same(_) => 0,
            Self::Better(_) => 1,
            Self::NotCompared(..) => 2,
            Self::Open(_) => 3,
            Self::Worse(..) => 4,
        }
    }

    pub fn detail(&mut self) -> &mut String {
        let (Self::Same(detail)
        | Self::Better(detail)
        | Self::NotCompared(_, detail)
        | Self::Open(detail)
        | Self::Worse(detail, _)) = self;
        detail
    }
}

impl Diff {
    pub(crate) fn add(&mut self, subject: &str, aspect: &str, judgement: Judgement) {
        let rule = format!("{subject}: {aspect}");
        let (verdict, detail, evidence) = match judgement {
            Judgement::Same(detail) => (Verdict::Pass, detail, None),
            Judgement::Better(detail) => {
                let said = format!("improved: {detail}");
                self.improved.push(Remark { rule: rule.clone(), reason: None, detail });
                (Verdict::Pass, said, None)
            }
            Judgement::NotCompared(reason, detail) => {
                return self.not_compared.push(Remark { rule, reason: Some(reason), detail });
            }
            Judgement::Open(detail) => (Verdict::Inconclusive, detail, None),
            Judgement::Worse(detail, evidence) => (Verdict::Fail, detail, evidence),
        };
        let evidence = Vec::from_iter(evidence);
        self.outcomes.push(Outcome { evidence, ..Outcome::new(&rule, verdict, &detail) });
    }
}

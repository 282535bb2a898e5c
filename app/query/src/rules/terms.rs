//! Compares a figure that is known only within bounds.

use std::cmp::Ordering;

use ipcscope_model::{Nanos, grouped};
use ipcscope_verdict::Verdict;

use crate::number::{Dimension, Number};
use crate::syntax::Operator;
use crate::truth::Truth;

/// What a figure must be.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    pub operator: Operator,
    pub limit: Number,
}

impl Terms {
    /// For a figure that lies anywhere from the one to the other.
    pub fn judge(&self, bounds: [Number; 2]) -> Verdict {
        self.judge_orders(bounds.map(|bound| bound.partial_cmp(&self.limit)))
    }

    pub fn judge_orders(&self, orders: [Option<Ordering>; 2]) -> Verdict {
        match self.operator.holds_between(orders) {
            _ if orders.contains(&None) => Verdict::Inconclusive,
            Truth::Yes => Verdict::Pass,
            Truth::Unknown => Verdict::Inconclusive,
            Truth::No => Verdict::Fail,
        }
    }
}

/// A measured `value`, with its unit.
pub fn figure(value: f64, dimension: Dimension) -> String {
    let sign = if value < 0.0 { "-" } else { "" };
    let plain = match value.abs() {
        size if size < 1e15 && (size.fract() == 0.0 || size >= 1000.0) => {
            format!("{sign}{}", grouped(size.round() as u64))
        }
        1.0..1000.0 => format!("{value:.2}"),
        0.01..1.0 => format!("{value:.3}"),
        _ => format!("{:?}", value as f32),
    };
    match dimension {
        Dimension::Time => Nanos(value.round() as u64).to_string(),
        Dimension::Size => format!("{plain} B"),
        Dimension::Plain => plain,
    }
}

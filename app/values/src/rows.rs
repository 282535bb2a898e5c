//! A value as an indented tree.

use crate::value::{Value, View};

/// One line of a tree. Its parts follow it, one level deeper.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// 0 for the whole value.
    pub depth: usize,
    /// A field's name, `[3]` or `[8..16]`. Empty for the whole value.
    pub label: String,
    /// Its value on one line, or only its variant if its parts follow.
    pub text: String,
    /// The name of its type.
    pub ty: String,
    /// Whether its bits are no value of that type.
    pub is_invalid: bool,
}

struct Tree {
    rows: Vec<Row>,
    width: usize,
    most: usize,
}

impl Value<'_> {
    /// At most `most` rows, the last of which is `…` if there are more. A `text` has at most `width`
    /// characters, and the scalars of an array share rows as far as that allows.
    pub fn rows(&self, width: usize, most: usize) -> Vec<Row> {
        let mut tree = Tree { rows: Vec::new(), width, most };
        tree.add(0, String::new(), *self);
        if tree.is_full() {
            tree.rows.truncate(most);
            if let Some(last) = tree.rows.last_mut() {
                *last = Row::plain(last.depth, String::new(), "…".into());
            }
        }
        tree.rows
    }
}

impl Row {
    fn plain(depth: usize, label: String, text: String) -> Self {
        Self { depth, label, text, ty: String::new(), is_invalid: false }
    }
}

impl Tree {
    fn is_full(&self) -> bool {
        self.rows.len() > self.most
    }

    fn add(&mut self, depth: usize, label: String, value: Value<'_>) {
        if self.is_full() {
            return;
        }
        let (view, line) = (value.view(), value.line(self.width));
        let is_invalid = matches!(view, View::Invalid(_));
        let row = |text| Row { depth, label, text, ty: value.ty.name.clone(), is_invalid };
        match view {
            View::Fields(variant, fields) if !fields.is_empty() => {
                let head = variant.map(|_| value.head(variant)).unwrap_or_default();
                self.rows.push(row(head.chars().take(self.width).collect()));
                for (field, member) in value.members(fields) {
                    self.add(depth + 1, field.name.clone(), member);
                }
            }
            View::Array(array) if line.contains('…') || !value.is_valid() => {
                self.rows.push(row(String::new()));
                let known = array.captured().len();
                self.add_items(depth + 1, array.captured());
                if known < array.len {
                    let label = format!("[{known}..{}]", array.len);
                    self.rows.push(Row::plain(depth + 1, label, "?".into()));
                }
            }
            _ => self.rows.push(row(line)),
        }
    }

    fn add_items<'a>(&mut self, depth: usize, items: impl Iterator<Item = Value<'a>>) {
        // The first item of the latest row, while that row can take more.
        let mut shared = None;
        for (index, item) in items.enumerate() {
            if self.is_full() {
                return;
            }
            let is_scalar = matches!(item.view(), View::Scalar(_));
            if let (true, Some(first), Some(row)) = (is_scalar, shared, self.rows.last_mut()) {
                let joined = format!("{}, {item}", row.text);
                if joined.chars().count() <= self.width {
                    (row.label, row.text) = (format!("[{first}..{}]", index + 1), joined);
                    continue;
                }
            }
            shared = is_scalar.then_some(index);
            self.add(depth, format!("[{index}]"), item);
        }
    }
}

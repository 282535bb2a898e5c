//! Checks the names that a script compares with, since a misspelt one would only be unequal.

use ipcscope_query::{Error, quote};
use ipcscope_values::suggestion;
use rhai::{ASTNode, Expr, FnCallExpr, Stmt};

use super::lint::Lint;
use super::{Written, as_call};
use crate::api::EVENT;
use crate::place;

/// The properties that have few values.
const VOCABULARIES: [(&str, &str, &str); 2] = [
    ("core", "state", "unstarted running halted trapped exited"),
    ("finding", "severity", "error warning note"),
];

impl Lint<'_> {
    /// `path` ends at `call`.
    pub fn spelling(&mut self, call: &FnCallExpr, path: &[ASTNode<'_>]) -> Result<(), Error> {
        match (&*call.name, &call.args[..]) {
            ("==" | "!=" | "assert_eq" | "assert_ne", [a, b, ..]) => {
                self.compared(a, b, path).and_then(|()| self.compared(b, a, path))
            }
            // As Rhai parses `in`.
            ("contains", [Expr::Array(names, _), value]) => {
                names.iter().try_for_each(|name| self.compared(value, name, path))
            }
            _ => Ok(()),
        }
    }

    /// Most are checked as the filter that says the same.
    fn compared(&mut self, value: &Expr, name: &Expr, path: &[ASTNode<'_>]) -> Result<(), Error> {
        let value = match value {
            Expr::FnCall(call, _) if let ("variant", [it]) = (&*call.name, &call.args[..]) => it,
            _ => value,
        };
        let (Expr::Dot(dot, ..), Expr::StringConstant(name, at)) = (value, name) else {
            return Ok(());
        };
        let (Some((of, property, _)), Expr::Property(..)) = (self.property(value), &dot.rhs) else {
            return Ok(());
        };
        let (span, quoted) = (place::token(self.text, *at), quote(name));
        if let Some((.., words)) = VOCABULARIES.iter().find(|it| (it.0, it.1) == (&*of, property))
            && !words.split(' ').any(|word| name == word)
        {
            let help = suggestion(name, words.split(' ')).unwrap_or_default();
            return Err(Error::new(&span, format!("no {of}'s {property} is `{name}`"), help));
        }
        let text = match (&*of, property) {
            (EVENT, "kind") => name.to_string(),
            (EVENT, "channel" | "pool" | "name" | "level" | "role")
            | ("finding", "channel" | "pool") => {
                format!("{property} == {quoted}")
            }
            ("finding", "kind") => format!("finding == {quoted}"),
            (EVENT, "core_name") => format!("core == {quoted}"),
            // The loop's filter says which type it has.
            (EVENT, "payload") if let Some(filter) = loop_filter(&dot.lhs, path) => {
                format!("({filter}) and payload == {quoted}")
            }
            _ => return Ok(()),
        };
        let written = Written { text, span };
        match written.parse(self.text) {
            Ok(_) => self.filters.push(written),
            // A filter cannot say all of a payload that a script can.
            Err(_) if property == "payload" => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// The filter of the loop on `path` that gives `variable` its events, if it is spelt out.
fn loop_filter<'a>(variable: &Expr, path: &[ASTNode<'a>]) -> Option<&'a str> {
    let Expr::Variable(name, ..) = variable else { return None };
    let events = path.iter().rev().find_map(|node| match node {
        ASTNode::Stmt(Stmt::For(it, _)) if it.0.name == name.1 => Some(&it.2.expr),
        _ => None,
    })?;
    match as_call(&events.into())?.0.args.first()? {
        Expr::StringConstant(filter, _) => Some(filter),
        _ => None,
    }
}

//! What a script's syntax tells before it runs.

mod lint;
mod spelling;
mod written;

use std::collections::HashSet;

use ipcscope_query::{Error, Span};
use rhai::{AST, ASTFlags, ASTNode, Engine, Expr, FnCallExpr, Position, Stmt};

use crate::feed::Needs;
use crate::place;
use lint::Lint;
pub use written::Written;

/// The functions that keep nothing and change nothing.
const PURE: &str = "assert assert_eq assert_ne fail print debug ns us µs μs ms seconds time abs \
    min max len is_empty contains starts_with ends_with variant to_string to_int to_float type_of \
    channel pool core now";

#[derive(Clone, Default)]
pub struct Survey {
    pub assertions: Vec<Assertion>,
    /// Those that are spelt out.
    pub filters: Vec<Written>,
    /// The calls of `events` whose loops carry nothing from one event to the next, or to the end.
    pub sealed_loops: HashSet<Position>,
    pub needs: Needs,
    /// The channels that it spells out in injections.
    pub recipients: Vec<String>,
    /// It has a `switch`, a `try` or `type_of`, which can branch on a value without comparing it.
    pub can_peek: bool,
}

#[derive(Clone)]
pub struct Assertion {
    pub at: Position,
    pub name: String,
    pub span: Span,
    pub reach: Reach,
    /// The calls of `events` of the loops that it is written in.
    pub loops: Vec<Position>,
}

/// When an assertion is meant to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// It is under no condition, so if it never ran, its loop had no events.
    Always,
    Sometimes,
    /// It can only fail.
    Never,
}

impl Survey {
    pub fn new(text: &str, ast: &AST, engine: &Engine, is_live: bool) -> Result<Self, Error> {
        if ast.statements().is_empty() {
            let help = r#"start with `assert_eq(count("trap"), 0);`"#;
            return Err(Error::new(&(0..0), "the script does nothing", help));
        }
        let mut survey = Self::default();
        let (mut words, mut calls) = (HashSet::new(), HashSet::new());
        let own = HashSet::<&str>::from_iter(ast.iter_functions().map(|it| it.name));
        let (mut checks, mut calls_seen) = (Vec::new(), HashSet::new());
        for (part, is_top) in
            [(ast.clone_statements_only(), true), (ast.clone_functions_only(), false)]
        {
            walk(&part, &mut |path| {
                survey.note_loop(path, &own);
                match path[path.len() - 1] {
                    ASTNode::Expr(Expr::Property(it, _)) => _ = words.insert(it.2.to_string()),
                    ASTNode::Expr(Expr::StringConstant(it, _)) => _ = words.insert(it.to_string()),
                    ASTNode::Stmt(Stmt::Switch(..) | Stmt::TryCatch(..)) => survey.can_peek = true,
                    _ => {}
                }
                let Some((call, at)) = as_call(&path[path.len() - 1]) else { return };
                calls.insert(call.name.to_string());
                if let ("inject", Some(Expr::StringConstant(to, _))) =
                    (&*call.name, call.args.first())
                {
                    survey
                        .recipients
                        .extend(to.split('=').next().map(|name| name.trim().to_owned()));
                }
                if call.name == "check" && call.args.last().is_some_and(is_closure) {
                    let is_certain = is_top && !path.iter().any(is_conditional);
                    checks.extend(is_certain.then(|| place::call(text, at).span));
                } else if !own.contains(&*call.name)
                    // A case with several values is walked for each.
                    && calls_seen.insert(at)
                    && let Some(mut it) = Assertion::of(text, call, at, path)
                {
                    let is_checked = checks.iter().any(|check| check.contains(&it.span.start));
                    if it.reach == Reach::Always && !is_top && !is_checked {
                        it.reach = Reach::Sometimes;
                    }
                    survey.assertions.push(it);
                }
            });
        }
        survey.can_peek |= calls.contains("type_of");
        survey.needs = Needs::new(&calls, &words, is_live);
        survey.filters = Lint::new(text, ast, engine, is_live).run(ast)?;
        Ok(survey)
    }

    fn note_loop(&mut self, path: &[ASTNode<'_>], own: &HashSet<&str>) {
        let (last, outer) = path.split_last().expect("a path ends at its node");
        if let ASTNode::Stmt(Stmt::For(it, _)) = last
            && it.1.is_none()
        {
            self.sealed_loops.extend(events_call(last));
        }
        let carries = match (last, as_call(last)) {
            (ASTNode::Stmt(Stmt::Assignment(_) | Stmt::Return(..)), _) => true,
            (ASTNode::Stmt(Stmt::BreakLoop(_, flags, _)), _) => flags.contains(ASTFlags::BREAK),
            (_, Some((call, at))) => {
                let is_pure =
                    PURE.split(' ').any(|it| call.name == it) && !own.contains(&*call.name);
                let is_head = outer.last().and_then(events_call) == Some(at);
                !(is_pure || is_head || call.op_token.is_some())
            }
            _ => false,
        };
        for at in outer.iter().filter(|_| carries).filter_map(events_call) {
            self.sealed_loops.remove(&at);
        }
    }
}

impl Assertion {
    fn of(text: &str, call: &FnCallExpr, at: Position, path: &[ASTNode<'_>]) -> Option<Self> {
        let label = match &*call.name {
            "fail" | "check" => 0,
            "assert" => 1,
            "assert_eq" | "assert_ne" | "wait_for" => 2,
            _ => return None,
        };
        let reach = match (&*call.name, call.args.first()) {
            ("fail", _) | ("assert", Some(Expr::BoolConstant(false, _))) => Reach::Never,
            _ if path.iter().any(is_conditional) => Reach::Sometimes,
            _ => Reach::Always,
        };
        let span = place::call(text, at).span;
        let name = match call.args.get(label) {
            Some(Expr::StringConstant(name, _)) => name.to_string(),
            _ => Vec::from_iter(text[span.clone()].split_whitespace()).join(" "),
        };
        Some(Self { at, name, span, reach, loops: path.iter().filter_map(events_call).collect() })
    }
}

/// Gives `visit` the path to each node. Rhai's own walk leaves out the value of a `break`.
fn walk(ast: &AST, visit: &mut dyn FnMut(&[ASTNode<'_>])) {
    fn step(path: &[ASTNode<'_>], visit: &mut dyn FnMut(&[ASTNode<'_>])) -> bool {
        visit(path);
        if let Some(ASTNode::Stmt(Stmt::BreakLoop(Some(value), ..))) = path.last() {
            value.walk(&mut path.to_vec(), &mut |path| step(path, visit));
        }
        true
    }
    ast.walk(&mut |path| step(path, visit));
}

fn as_call<'a>(node: &ASTNode<'a>) -> Option<(&'a FnCallExpr, Position)> {
    match node {
        ASTNode::Stmt(Stmt::FnCall(call, at))
        | ASTNode::Expr(Expr::FnCall(call, at) | Expr::MethodCall(call, at)) => Some((call, *at)),
        _ => None,
    }
}

fn is_conditional(node: &ASTNode<'_>) -> bool {
    match node {
        ASTNode::Stmt(it) => matches!(it, Stmt::If(..) | Stmt::Switch(..) | Stmt::TryCatch(..)),
        ASTNode::Expr(it) => matches!(it, Expr::And(..) | Expr::Or(..) | Expr::Coalesce(..)),
        _ => false,
    }
}

/// One that captures variables is wrapped in a block.
fn is_closure(argument: &Expr) -> bool {
    matches!(argument, Expr::DynamicConstant(..) | Expr::Stmt(_))
}

/// Where `events` is called, if `node` is a loop over them.
fn events_call(node: &ASTNode<'_>) -> Option<Position> {
    let ASTNode::Stmt(Stmt::For(it, _)) = node else { return None };
    let Expr::FnCall(call, at) = &it.2.expr else { return None };
    (call.name == "events").then_some(*at)
}

//! Finds mistakes before a script runs, also in branches that it would not take.

use std::collections::{HashMap, HashSet};

use ipcscope_query::Error;
use rhai::{AST, ASTNode, Engine, Expr, FnCallExpr, Position, Stmt};

use super::{Written, as_call, walk};
use crate::api::{self, LIVE};
use crate::mistake::near;
use crate::place;

/// What Rhai's interpreter does itself.
const KEYWORDS: [&str; 7] =
    ["Fn", "call", "curry", "type_of", "is_def_var", "is_def_fn", "is_shared"];

pub struct Lint<'a> {
    pub text: &'a str,
    is_live: bool,
    /// Each function's name and number of parameters.
    functions: Vec<(String, usize)>,
    own: HashSet<String>,
    /// The function that gives each variable its value, if all of that name have the same.
    origins: HashMap<String, Option<String>>,
    pub filters: Vec<Written>,
}

impl<'a> Lint<'a> {
    pub fn new(text: &'a str, ast: &AST, engine: &Engine, is_live: bool) -> Self {
        let signature =
            |it: rhai::FuncInfo<'_>| Some((it.metadata.name.to_string(), it.metadata.num_params));
        let functions = engine.collect_fn_metadata(None, signature, true);
        let (mut own, mut origins) = (HashSet::new(), HashMap::new());
        let mut bind = |name: &str, origin: Option<String>| {
            let known = origins.entry(name.to_owned()).or_insert(origin.clone());
            *known = origin.filter(|origin| Some(origin) == known.as_ref());
        };
        for function in ast.iter_functions() {
            own.insert(function.name.to_owned());
            // A closure takes the variables that it captures as parameters of the same names.
            let is_closure = function.name.starts_with("anon$");
            let is_own = |name: &str| !is_closure || has_parameter(text, name);
            function.params.iter().filter(|it| is_own(it)).for_each(|name| bind(name, None));
        }
        walk(ast, &mut |path| {
            match path[path.len() - 1] {
                ASTNode::Stmt(Stmt::For(it, _)) => bind(&it.0.name, origin(&it.2.expr, true)),
                ASTNode::Stmt(Stmt::Var(it, ..)) => bind(&it.0.name, origin(&it.1, false)),
                ASTNode::Stmt(Stmt::Assignment(it)) if let Expr::Variable(name, ..) = &it.1.lhs => {
                    bind(&name.1, origin(&it.1.rhs, false))
                }
                // A map's function is called as a method.
                ASTNode::Expr(Expr::Map(it, _)) => own.extend(it.1.keys().map(|it| it.to_string())),
                _ => {}
            }
        });
        Self { text, is_live, functions, own, origins, filters: Vec::new() }
    }

    /// Gives the filters that are spelt out, whose names only the trace can check.
    pub fn run(mut self, ast: &AST) -> Result<Vec<Written>, Error> {
        let mut result = Ok(());
        walk(ast, &mut |path| {
            if result.is_ok() {
                result = self.node(path);
            }
        });
        result.map(|()| self.filters)
    }

    fn node(&mut self, path: &[ASTNode<'_>]) -> Result<(), Error> {
        match (path[path.len() - 1], as_call(&path[path.len() - 1])) {
            (ASTNode::Expr(Expr::MethodCall(call, at)), _) => self.function(call, *at, 1),
            (_, Some((call, _))) if call.op_token.is_some() => self.spelling(call, path),
            (_, Some((call, at))) => {
                self.function(call, at, 0)?;
                self.arguments(call, at)?;
                self.spelling(call, path)
            }
            (ASTNode::Expr(expr), _) if let Some((of, name, at)) = self.property(expr) => {
                api::check_property(&of, name).map_err(|(message, help)| {
                    Error::new(&place::token(self.text, at), message, help)
                })
            }
            _ => Ok(()),
        }
    }

    /// `receivers` is 1 for a method.
    fn function(&self, call: &FnCallExpr, at: Position, receivers: usize) -> Result<(), Error> {
        let (name, count) = (&*call.name, call.args.len() + receivers);
        if self.own.contains(name) || KEYWORDS.contains(&name) {
            return Ok(());
        }
        let namesakes = self.functions.iter().filter(|(known, _)| known == name);
        let mut counts = Vec::from_iter(namesakes.map(|&(_, count)| count));
        counts.sort_unstable();
        counts.dedup();
        let is_timed = ["events", "count"].contains(&name) && count == 2;
        let (message, help) = if counts.is_empty() {
            let known = self.functions.iter().map(|(name, _)| name).chain(&self.own);
            let help = match name {
                "not" => Some("write `!`, as in `!(a < b)`".into()),
                _ => near(name, known.map(String::as_str)),
            };
            (format!("there is no function `{name}`"), help.unwrap_or("see docs/scripts.md".into()))
        } else if !counts.contains(&count) {
            let counts = Vec::from_iter(counts.iter().map(usize::to_string)).join(" or ");
            (format!("`{name}` has the wrong number of arguments"), format!("give it {counts}"))
        } else if !self.is_live && is_timed {
            let help = "on a recording, put `time < 5ms` in the filter";
            (format!("`{name}` takes a time only against a live target"), help.into())
        } else if !self.is_live && LIVE.split(' ').any(|it| it == name) {
            let help = "give the firmware's ELF and --chip in place of the recording";
            (format!("`{name}` needs a live target"), help.into())
        } else {
            return Ok(());
        };
        Err(Error::new(&place::token(self.text, at), message, help))
    }

    fn arguments(&mut self, call: &FnCallExpr, at: Position) -> Result<(), Error> {
        if self.own.contains(&*call.name) {
            return Ok(());
        }
        let mistake = |argument: &Expr, message: &str, help: &str| {
            Err(Error::new(&place::token(self.text, argument.position()), message, help))
        };
        let time = match &*call.name {
            "events" | "count" | "wait_for" | "try_wait_for" => {
                if let Some(Expr::StringConstant(filter, _)) = call.args.first() {
                    let written = Written::argument(self.text, at, filter);
                    written.parse(self.text)?;
                    self.filters.push(written);
                }
                call.args.get(1)
            }
            "sleep" | "time" => call.args.first(),
            name => {
                let texts = call.args.iter().map(|argument| match argument {
                    Expr::StringConstant(text, _) => Some(text.as_str()),
                    _ => None,
                });
                let texts = texts.collect::<Option<Vec<_>>>().unwrap_or_default();
                return match api::action(name, &texts) {
                    Some(Err(why)) => {
                        let (cause, help) = api::cause_and_help(&why);
                        mistake(&call.args[texts.len() - 1], cause, help)
                    }
                    _ => Ok(()),
                };
            }
        };
        match time {
            Some(it @ (Expr::IntegerConstant(1.., _) | Expr::FloatConstant(..))) => {
                mistake(it, "this time has no unit", "write it as in `ms(10)` or `\"10 ms\"`")
            }
            Some(it @ Expr::StringConstant(text, _)) => match ipcscope_query::parse_time(text) {
                Ok(_) => Ok(()),
                Err(error) => mistake(it, &error.message, &error.help),
            },
            _ => Ok(()),
        }
    }

    /// If `expr` starts with a property of something known: what that is, and the property.
    pub fn property<'e>(&self, expr: &'e Expr) -> Option<(String, &'e str, Position)> {
        let Expr::Dot(dot, ..) = expr else { return None };
        let of = match &dot.lhs {
            Expr::Variable(name, ..) => self.origins.get(&*name.1)?.clone(),
            other => origin(other, false),
        };
        let first = match &dot.rhs {
            Expr::Dot(next, ..) | Expr::Index(next, ..) => &next.lhs,
            only => only,
        };
        let Expr::Property(property, at) = first else { return None };
        Some((of.filter(|of| !self.own.contains(of))?, &property.2, *at))
    }
}

/// What `expr` gives, or what each of its items is.
fn origin(expr: &Expr, is_iterated: bool) -> Option<String> {
    let Expr::FnCall(call, _) = expr else { return None };
    let noun = match &*call.name {
        "wait_for" | "try_wait_for" => api::EVENT,
        name if is_iterated => name.strip_suffix('s')?,
        name => name,
    };
    Some(noun.into())
}

/// Whether `name` is ever written between the bars of a closure.
fn has_parameter(text: &str, name: &str) -> bool {
    text.split('|').any(|list| list.split(',').any(|parameter| parameter.trim() == name))
}

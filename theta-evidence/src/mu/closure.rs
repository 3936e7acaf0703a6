//! The formula graph of Definition 1, in positive normal form and with regular modalities written as fixpoints.
//!
//! Unlike the paper's, it has a node for each place in the formula, so that vacuity is found place by place.

use theta_core::Result;
use theta_core::digraph::number_sccs;
use theta_core::syntax::{Source, Span};

use super::parser::{Actions, Formula, Regular};

const MAX_NODES: usize = 10_000;

#[derive(Clone)]
pub(super) enum Operator {
    Constant(bool),
    Proposition { index: usize, is_positive: bool },
    Junction { is_all: bool },
    Modality { is_all: bool, actions: Actions, text: String },
    Fixpoint { is_greatest: bool, name: String },
}

#[derive(Clone)]
pub(super) struct Node {
    pub operator: Operator,
    /// The operands. A variable is an edge back to its fixpoint.
    pub next: Vec<u32>,
}

/// A fixpoint is numbered before its body, so on any cycle the fixpoint with the lowest number is the outermost.
#[derive(Clone)]
pub(super) struct Closure {
    pub nodes: Vec<Node>,
    pub root: u32,
    pub propositions: Vec<(Source, Span)>,
}

impl Closure {
    pub fn new(formula: &Formula, source: &Source) -> Result<Self> {
        let closure = Closure { nodes: Vec::new(), root: 0, propositions: Vec::new() };
        let mut builder = Builder { closure, source, bound: Vec::new(), repetitions: 0 };
        let root = builder.formula(formula, true)?;
        if builder.closure.nodes.len() > MAX_NODES {
            return Err(source.error(0..1, format!("this has more than {MAX_NODES} subformulas, which is the limit")));
        }
        Ok(Closure { root, ..builder.closure })
    }

    /// The formula that evidence proves: this one if it holds, else its negation, which has the same shape.
    pub fn proved(&self, holds: bool) -> Closure {
        let mut closure = self.clone();
        for node in closure.nodes.iter_mut().filter(|_| !holds) {
            let (Operator::Constant(sign)
            | Operator::Proposition { is_positive: sign, .. }
            | Operator::Junction { is_all: sign }
            | Operator::Modality { is_all: sign, .. }
            | Operator::Fixpoint { is_greatest: sign, .. }) = &mut node.operator;
            *sign = !*sign;
        }
        closure
    }

    /// How many strongly connected parts there are, and that of each node. Operands' parts come first.
    pub fn parts(&self) -> (usize, Vec<u32>) {
        number_sccs(self.nodes.len(), |node| self.nodes[node as usize].next.iter().copied())
    }

    /// For a fixpoint, whether it is a greatest one.
    pub fn is_greatest(&self, node: u32) -> Option<bool> {
        match self.nodes[node as usize].operator {
            Operator::Fixpoint { is_greatest, .. } => Some(is_greatest),
            _ => None,
        }
    }
}

struct Builder<'s> {
    closure: Closure,
    source: &'s Source,
    /// The variables in scope, each with its fixpoint and whether that is under an even number of negations.
    bound: Vec<(&'s str, u32, bool)>,
    repetitions: usize,
}

impl<'s> Builder<'s> {
    fn text(&self, span: Span) -> &'s str {
        &self.source.text()[span.range()]
    }

    fn add(&mut self, operator: Operator, next: Vec<u32>) -> u32 {
        self.closure.nodes.push(Node { operator, next });
        self.closure.nodes.len() as u32 - 1
    }

    fn proposition(&mut self, span: Span, is_positive: bool) -> u32 {
        self.closure.propositions.push((self.source.clone(), span));
        self.add(Operator::Proposition { index: self.closure.propositions.len() - 1, is_positive }, Vec::new())
    }

    fn formula(&mut self, formula: &Formula, is_positive: bool) -> Result<u32> {
        Ok(match formula {
            Formula::Constant(truth) => self.add(Operator::Constant(*truth == is_positive), Vec::new()),
            Formula::Proposition(span) => self.proposition(*span, is_positive),
            Formula::Name(span) => match self.bound.iter().rfind(|(name, ..)| *name == self.text(*span)) {
                Some(&(_, node, sign)) if sign == is_positive => node,
                Some(_) => return Err(self.source.error(*span, "this variable is under an odd number of negations")),
                None => self.proposition(*span, is_positive),
            },
            Formula::Not(operand) => self.formula(operand, !is_positive)?,
            Formula::Junction { is_all, operands } => {
                let next = operands.iter().map(|each| self.formula(each, is_positive)).collect::<Result<_>>()?;
                self.add(Operator::Junction { is_all: *is_all == is_positive }, next)
            }
            Formula::Modality { is_all, path, body } => {
                let body = self.formula(body, is_positive)?;
                self.modality(*is_all == is_positive, path, body)
            }
            Formula::Fixpoint { is_greatest, name, body } => {
                let (is_greatest, name) = (*is_greatest == is_positive, self.text(*name));
                let node = self.add(Operator::Fixpoint { is_greatest, name: name.into() }, Vec::new());
                self.bound.push((name, node, is_positive));
                self.closure.nodes[node as usize].next = vec![self.formula(body, is_positive)?];
                self.bound.pop();
                node
            }
        })
    }

    fn modality(&mut self, is_all: bool, path: &Regular, after: u32) -> u32 {
        match path {
            Regular::Empty => after,
            Regular::Step(actions, span) => {
                let text = self.text(*span).split_whitespace().collect::<Vec<_>>().join(" ");
                self.add(Operator::Modality { is_all, actions: actions.clone(), text }, vec![after])
            }
            Regular::Sequence(parts) => parts.iter().rfold(after, |after, part| self.modality(is_all, part, after)),
            Regular::Choice(parts) => {
                let next = parts.iter().map(|part| self.modality(is_all, part, after)).collect();
                self.add(Operator::Junction { is_all }, next)
            }
            // [R*]f is nu X. f && [R]X, and [R+]f is nu X. [R](f && X).
            Regular::Repeat { at_least_once, body } => {
                self.repetitions += 1;
                let name = format!("R{}", self.repetitions);
                let node = self.add(Operator::Fixpoint { is_greatest: is_all, name }, Vec::new());
                let unfolded = if *at_least_once {
                    let choice = self.add(Operator::Junction { is_all }, vec![after, node]);
                    self.modality(is_all, body, choice)
                } else {
                    let again = self.modality(is_all, body, node);
                    self.add(Operator::Junction { is_all }, vec![after, again])
                };
                self.closure.nodes[node as usize].next = vec![unfolded];
                node
            }
        }
    }
}

//! The default search, which is not in the paper: rank, then prune.
//!
//! Nodes are ranked by the probability that flows through them, and a generous subsystem is taken from the top. Then
//! it loses the nodes that cost the least probability for each state saved, where a node takes with it all that it
//! dominates or post-dominates.

use theta_core::{Budget, Error, Reason, Result};

use super::dominators::Dominators;
use super::flow::{Flow, ranking};
use super::problem::{GOAL, INNER, Problem};
use super::routes::Routes;
use super::search::first_critical;
use crate::chain::State;
use crate::number::Number;

/// Pruning starts from these multiples of the smallest critical top of the ranking.
const GENEROSITY: [usize; 2] = [2, 4];

/// A round drops about one node in this many.
const ROUNDS: usize = 30;

/// How many edges the rounds may look at in all, beyond those that a large subsystem needs.
const WORK: usize = 5_000_000;

/// Nodes of a problem's subsystem, with that subsystem as a problem of its own.
struct Part {
    nodes: Vec<State>,
    problem: Problem,
}

impl Part {
    fn new(whole: &Problem, nodes: &[State]) -> Result<Self> {
        let problem = whole.restricted(nodes)?;
        Ok(Part { nodes: problem.inner_names().into(), problem })
    }

    /// The part that is left with these of its own nodes.
    fn narrowed(&self, kept: &[State]) -> Result<Part> {
        let Part { nodes, problem } = Part::new(&self.problem, kept)?;
        Ok(Part { nodes: nodes.iter().map(|&node| self.nodes[(node - INNER) as usize]).collect(), problem })
    }

    fn without(&self, dropped: &[State]) -> Result<Part> {
        let dropped = self.problem.set_of(dropped);
        self.narrowed(&Vec::from_iter(self.problem.inner().filter(|&node| !dropped[node as usize])))
    }

    fn is_critical(&self, budget: &Budget) -> Result<bool> {
        self.problem.is_critical(&Vec::from_iter(self.problem.inner()), budget)
    }
}

/// The nodes to drop next, which save about `wanted` states and should cost no more probability than there is to spare.
fn cheapest(problem: &Problem, wanted: usize) -> Vec<State> {
    let (chain, reversed) = (&problem.chain, problem.chain.reversed());
    let flow = Flow::new(problem, &reversed);
    let trees = [Dominators::new(chain, &reversed, problem.start), Dominators::new(&reversed, chain, GOAL)];
    let saved = |node: State| trees[0].sizes[node as usize] + trees[1].sizes[node as usize] - 1;
    let mut spare = flow.chances[problem.start as usize] - problem.demand.threshold.exact.to_float();
    spare *= if problem.demand.is_strict { 1.0 - 1e-9 } else { 1.0 };
    let mut candidates: Vec<(u32, State)> = (INNER..problem.start)
        .filter(|&node| flow.through(node) <= spare)
        .map(|node| (((flow.through(node) / f64::from(saved(node))) as f32).to_bits(), node))
        .collect();
    candidates.sort_unstable();
    let (mut dropped, mut total, mut is_gone) = (Vec::new(), 0, vec![false; chain.len()]);
    for (_, node) in candidates {
        // One that goes anyway is not paid for twice.
        if trees.iter().filter_map(|tree| tree.parent(node)).any(|parent| is_gone[parent as usize]) {
            is_gone[node as usize] = true;
        } else if total >= wanted || flow.through(node) > spare {
            break;
        } else {
            (spare, total) = (spare - flow.through(node), total + saved(node) as usize);
            is_gone[node as usize] = true;
            dropped.push(node);
        }
    }
    dropped
}

/// Prunes a part in rounds, and keeps the smallest critical subsystem in `best`.
fn prune(mut part: Part, best: &mut Vec<State>, budget: &Budget) -> Result<()> {
    let mut work = WORK + 2 * ROUNDS * part.problem.chain.transitions();
    let mut dropped = Vec::new();
    while let Some(left) = work.checked_sub(part.problem.chain.transitions()) {
        work = left;
        if dropped.is_empty() {
            dropped = cheapest(&part.problem, part.nodes.len().div_ceil(ROUNDS));
        }
        let smaller = part.without(&dropped)?;
        if !dropped.is_empty() && smaller.is_critical(budget)? {
            part = smaller;
            dropped.clear();
            if part.nodes.len() < best.len() {
                best.clone_from(&part.nodes);
            }
        } else if dropped.len() > 1 {
            dropped.truncate(dropped.len() / 2);
        } else {
            break;
        }
    }
    Ok(())
}

pub(super) fn ranked(problem: &Problem, budget: &Budget) -> Result<Vec<State>> {
    let routes = Routes::new(problem);
    let ranking = ranking(problem, &routes);
    let mut best = first_critical(problem, routes.cover(ranking.clone()), budget)?;
    let mut sizes = GENEROSITY.map(|factor| problem.inner().len().min(factor * best.len())).to_vec();
    sizes.dedup();
    for size in sizes {
        let nodes: Vec<State> = routes.cover(ranking.clone()).flatten().take(size).collect();
        match prune(Part::new(problem, &nodes)?, &mut best, budget) {
            Err(Error::Unknown(Reason::Timeout, _)) => break,
            other => other?,
        }
    }
    Ok(best)
}

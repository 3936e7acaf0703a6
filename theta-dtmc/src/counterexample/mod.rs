//! Counterexamples to probability bounds: critical subsystems, concrete or hierarchical, and sets of paths.

mod dominators;
mod flow;
mod hierarchy;
mod paths;
mod problem;
mod prune;
mod refine;
mod routes;
mod search;
mod task;
#[cfg(test)]
mod tests;

pub(crate) use hierarchy::Hierarchy;
pub(crate) use paths::Paths;
pub(crate) use problem::{Demand, GOAL, INNER, MISS, Problem};
pub(crate) use refine::Abstraction;
pub(crate) use task::Task;
use theta_core::expr::Rational;
use theta_core::{Budget, Error, Reason, Result};

use crate::chain::State;
use crate::number::Wide;
use crate::options::{Method, Options};

/// Nodes and edges are those of the task's problem.
#[derive(Default)]
pub(crate) struct Counterexample {
    /// A critical subsystem.
    pub nodes: Vec<State>,
    /// The most probable path of the whole chain, as nodes with the index of the edge that it takes there.
    pub path: Vec<(State, usize)>,
    pub paths: Option<Paths>,
    pub abstraction: Option<Abstraction>,
    /// Why this is not what was asked for.
    pub warnings: Vec<String>,
}

fn subsystem(problem: &Problem, method: Method, budget: &Budget) -> Result<Vec<State>> {
    match method {
        Method::Global => search::global(problem, budget),
        Method::Local => search::local(problem, budget),
        _ => prune::ranked(problem, budget),
    }
}

impl Counterexample {
    /// If the budget ends first, the subsystem is all that can reach the target, so the verdict is never lost.
    pub fn find(problem: &Problem, options: &Options, budget: &Budget) -> Result<Self> {
        let mut found = Counterexample::default();
        if problem.start < INNER {
            return Ok(found);
        }
        found.path = paths::most_probable(problem);
        match found.search(problem, options, budget) {
            Err(Error::Unknown(Reason::Timeout, _)) => {
                found.warnings.push("time ran out in the search, so the subsystem has every state of any use".into());
                found.nodes = problem.inner().collect();
            }
            other => other?,
        }
        found.nodes = problem.restricted(&found.nodes)?.inner_names().into();
        Ok(found)
    }

    fn search(&mut self, problem: &Problem, options: &Options, budget: &Budget) -> Result<()> {
        if options.method == Method::Paths {
            match paths::smallest_set(problem, budget) {
                Ok(paths) => {
                    self.nodes = paths.tree.iter().map(|branch| branch.node).collect();
                    self.paths = Some(paths);
                    return Ok(());
                }
                Err(Error::Unknown(Reason::Incomplete, cause)) => {
                    self.warnings.push(format!("a subsystem stands in for the set of paths: {cause}"));
                }
                Err(error) => return Err(error),
            }
        }
        let search = |problem: &Problem| subsystem(problem, options.method, budget);
        let Some(refinement) = &options.refinement else {
            self.nodes = search(problem)?;
            return Ok(());
        };
        let (nodes, abstraction) = match options.is_exact {
            true => refine::refine::<Rational>(problem, refinement, search, budget)?,
            false => refine::refine::<Wide>(problem, refinement, search, budget)?,
        };
        (self.nodes, self.abstraction) = (nodes, Some(abstraction));
        Ok(())
    }
}

/// The `count` inner nodes that carry the most probability, and the paths that join them to the start and the goal.
pub(crate) fn most_important(problem: &Problem, count: usize) -> Vec<State> {
    let routes = routes::Routes::new(problem);
    routes.cover(flow::ranking(problem, &routes)).flatten().take(count).collect()
}

//! Hierarchical counterexamples (Jansen et al., ATVA 2011): open abstract states of the subsystem, and search again.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;
use theta_core::{Budget, Error, Result};

use super::flow::Flow;
use super::hierarchy::Hierarchy;
use super::problem::Problem;
use crate::chain::State;
use crate::number::Number;
use crate::options::{Concretize, Refinement};

pub(crate) struct Abstraction {
    pub open: FixedBitSet,
    /// How many nodes the abstract subsystem has, without the target.
    pub size: usize,
    /// Its abstract states, each with how many nodes it stands for.
    pub closed: Vec<(usize, usize)>,
    pub steps: usize,
}

/// The nodes that the last abstract subsystem stands for.
pub(super) fn refine<N: Number>(
    problem: &Problem,
    refinement: &Refinement,
    search: impl Fn(&Problem) -> Result<Vec<State>>,
    budget: &Budget,
) -> Result<(Vec<State>, Abstraction)> {
    let hierarchy = Hierarchy::<N>::new(problem, usize::MAX, budget)?;
    let components = &hierarchy.components;
    let mut open = FixedBitSet::with_capacity(components.len());
    for &chosen in &refinement.open {
        if chosen >= components.len() {
            return Err(Error::usage(format!(
                "--open cannot be {chosen}: the abstract states are 0 to {}",
                components.len() - 1
            )));
        }
        open.extend(std::iter::successors(Some(chosen), |&inner| components[inner].parent));
    }
    let flow = Flow::new(problem, &problem.chain.reversed());
    let (mut nodes, mut steps) = (Vec::from_iter(problem.inner()), 0);
    loop {
        let view = hierarchy.view(&open, &nodes)?;
        let mut found: Vec<State> = search(&view)?.iter().map(|&node| view.names[node as usize]).collect();
        // Abstract probabilities may be rounded, so the concrete chain has the last word.
        if !problem.is_critical(&hierarchy.concretise(&found, &open), budget)? {
            found = view.inner_names().into();
        }
        nodes = hierarchy.concretise(&found, &open);
        let mut closed = Vec::from_iter(hierarchy.closed_among(&found, &open));
        closed.sort_unstable();
        if closed.is_empty() || refinement.steps == Some(steps) {
            let closed = closed.into_iter().map(|id| (id, components[id].members.len())).collect();
            return Ok((nodes, Abstraction { open, size: found.len(), closed, steps }));
        }
        let entering = |id: usize| components[id].inputs.iter().map(|&input| flow.through(input)).sum::<f64>();
        match refinement.concretize {
            Concretize::All => {}
            Concretize::Probable => closed.sort_by_cached_key(|&id| Reverse(entering(id).to_bits())),
            Concretize::Large => closed.sort_by_key(|&id| Reverse(components[id].members.len())),
        }
        let count = if refinement.concretize == Concretize::All { closed.len() } else { closed.len().isqrt() };
        open.extend(closed.into_iter().take(count));
        steps += 1;
    }
}

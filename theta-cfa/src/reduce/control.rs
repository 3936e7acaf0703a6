//! Control dependence (Ferrante, Ottenstein and Warren, TOPLAS 1987), from post-dominators computed as by Cooper,
//! Harvey and Kennedy ("A simple, fast dominance algorithm", 2001).

use theta_core::automaton::{Automaton, EdgeId, Flow, LocationId, Statement};
use theta_core::digraph::postorder;
use theta_core::expr::Expr;

/// Whether one of the edges from a location can always be taken, as far as their form shows.
fn never_blocks(automaton: &Automaton, edges: &[(EdgeId, LocationId)]) -> bool {
    let guard = |(edge, _): &(EdgeId, LocationId)| {
        let is_condition = |statement: &Statement| matches!(statement, Statement::Assume(_));
        match &automaton[*edge].statements[..] {
            all if !all.iter().any(is_condition) => Some(Expr::bool(true)),
            [Statement::Assume(formula), rest @ ..] if !rest.iter().any(is_condition) => Some(*formula),
            _ => None,
        }
    };
    Expr::any(edges.iter().filter_map(guard)).is_true()
}

/// For each location, the edges whose choice decides whether a run comes to it. Every location of `flow` must lead
/// to the error location. A run that gets stuck counts as one that leaves.
pub(super) fn controllers(automaton: &Automaton, flow: &Flow<EdgeId>) -> Vec<Vec<EdgeId>> {
    let count = automaton.locations().len();
    let mut leaves = vec![false; count];
    flow.order().iter().for_each(|at| leaves[at.index()] = !never_blocks(automaton, flow.outgoing(*at)));

    // Locations are numbered in postorder of the reversed graph, from a common exit that comes last.
    let (mut numbers, mut order, mut seen) = (vec![0; count], Vec::new(), vec![false; count]);
    for &root in flow.order().iter().rev().filter(|at| leaves[at.index()]) {
        let earlier = |at| flow.incoming(at).iter().map(|&(_, source)| source);
        order.extend(postorder(root, earlier, |at| !std::mem::replace(&mut seen[at.index()], true)));
    }
    order.iter().enumerate().for_each(|(number, at)| numbers[at.index()] = number);
    let (exit, unknown) = (order.len(), usize::MAX);
    let mut parents = vec![unknown; exit];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (number, location) in order.iter().enumerate().rev() {
            let successors = flow.outgoing(*location).iter().map(|(_, target)| numbers[target.index()]);
            let common = |mut left: usize, mut right: usize| {
                while left != right {
                    (left, right) = (parents[left.min(right)], left.max(right));
                }
                left
            };
            let known = successors.filter(|successor| parents[*successor] != unknown);
            let parent = if leaves[location.index()] { exit } else { known.reduce(common).unwrap_or(exit) };
            has_changed |= std::mem::replace(&mut parents[number], parent) != parent;
        }
    }

    let mut controllers = vec![Vec::new(); count];
    for (number, location) in order.iter().enumerate() {
        for &(edge, target) in flow.outgoing(*location) {
            let mut dependent = numbers[target.index()];
            while dependent != parents[number] && dependent != exit {
                controllers[order[dependent].index()].push(edge);
                dependent = parents[dependent];
            }
        }
    }
    controllers
}

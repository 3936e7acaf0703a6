//! Checks the two conditions of Definition 2, without playing the game.

use rustc_hash::FxHashSet;
use theta_core::digraph::number_sccs;
use theta_core::evidence::Validity;
use theta_core::{Budget, Result, StateSpace};

use super::closure::{Closure, Operator};
use super::game::{Lists, admitted};
use super::proof::Proof;

/// Whether the proof shows that the formula holds in every initial state or, if not `holds`, its negation in one.
pub(super) fn validate(
    proof: &Proof,
    space: &StateSpace,
    formula: &Closure,
    holds: bool,
    budget: &Budget,
) -> Result<Validity> {
    let formula = formula.proved(holds);
    if let Err(reason) = check_roots(proof, space, &formula, holds).and_then(|()| check_rules(proof, space, &formula)) {
        return Ok(Validity::Rejected(reason));
    }
    check_cycles(proof, &formula, budget)
}

fn check_roots(proof: &Proof, space: &StateSpace, formula: &Closure, holds: bool) -> Result<(), String> {
    let first = proof.nodes.iter().take(if holds { space.initial.len() } else { 1 });
    let proved: FxHashSet<u32> = first.filter(|node| node.1 == formula.root).map(|node| node.0).collect();
    match holds {
        true if space.initial.iter().all(|state| proved.contains(state)) => Ok(()),
        false if space.initial.iter().any(|state| proved.contains(state)) => Ok(()),
        _ => Err("the proof does not start with the formula in the initial states".into()),
    }
}

/// The rules of Figure 1.
fn check_rules(proof: &Proof, space: &StateSpace, formula: &Closure) -> Result<(), String> {
    let (count, admitted) = (proof.nodes.len(), admitted(space, formula));
    if proof.edges.iter().any(|&(from, to, _)| from.max(to) as usize >= count) {
        return Err("an edge refers to no node".into());
    }
    let leaving = Lists::group(count, proof.edges.iter().enumerate().map(|(index, edge)| (edge.0, index as u32)));
    let (mut given, mut allowed) = (Vec::new(), Vec::new());
    for (&(state, subformula), number) in proof.nodes.iter().zip(0..) {
        let node = formula.nodes.get(subformula as usize).filter(|_| (state as usize) < space.states());
        let node = node.ok_or_else(|| format!("node {number} refers to no state or no subformula"))?;
        let edges = leaving.of(number).iter().map(|&edge| proof.edges[edge as usize]);
        given.clear();
        given.extend(edges.map(|(_, to, event)| (proof.nodes[to as usize], event)));
        allowed.clear();
        if let Operator::Modality { .. } = node.operator {
            let steps =
                space.transitions(state).iter().filter(|step| admitted[subformula as usize][step.event as usize]);
            allowed.extend(steps.map(|step| ((step.target, node.next[0]), Some(step.event))));
        } else {
            allowed.extend(node.next.iter().map(|&next| ((state, next), None)));
        }
        for subgoals in [&mut given, &mut allowed] {
            subgoals.sort_unstable();
            subgoals.dedup();
        }
        let follows = match node.operator {
            Operator::Constant(truth) => truth && given.is_empty(),
            Operator::Proposition { index, is_positive } => {
                space.propositions[index][state as usize] == is_positive && given.is_empty()
            }
            Operator::Junction { is_all: false } | Operator::Modality { is_all: false, .. } => {
                matches!(given.as_slice(), [chosen] if allowed.contains(chosen))
            }
            _ => given == allowed,
        };
        if !follows {
            return Err(format!("node {number} and its successors match no rule"));
        }
    }
    Ok(())
}

/// The edges that are on a cycle or can be reached from one. Often there are none, and this is quick to see.
fn after_cycles(nodes: usize, mut edges: Vec<(u32, u32)>) -> Vec<(u32, u32)> {
    let (successors, mut entering) = (Lists::group(nodes, edges.iter().copied()), vec![0u32; nodes]);
    edges.iter().for_each(|&(_, to)| entering[to as usize] += 1);
    let mut free: Vec<u32> = (0..nodes as u32).filter(|&node| entering[node as usize] == 0).collect();
    while let Some(node) = free.pop() {
        for &next in successors.of(node) {
            entering[next as usize] -= 1;
            free.extend((entering[next as usize] == 0).then_some(next));
        }
    }
    edges.retain(|&(from, _)| entering[from as usize] > 0);
    edges
}

/// The outermost fixpoint of each strongly connected component must be a greatest one. Then so is that of every cycle
/// through it, and it is taken out to look at the other cycles.
fn check_cycles(proof: &Proof, formula: &Closure, budget: &Budget) -> Result<Validity> {
    let subformula = |node: u32| proof.nodes[node as usize].1;
    let is_least = |subformula: u32| formula.is_greatest(subformula) == Some(false);
    // A cycle stays in one part of the formula, and only a part with a least fixpoint can have a bad one.
    let (parts, part_of) = formula.parts();
    let mut has_least = vec![false; parts];
    part_of.iter().zip(0..).for_each(|(&part, node)| has_least[part as usize] |= is_least(node));
    let edges = proof.edges.iter().filter(|edge| has_least[part_of[subformula(edge.0) as usize] as usize]);
    let mut edges = after_cycles(proof.nodes.len(), edges.map(|&(from, to, _)| (from, to)).collect());
    while edges.iter().any(|&(from, _)| is_least(subformula(from))) {
        budget.check()?;
        let successors = Lists::group(proof.nodes.len(), edges.iter().copied());
        let (components, component) = number_sccs(proof.nodes.len(), |node| successors.of(node).iter().copied());
        edges.retain(|&(from, to)| component[from as usize] == component[to as usize]);
        let mut outermost = vec![u32::MAX; components];
        for &(from, _) in edges.iter().filter(|&&(from, _)| formula.is_greatest(subformula(from)).is_some()) {
            let lowest = &mut outermost[component[from as usize] as usize];
            *lowest = subformula(from).min(*lowest);
        }
        let governs = |node: u32| outermost[component[node as usize] as usize] == subformula(node);
        if let Some((node, _)) = edges.iter().find(|&&(from, _)| governs(from) && is_least(subformula(from))) {
            return Ok(Validity::Rejected(format!("node {node} is on a cycle that a least fixpoint governs")));
        }
        edges.retain(|&(from, _)| !governs(from));
    }
    Ok(Validity::Accepted)
}

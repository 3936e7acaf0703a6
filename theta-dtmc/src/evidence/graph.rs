//! The reduced chain with its hierarchy and subsystem, as the graph that the explorer draws.

use theta_core::evidence::{Graph, Labels};
use theta_core::{Budget, Error, Reason, Result};

use crate::chain::State;
use crate::counterexample::{Counterexample, GOAL, Hierarchy, INNER, MISS, Problem, Task, most_important};
use crate::number::{Number, Wide};
use crate::space::Space;

/// A larger chain is cut down to its subsystem and its most important states.
const WHOLE: usize = 2000;

/// Of a larger subsystem, or one whose hierarchy takes more work, only the most probable path is shown.
const MAX_SUBSYSTEM: usize = 20_000;
const MAX_WORK: usize = 3_000_000;

/// The labels of states, with the variables that tell them apart.
fn describe(space: &Space, states: &[(State, Option<u64>)]) -> Vec<Labels> {
    let first = states.first().map_or(Vec::new(), |&(state, _)| space.values(state));
    let mut varies = vec![states.len() == 1; first.len()];
    for &(state, _) in states {
        space
            .values(state)
            .iter()
            .zip(&first)
            .zip(&mut varies)
            .for_each(|((own, first), varies)| *varies |= own != first);
    }
    let labels = |&(state, step): &(State, Option<u64>)| {
        let values =
            space.values(state).into_iter().zip(&varies).filter(|(_, varies)| **varies).map(|(value, _)| value);
        let labels = Labels::default().with("state", format!("s{}", space.number(state)));
        let labels = if first.is_empty() { labels } else { labels.with("values", values.collect::<Labels>()) };
        step.into_iter().fold(labels, |labels, step| labels.with("step", step as i64))
    };
    states.iter().map(labels).collect()
}

fn trace(space: &Space, task: &Task, path: &[(State, usize)]) -> Graph {
    let later = path.iter().map(|&(node, edge)| task.successor(node, edge));
    let states: Vec<_> = [task.initial].into_iter().chain(later).map(|state| (state, None)).collect();
    let mut graph = Graph::new("trace");
    for (index, labels) in describe(space, &states).into_iter().enumerate() {
        graph.add_node(flagged(labels, [("initial", index == 0), ("target", index == path.len())]));
    }
    for (index, &(node, edge)) in path.iter().enumerate() {
        let probability: Wide = task.problem.chain.probability(&task.problem.chain.row(node)[edge]);
        graph.add_edge(index, index + 1, Labels::default().with("action", probability.to_string()));
    }
    graph
}

fn flagged<const N: usize>(labels: Labels, flags: [(&str, bool); N]) -> Labels {
    flags.into_iter().filter(|(_, is_set)| *is_set).fold(labels, |labels, (name, _)| labels.with(name, true))
}

/// `docs/markov-chains.md` lists the labels. `about` goes on the first node.
pub(crate) fn chain(
    space: &Space,
    task: &Task,
    found: Option<&Counterexample>,
    about: Labels,
    budget: &Budget,
) -> Result<Option<Graph>> {
    let critical = found.map_or(&[][..], |found| &found.nodes);
    let path_alone = || found.map(|found| trace(space, task, &found.path));
    if critical.len() > MAX_SUBSYSTEM {
        return Ok(path_alone());
    }
    let is_whole = task.problem.inner().len() <= WHOLE;
    let shown = match is_whole {
        true => Problem { names: task.problem.chain.states().collect(), ..task.problem.clone() },
        false => task.problem.restricted(&[critical, &most_important(&task.problem, WHOLE)].concat())?,
    };
    if shown.start < INNER {
        return Ok(path_alone());
    }
    let hierarchy = match Hierarchy::<Wide>::new(&shown, MAX_WORK, budget) {
        Err(Error::Unknown(Reason::Incomplete, _)) => return Ok(path_alone()),
        hierarchy => hierarchy?,
    };
    let critical = task.problem.set_of(critical);

    // The start is the last node of a problem and the first of a graph.
    let index = |node: State| (shown.start - node) as usize;
    let origins: Vec<_> = shown.inner().rev().map(|node| task.origin(shown.names[node as usize])).collect();
    let mut graph = Graph::new("chain");
    for (node, labels) in shown.inner().rev().zip(describe(space, &origins)) {
        let flags = [("initial", node == shown.start), ("critical", critical[shown.names[node as usize] as usize])];
        graph.add_node(flagged(labels, flags).with("component", hierarchy.homes[node as usize] as i64));
    }
    let omitted = (task.problem.chain.len() - shown.chain.len()) as i64;
    let abstraction = found.and_then(|found| found.abstraction.as_ref());
    let about = flagged(about.with("omitted", omitted), [("hierarchical", abstraction.is_some())]);
    graph.nodes[0] = graph.nodes[0].clone().with("check", about);
    for (node, name) in [(GOAL, "target"), (MISS, "sink")] {
        graph.add_node(flagged(
            Labels::default().with("state", name),
            [(name, true), ("critical", node == GOAL && found.is_some())],
        ));
    }
    let open = abstraction.filter(|_| is_whole).map(|abstraction| &abstraction.open);
    for (id, component) in hierarchy.components.iter().enumerate() {
        let labels = Labels::default().with("state", format!("C{id}")).with("abstract", id as i64);
        let labels =
            component.parent.into_iter().fold(labels, |labels, parent| labels.with("component", parent as i64));
        graph.add_node(flagged(
            labels.with("size", component.members.len() as i64),
            [("open", open.is_some_and(|open| open[id]))],
        ));
    }
    for node in shown.inner().rev() {
        let mut row = std::collections::BTreeMap::<State, Wide>::new();
        shown
            .chain
            .row(node)
            .iter()
            .for_each(|edge| row.entry(edge.to).or_insert(Wide::ZERO).add(&shown.chain.probability(edge)));
        let summarised = hierarchy.abstract_rows.get(&node).into_iter().flatten().map(|&edge| (edge, true));
        for ((to, weight), is_abstract) in row.into_iter().map(|edge| (edge, false)).chain(summarised) {
            let action = if is_abstract { format!("{weight}, by all paths") } else { weight.to_string() };
            let labels = Labels::default().with("action", action).with("probability", weight.to_float());
            graph.add_edge(index(node), index(to), flagged(labels, [("abstract", is_abstract)]));
        }
    }
    Ok(Some(graph))
}

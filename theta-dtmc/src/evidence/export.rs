//! A chain, or a subsystem made into one, as PRISM's `.tra` and `.lab` files and for Graphviz.

use std::collections::BTreeMap;
use std::fmt::Write;

use fixedbitset::FixedBitSet;
use indexmap::{IndexMap, IndexSet};
use theta_core::evidence::{Graph, Labels};
use theta_core::expr::Rational;
use theta_core::{Error, Result};

use super::Proof;
use crate::chain::{Chain, Edge, Rows, State, WeightId, Weights};
use crate::number::{decimal, parse_rational};
use crate::space::{INITIAL, Space};

pub(crate) const FORMATS: [&str; 3] = ["tra", "lab", "dot"];

type Labelled = IndexMap<String, FixedBitSet>;

pub(crate) fn chain(space: &Space, format: &str) -> Result<String> {
    write(&space.chain, &space.all_labels()?, |state| space.describe(state), format)
}

/// The subsystem with the labels `init`, `target` and `sink`. The sink gets all that leaves it.
pub(crate) fn subsystem(space: &Space, proof: &Proof, format: &str) -> Result<String> {
    let ends = proof.transitions.iter().flat_map(|&(from, to, _)| [from, to]);
    let states: IndexSet<State> = [proof.initial].into_iter().chain(ends).collect();
    let (mut rows, mut weights, sink) = (Rows::default(), Weights::default(), states.len() as State);
    let number = |state: &State| states.get_index_of(state).map_or(sink, |index| index as State);
    for (&state, own) in states.iter().zip(0..) {
        let is_kept = |to| proof.transitions.binary_search_by_key(&(state, to), |&(from, to, _)| (from, to)).is_ok();
        let copy = |edge: &Edge| Edge {
            to: if is_kept(edge.to) { number(&edge.to) } else { sink },
            weight: weights.intern(space.chain.weights.exact(edge.weight).clone()),
        };
        let mut row: Vec<Edge> = space.chain.row(state).iter().map(copy).collect();
        weights.merge(&mut row);
        rows.push(if row[0].to == sink { vec![Edge { to: own, weight: WeightId::ONE }] } else { row })?;
    }
    rows.push([Edge { to: sink, weight: WeightId::ONE }])?;
    let labels = [(INITIAL, vec![0]), ("target", proof.targets.iter().map(number).collect()), ("sink", vec![sink])];
    let labels = labels.map(|(name, states)| (name.into(), states.into_iter().map(|state| state as usize).collect()));
    let describe =
        |state: State| states.get_index(state as usize).map_or(String::new(), |&state| space.describe(state));
    write(&Chain::new(rows, weights), &labels.into(), describe, format)
}

/// A decimal where that is exact, and otherwise the nearest double, which other tools can read.
fn probability(value: &Rational) -> String {
    let shortest = decimal(value);
    if parse_rational(&shortest).as_ref() == Some(value) {
        return shortest;
    }
    let exact = (18..=400).find_map(|digits| {
        let scaled = value * Rational::from(10).pow(digits);
        scaled.is_int().then(|| format!("{scaled}e-{digits}"))
    });
    exact.unwrap_or(shortest)
}

fn write(chain: &Chain, labels: &Labelled, describe: impl Fn(State) -> String, format: &str) -> Result<String> {
    let own = |state: State| labels.iter().enumerate().filter(move |(_, (_, set))| set.contains(state as usize));
    let (mut text, mut written) = (String::new(), BTreeMap::new());
    let mut show = |edge: &Edge| {
        written.entry(edge.weight).or_insert_with(|| probability(chain.weights.exact(edge.weight))).clone()
    };
    match format {
        "tra" => {
            let _ = writeln!(text, "{} {}", chain.len(), chain.transitions());
            for from in chain.states() {
                chain.row(from).iter().for_each(|edge| _ = writeln!(text, "{from} {} {}", edge.to, show(edge)));
            }
        }
        "lab" => {
            let declared = labels.keys().enumerate().map(|(index, name)| format!("{index}=\"{name}\""));
            text = declared.collect::<Vec<_>>().join(" ") + "\n";
            for state in chain.states().filter(|&state| own(state).next().is_some()) {
                let _ = writeln!(
                    text,
                    "{state}: {}",
                    own(state).map(|(index, _)| index.to_string()).collect::<Vec<_>>().join(" ")
                );
            }
        }
        "dot" => {
            let mut graph = Graph::new("chain");
            for state in chain.states() {
                let flags = own(state).map(|(_, (name, _))| if name == INITIAL { "initial" } else { name });
                graph.add_node(
                    flags.fold(Labels::default().with("state", describe(state)), |all, name| all.with(name, true)),
                );
                for edge in chain.row(state) {
                    graph.add_edge(state as usize, edge.to as usize, Labels::default().with("probability", show(edge)));
                }
            }
            text = graph.to_dot();
        }
        _ => {
            return Err(Error::usage(format!(
                "a chain can be converted to `tra`, `lab` or `dot`, but not to `{format}`"
            )));
        }
    }
    Ok(text)
}

//! The single-block encoding: one statement to an edge.

use crate::automaton::{Automaton, Certificate, Edge, EdgeId, Path, Reduction, Trace};
use crate::blocks::Encoding;
use crate::{Result, Run};

struct Split {
    automaton: Automaton,
    /// For each new edge that is the first piece of an old one, that one.
    origins: Vec<Option<EdgeId>>,
}

pub(super) fn one_to_an_edge(original: &Automaton, run: &Run) -> Result<Option<Box<dyn Reduction>>> {
    if Encoding::from_config(&run.config)? != Encoding::Single {
        return Ok(None);
    }
    let (mut automaton, mut origins) = (original.without_edges(), Vec::new());
    for (id, edge) in original.edges() {
        let (mut source, pieces) = (edge.source, edge.statements.len().max(1));
        for index in 0..pieces {
            let name = || format!("{}.{}.{}", original.name(edge.source), id.index(), index + 1);
            let target = if index + 1 == pieces { edge.target } else { automaton.add_location(name()) };
            automaton.add_edge(Edge::new(source, target, edge.statements.get(index).cloned().into_iter().collect()));
            origins.push((index == 0).then_some(id));
            source = target;
        }
    }
    Ok(Some(Box::new(Split { automaton, origins })))
}

impl Reduction for Split {
    fn automaton(&self) -> &Automaton {
        &self.automaton
    }

    fn lift_trace(&mut self, _: &Automaton, trace: &Trace, _: &Run) -> Result<Option<Path>> {
        let mut path = Path { initial: trace.initial().clone(), steps: Vec::new() };
        for step in trace.steps() {
            path.steps.extend(self.origins[step.edge.index()].map(|edge| (edge, Vec::new())));
            path.steps.last_mut().into_iter().for_each(|(_, choices)| choices.extend(step.choices.iter().cloned()));
        }
        Ok(Some(path))
    }

    fn lift_certificate(&self, original: &Automaton, certificate: Certificate) -> Certificate {
        certificate.relocate(|location| (location.index() < original.locations().len()).then_some(location))
    }
}

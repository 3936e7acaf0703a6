//! A chain without its probabilities, as the state space for the mu-calculus.

use theta_core::evidence::Labels;
use theta_core::syntax::{Source, Span, suggestion};
use theta_core::{Result, StateSpace, Transition};

use crate::space::{INITIAL, Space};

/// Every transition has the action `step`, and a proposition is the name of a label.
pub(crate) fn state_space<'s>(chain: &'s Space, propositions: &[(Source, Span)]) -> Result<StateSpace<'s>> {
    let mut space = StateSpace::new(|state| {
        let values: Labels = chain.values(state).into_iter().collect();
        let name = || Labels::default().with("location", chain.describe(state));
        if values.is_empty() { name() } else { Labels::default().with("values", values) }
    });
    let labels = chain.all_labels()?;
    space.initial = labels[INITIAL].ones().map(|state| state as u32).collect();
    for (source, span) in propositions {
        let name = source.text()[span.range()].trim().trim_matches('"');
        let unknown = || source.error(*span, format!("the chain has no such label{}", suggestion(name, labels.keys())));
        let set = labels.get(name).ok_or_else(unknown)?;
        space.propositions.push((0..chain.chain.len()).map(|state| set.contains(state)).collect());
    }
    let event = space.add_event(Labels::default().with("action", "step"));
    for state in chain.chain.states() {
        space.add_state(chain.chain.row(state).iter().map(|edge| Transition { event, target: edge.to }))?;
    }
    Ok(space)
}

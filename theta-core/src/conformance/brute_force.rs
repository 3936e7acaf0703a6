//! Exhaustive search on the native evaluator, for models whose variables have few values.

use rustc_hash::FxHashSet;

use crate::automaton::{Automaton, Blocked, Edge, LocationId, Statement};
use crate::blocks::Action;
use crate::expr::{ArrayValue, Bits, Float, Sort, Valuation, Value, Var};

fn values_of(sort: Sort) -> Vec<Value> {
    match sort {
        Sort::Bool => vec![Value::Bool(false), Value::Bool(true)],
        Sort::BitVec(width) if width <= 8 => {
            (0..1 << width).map(|bits| Value::BitVec(Bits::new(bits, width))).collect()
        }
        Sort::Float(format) if format.width() <= 8 => {
            (0u32..1 << format.width()).map(|bits| Value::Float(Float::from_bits(format, bits.into()))).collect()
        }
        Sort::Array(&(index, element)) => values_of(index)
            .iter()
            .fold(vec![ArrayValue::constant(index, Value::zero(element))], |arrays, at| {
                arrays
                    .iter()
                    .flat_map(|array| values_of(element).into_iter().map(|each| array.with(at.clone(), each)))
                    .collect()
            })
            .into_iter()
            .map(Value::from)
            .collect(),
        _ => panic!("brute force cannot try every value of type {sort}"),
    }
}

/// Every way to give values to the variables.
pub(super) fn valuations(vars: impl IntoIterator<Item = Var>) -> Vec<Valuation> {
    vars.into_iter().fold(vec![Valuation::default()], |all, var| {
        let range = |(low, high): &(_, _)| {
            let from: std::iter::Successors<crate::expr::Integer, _> =
                std::iter::successors(Some(Clone::clone(low)), |each| Some(each + 1));
            from.take_while(|each| each <= high).map(Value::Int).collect()
        };
        let values: Vec<Value> = var.range().map_or_else(|| values_of(var.sort()), range);
        all.iter()
            .flat_map(|rest| {
                values.iter().map(move |value| rest.clone().into_iter().chain([(var, value.clone())]).collect())
            })
            .collect()
    })
}

/// Every state that an action leads to from one.
pub(super) fn successors(action: &Action, state: &Valuation) -> Vec<Valuation> {
    let step = |inputs: Valuation| {
        let mut next = state.clone();
        action.execute(&mut next, &inputs).then_some(next)
    };
    valuations(action.inputs.iter().copied()).into_iter().filter_map(step).collect()
}

/// Whether the error location is reachable, by trying every state.
///
/// # Panics
/// If a variable is a rational, an integer with no range, or wider than 8 bits.
pub fn reaches_error(automaton: &Automaton) -> bool {
    any_attempt(automaton, |edge, _, blocked| blocked.is_none() && edge.target == LocationId::ERROR)
}

/// Tries every edge from every reachable state, until `found` says yes to an edge, its state and what blocks it.
pub(super) fn any_attempt(
    automaton: &Automaton,
    mut found: impl FnMut(&Edge, &Valuation, Option<&Blocked>) -> bool,
) -> bool {
    let (flow, mut seen) = (automaton.flow(), FxHashSet::default());
    let mut stack: Vec<_> =
        valuations(automaton.vars().iter().copied()).into_iter().map(|state| (LocationId::INITIAL, state)).collect();
    while let Some((location, state)) = stack.pop() {
        if location == LocationId::ERROR || !seen.insert((location, state.values().cloned().collect::<Vec<_>>())) {
            continue;
        }
        for &(edge, target) in flow.outgoing(location) {
            let havoc = |(statement, index): (&Statement, u32)| {
                if let Statement::Havoc(var) = statement { Some(var.at(index)) } else { None }
            };
            for choices in valuations(automaton[edge].statements.iter().zip(0..).filter_map(havoc)) {
                let mut next = state.clone();
                let step = automaton.execute(edge, &mut next, |index, var| choices[&var.at(index as u32)].clone());
                if found(&automaton[edge], &state, step.as_ref().err()) {
                    return true;
                } else if step.is_ok() {
                    stack.push((target, next));
                }
            }
        }
    }
    false
}

//! Values over a fixed number of steps.

use theta_core::{Budget, Result};

use super::{Class, Exits, Value};
use crate::chain::{Chain, State};
use crate::number::Number;

/// What a state earns, plus the average value of its successors, and the error of that.
#[inline]
fn average<N: Number>(chain: &Chain, state: State, values: &[Value<N>], mut sum: N) -> (N, f64, Exits) {
    let mut exits = Exits::default();
    for edge in chain.row(state) {
        let value = &values[edge.to as usize];
        exits.note(value);
        sum.add(&value.number.times(&chain.probability(edge)));
    }
    (sum, f64::from(exits.error) + (chain.row(state).len() + 3) as f64 * N::ROUNDING, exits)
}

fn repeat<N: Number>(
    chain: &Chain,
    mut values: Vec<Value<N>>,
    steps: u64,
    earlier: impl Fn(State, &[Value<N>]) -> Value<N>,
    budget: &Budget,
) -> Result<Vec<Value<N>>> {
    let mut next = Vec::with_capacity(values.len());
    for _ in 0..steps {
        budget.check()?;
        next.clear();
        next.extend(chain.states().map(|state| earlier(state, &values)));
        std::mem::swap(&mut values, &mut next);
    }
    Ok(values)
}

/// The probabilities `steps` earlier, if a run ends at a state with an `outcome`.
pub(crate) fn step_back<N: Number>(
    chain: &Chain,
    values: Vec<Value<N>>,
    steps: u64,
    outcome: impl Fn(State) -> Option<bool>,
    budget: &Budget,
) -> Result<Vec<Value<N>>> {
    let earlier = |state, values: &[Value<N>]| {
        outcome(state).map(Value::truth).unwrap_or_else(|| match average(chain, state, values, N::ZERO) {
            (_, _, Exits { above_zero: false, .. }) => Value::truth(false),
            (_, _, Exits { below_one: false, .. }) => Value::truth(true),
            (sum, error, _) => Value::new(sum, error, Class::Between),
        })
    };
    repeat(chain, values, steps, earlier, budget)
}

/// The expected reward of `steps` steps that each bring `earned`, with `last` for the state after them.
pub(crate) fn accumulate<N: Number>(
    chain: &Chain,
    steps: u64,
    earned: impl Fn(State) -> N,
    last: impl Fn(State) -> N,
    budget: &Budget,
) -> Result<Vec<Value<N>>> {
    let reward = |number: N, error| {
        let class = if number == N::ZERO { Class::Zero } else { Class::Positive };
        Value::new(number, error, class)
    };
    let earlier = |state, values: &[Value<N>]| {
        let (sum, error, _) = average(chain, state, values, earned(state));
        reward(sum, error)
    };
    repeat(chain, chain.states().map(|state| reward(last(state), N::ROUNDING)).collect(), steps, earlier, budget)
}

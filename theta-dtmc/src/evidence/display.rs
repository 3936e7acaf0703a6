//! A counterexample as people read it.

use theta_core::syntax::table;

use crate::chain::State;
use crate::counterexample::{Abstraction, Counterexample, Task};
use crate::number::{Number, Wide};
use crate::space::Space;

/// A longer path is shown by its beginning and its end.
const MAX_STEPS: usize = 60;
const MAX_ABSTRACT_STATES: usize = 12;

/// The variables that differ between two states.
fn change(space: &Space, before: State, after: State) -> String {
    let pairs = space.values(after).into_iter().zip(space.values(before));
    let changed: Vec<_> =
        pairs.filter(|(new, old)| new != old).map(|((name, value), _)| format!("{name}={value}")).collect();
    if changed.is_empty() { space.describe(after) } else { changed.join(", ") }
}

fn path(space: &Space, task: &Task, edges: &[(State, usize)]) -> String {
    let probability =
        |&(node, edge): &(State, usize)| task.problem.chain.probability::<Wide>(&task.problem.chain.row(node)[edge]);
    let total = edges.iter().map(probability).fold(Wide::ONE, |product, factor| product.times(&factor));
    let mut rows = vec![vec!["  0".into(), String::new(), space.describe(task.initial)]];
    for (index, step @ &(node, edge)) in edges.iter().enumerate() {
        if index < MAX_STEPS / 2 || index + MAX_STEPS / 2 >= edges.len() {
            let changed = change(space, task.origin(node).0, task.successor(node, edge));
            rows.push(vec![format!("  {}", index + 1), probability(step).to_string(), changed]);
        } else if index == MAX_STEPS / 2 {
            rows.push(vec!["  ...".into()]);
        }
    }
    format!("most probable path: {} step(s), probability {total}\n{}", edges.len(), table(&rows))
}

fn abstraction(Abstraction { size, closed, steps, .. }: &Abstraction) -> String {
    let mut names: Vec<_> =
        closed.iter().take(MAX_ABSTRACT_STATES).map(|(id, size)| format!("{id} ({size} states)")).collect();
    names.extend((closed.len() > names.len()).then(|| format!("and {} more", closed.len() - MAX_ABSTRACT_STATES)));
    let rest = if closed.is_empty() { "all concrete".into() } else { format!("still closed: {}", names.join(", ")) };
    format!("abstract subsystem after {steps} step(s): {} states; {rest}", size + 1)
}

/// The lines about a subsystem of this size and probability.
pub(crate) fn describe(
    space: &Space,
    task: &Task,
    found: &Counterexample,
    size: usize,
    probability: Wide,
) -> Vec<String> {
    let mut lines =
        vec![format!("critical subsystem: {size} of {} states, probability {probability}", space.chain.len())];
    lines.extend(found.abstraction.as_ref().map(abstraction));
    lines.extend(
        found
            .paths
            .as_ref()
            .map(|paths| format!("smallest set of paths: {}, probability {}", paths.count, paths.probability)),
    );
    lines.extend((probability != Wide::ZERO).then(|| path(space, task, &found.path)));
    lines
}

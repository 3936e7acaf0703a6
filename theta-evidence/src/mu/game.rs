//! The model-checking game: a prover and a refuter move through pairs of a state and a subformula.

use theta_core::{Budget, Error, Result, StateSpace};

use super::closure::{Closure, Operator};
use super::parser::canonical;

/// A vertex that has no number, or a move that takes no transition.
pub(super) const NONE: u32 = u32::MAX;

/// Lists of numbers, end to end.
pub(super) struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// For each of `count` lists, the items that are paired with its number, in their order.
    pub fn group(count: usize, pairs: impl DoubleEndedIterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0; count + 1];
        pairs.clone().for_each(|(list, _)| starts[list as usize] += 1);
        (1..=count).for_each(|list| starts[list] += starts[list - 1]);
        let mut items = vec![0; starts[count] as usize];
        for (list, item) in pairs.rev() {
            starts[list as usize] -= 1;
            items[starts[list as usize] as usize] = item;
        }
        Lists { starts, items }
    }

    fn range(&self, list: u32) -> std::ops::Range<usize> {
        self.starts[list as usize] as usize..self.starts[list as usize + 1] as usize
    }

    pub fn of(&self, list: u32) -> &[u32] {
        &self.items[self.range(list)]
    }
}

/// The action of each event, as formulas name it.
pub(super) fn actions(space: &StateSpace) -> Vec<String> {
    space
        .events()
        .iter()
        .map(|event| canonical(&event.get("action").map_or(String::new(), |a| a.to_string())))
        .collect()
}

/// For each subformula, whether each event is in its modality.
pub(super) fn admitted(space: &StateSpace, formula: &Closure) -> Vec<Vec<bool>> {
    let all = actions(space);
    let row = |operator: &Operator| match operator {
        Operator::Modality { actions, .. } => all.iter().map(|action| actions.contains(action)).collect(),
        _ => Vec::new(),
    };
    formula.nodes.iter().map(|node| row(&node.operator)).collect()
}

/// The vertices that a play can reach. A player who cannot move has lost.
pub(super) struct Game<'f> {
    pub formula: &'f Closure,
    /// The state and the subformula of each vertex.
    pub vertices: Vec<(u32, u32)>,
    pub roots: Vec<u32>,
    pub is_provers_turn: Vec<bool>,
    pub successors: Lists,
    pub predecessors: Lists,
    /// The event of each move, in the order of `successors`.
    events: Vec<u32>,
}

/// Numbers vertices in the order in which they are met.
struct Numbering {
    states: usize,
    /// By subformula and state, one more than the number. Memory that stays zero is never touched.
    numbers: Vec<Vec<u32>>,
    vertices: Vec<(u32, u32)>,
}

impl Numbering {
    fn number(&mut self, state: u32, subformula: u32) -> u32 {
        let row = &mut self.numbers[subformula as usize];
        if row.is_empty() {
            *row = vec![0; self.states];
        }
        if row[state as usize] == 0 {
            self.vertices.push((state, subformula));
            row[state as usize] = self.vertices.len() as u32;
        }
        row[state as usize] - 1
    }
}

impl<'f> Game<'f> {
    pub fn new(space: &StateSpace, formula: &'f Closure, budget: &Budget) -> Result<Self> {
        let numbers = vec![Vec::new(); formula.nodes.len()];
        let mut found = Numbering { states: space.states(), numbers, vertices: Vec::new() };
        let roots = space.initial.iter().map(|&state| found.number(state, formula.root)).collect();
        let (admitted, mut is_provers_turn, mut events) = (admitted(space, formula), Vec::new(), Vec::new());
        let mut successors = Lists { starts: vec![0], items: Vec::new() };
        while let Some(&(state, subformula)) = found.vertices.get(is_provers_turn.len()) {
            if is_provers_turn.len() % 4096 == 0 {
                budget.check()?;
            }
            let node = &formula.nodes[subformula as usize];
            is_provers_turn.push(match node.operator {
                Operator::Constant(truth) => !truth,
                Operator::Proposition { index, is_positive } => {
                    space.propositions[index][state as usize] != is_positive
                }
                Operator::Junction { is_all } | Operator::Modality { is_all, .. } => !is_all,
                Operator::Fixpoint { .. } => true,
            });
            if let Operator::Modality { .. } = node.operator {
                let admitted = &admitted[subformula as usize];
                for step in space.transitions(state).iter().filter(|step| admitted[step.event as usize]) {
                    successors.items.push(found.number(step.target, node.next[0]));
                    events.push(step.event);
                }
            } else {
                successors.items.extend(node.next.iter().map(|&next| found.number(state, next)));
                events.resize(successors.items.len(), NONE);
            }
            if events.len() > i32::MAX as usize {
                return Err(Error::incomplete("the formula and the model make more than 2^31 subgoals"));
            }
            successors.starts.push(events.len() as u32);
        }
        let count = found.vertices.len();
        let moves = (0..count as u32).flat_map(|from| successors.of(from).iter().map(move |&to| (to, from)));
        let predecessors = Lists::group(count, moves);
        Ok(Game { formula, vertices: found.vertices, roots, is_provers_turn, successors, predecessors, events })
    }

    /// The moves from a vertex, each with its event.
    pub fn moves(&self, vertex: u32) -> impl Iterator<Item = (u32, Option<u32>)> {
        let events = self.events[self.successors.range(vertex)].iter().map(|&event| (event != NONE).then_some(event));
        self.successors.of(vertex).iter().copied().zip(events)
    }
}

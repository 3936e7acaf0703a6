//! The oracle: the region graph of a random network, with one exact valuation for each region and no zone anywhere.

use std::collections::{HashMap, HashSet};

use crate::network::{BROADCAST, Edge, LARGEST, Network, Test, URGENT, Update};

/// Ticks in one unit of time. Fractions are kept at even ticks, so one tick leads into the next open region.
const UNIT: i32 = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State {
    locations: [usize; 3],
    variables: [i32; 2],
    clocks: [i32; 4],
}

impl State {
    /// Keeps the order of the fractions, and the gaps between clocks as far as any test can tell them apart.
    fn normalised(mut self, count: usize) -> Self {
        let old = self.clocks;
        for clock in 1..=count {
            let below: HashSet<_> =
                old[..=count].iter().map(|other| other % UNIT).filter(|&f| f < old[clock] % UNIT).collect();
            self.clocks[clock] = old[clock] / UNIT * UNIT + 2 * below.len() as i32;
        }
        let mut sorted = self.clocks[..=count].to_vec();
        sorted.sort_unstable();
        for gap in sorted.windows(2).rev().filter(|gap| gap[1] - gap[0] > (LARGEST + 2) * UNIT) {
            self.clocks.iter_mut().filter(|clock| **clock > gap[0]).for_each(|clock| *clock -= UNIT);
        }
        self
    }

    fn passes(&self, test: &Test, is_deadlock: bool) -> bool {
        let compare = |left: i32, operator: &str, right: i32| match left.cmp(&right) {
            std::cmp::Ordering::Less => operator.contains('<'),
            std::cmp::Ordering::Equal => operator.contains('='),
            std::cmp::Ordering::Greater => operator.contains('>'),
        };
        match test {
            Test::Clock(left, right, operator, bound) => {
                compare(self.clocks[*left] - self.clocks[*right], operator, bound.unwrap_or(self.variables[0]) * UNIT)
            }
            Test::Variable(variable, operator, value) => compare(self.variables[*variable], operator, *value),
            Test::At(process, location) => self.locations[*process] == *location,
            Test::Deadlock => is_deadlock,
            Test::Not(test) => !self.passes(test, is_deadlock),
            Test::All(tests) => tests.iter().all(|test| self.passes(test, is_deadlock)),
            Test::Any(tests) => tests.iter().any(|test| self.passes(test, is_deadlock)),
        }
    }
}

type Move<'a> = Vec<(usize, &'a Edge)>;

impl Network {
    fn is_legal(&self, state: &State) -> bool {
        let mut invariants = self.processes.iter().zip(state.locations).flat_map(|(p, at)| &p.locations[at].invariant);
        invariants.all(|test| state.passes(test, false))
    }

    fn urgency(&self, state: &State, process: usize) -> &str {
        self.processes[process].locations[state.locations[process]].urgency
    }

    fn moves(&self, state: &State) -> Vec<Move<'_>> {
        let enabled = |process: usize| {
            let edges =
                self.processes[process].edges.iter().filter(move |edge| edge.source == state.locations[process]);
            edges
                .filter(|edge| edge.guard.iter().all(|test| state.passes(test, false)))
                .map(move |edge| (process, edge))
        };
        let mut moves = Vec::new();
        for first @ (process, edge) in (0..self.processes.len()).flat_map(enabled) {
            let others = (0..self.processes.len()).filter(|&other| other != process);
            let receivers =
                |other, channel| enabled(other).filter(move |(_, edge)| edge.channel == Some((channel, false)));
            match edge.channel {
                None => moves.push(vec![first]),
                Some((BROADCAST, true)) => moves.extend(others.fold(vec![vec![first]], |partial, other| {
                    let join = |receiver| partial.iter().map(move |edges| [edges.as_slice(), &[receiver]].concat());
                    let joined: Vec<_> = receivers(other, BROADCAST).flat_map(join).collect();
                    if joined.is_empty() { partial } else { joined }
                })),
                Some((channel, true)) => {
                    moves.extend(others.flat_map(|o| receivers(o, channel)).map(|r| vec![first, r]))
                }
                Some((_, false)) => {}
            }
        }
        moves
    }

    fn take(&self, mut state: State, edges: &Move) -> State {
        for (process, edge) in edges {
            state.locations[*process] = edge.target;
            for update in &edge.updates {
                match *update {
                    Update::Set(clock, value) => state.clocks[clock] = value * UNIT,
                    Update::Copy(clock, from) => state.clocks[clock] = state.clocks[from],
                    Update::Count(variable, from, amount) => {
                        state.variables[variable] = (state.variables[from] + amount) % 3
                    }
                }
            }
        }
        state
    }

    /// The states after a move, and the state in the next region if time can pass into it.
    fn successors(&self, state: State) -> (Vec<State>, Option<State>) {
        let (moves, processes) = (self.moves(&state), || 0..self.processes.len());
        let is_committed = |process| self.urgency(&state, process) == "committed";
        let can_delay = processes().all(|process| self.urgency(&state, process).is_empty())
            && !moves.iter().any(|edges| edges[0].1.channel == Some((URGENT, true)));
        let allowed =
            moves.iter().filter(|edges| !processes().any(is_committed) || edges.iter().any(|e| is_committed(e.0)));
        let priority = |edges: &Move| edges.iter().map(|edge| edge.0).max().filter(|_| self.has_priorities);
        let mut targets: Vec<_> = allowed.map(|edges| (priority(edges), self.take(state, edges))).collect();
        targets.retain(|(_, target)| self.is_legal(target));
        let highest = targets.iter().map(|target| target.0).max();
        targets.retain(|target| Some(target.0) == highest);
        let fractions = || state.clocks[1..=self.clocks].iter().map(|clock| clock % UNIT);
        let delay = if fractions().any(|fraction| fraction == 0) { 1 } else { UNIT - fractions().max().unwrap() };
        let mut later = state;
        later.clocks[1..=self.clocks].iter_mut().for_each(|clock| *clock += delay);
        let targets = targets.iter().map(|(_, target)| target.normalised(self.clocks)).collect();
        (targets, (can_delay && self.is_legal(&later)).then(|| later.normalised(self.clocks)))
    }
}

pub struct RegionGraph {
    states: Vec<State>,
    successors: Vec<Vec<usize>>,
    is_deadlock: Vec<bool>,
}

impl RegionGraph {
    pub fn new(network: &Network) -> Self {
        let start = State { locations: [0; 3], variables: [0; 2], clocks: [0; 4] };
        let mut states: Vec<_> = network.is_legal(&start).then_some(start).into_iter().collect();
        let (mut numbers, mut successors, mut is_deadlock) = (HashMap::from([(start, 0)]), Vec::new(), Vec::new());
        while let Some(&state) = states.get(successors.len()) {
            let (targets, later) = network.successors(state);
            is_deadlock.push(targets.is_empty());
            let number = |target| {
                *numbers.entry(target).or_insert_with(|| {
                    states.push(target);
                    states.len() - 1
                })
            };
            successors.push(targets.into_iter().chain(later).map(number).collect::<Vec<_>>());
        }
        let is_deadlock = greatest(is_deadlock, |set, state| successors[state].iter().all(|&later| set[later]));
        RegionGraph { states, successors, is_deadlock }
    }

    pub fn discrete_states(&self) -> usize {
        self.states.iter().map(|state| (state.locations, state.variables)).collect::<HashSet<_>>().len()
    }

    /// Which states pass a test. The first is the initial one.
    pub fn passing(&self, test: &Test) -> Vec<bool> {
        self.states.iter().zip(&self.is_deadlock).map(|(state, &is_deadlock)| state.passes(test, is_deadlock)).collect()
    }

    /// From which states a maximal path never passes a test.
    pub fn avoiding(&self, test: &Test) -> Vec<bool> {
        greatest(self.passing(test).iter().map(|passes| !passes).collect(), |set, state| {
            self.successors[state].is_empty() || self.successors[state].iter().any(|&next| set[next])
        })
    }
}

/// The largest subset whose members all `stay`.
fn greatest(mut set: Vec<bool>, stays: impl Fn(&[bool], usize) -> bool) -> Vec<bool> {
    loop {
        let before = set.clone();
        (0..set.len()).rev().for_each(|state| set[state] = set[state] && stays(&set, state));
        if set == before {
            return set;
        }
    }
}

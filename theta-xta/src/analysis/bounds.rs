//! Static analysis of clocks: in each location, the constants that each can still be compared with.
//!
//! This is the analysis of Behrmann, Bouyer, Fleury and Larsen (TACAS 2003), with lower and upper bounds apart. A clock
//! with no constant is inactive, and zones leave it out.

use std::collections::{BTreeMap, BTreeSet};

use theta_core::zone::{Bound, Constraint};

use crate::network::{Condition, Edge, Expr, Interval, Network, Process, Ranges, Synchronisation};

/// Past so many diagonal constraints, splitting zones along them is hopeless.
const MAX_DIAGONALS: u64 = 1024;

/// A clock's L and U. A negative one stands for none.
pub(super) type Limits = [i64; 2];

pub(super) const NO_LIMITS: Limits = [-1, -1];

pub(super) fn raise(limits: &mut Limits, other: Limits) -> bool {
    let old = *limits;
    *limits = [old[0].max(other[0]), old[1].max(other[1])];
    *limits != old
}

type Table = BTreeMap<u32, Limits>;

pub(super) struct ClockBounds {
    /// For each process and location, the clocks that it keeps active.
    pub local: Vec<Vec<Vec<(u32, Limits)>>>,
    /// The clocks that are active everywhere, with bounds that hold everywhere.
    pub global: Vec<(u32, Limits)>,
    /// Every diagonal constraint that can be tested, or `None` if no finite simulation respects them all.
    pub diagonals: Option<Vec<Constraint>>,
    /// The largest constant of a comparison or an assignment.
    pub largest: i64,
    /// Whether some clock is compared with a value that changes.
    pub has_variable_bounds: bool,
}

struct Analysis<'n> {
    network: &'n Network,
    ranges: Ranges,
    global: Table,
    diagonals: BTreeSet<Constraint>,
    has_too_many_diagonals: bool,
    has_variable_bounds: bool,
}

impl ClockBounds {
    /// With `is_symmetric`, L and U are equal, so that simulated valuations have the same deadlocks and cycles too.
    pub fn new(network: &Network, observed: &[&Condition], is_symmetric: bool) -> Self {
        let is_symmetric = is_symmetric || network.has_priorities();
        let queries: Vec<_> = observed.iter().flat_map(|query| query.programs()).map(|program| &program.tree).collect();
        let mut analysis = Analysis {
            network,
            ranges: Ranges::inferred(network, &queries),
            global: Table::new(),
            diagonals: BTreeSet::new(),
            has_too_many_diagonals: false,
            has_variable_bounds: false,
        };
        let mut resets = Vec::new();
        for function in &network.functions {
            let mut clocks = BTreeSet::new();
            certainly_set(&function.body.tree, &resets, &mut clocks);
            resets.push(clocks);
        }
        let local: Vec<_> =
            network.processes.iter().map(|process| analysis.process(process, &resets, is_symmetric)).collect();
        let mut everywhere = Table::new();
        observed.iter().for_each(|query| analysis.note(query, is_symmetric, &mut everywhere));
        everywhere.into_iter().for_each(|(clock, limits)| _ = analysis.raise_global(clock, limits));
        analysis.finish(local)
    }
}

/// Adds the clocks that an expression sets whenever it runs. False if it may jump away before its end.
fn certainly_set(expr: &Expr, by_function: &[BTreeSet<u32>], clocks: &mut BTreeSet<u32>) -> bool {
    if let Expr::If(_) | Expr::Loop(..) = expr {
        let mut returns = false;
        expr.walk(&mut |part| returns |= matches!(part, Expr::Return(_)));
        return !returns;
    }
    if !expr.children().iter().all(|child| certainly_set(child, by_function, clocks)) {
        return false;
    }
    match expr {
        Expr::SetClock(parts, _) => clocks.extend(parts[0].constant().map(|clock| clock as u32)),
        Expr::Call(function, ..) => clocks.extend(&by_function[*function as usize]),
        _ => {}
    }
    !matches!(expr, Expr::Return(_))
}

impl Analysis<'_> {
    /// The clocks that an expression can stand for.
    fn clocks(&self, expr: &Expr) -> impl Iterator<Item = u32> + Clone + use<> {
        let existing =
            Interval { low: (expr.constant() != Some(0)).into(), high: self.network.clocks.len() as i32 - 1 };
        self.ranges.of(expr).meet(existing).values().map(|clock| clock as u32)
    }

    fn raise_global(&mut self, clock: u32, limits: Limits) -> bool {
        let is_new = !self.global.contains_key(&clock);
        raise(self.global.entry(clock).or_insert(NO_LIMITS), limits) || is_new
    }

    /// Enters the constants of a condition, and those of its negation too if `both_ways`.
    fn note(&mut self, condition: &Condition, both_ways: bool, table: &mut Table) {
        for atom in condition.atoms() {
            let values = self.ranges.of(&atom.bound.tree);
            self.has_variable_bounds |= values.count() > 1;
            let rights = self.clocks(&atom.right.tree);
            for (left, right) in
                self.clocks(&atom.left.tree).flat_map(|left| rights.clone().map(move |right| (left, right)))
            {
                let with = |value: i32| Constraint { left, right, bound: Bound::new(value.into(), atom.is_strict) };
                let (clock, value, side) = if left == 0 { (right, values.low, 0) } else { (left, values.high, 1) };
                if values.count() == 0 || left == right {
                    continue;
                } else if left == 0 || right == 0 {
                    if with(value).truth().is_none() {
                        let mut limits = [i64::from(value).abs(); 2];
                        limits[1 - side] = if both_ways { limits[side] } else { -1 };
                        raise(table.entry(clock).or_insert(NO_LIMITS), limits);
                    }
                    continue;
                }
                self.raise_global(left, NO_LIMITS);
                self.raise_global(right, NO_LIMITS);
                self.has_too_many_diagonals |= self.diagonals.len() as u64 + values.count() > MAX_DIAGONALS;
                if !self.has_too_many_diagonals {
                    self.diagonals.extend(values.values().map(with));
                    self.diagonals.extend(values.values().filter(|_| both_ways).map(|value| with(value).negated()));
                }
            }
        }
    }

    /// Whether others go ahead without this edge when its guard fails, which makes the negation a guard too.
    fn can_abstain(&self, edge: &Edge) -> bool {
        match &edge.synchronisation {
            Synchronisation::Receive(channel) => {
                let existing = Interval { low: 0, high: self.network.channels.len() as i32 - 1 };
                let mut channels = self.ranges.of(&channel.tree).meet(existing).values();
                channels.any(|channel| self.network.channels[channel as usize].is_broadcast)
            }
            Synchronisation::Event(event) => {
                let mut parts = self.network.vectors.iter().flatten();
                parts.any(|part| part.is_weak && (part.process, part.event) == (edge.process, *event))
            }
            _ => false,
        }
    }

    fn process(&mut self, process: &Process, resets: &[BTreeSet<u32>], is_symmetric: bool) -> Vec<Vec<(u32, Limits)>> {
        let mut tables = vec![Table::new(); process.locations.len()];
        let mut incoming = vec![Vec::new(); process.locations.len()];
        for (location, table) in process.locations.iter().zip(&mut tables) {
            location.invariant.iter().for_each(|invariant| self.note(invariant, is_symmetric, table));
            for edge in location.edges.iter().map(|&edge| &self.network.edges[edge as usize]) {
                let both_ways = is_symmetric || !edge.guard.atoms().is_empty() && self.can_abstain(edge);
                self.note(&edge.guard, both_ways, table);
                let mut set = BTreeSet::new();
                edge.updates.iter().for_each(|update| _ = certainly_set(&update.tree, resets, &mut set));
                incoming[edge.target as usize].push((edge.source as usize, set));
            }
        }
        let entries = tables.iter().enumerate().flat_map(|(at, table)| table.iter().map(move |(&c, &l)| (l, at, c)));
        let mut pending: Vec<_> = entries.collect();
        // The largest constants go first, so that few entries are raised twice.
        pending.sort_unstable();
        while let Some((limits, location, clock)) = pending.pop() {
            for (source, _) in incoming[location].iter().filter(|(_, set)| !set.contains(&clock)) {
                if raise(tables[*source].entry(clock).or_insert(NO_LIMITS), limits) {
                    pending.push((limits, *source, clock));
                }
            }
        }
        tables.into_iter().map(|table| table.into_iter().collect()).collect()
    }

    /// Accounts for what assignments make of diagonal constraints, and for clocks that are copied.
    fn finish(mut self, local: Vec<Vec<Vec<(u32, Limits)>>>) -> ClockBounds {
        let network = self.network;
        let (mut largest_reset, mut copies) = (vec![0; network.clocks.len()], BTreeSet::new());
        let updates = network.edges.iter().flat_map(|edge| &edge.updates);
        for program in updates.chain(network.functions.iter().map(|function| &function.body)) {
            program.tree.walk(&mut |expr| {
                let Expr::SetClock(parts, _) = expr else { return };
                for clock in self.clocks(&parts[0]) {
                    let largest: &mut i64 = &mut largest_reset[clock as usize];
                    *largest = (*largest).max(self.ranges.of(&parts[2]).high.into());
                    copies.extend(self.clocks(&parts[1]).filter(|&from| from != 0).map(|from| (clock, from)));
                }
            });
        }
        for Constraint { left, right, bound } in self.diagonals.clone() {
            self.raise_global(right, [largest_reset[left as usize] - bound.value(), -1]);
            self.raise_global(left, [-1, largest_reset[right as usize] + bound.value()]);
        }
        let mut anywhere = vec![NO_LIMITS; network.clocks.len()];
        local.iter().flatten().flatten().for_each(|&(clock, limits)| _ = raise(&mut anywhere[clock as usize], limits));
        while copies.iter().fold(false, |changed, &(clock, from)| {
            let mut limits = anywhere[clock as usize];
            raise(&mut limits, self.global.get(&clock).copied().unwrap_or(NO_LIMITS));
            changed | self.raise_global(from, limits)
        }) {}
        let constants = anywhere.iter().chain(self.global.values()).flatten().chain(&largest_reset);
        let is_finite = !self.has_too_many_diagonals && (copies.is_empty() || self.diagonals.is_empty());
        ClockBounds {
            largest: constants.copied().max().unwrap_or(0),
            local,
            global: self.global.into_iter().collect(),
            diagonals: is_finite.then(|| self.diagonals.into_iter().collect()),
            has_variable_bounds: self.has_variable_bounds,
        }
    }
}

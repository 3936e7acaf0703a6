//! Interpolants between zones, after Tóth and Majzik, "Lazy reachability checking for timed automata using
//! interpolants" (FORMATS 2017).
//!
//! Two conjunctions of difference constraints contradict each other when their graph has a negative cycle, and the
//! stretches of that cycle that lie in the first are an interpolant. The paper works on full matrices. Here a
//! conjunction is a short list, so the cost depends on the clocks that it mentions and not on those of the model.

use super::{Assignment, Bound, Constraint, Width, Zone};

/// One transition and the delay after it.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    /// The invariant that it starts in, over the old clocks.
    pub source_invariant: &'a [Constraint],
    /// Its guard, over the old clocks.
    pub guard: &'a [Constraint],
    /// The value of each new clock.
    pub assignments: &'a [Assignment],
    /// The invariant that it ends in, over the new clocks.
    pub invariant: &'a [Constraint],
    /// Whether time can pass afterwards.
    pub can_delay: bool,
}

/// Adds a constraint to a conjunction that has one bound for each pair. False if it holds nowhere.
fn conjoin(conjunction: &mut Vec<Constraint>, constraint: Constraint) -> bool {
    if let Some(truth) = constraint.truth() {
        return truth;
    }
    match conjunction.iter_mut().find(|old| (old.left, old.right) == (constraint.left, constraint.right)) {
        Some(old) => old.bound = old.bound.min(constraint.bound),
        None => conjunction.push(constraint),
    }
    true
}

/// Adds constraints for the valuations from which some delay satisfies all of `later`. They may be trivial.
pub fn rewind(later: impl Iterator<Item = Constraint> + Clone, mut add: impl FnMut(Constraint)) {
    for floor in later.clone() {
        if floor.left != 0 || floor.right == 0 {
            add(floor);
            continue;
        }
        // Fourier-Motzkin elimination of the delay: each lower bound must be reached before each upper bound.
        for ceiling in later.clone().filter(|ceiling| ceiling.right == 0 && ceiling.left != 0) {
            add(Constraint { left: ceiling.left, right: floor.right, bound: ceiling.bound + floor.bound });
        }
    }
}

impl Step<'_> {
    /// Sets `out` to the valuations from which the step can end in `goal`. False if there are plainly none.
    pub fn preimage(&self, goal: &[Constraint], out: &mut Vec<Constraint>) -> bool {
        out.clear();
        let mut possible = self.guard.iter().all(|&constraint| conjoin(out, constraint));
        let mut add = |constraint: Constraint| {
            possible &= conjoin(out, constraint.before(|clock| self.assignments[clock as usize]));
        };
        let later = goal.iter().chain(self.invariant).copied();
        if self.can_delay {
            self.invariant.iter().filter(|floor| floor.left == 0).for_each(|&floor| add(floor));
            rewind(later, add);
        } else {
            later.for_each(add);
        }
        possible
    }
}

#[derive(Clone, Copy)]
struct Edge {
    from: usize,
    to: usize,
    bound: Bound,
    /// Whether it belongs to the side that the interpolant must contain.
    is_kept: bool,
}

/// Finds interpolants. It holds only buffers. Clocks are taken to be non-negative throughout.
#[derive(Default)]
pub struct Interpolator {
    /// The variable of each vertex; vertex 0 is clock 0.
    variables: Vec<u32>,
    edges: Vec<Edge>,
    distances: Vec<i128>,
    last_edges: Vec<usize>,
    cycle: Vec<Edge>,
}

/// Marks the variable for a clock's value before a step, as it would be had it kept running.
const OLD: u32 = 1 << 31;

impl Interpolator {
    /// Whether no valuation satisfies all the conjunctions.
    pub fn is_empty(&mut self, conjunctions: [&[Constraint]; 3]) -> bool {
        let [first, second, third] = conjunctions;
        if first.iter().any(|&one| second.iter().any(|&other| contradicts(one, other))) {
            return true;
        }
        self.start(first.iter().chain(second).chain(third));
        self.find_cycle()
    }

    /// Sets `out` to constraints that `zone` implies and that exclude `bad`. False if the two meet.
    pub fn separate<W: Width>(&mut self, zone: Zone<W>, bad: &[Constraint], out: &mut Vec<Constraint>) -> bool {
        out.clear();
        if let Some(excluded) = bad.iter().find(|&&constraint| zone.excludes(constraint)) {
            out.push(excluded.negated());
            return true;
        }
        self.start(bad.iter());
        for (from, &left) in self.variables.iter().enumerate() {
            for (to, &right) in self.variables.iter().enumerate() {
                let bound = zone.bound(left, right);
                if from != to && bound != Bound::INFINITY {
                    self.edges.push(Edge { from, to, bound, is_kept: true });
                }
            }
        }
        self.interpolate(out)
    }

    /// Like [`separate`](Self::separate), for the image of the conjunction `before` under a step. The result excludes
    /// `bad` within the step's invariant.
    pub fn separate_image(
        &mut self,
        before: &[Constraint],
        step: &Step,
        bad: &[Constraint],
        out: &mut Vec<Constraint>,
    ) -> bool {
        out.clear();
        self.start(bad.iter().chain(step.invariant));
        // The old clock 0 measures the delay.
        let tie = |this: &mut Self, new: u32, Assignment { clock, offset }| {
            this.add(new, OLD | clock, Bound::new(offset, false), true);
            this.add(OLD | clock, new, Bound::new(-offset, false), true);
        };
        for vertex in 1..self.variables.len() {
            let clock = self.variables[vertex];
            tie(self, clock, step.assignments[clock as usize]);
        }
        if step.can_delay {
            self.add(0, OLD, Bound::ZERO, true);
        } else {
            tie(self, 0, step.assignments[0]);
        }
        let on_entry = step.invariant.iter().map(|bound| bound.before(|clock| step.assignments[clock as usize]));
        for constraint in before.iter().chain(step.source_invariant).chain(step.guard).copied().chain(on_entry) {
            self.add(OLD | constraint.left, OLD | constraint.right, constraint.bound, true);
        }
        for vertex in 0..self.variables.len() {
            if self.variables[vertex] > OLD {
                self.add(OLD, self.variables[vertex], Bound::ZERO, true);
            }
        }
        self.interpolate(out)
    }

    fn start<'a>(&mut self, excluded: impl Iterator<Item = &'a Constraint>) {
        self.variables.clear();
        self.variables.push(0);
        self.edges.clear();
        excluded.for_each(|constraint| self.add(constraint.left, constraint.right, constraint.bound, false));
        self.edges.extend((1..self.variables.len()).map(|to| Edge { from: 0, to, bound: Bound::ZERO, is_kept: false }));
    }

    fn add(&mut self, left: u32, right: u32, bound: Bound, is_kept: bool) {
        let [from, to] = [left, right].map(|variable| {
            self.variables.iter().position(|&known| known == variable).unwrap_or_else(|| {
                self.variables.push(variable);
                self.variables.len() - 1
            })
        });
        self.edges.push(Edge { from, to, bound, is_kept });
    }

    /// Bellman-Ford. A strict bound weighs a little less than its constant, too little to add up to one on a cycle.
    fn find_cycle(&mut self) -> bool {
        let count = self.variables.len();
        self.distances.clear();
        self.distances.resize(count, 0);
        self.last_edges.clear();
        self.last_edges.resize(count, 0);
        let mut vertex = 0;
        for _ in 0..count {
            let mut lowered = None;
            for (index, edge) in self.edges.iter().enumerate() {
                let weight = (i128::from(edge.bound.value()) << 32) - i128::from(edge.bound.is_strict());
                if self.distances[edge.from] + weight < self.distances[edge.to] {
                    self.distances[edge.to] = self.distances[edge.from] + weight;
                    self.last_edges[edge.to] = index;
                    lowered = Some(edge.to);
                }
            }
            let Some(lowered) = lowered else { return false };
            vertex = lowered;
        }
        for _ in 0..count {
            vertex = self.edges[self.last_edges[vertex]].from;
        }
        self.cycle.clear();
        let mut edge = self.edges[self.last_edges[vertex]];
        while edge.from != vertex {
            self.cycle.push(edge);
            edge = self.edges[self.last_edges[edge.from]];
        }
        self.cycle.push(edge);
        self.cycle.reverse();
        true
    }

    fn interpolate(&mut self, out: &mut Vec<Constraint>) -> bool {
        if !self.find_cycle() {
            return false;
        }
        let Some(first) = self.cycle.iter().position(|edge| !edge.is_kept) else { return false };
        self.cycle.rotate_left(first);
        let mut others = Bound::ZERO;
        for stretch in self.cycle.chunk_by(|one, next| one.is_kept == next.is_kept) {
            let bound = stretch.iter().fold(Bound::ZERO, |sum, edge| sum + edge.bound);
            if stretch[0].is_kept {
                let (left, right) = (self.variables[stretch[0].from], self.variables[stretch[stretch.len() - 1].to]);
                out.push(Constraint { left, right, bound });
            } else {
                others = others + bound;
            }
        }
        // The cycle's slack goes to one constraint, since a weaker label covers more nodes.
        if let Some((first, rest)) = out.split_first_mut() {
            first.bound = rest.iter().fold(others, |sum, constraint| sum + constraint.bound).complement();
        }
        out.retain(|constraint| constraint.truth() != Some(true));
        true
    }
}

fn contradicts(one: Constraint, other: Constraint) -> bool {
    (one.left, one.right) == (other.right, other.left) && one.bound + other.bound < Bound::ZERO
}

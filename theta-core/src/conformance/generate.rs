//! Seeded random terms and automata, and ways to shrink an automaton.

use fastrand::Rng;

use crate::automaton::{Automaton, Edge, LocationId, Statement};
use crate::expr::{Expr, Op, Sort, Var};

/// Makes random terms and automata over a few variables with few values.
pub struct Generator {
    random: Rng,
    vars: Vec<Var>,
}

const WORD: Sort = Sort::BitVec(3);

impl Generator {
    /// A generator whose output the seed decides.
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let number = |name: &str| if seed.is_multiple_of(3) { Var::new(name, WORD) } else { Var::ranged(name, -1, 3) };
        let mut vars = vec![number("x"), number("y"), Var::new("p", Sort::Bool)];
        vars.extend(random.bool().then(|| Var::new("q", Sort::Bool)));
        Generator { random, vars }
    }

    /// The variables.
    pub fn vars(&self) -> &[Var] {
        &self.vars
    }

    fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.random.usize(..among.len())]
    }

    fn number(&mut self, depth: u32) -> Expr {
        let is_word = self.vars[0].sort() == WORD;
        match self.random.u8(..if depth == 0 { 5 } else { 10 }) {
            0..2 if is_word => Expr::bv(self.random.u8(..8), 3),
            0..2 => Expr::int(self.random.i8(-1..4)),
            2..5 => self.vars[self.random.usize(..2)].expr(),
            5 | 6 => self.number(depth - 1) + self.number(0),
            7 => self.number(depth - 1) - self.number(0),
            8 => self.formula(depth - 1).ite(self.number(depth - 1), self.number(0)),
            _ => {
                use Op::*;
                let on_words =
                    [BvMul, BvAnd, BvOr, BvXor, BvUdiv, BvSdiv, BvUrem, BvSrem, BvSmod, BvShl, BvLshr, BvAshr];
                let op = self.pick(if is_word { &on_words } else { &[Mul, Div, Mod] });
                let constant =
                    if is_word { Expr::bv(self.random.u8(..8), 3) } else { Expr::int(self.random.i8(-2..4)) };
                self.number(depth - 1).binary(op, constant)
            }
        }
    }

    /// A formula with at most `depth` operators above one another, besides comparisons.
    pub fn formula(&mut self, depth: u32) -> Expr {
        let formula = match self.random.u8(..if depth == 0 { 6 } else { 10 }) {
            0 | 1 => self.vars[self.random.usize(2..self.vars.len())].expr(),
            2 | 3 => self.number(depth).equals(self.number(0)),
            4 | 5 if self.vars[0].sort() == WORD => self.number(depth).bv_leq(self.number(0), self.random.bool()),
            4 | 5 => self.number(depth).leq(self.number(0)),
            6 | 7 => self.formula(depth - 1).and(self.formula(depth - 1)),
            8 => self.formula(depth - 1).equals(self.formula(depth - 1)),
            _ => self.formula(depth - 1).ite(self.formula(depth - 1), self.formula(depth - 1)),
        };
        formula.with_sign(self.random.bool())
    }

    fn assignment(&mut self, var: Var, depth: u32) -> (Var, Expr) {
        let value = if var.sort() == Sort::Bool { self.formula(depth) } else { self.number(depth) };
        (var, crate::solver::within_range(var, value).ite(value, Expr::zero(var.sort())))
    }

    fn statement(&mut self) -> Statement {
        let var = self.pick(&self.vars.clone());
        match self.random.u8(..8) {
            0 => Statement::Havoc(var),
            1 | 2 => Statement::Assume(self.formula(1)),
            _ => {
                let (var, value) = self.assignment(var, 1);
                Statement::Assign(var, value)
            }
        }
    }

    /// A program or, for an odd share of the seeds, a transition system. About half of them are safe.
    pub fn automaton(&mut self) -> Automaton {
        let (mut automaton, vars) = (Automaton::default(), self.vars.clone());
        vars.iter().for_each(|&var| automaton.add_var(var));
        automaton.mark_signed(vars[1]);
        let count = if self.random.u8(..3) == 0 { 1 } else { self.random.usize(2..6) };
        let locations: Vec<LocationId> = (0..count).map(|index| automaton.add_location(format!("L{index}"))).collect();
        let start =
            vars.iter().filter(|_| self.random.u8(..6) > 0).map(|&var| Statement::Assign(var, Expr::zero(var.sort())));
        automaton.add_edge(Edge::new(LocationId::INITIAL, locations[0], start.collect()));
        if count == 1 {
            let input = vars[vars.len() - 1];
            let updates = vars[..vars.len() - 1].iter().map(|&var| self.assignment(var, 2)).collect();
            automaton.add_edge(Edge::new(
                locations[0],
                locations[0],
                vec![Statement::Havoc(input), Statement::Parallel(updates)],
            ));
        }
        for (index, &source) in locations.iter().enumerate().filter(|_| count > 1) {
            let condition = self.formula(0);
            let guards =
                [vec![None], vec![None, None], vec![Some(condition), Some(!condition)]][self.random.usize(..3)].clone();
            for (branch, guard) in guards.into_iter().enumerate() {
                let target = if branch == 0 { locations[(index + 1) % count] } else { self.pick(&locations) };
                let statements =
                    guard.map(Statement::Assume).into_iter().chain((0..self.random.u8(..3)).map(|_| self.statement()));
                automaton.add_edge(Edge::new(source, target, statements.collect()));
            }
        }
        let bad = self.formula(1).and(!vars[0].expr().equals(Expr::zero(vars[0].sort())));
        automaton.add_edge(Edge::new(self.pick(&locations), LocationId::ERROR, vec![Statement::Assume(bad)]));
        automaton
    }
}

/// The automaton without one of its edges, or one of its statements.
pub(super) fn smaller(automaton: &Automaton) -> Vec<Automaton> {
    let edges = automaton.edges().map(|(id, _)| (id, None));
    let statements =
        automaton.edges().flat_map(|(id, edge)| (0..edge.statements.len()).map(move |index| (id, Some(index))));
    edges
        .chain(statements)
        .map(|(chosen, statement)| {
            let mut smaller = automaton.without_edges();
            for (id, edge) in automaton.edges().filter(|&(id, _)| id != chosen || statement.is_some()) {
                let mut edge = edge.clone();
                statement.filter(|_| id == chosen).map(|index| edge.statements.remove(index));
                smaller.add_edge(edge);
            }
            smaller
        })
        .collect()
}

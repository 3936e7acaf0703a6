//! `theta` with one more domain: `cargo run --example domain -- check MODEL --domain parity`.

use theta_core::blocks::{Block, BlockGraph};
use theta_core::cegar::{Domain, Lemma, Precision};
use theta_core::expr::{Expr, Op, Sort, Var};
use theta_core::solver::{Solver, for_terms};
use theta_core::{Part, Result, Run};

/// Knows of each tracked variable whether it is even, odd, or could be either.
struct Parity {
    solver: Box<dyn Solver>,
}

impl Parity {
    fn new(graph: &BlockGraph, run: &Run) -> Result<Self> {
        Ok(Parity { solver: for_terms(run, graph.terms())? })
    }
}

fn is_odd(var: Var) -> Option<Expr> {
    match var.sort() {
        Sort::Bool => Some(var.expr()),
        Sort::Int => Some(var.expr().binary(Op::Mod, Expr::int(2)).equals(Expr::int(1))),
        Sort::BitVec(_) => Some(var.expr().bit(0)),
        _ => None,
    }
}

impl Domain for Parity {
    /// The formulas "is odd" and "is not odd" that are known to hold.
    type State = Vec<Expr>;

    fn top(&mut self) -> Vec<Expr> {
        Vec::new()
    }

    fn successors(
        &mut self,
        state: &Vec<Expr>,
        block: &Block,
        precision: &Precision,
        out: &mut Vec<Vec<Expr>>,
    ) -> Result<()> {
        let before = self.formula(state).and(block.action.guard);
        if self.solver.check(&[before])? {
            let mut known = Vec::new();
            for fact in precision.variables().iter().filter_map(|&var| is_odd(var)).flat_map(|odd| [odd, !odd]) {
                if !self.solver.check(&[before, !block.action.after(fact)])? {
                    known.push(fact);
                }
            }
            out.push(known);
        }
        Ok(())
    }

    fn is_leq(&mut self, state: &Vec<Expr>, other: &Vec<Expr>) -> Result<bool> {
        Ok(other.iter().all(|fact| state.contains(fact)))
    }

    fn formula(&self, state: &Vec<Expr>) -> Expr {
        Expr::all(state.iter().copied())
    }

    fn learn(&mut self, lemma: &Lemma, precision: &mut Precision) -> Result<()> {
        precision.add_variables(lemma.vars());
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    let mut registry = theta_cli::registry();
    registry.add_domain(Part::new("parity", "Whether tracked variables are even or odd"), Parity::new);
    theta_cli::main(registry)
}

#[test]
fn it_conforms() {
    theta_core::conformance::check_domain(Parity::new).unwrap();
}

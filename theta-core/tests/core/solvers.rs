//! The conformance suite on each back end, and what interpolants look like.

use theta_core::Budget;
use theta_core::conformance::check_solver;
use theta_core::expr::{Expr, Sort, Var};
use theta_core::solver::{Process, Sat, Solver, Z3};

#[test]
fn z3_conforms() {
    println!("{}", Z3::version());
    check_solver(|run| Ok(Z3::new(&run.budget, 0))).unwrap();
}

#[test]
fn the_sat_solver_conforms() {
    check_solver(|run| Ok(Sat::new(&run.budget))).unwrap();
}

#[test]
fn an_interpolant_is_a_relation_and_not_the_values() {
    let z3 = || Box::new(Z3::new(&Budget::unlimited(), 0)) as Box<dyn Solver>;
    let word = |number| Expr::bv(number, 32);
    for (mut solver, three, one) in [
        (z3(), Expr::int(3), Expr::int(1)),
        (z3(), Expr::rat(3), Expr::rat(1)),
        (Box::new(Sat::new(&Budget::unlimited())), word(3), word(1)),
    ] {
        let [x, y] = ["x", "y"].map(|name| Var::new(name, one.sort()).expr());
        let step = x.at(1).equals(x + one).and(y.at(1).equals(y + one));
        let found = solver
            .interpolant(x.equals(three).and(y.equals(three)), step.and(!x.at(1).equals(y.at(1))))
            .unwrap()
            .unwrap();
        assert!(!solver.check(&[!found.equals(x.equals(y))]).unwrap(), "{found}");
    }
}

#[test]
fn z3_gives_arrays_and_interpolates_over_them() {
    let mut solver = Z3::new(&Budget::unlimited(), 0);
    let a = Var::new("a", Sort::array(Sort::Int, Sort::Int)).expr();
    let [i, j] = ["i", "j"].map(|name| Var::new(name, Sort::Int).expr());
    let sorted = a.select(i).lt(a.select(j)).and(Expr::int(7).lt(a.select(i)));
    assert!(solver.check(&[sorted]).unwrap());
    assert!(sorted.evaluate(&solver.model(&sorted.vars()).unwrap()).is_true());

    let (before, after) = (a.at(1).equals(a.store(i, Expr::int(5))), a.at(1).select(i).lt(Expr::int(0)));
    let found = solver.interpolant(before, after).unwrap().unwrap();
    assert!(!solver.check(&[before, !found]).unwrap() && !solver.check(&[found, after]).unwrap(), "{found}");
    assert!(!found.vars().contains(&a.as_var().unwrap()));
}

#[test]
#[ignore = "needs the cvc5 program"]
fn cvc5_conforms() {
    check_solver(|run| Process::new(&["cvc5", "--lang=smt2", "--incremental"], &run.budget)).unwrap();
}

#[test]
fn a_solver_process_that_dies_or_prints_nonsense_gives_no_answer() {
    let x = Var::new("x", Sort::Int);
    for script in [
        "exit 1",
        "echo satisfied; cat >/dev/null",
        "echo ')('; cat >/dev/null",
        "echo sat; echo '((x true))'; cat >/dev/null",
    ] {
        let mut solver = Process::new(&["sh", "-c", script], &Budget::unlimited()).unwrap();
        let answer = solver.check(&[x.expr().leq(Expr::int(0))]).and_then(|_| solver.value(x));
        assert!(matches!(answer, Err(theta_core::Error::Unknown(..))), "{script}: {answer:?}");
    }
}

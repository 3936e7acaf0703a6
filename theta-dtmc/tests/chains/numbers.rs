//! Each operator against its textbook definition, and the chains that defeat plain floating point.

use fastrand::Rng;
use theta_core::evidence::Verdict;
use theta_core::expr::Rational;

use crate::oracle::{self, Matrix};
use crate::{check, exactly, load, program};

fn step(matrix: &Matrix, values: &[Rational]) -> Vec<Rational> {
    let average =
        |row: &Vec<Rational>| row.iter().zip(values).fold(Rational::ZERO, |sum, (weight, value)| sum + weight * value);
    matrix.iter().map(average).collect()
}

fn numbers(set: &[bool]) -> Vec<Rational> {
    set.iter().map(|&member| u8::from(member).into()).collect()
}

/// `steps` steps back from `values`, in which a goal gives 1 and leaving `stay` gives 0.
fn bounded(matrix: &Matrix, stay: &[bool], goal: &[bool], values: Vec<Rational>, steps: usize) -> Vec<Rational> {
    (0..steps).fold(values, |values, _| {
        let earlier = step(matrix, &values).into_iter().enumerate();
        earlier
            .map(|(state, value)| if goal[state] || !stay[state] { u8::from(goal[state]).into() } else { value })
            .collect()
    })
}

#[test]
fn every_operator_meets_its_definition_on_random_chains() {
    let mut random = Rng::with_seed(1);
    for size in (4..14).cycle().take(40 * theta_core::conformance::rounds() as usize) {
        let matrix = oracle::nested_chain(&mut random, size);
        let a: Vec<bool> = (0..size).map(|_| random.u8(..8) > 0).collect();
        let b: Vec<bool> = (0..size).map(|state| random.usize(..2 * size) < state).collect();
        let (all, none, not_a) = (vec![true; size], vec![false; size], Vec::from_iter(a.iter().map(|a| !a)));
        let earned = Vec::from_iter((0..size).map(|s| Rational::from(2 * s + usize::from(s > 1)) / Rational::from(2)));
        let until = oracle::until(&matrix, &a, &b);
        let likely = Vec::from_iter(until.iter().map(|value| *value >= Rational::ONE / Rational::from(2)));
        let only_a = Vec::from_iter(a.iter().zip(&b).map(|(&a, &b)| a && !b));
        let forever = Rational::ONE - &oracle::until(&matrix, &all, &Vec::from_iter(only_a.iter().map(|a| !a)))[0];
        let neither = Vec::from_iter(a.iter().zip(&b).map(|(&a, &b)| !a && !b));
        let broken_late = bounded(&matrix, &only_a, &none, oracle::until(&matrix, &only_a, &neither), 2);
        let plus_earned =
            |values: Vec<Rational>| Vec::from_iter(step(&matrix, &values).iter().zip(&earned).map(|(a, b)| a + b));
        let cases = [
            (r#"P=? [ "a" U "b" ]"#, until[0].clone()),
            (r#"P=? [ "a" W "b" ]"#, &until[0] + forever),
            (r#"P=? [ "a" W>=2 "b" ]"#, Rational::ONE - &broken_late[0]),
            (r#"P=? [ G "a" ]"#, Rational::ONE - &oracle::until(&matrix, &all, &not_a)[0]),
            (r#"P=? [ X "a" ]"#, step(&matrix, &numbers(&a))[0].clone()),
            (r#"P=? [ "a" U<=6 "b" ]"#, bounded(&matrix, &a, &b, numbers(&b), 6)[0].clone()),
            (r#"P=? [ G<5 "a" ]"#, bounded(&matrix, &a, &none, numbers(&a), 4)[0].clone()),
            (r#"P=? [ "a" U>=3 "b" ]"#, bounded(&matrix, &a, &none, until.clone(), 3)[0].clone()),
            (
                r#"P=? [ F[2,5] "b" ]"#,
                bounded(&matrix, &all, &none, bounded(&matrix, &all, &b, numbers(&b), 3), 2)[0].clone(),
            ),
            (r#"P=? [ F P>=0.5 [ "a" U "b" ] ]"#, oracle::until(&matrix, &all, &likely)[0].clone()),
            ("R=? [ C<=3 ]", plus_earned(plus_earned(earned.clone()))[0].clone()),
            ("R=? [ I=1 ]", step(&matrix, &Vec::from_iter((0..size).map(Rational::from)))[0].clone()),
        ];
        let files = [("pm", &*program(&matrix, &a, &b))];
        for (property, expected) in cases {
            assert_eq!(exactly(&files, property), expected.to_string(), "{property} on {}", files[0].1);
        }
        let sure = oracle::until(&matrix, &all, &b);
        let open = Vec::from_iter((0..size).map(|state| sure[state].is_one() && !b[state]));
        let constant = Vec::from_iter(earned.iter().zip(numbers(&open)).map(|(earned, open)| earned * open));
        let expected =
            if sure[0].is_one() { oracle::solve(&matrix, &open, &constant)[0].to_string() } else { "infinity".into() };
        assert_eq!(exactly(&files, r#"R=? [ F "b" ]"#), expected);
    }
}

/// From the middle, a run goes left with 0.3, and comes to either end only after n - 1 lucky tosses in a row.
fn two_ladders(n: u32) -> String {
    format!(
        "dtmc module m x : [-{n}..{n}] init 0;
         [] x=0 -> 0.3 : (x'=-1) + 0.7 : (x'=1);
         [] x!=0 & x>-{n} & x<{n} -> 0.5 : (x'=x<0 ? x-1 : x+1) + 0.5 : (x'=0);
         endmodule"
    )
}

#[test]
fn slow_convergence_and_underflow_do_no_harm() {
    for n in [30, 3000] {
        let value = check(&[("pm", &two_ladders(n))], &format!("P=? [ F x=-{n} ]"), &[]).value.unwrap();
        assert!((value - 0.3).abs() < 1e-9, "{value}");
    }
    let files = [("pm", &*two_ladders(2000))];
    let tiny = "[ x!=0 U x=2000 ], x=1)";
    assert_eq!(check(&files, &format!("filter(forall, P>1e-602 {tiny}"), &[]).verdict, Verdict::Holds);
    assert_eq!(check(&files, &format!("filter(forall, P>1e-601 {tiny}"), &[]).verdict, Verdict::Fails);
}

#[test]
fn a_bound_that_is_too_close_to_call_is_settled_exactly() {
    let text = two_ladders(10);
    for (bound, holds) in
        [("<=0.3", true), ("<0.3", false), (">=0.3", true), (">0.3", false), ("<0.30000000000000000001", true)]
    {
        let (model, run) = load(&[("pm", &text)], &format!("P{bound} [ F x=-10 ]"), &[]).unwrap();
        assert_eq!(model.check(0, &run).unwrap().verdict == Verdict::Holds, holds, "{bound}");
        assert_eq!(run.stats.count("settled_exactly"), 1);
    }
}

#[test]
fn a_large_scc_that_would_fill_in_is_iterated_to_the_promised_error() {
    // Whatever x does, each step ends the run well with 1/30 and badly with 2/30.
    let text = "dtmc module m x : [0..2002]; end : [0..2];
        [] end=0 -> 0.3 : (x'=mod(2*x+1, 2003)) + 0.3 : (x'=mod(7*x+3, 2003)) + 0.3 : (x'=mod(x*x+5, 2003))
                  + 1/30 : (end'=1) + 2/30 : (end'=2);
        endmodule rewards true : 1; endrewards";
    for (property, expected) in [("P=? [ F end=1 ]", 1.0 / 3.0), ("R=? [ F end>0 ]", 10.0)] {
        assert!((check(&[("pm", text)], property, &[]).value.unwrap() / expected - 1.0).abs() < 1e-9);
    }
    // These differ from state to state. After 300 steps the run has ended but for 2e-14.
    let [unbounded, bounded] =
        ["", "<=300"].map(|steps| check(&[("pm", text)], &format!("P=? [ F{steps} end=1 & x<700 ]"), &[]));
    assert!((unbounded.value.unwrap() / bounded.value.unwrap() - 1.0).abs() < 1e-9);
}

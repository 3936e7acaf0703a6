//! The checker against the semantics of section 2.1, computed by naive iteration over sets of states.

use fastrand::Rng;
use theta_core::evidence::{Validity, Verdict};

use crate::Question;

const ACTIONS: [&str; 3] = ["a", "b", "c"];
/// Sets of actions as they are written, and as bits.
const SETS: [(&str, u8); 7] =
    [("a", 1), ("b", 2), ("true", 7), ("!a", 6), ("(a || c)", 5), ("(!b && !c)", 1), ("(a => b)", 6)];

type States = u32;

pub struct System {
    size: usize,
    transitions: Vec<(usize, usize, usize)>,
}

pub enum Path {
    Step(usize),
    Sequence(Box<[Path; 2]>),
    Choice(Box<[Path; 2]>),
    Star(Box<Path>),
    Plus(Box<Path>),
}

pub enum Formula {
    Constant(bool),
    Variable(usize),
    /// The negation of a formula whose free variables are negated too, so that it is monotone.
    Dual(Box<Formula>),
    Junction(bool, Box<[Formula; 2]>),
    Modality(bool, Path, Box<Formula>),
    Fixpoint(bool, Box<Formula>),
}

impl System {
    pub fn random(random: &mut Rng) -> Self {
        let size = random.usize(1..8);
        let transition = |random: &mut Rng| (random.usize(..size), random.usize(..3), random.usize(..size));
        System { size, transitions: (0..random.usize(size..=3 * size)).map(|_| transition(random)).collect() }
    }

    pub fn text(&self, initial: usize) -> String {
        let lines =
            self.transitions.iter().map(|&(from, action, to)| format!("({from},\"{}\",{to})\n", ACTIONS[action]));
        format!("des ({initial},{},{})\n", self.transitions.len(), self.size) + &lines.collect::<String>()
    }

    fn complement(&self, states: States) -> States {
        !states & ((1 << self.size) - 1)
    }

    /// The states from which a path leads into a set.
    fn before(&self, path: &Path, states: States) -> States {
        match path {
            Path::Step(set) => {
                let steps = self.transitions.iter().filter(|t| SETS[*set].1 >> t.1 & 1 == 1 && states >> t.2 & 1 == 1);
                steps.fold(0, |all, step| all | 1 << step.0)
            }
            Path::Sequence(parts) => self.before(&parts[0], self.before(&parts[1], states)),
            Path::Choice(parts) => self.before(&parts[0], states) | self.before(&parts[1], states),
            Path::Star(body) => (0..self.size).fold(states, |all, _| all | self.before(body, all)),
            Path::Plus(body) => (0..self.size).fold(0, |all, _| self.before(body, all | states)),
        }
    }

    pub fn meaning(&self, formula: &Formula, variables: &[States]) -> States {
        let all = self.complement(0);
        match formula {
            Formula::Constant(truth) => all * States::from(*truth),
            Formula::Variable(index) => variables[*index],
            Formula::Dual(body) => {
                let negated: Vec<_> = variables.iter().map(|&states| self.complement(states)).collect();
                self.complement(self.meaning(body, &negated))
            }
            Formula::Junction(true, parts) => self.meaning(&parts[0], variables) & self.meaning(&parts[1], variables),
            Formula::Junction(false, parts) => self.meaning(&parts[0], variables) | self.meaning(&parts[1], variables),
            Formula::Modality(false, path, body) => self.before(path, self.meaning(body, variables)),
            Formula::Modality(true, path, body) => {
                self.complement(self.before(path, self.complement(self.meaning(body, variables))))
            }
            Formula::Fixpoint(is_greatest, body) => {
                let mut states = all * States::from(*is_greatest);
                loop {
                    match self.meaning(body, &[variables, &[states]].concat()) {
                        next if next == states => return states,
                        next => states = next,
                    }
                }
            }
        }
    }
}

impl Path {
    fn random(random: &mut Rng, depth: u32) -> Self {
        let kind = if depth == 0 { 9 } else { random.u32(..14) };
        let mut part = || Path::random(random, depth - 1);
        match kind {
            0 => Path::Sequence([part(), part()].into()),
            1 => Path::Choice([part(), part()].into()),
            2 => Path::Star(part().into()),
            3 => Path::Plus(part().into()),
            _ => Path::Step(random.usize(..SETS.len())),
        }
    }

    fn text(&self) -> String {
        match self {
            Path::Step(set) => SETS[*set].0.into(),
            Path::Sequence(parts) => format!("({}.{})", parts[0].text(), parts[1].text()),
            Path::Choice(parts) => format!("({} + {})", parts[0].text(), parts[1].text()),
            Path::Star(body) => body.text() + "*",
            Path::Plus(body) => body.text() + "+",
        }
    }
}

impl Formula {
    fn random(random: &mut Rng, depth: u32, bound: usize) -> Self {
        match if depth == 0 { 9 } else { random.u32(..9) } {
            0 => Formula::Dual(Formula::random(random, depth - 1, bound).into()),
            1 => Formula::Fixpoint(random.bool(), Formula::random(random, depth - 1, bound + 1).into()),
            2..6 => {
                Formula::Junction(random.bool(), [(); 2].map(|()| Formula::random(random, depth - 1, bound)).into())
            }
            6..9 => Formula::Modality(
                random.bool(),
                Path::random(random, 2),
                Formula::random(random, depth - 1, bound).into(),
            ),
            _ if bound == 0 || random.u32(..8) == 0 => Formula::Constant(random.bool()),
            _ => Formula::Variable(random.usize(..bound)),
        }
    }

    /// Alternating fixpoints round a body that uses each of their variables after a step.
    pub fn alternating(random: &mut Rng, depth: usize) -> Self {
        let step = |random: &mut Rng, variable| {
            Formula::Modality(random.bool(), Path::Step(random.usize(..SETS.len())), Formula::Variable(variable).into())
        };
        let size = random.u32(..5);
        let body = Formula::random(random, size, depth);
        let body =
            (0..depth).fold(body, |body, each| Formula::Junction(random.bool(), [step(random, each), body].into()));
        (random.usize(..2)..).take(depth).fold(body, |body, kind| Formula::Fixpoint(kind % 2 == 0, body.into()))
    }

    /// `negated` says for each variable whether it is written with a negation.
    pub fn text(&self, negated: &[bool]) -> String {
        match self {
            Formula::Constant(truth) => truth.to_string(),
            Formula::Variable(index) => format!("{}X{index}", if negated[*index] { "!" } else { "" }),
            Formula::Dual(body) => format!("!{}", body.text(&negated.iter().map(|each| !each).collect::<Vec<_>>())),
            Formula::Junction(is_all, parts) => {
                format!("({} {} {})", parts[0].text(negated), if *is_all { "&&" } else { "||" }, parts[1].text(negated))
            }
            Formula::Modality(true, path, body) => format!("[{}]{}", path.text(), body.text(negated)),
            Formula::Modality(false, path, body) => format!("<{}>{}", path.text(), body.text(negated)),
            Formula::Fixpoint(is_greatest, body) => {
                let binder = if *is_greatest { "nu" } else { "mu" };
                format!("({binder} X{}. {})", negated.len(), body.text(&[negated, &[false]].concat()))
            }
        }
    }
}

#[test]
fn verdicts_are_those_of_naive_iteration_up_to_alternation_depth_four() {
    let mut counts = [[0; 2]; 5];
    for seed in 0..3000 * theta_core::conformance::rounds() {
        let (mut random, depth) = (Rng::with_seed(seed), seed as usize % 5);
        let (system, formula) = (System::random(&mut random), Formula::alternating(&mut random, depth));
        let (initial, text) = (random.usize(..system.size), formula.text(&[]));
        let question = Question::new(system.text(initial), &text).unwrap();
        let (answer, holds) = (question.check().unwrap(), system.meaning(&formula, &[]) >> initial & 1 == 1);
        assert_eq!(answer.verdict == Verdict::Holds, holds, "seed {seed}: {text}\n{}", system.text(initial));
        assert_eq!(question.validate(&answer), Validity::Accepted, "seed {seed}");
        counts[depth][usize::from(holds)] += 1;
    }
    assert!(counts.iter().flatten().all(|&count| count > 180), "{counts:?}");
}

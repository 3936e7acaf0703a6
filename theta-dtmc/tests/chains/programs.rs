//! Random programs of synchronising modules, against a matrix that is written down from PRISM's semantics.

use fastrand::Rng;
use theta_core::expr::Rational;

use crate::{exactly, oracle};

const MODULES: usize = 3;
const VALUES: usize = 3;
const ACTIONS: [&str; 3] = ["", "a", "b"];

type Valuation = [usize; MODULES];
type Relation = (&'static str, fn(&usize, &usize) -> bool);
const RELATIONS: [Relation; 5] =
    [("=", usize::eq), ("!=", usize::ne), ("<", usize::lt), (">=", usize::ge), ("<=", usize::le)];

struct Command {
    module: usize,
    action: usize,
    /// A variable, a relation and a constant.
    guard: Vec<(usize, Relation, usize)>,
    /// The weight in quarters, then the module's variable becomes a constant, plus another variable if there is one.
    branches: Vec<(usize, usize, Option<usize>)>,
}

impl Command {
    fn random(random: &mut Rng, module: usize) -> Self {
        let guard = (0..random.usize(..3))
            .map(|_| (random.usize(..MODULES), RELATIONS[random.usize(..5)], random.usize(..VALUES)))
            .collect();
        let first = random.usize(..=4);
        let branches = [first, 4 - first]
            .map(|weight| (weight, random.usize(..VALUES), random.bool().then(|| random.usize(..MODULES))));
        Command { module, action: random.usize(..ACTIONS.len()), guard, branches: branches.into() }
    }

    fn text(&self) -> String {
        let guard: String =
            self.guard.iter().map(|(variable, (sign, _), value)| format!(" & x{variable}{sign}{value}")).collect();
        let branches = self.branches.iter().map(|(weight, constant, other)| {
            let value = other.map_or(constant.to_string(), |other| format!("mod(x{other}+{constant}, {VALUES})"));
            format!("{weight}/4 : (x{}'={value})", self.module)
        });
        format!("[{}] true{guard} -> {};\n", ACTIONS[self.action], branches.collect::<Vec<_>>().join(" + "))
    }

    fn is_enabled(&self, state: &Valuation) -> bool {
        self.guard.iter().all(|(variable, (_, holds), value)| holds(&state[*variable], value))
    }
}

/// Each way to move: the commands that fire together.
fn choices<'a>(commands: &'a [Command], state: &Valuation) -> Vec<Vec<&'a Command>> {
    let enabled = || commands.iter().filter(|command| command.is_enabled(state));
    let mut all: Vec<Vec<&Command>> =
        enabled().filter(|command| command.action == 0).map(|command| vec![command]).collect();
    for action in (1..ACTIONS.len()).filter(|&action| commands.iter().any(|command| command.action == action)) {
        let mut partial = vec![Vec::new()];
        for module in 0..MODULES {
            let is_own = |command: &&Command| (command.module, command.action) == (module, action);
            if commands.iter().any(|command| is_own(&command)) {
                let extended = |so_far: &Vec<&'a Command>| {
                    Vec::from_iter(enabled().filter(is_own).map(|next| [&so_far[..], &[next]].concat()))
                };
                partial = partial.iter().flat_map(extended).collect();
            }
        }
        all.extend(partial);
    }
    all
}

#[test]
fn random_programs_have_the_chain_of_the_semantics() {
    let mut random = Rng::with_seed(1);
    let states: Vec<Valuation> =
        (0..VALUES.pow(3)).map(|n| [n % VALUES, n / VALUES % VALUES, n / VALUES / VALUES]).collect();
    for _ in 0..60 * theta_core::conformance::rounds() {
        let commands: Vec<Command> =
            (0..3 * MODULES).map(|index| Command::random(&mut random, index % MODULES)).collect();
        let module = |module: usize| {
            let own: String = commands.iter().filter(|command| command.module == module).map(Command::text).collect();
            format!("module m{module} x{module} : [0..{}];\n{own}endmodule\n", VALUES - 1)
        };
        let text = format!("dtmc\n{}", (0..MODULES).map(module).collect::<String>());
        let mut matrix = vec![vec![Rational::ZERO; states.len()]; states.len()];
        for (from, state) in states.iter().enumerate() {
            let choices = choices(&commands, state);
            matrix[from][from] += Rational::from(u8::from(choices.is_empty()));
            for choice in &choices {
                let mut outcomes = vec![(*state, Rational::ONE / Rational::from(choices.len()))];
                for command in choice {
                    let fire = |(next, probability): &(Valuation, Rational)| {
                        Vec::from_iter(command.branches.iter().map(|&(weight, constant, other)| {
                            let mut next = *next;
                            next[command.module] = (constant + other.map_or(0, |other| state[other])) % VALUES;
                            (next, probability * Rational::from(weight) / Rational::from(4))
                        }))
                    };
                    outcomes = outcomes.iter().flat_map(fire).collect();
                }
                for (next, probability) in outcomes {
                    matrix[from][states.iter().position(|state| *state == next).unwrap()] += probability;
                }
            }
        }
        let (stay, goal): (Vec<bool>, Vec<bool>) =
            states.iter().map(|state| (state[0] != 2, state[1] + state[2] >= 3)).unzip();
        let expected = oracle::until(&matrix, &stay, &goal)[0].to_string();
        assert_eq!(exactly(&[("pm", &text)], "P=? [ x0!=2 U x1+x2>=3 ]"), expected, "{text}");
    }
}

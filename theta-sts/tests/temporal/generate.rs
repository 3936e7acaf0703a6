//! Small random models and formulas, as SMV text and as graphs that are built without the front end.

use fastrand::Rng;

/// How each value of each variable is written. The last variable is an input.
const VALUES: [&[&str]; 4] = [&["FALSE", "TRUE"], &["red", "5", "blue"], &["-1", "0", "1"], &["FALSE", "TRUE"]];
const STATE: usize = 3;
/// Where a step keeps the process that runs, and where the next state starts.
const PROCESS: usize = 4;
const NEXT: usize = 5;

/// The state, the input, the process, and the next state.
pub type Step = [usize; 8];

#[derive(Clone)]
pub enum Formula {
    /// A place of a step has a value.
    Is(usize, usize),
    Apply(&'static str, Vec<Formula>),
}

impl Formula {
    pub fn holds(&self, step: &Step) -> bool {
        match self {
            Formula::Is(place, value) => step[*place] == *value,
            Formula::Apply(operator, parts) => {
                connective(operator, parts[0].holds(step), parts[parts.len() - 1].holds(step))
            }
        }
    }
}

pub fn connective(operator: &str, a: bool, b: bool) -> bool {
    match operator {
        "!" => !a,
        "&" => a && b,
        "|" => a || b,
        "->" => !a || b,
        _ => a == b,
    }
}

impl std::fmt::Display for Formula {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Formula::Is(PROCESS, process) => write!(f, "p{process}.running"),
            Formula::Is(place @ NEXT.., value) => {
                write!(f, "(next(v{}) = {})", place - NEXT, VALUES[place - NEXT][*value])
            }
            Formula::Is(place, value) => write!(f, "(v{place} = {})", VALUES[*place][*value]),
            Formula::Apply(operator @ ("AU" | "EU"), parts) => {
                write!(f, "{} [{} U {}]", &operator[..1], parts[0], parts[1])
            }
            Formula::Apply(operator, parts) if parts.len() == 1 => write!(f, "({operator} {})", parts[0]),
            Formula::Apply(operator, parts) => write!(f, "({} {operator} {})", parts[0], parts[1]),
        }
    }
}

pub const CONNECTIVES: &[&str] = &["!", "&", "|", "->", "<->"];
pub const CTL: &[&str] = &["!", "&", "|", "->", "<->", "AG", "AF", "AX", "EG", "EF", "EX", "AU", "EU"];
pub const ACTL: &[&str] = &["&", "|", "AG", "AF", "AX", "AU"];
pub const LTL: &[&str] = &["!", "&", "|", "->", "G", "F", "G", "F", "X", "U", "V", "Y", "Z", "H", "O", "S", "T"];

/// A formula with this many operators, over the places of a step before `places`.
pub fn formula(random: &mut Rng, operators: &[&'static str], size: usize, places: usize) -> Formula {
    if size == 0 {
        let place = random.choice(Vec::from_iter((0..places).filter(|&place| place != PROCESS))).unwrap();
        return Formula::Is(place, random.usize(..VALUES[place % NEXT].len()));
    }
    let (operator, left) = (operators[random.usize(..operators.len())], random.usize(..size));
    let is_binary = ["&", "|", "->", "<->", "AU", "EU", "U", "V", "S", "T"].contains(&operator);
    let sizes = if is_binary { vec![left, size - 1 - left] } else { vec![size - 1] };
    Formula::Apply(operator, sizes.into_iter().map(|size| formula(random, operators, size, places)).collect())
}

/// A fair run that takes the first infinitely often does so with the second. Justice has no first.
pub type Fairness = (Option<Formula>, Formula);

pub struct Graph {
    pub states: usize,
    pub initial: Vec<usize>,
    /// A step that starts in each state, for atoms over the state.
    pub samples: Vec<Step>,
    pub edges: Vec<(usize, usize, Step)>,
    pub fairness: Vec<Fairness>,
}

/// Cases, each with the values that it allows. No value at all stands for the current one.
type Assignment = Vec<(Option<Formula>, Vec<usize>)>;

pub fn model(random: &mut Rng) -> (String, Graph) {
    let processes = if random.u8(..4) == 0 { 3 } else { 1 };
    let condition = |random: &mut Rng, places| {
        let size = random.usize(..2);
        formula(random, CONNECTIVES, size, places)
    };
    let some = |random: &mut Rng, var: usize, least| {
        Vec::from_iter((0..random.usize(least..3)).map(|_| random.usize(..VALUES[var].len())))
    };
    let set = |var: usize, values: &[usize]| match values {
        [] => format!("v{var}"),
        _ => format!("{{{}}}", values.iter().map(|&value| VALUES[var][value]).collect::<Vec<_>>().join(", ")),
    };
    let mut modules =
        vec![String::from("MODULE main VAR v0 : boolean; v1 : {red, 5, blue}; v2 : -1..1; IVAR v3 : boolean;\n")];
    for process in 1..processes {
        modules[0] += &format!("VAR p{process} : process m{process}(v0, v1, v2, v3);\n");
        modules.push(format!("MODULE m{process}(v0, v1, v2, v3)\n"));
    }
    let (mut starts, mut rules) = (Vec::new(), Vec::<(usize, usize, Assignment)>::new());
    for var in 0..STATE {
        if random.u8(..5) > 0 {
            starts.push((var, some(random, var, 1)));
            modules[0] += &format!("ASSIGN init(v{var}) := {};\n", set(var, &starts[starts.len() - 1].1));
        }
        for (process, module) in modules.iter_mut().enumerate() {
            if random.usize(..6) < processes {
                continue;
            }
            let mut cases: Assignment =
                (0..random.usize(1..4)).map(|_| (Some(condition(random, NEXT + var)), some(random, var, 0))).collect();
            cases.push((None, some(random, var, 0)));
            let arm = |(when, values): &(Option<Formula>, Vec<usize>)| {
                format!("{} : {}; ", when.as_ref().map_or("TRUE".into(), Formula::to_string), set(var, values))
            };
            *module += &format!("ASSIGN next(v{var}) := case {}esac;\n", cases.iter().map(arm).collect::<String>());
            rules.push((var, process, cases));
        }
    }
    let [init, invariant, trans] =
        [("INIT", STATE), ("INVAR", STATE), ("TRANS", NEXT + STATE)].map(|(keyword, places)| {
            let either = Formula::Apply("|", vec![condition(random, places), condition(random, places)]);
            (random.u8(..6) == 0).then(|| modules[0] += &format!("{keyword} {either}\n")).map(|()| either)
        });
    let mut fairness = Vec::new();
    for _ in 0..random.usize(..5).saturating_sub(1) {
        let response = if processes > 1 && random.bool() {
            Formula::Is(PROCESS, random.usize(1..3))
        } else {
            condition(random, PROCESS)
        };
        let request = (random.u8(..3) == 0).then(|| condition(random, PROCESS));
        modules[0] += &request
            .as_ref()
            .map_or(format!("JUSTICE {response}\n"), |request| format!("COMPASSION ({request}, {response})\n"));
        fairness.push((request, response));
    }

    let meets =
        |constraint: &Option<Formula>, step: &Step| constraint.as_ref().is_none_or(|formula| formula.holds(step));
    let samples: Vec<Step> =
        (0..18).map(|n| [n % 2, n / 2 % 3, n / 6, 0, 0, 0, 0, 0]).filter(|step| meets(&invariant, step)).collect();
    let is_initial =
        |step: &Step| meets(&init, step) && starts.iter().all(|(var, values)| values.contains(&step[*var]));
    let allows = |step: &Step, var: usize| match rules.iter().find(|rule| (rule.0, rule.1) == (var, step[PROCESS])) {
        Some((.., cases)) => match &cases.iter().find(|(when, _)| meets(when, step)).unwrap().1[..] {
            [] => step[NEXT + var] == step[var],
            values => values.contains(&step[NEXT + var]),
        },
        None => step[NEXT + var] == step[var] || rules.iter().all(|rule| rule.0 != var),
    };
    let mut edges = Vec::new();
    for (from, &[a, b, c, ..]) in samples.iter().enumerate() {
        for (to, &[d, e, f, ..]) in samples.iter().enumerate() {
            let steps = (0..2 * processes).map(|choice| [a, b, c, choice % 2, choice / 2, d, e, f]);
            edges.extend(
                steps
                    .filter(|step| meets(&trans, step) && (0..STATE).all(|var| allows(step, var)))
                    .map(|step| (from, to, step)),
            );
        }
    }
    let initial = (0..samples.len()).filter(|&state| is_initial(&samples[state])).collect();
    modules.rotate_left(1);
    (modules.concat(), Graph { states: samples.len(), initial, samples, edges, fairness })
}

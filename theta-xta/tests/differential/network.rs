//! Random networks and queries, and their text in each format.

use std::fmt::Write;

use fastrand::Rng;

/// The largest constant of a comparison, and of the two variables. A clock is set to at most 1.
pub const LARGEST: i32 = 2;
const OPERATORS: [&str; 5] = ["<", "<=", "==", ">=", ">"];

pub const BINARY: usize = 0;
pub const BROADCAST: usize = 1;
pub const URGENT: usize = 2;

#[derive(Clone, Debug)]
pub enum Test {
    /// A clock less another, or less clock 0, compared with a constant or else with the first variable.
    Clock(usize, usize, &'static str, Option<i32>),
    Variable(usize, &'static str, i32),
    At(usize, usize),
    Deadlock,
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
}

#[derive(Clone, Debug)]
pub enum Update {
    Set(usize, i32),
    Copy(usize, usize),
    /// A variable becomes another plus an amount, modulo the range.
    Count(usize, usize, i32),
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub source: usize,
    pub target: usize,
    pub guard: Vec<Test>,
    /// A channel, and whether it is sent on.
    pub channel: Option<(usize, bool)>,
    pub updates: Vec<Update>,
}

#[derive(Clone, Debug)]
pub struct Location {
    pub invariant: Vec<Test>,
    /// Empty, `urgent` or `committed`.
    pub urgency: &'static str,
}

#[derive(Clone, Debug)]
pub struct Process {
    pub locations: Vec<Location>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug)]
pub struct Network {
    pub clocks: usize,
    pub processes: Vec<Process>,
    /// Whether each process has priority over those before it.
    pub has_priorities: bool,
    has_diagonals: bool,
}

fn some<T>(random: &mut Rng, most: usize, mut item: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    (0..random.usize(..=most)).map(|_| item(random)).collect()
}

impl Network {
    pub fn random(random: &mut Rng) -> Self {
        let (clocks, has_priorities) = (2 + usize::from(random.u8(..4) == 0), random.u8(..6) == 0);
        let mut network = Network { clocks, processes: Vec::new(), has_priorities, has_diagonals: random.u8(..3) == 0 };
        for _ in 0..random.usize(1..=3) {
            let locations = (0..3).map(|_| network.location(random)).collect();
            let edges = (0..random.usize(3..=6)).map(|number| network.edge(random, number % 3)).collect();
            network.processes.push(Process { locations, edges });
        }
        network
    }

    /// The same network with one part drawn again.
    pub fn mutant(&self, random: &mut Rng) -> Self {
        let mut mutant = self.clone();
        let process = &mut mutant.processes[random.usize(..self.processes.len())];
        let edge = random.usize(..process.edges.len());
        match random.u8(..3) {
            0 => process.locations[random.usize(..3)] = self.location(random),
            1 if process.edges[edge].channel.is_none() => process.edges[edge].guard = self.edge(random, 0).guard,
            _ => process.edges[edge].updates = self.edge(random, 0).updates,
        }
        mutant
    }

    fn clock_test(&self, random: &mut Rng, operators: &[&'static str]) -> Test {
        let (left, other) = (random.usize(1..=self.clocks), random.usize(1..=self.clocks));
        let right = if self.has_diagonals && random.bool() { other } else { 0 };
        let bound = (random.u8(..8) != 0).then(|| random.i32(if right == 0 { 0 } else { -1 }..=LARGEST));
        Test::Clock(left, right, operators[random.usize(..operators.len())], bound)
    }

    fn test(&self, random: &mut Rng, has_clocks: bool) -> Test {
        match random.u8(..3) {
            1 | 2 if has_clocks => self.clock_test(random, &OPERATORS),
            _ => Test::Variable(random.usize(..2), OPERATORS[random.usize(1..4)], random.i32(0..=LARGEST)),
        }
    }

    fn location(&self, random: &mut Rng) -> Location {
        let invariant = some(random, 1, |random| self.clock_test(random, &["<=", "<=", "<=", "<=", "<", "<", ">="]));
        Location { invariant, urgency: ["urgent", "committed"].get(random.usize(..16)).unwrap_or(&"") }
    }

    fn edge(&self, random: &mut Rng, source: usize) -> Edge {
        let channel =
            [BINARY, BINARY, BROADCAST, BROADCAST, URGENT].get(random.usize(..14)).map(|&c| (c, random.bool()));
        let guard = some(random, 2, |random| self.test(random, !matches!(channel, Some((URGENT, _)))));
        let updates = some(random, 2, |random| match random.u8(..16) {
            0 if !self.has_diagonals => Update::Copy(random.usize(1..=self.clocks), random.usize(1..=self.clocks)),
            0..5 => Update::Count(random.usize(..2), random.usize(..2), random.i32(0..3)),
            _ => Update::Set(random.usize(1..=self.clocks), (random.u8(..6) == 0).into()),
        });
        Edge { source, target: random.usize(..3), guard, channel, updates }
    }

    pub fn condition(&self, random: &mut Rng, depth: u32) -> Test {
        let part = |random: &mut Rng| self.condition(random, depth - 1);
        match random.u8(if depth == 0 { 0..9 } else { 6..19 }) {
            0..4 => self.test(random, true),
            4..8 => Test::At(random.usize(..self.processes.len()), random.usize(..3)),
            8 => Test::Deadlock,
            9..11 => Test::Not(Box::new(part(random))),
            11..13 => Test::Any(vec![part(random), part(random)]),
            _ => Test::All(vec![part(random), part(random)]),
        }
    }

    fn declarations(&self) -> String {
        let clocks: Vec<_> = (1..=self.clocks).map(|clock| format!("x{clock}")).collect();
        format!("clock {}; int[0,2] v0, v1; chan c0; broadcast chan c1; urgent chan c2;\n", clocks.join(", "))
    }

    fn system(&self) -> String {
        let names: Vec<_> = (0..self.processes.len()).map(|process| format!("P{process}")).collect();
        format!("system {};", names.join(if self.has_priorities { " < " } else { ", " }))
    }

    pub fn xta(&self) -> String {
        let mut text = self.declarations();
        for (number, Process { locations, edges }) in self.processes.iter().enumerate() {
            let states: Vec<_> = (0..3).map(|at| format!("l{at} {{ {} }}", all(&locations[at].invariant))).collect();
            write!(text, "process P{number}() {{\n state {};\n", states.join(", ")).unwrap();
            for (at, location) in locations.iter().enumerate().filter(|(_, location)| !location.urgency.is_empty()) {
                writeln!(text, " {} l{at};", &location.urgency[..6]).unwrap();
            }
            let edge = |edge: &Edge| {
                let labels = ["guard", "sync", "assign"].into_iter().zip(edge.labels(", "));
                let labels: Vec<_> =
                    labels.filter(|(_, text)| !text.is_empty()).map(|(k, v)| format!("{k} {v};")).collect();
                format!("l{} -> l{} {{ {} }}", edge.source, edge.target, labels.join(" "))
            };
            writeln!(text, " init l0;\n trans\n  {};\n}}", edges.iter().map(edge).collect::<Vec<_>>().join(",\n  "))
                .unwrap();
        }
        text + &self.system()
    }

    pub fn xml(&self) -> String {
        let escaped = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let label = |kind: &str, text: &str| format!("<label kind=\"{kind}\">{}</label>", escaped(text));
        let mut text = format!("<nta><declaration>{}</declaration>", self.declarations());
        for (number, Process { locations, edges }) in self.processes.iter().enumerate() {
            write!(text, "<template><name>P{number}</name>").unwrap();
            for (at, Location { invariant, urgency }) in locations.iter().enumerate() {
                let urgency = if urgency.is_empty() { String::new() } else { format!("<{urgency}/>") };
                let invariant = label("invariant", &all(invariant));
                writeln!(text, "<location id=\"i{at}\"><name>l{at}</name>{invariant}{urgency}</location>").unwrap();
            }
            text += "<init ref=\"i0\"/>";
            for edge @ Edge { source, target, .. } in edges {
                let kinds = ["guard", "synchronisation", "assignment"].into_iter();
                let labels: String = kinds.zip(edge.labels(", ")).map(|(kind, text)| label(kind, &text)).collect();
                writeln!(
                    text,
                    "<transition><source ref=\"i{source}\"/><target ref=\"i{target}\"/>{labels}</transition>"
                )
                .unwrap();
            }
            text += "</template>";
        }
        format!("{text}<system>{}</system></nta>", escaped(&self.system()))
    }

    /// TChecker has neither priorities nor urgent channels.
    pub fn tck(&self) -> Option<String> {
        let mut edges = self.processes.iter().flat_map(|process| &process.edges);
        if self.has_priorities || edges.any(|edge| matches!(edge.channel, Some((URGENT, _)))) {
            return None;
        }
        let mut text = String::from("system:random\nint:1:0:2:0:v0\nint:1:0:2:0:v1\n");
        text.extend(["tau", "c0s", "c0r", "c1s", "c1r", "never"].map(|event| format!("event:{event}\n")));
        text.extend((1..=self.clocks).map(|clock| format!("clock:1:x{clock}\n")));
        for (p, Process { locations, edges }) in self.processes.iter().enumerate() {
            writeln!(text, "process:P{p}").unwrap();
            for (at, Location { invariant, urgency }) in locations.iter().enumerate() {
                let flags = [if at == 0 { "initial" } else { "" }, urgency].into_iter().filter(|flag| !flag.is_empty());
                let flags: String = flags.map(|flag| format!("{flag}: : ")).collect();
                writeln!(text, "location:P{p}:l{at}{{{flags}invariant: {}}}", all(invariant)).unwrap();
            }
            for edge @ Edge { source, target, .. } in edges {
                let [guard, channel, updates] = edge.labels("; ");
                let event = if channel.is_empty() { "tau".into() } else { channel.replace('!', "s").replace('?', "r") };
                writeln!(text, "edge:P{p}:l{source}:l{target}:{event}{{provided: {guard} : do: {updates}}}").unwrap();
            }
        }
        // An event is synchronous only if a vector names it, so each is also paired with one that never happens.
        text += "process:Nobody\nlocation:Nobody:here{initial:}\n";
        for p in 0..self.processes.len() {
            let others = || (0..self.processes.len()).filter(|&q| q != p);
            text.extend(["c0s", "c0r", "c1r"].map(|event| format!("sync:P{p}@{event}:Nobody@never\n")));
            text.extend(others().map(|q| format!("sync:P{p}@c0s:P{q}@c0r\n")));
            writeln!(
                text,
                "sync:P{p}@c1s:Nobody@never?{}",
                others().map(|q| format!(":P{q}@c1r?")).collect::<String>()
            )
            .unwrap();
        }
        Some(text)
    }
}

impl Edge {
    fn labels(&self, separator: &str) -> [String; 3] {
        let channel = self.channel.map_or(String::new(), |(c, sends)| format!("c{c}{}", if sends { '!' } else { '?' }));
        let updates = self.updates.iter().map(|update| match update {
            Update::Set(clock, value) => format!("x{clock} = {value}"),
            Update::Copy(clock, from) => format!("x{clock} = x{from} + 0"),
            Update::Count(variable, from, amount) => format!("v{variable} = (v{from} + {amount}) % 3"),
        });
        [all(&self.guard), channel, updates.collect::<Vec<_>>().join(separator)]
    }
}

fn all(tests: &[Test]) -> String {
    tests.iter().map(Test::text).collect::<Vec<_>>().join(" && ")
}

impl Test {
    pub fn text(&self) -> String {
        match self {
            Test::Clock(left, right, operator, bound) => {
                let right = if *right == 0 { String::new() } else { format!(" - x{right}") };
                format!("x{left}{right} {operator} {}", bound.map_or("v0".into(), |bound| bound.to_string()))
            }
            Test::Variable(variable, operator, value) => format!("v{variable} {operator} {value}"),
            Test::At(process, location) => format!("P{process}.l{location}"),
            Test::Deadlock => "deadlock".into(),
            Test::Not(test) => format!("not ({})", test.text()),
            Test::All(tests) => format!("({})", all(tests)),
            Test::Any(tests) => format!("({})", tests.iter().map(Test::text).collect::<Vec<_>>().join(" or ")),
        }
    }
}

//! Place/transition nets, the paper's own example of a new formalism (section II-D).
//!
//! A place is an integer variable and a transition an edge from the only location to itself. Every domain, refiner
//! and engine, the evidence and its validation come with that.

mod pnml;

use std::path::PathBuf;

use indexmap::IndexMap;
use theta_core::automaton::{Automaton, Edge, LocationId, Statement, unfold};
use theta_core::evidence::Semantics;
use theta_core::expr::notation::{Parser, Scope, Tokens};
use theta_core::expr::{Expr, Sort, Undefined, Var};
use theta_core::first_order::{FirstOrder, FirstOrderModel};
use theta_core::syntax::{Position, Source, Span};
use theta_core::{FrontEnd, Model, Property, Registry, Result, Run, Setting, StateSpace};

/// Adds the PNML front end.
pub fn register(registry: &mut Registry) {
    registry.add_front_end(Pnml);
}

struct Net {
    /// Each place with its tokens at the start.
    places: IndexMap<Var, u64>,
    transitions: Vec<Transition>,
    /// The names that several ids turn into, each with one of the later ids.
    clashes: IndexMap<String, String>,
}

struct Transition {
    name: String,
    position: Position,
    /// For each place that it touches, the tokens that it takes and those that it gives.
    weights: IndexMap<Var, [u64; 2]>,
}

impl Transition {
    fn is_enabled(&self) -> Expr {
        let inputs = self.weights.iter().filter(|(_, [taken, _])| *taken > 0);
        Expr::all(inputs.map(|(place, [taken, _])| Expr::int(*taken).leq(place.expr())))
    }

    fn fire(&self) -> Statement {
        let update =
            |(&place, &[taken, given]): (&Var, &[u64; 2])| (place, place.expr() - Expr::int(taken) + Expr::int(given));
        Statement::Parallel(self.weights.iter().map(update).collect())
    }
}

impl Net {
    /// The automaton that reaches its error location in a marking that is not `always`.
    fn automaton(&self, always: Expr) -> Automaton {
        let mut automaton = Automaton::default();
        let marking = automaton.add_location("marking");
        let start =
            Statement::Parallel(self.places.iter().map(|(&place, &tokens)| (place, Expr::int(tokens))).collect());
        automaton.add_edge(Edge::new(LocationId::INITIAL, marking, vec![start]).labelled("start"));
        // A variable that is no place stands for a division by zero, and has any value.
        let open = always.vars().into_iter().filter(|var| !self.places.contains_key(var));
        let violation = open.map(Statement::Havoc).chain([Statement::Assume(!always)]).collect();
        automaton.add_edge(Edge::new(marking, LocationId::ERROR, violation).labelled("violation"));
        for transition in &self.transitions {
            let edge = Edge::new(marking, marking, vec![Statement::Assume(transition.is_enabled()), transition.fire()]);
            automaton.add_edge(edge.labelled(&transition.name).at(transition.position.clone()));
        }
        automaton
    }

    /// Reads a formula over the places and `deadlock`.
    fn formula(&self, text: &Source, run: &Run) -> Result<Expr> {
        let mut words = text.text().split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        if let Some((name, id)) = words.find_map(|word| self.clashes.get_key_value(word)) {
            let message = format!("`{name}` stands for several places, such as `{id}`: give them ids that differ more");
            return Err(text.error(0..text.text().len(), message));
        }
        let deadlock = ("deadlock".into(), !Expr::any(self.transitions.iter().map(Transition::is_enabled)));
        let scope: Scope =
            self.places.keys().map(|place| (place.name().into(), place.expr())).chain([deadlock]).collect();
        let mut tokens = Tokens::new(text)?;
        let undefined = (run.semantics != Semantics::FIRST).then(Undefined::default);
        let formula = Parser::new(&mut tokens, &scope).with_undefined(undefined.as_ref()).expr_of(Sort::Bool)?;
        if tokens.at_end() { Ok(formula) } else { Err(tokens.expected("the end of the property")) }
    }
}

struct Pnml;

impl FrontEnd for Pnml {
    fn name(&self) -> &'static str {
        "pnml"
    }

    fn about(&self) -> &'static str {
        "Place/transition Petri nets"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["pnml"]
    }

    fn load(&self, paths: &[PathBuf], run: &Run) -> Result<Box<dyn Model>> {
        let source = Source::read(&paths[0])?;
        let net = pnml::parse(&source)?;
        let property = Source::from_option("property", run.config.text(&Setting::PROPERTY).unwrap_or("not deadlock"))?;
        let automaton = net.automaton(net.formula(&property, run)?);
        Ok(Box::new(FirstOrder(Question { source, property: property.text().trim().into(), automaton })))
    }
}

struct Question {
    source: Source,
    property: String,
    automaton: Automaton,
}

impl FirstOrderModel for Question {
    fn sources(&self) -> Vec<Source> {
        vec![self.source.clone()]
    }

    fn properties(&self) -> Vec<Property> {
        vec![Property::safety(&self.property)]
    }

    fn automaton(&self, _: usize) -> &Automaton {
        &self.automaton
    }

    fn state_space(&self, propositions: &[(Source, Span)], run: &Run) -> Result<StateSpace<'_>> {
        let mut firings = self.automaton.without_edges();
        for (_, edge) in self.automaton.edges().filter(|(_, edge)| edge.target != LocationId::ERROR) {
            firings.add_edge(edge.clone());
        }
        unfold(&firings, |_| true, propositions, run)
    }
}

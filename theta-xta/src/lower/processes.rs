//! UPPAAL's system line: instantiates templates as processes, with their locations and edges.

use theta_core::evidence::Semantics;
use theta_core::syntax::{MAX_NESTING, Source, Span};
use theta_core::{Result, Run};

use super::formula::{Formula, MAX_ALTERNATIVES};
use super::operand::Operand;
use super::scalars::Path;
use super::types::Type;
use super::{Family, Lowerer, Owner, Place, Scope, Symbol};
use crate::network::{Condition, Edge, Expr, Interval, Location, Process, Program, Slot, Synchronisation};
use crate::syntax::ast::{self, Name, System, Template, Variable};
use crate::syntax::query::summary;
use crate::syntax::words;
use crate::syntax::xta;

/// What UPPAAL declares for every model. A model may declare the same names again.
const PRELUDE: &str = "
    const int INT8_MIN = -128, INT8_MAX = 127, UINT8_MAX = 255, INT16_MIN = -32768, INT16_MAX = 32767,
        UINT16_MAX = 65535, INT32_MIN = -2147483648, INT32_MAX = 2147483647;
    typedef int[INT8_MIN, INT8_MAX] int8_t;
    typedef int[0, UINT8_MAX] uint8_t;
    typedef int[INT16_MIN, INT16_MAX] int16_t;
    typedef int[0, UINT16_MAX] uint16_t;
    typedef int[INT32_MIN, INT32_MAX] int32_t;
    const double M_PI = 3.141592653589793, M_E = 2.718281828459045;
    int abs(const int value) { return value >? -value; }
    system Nothing;";

/// What is passed for a parameter.
enum Argument {
    Values(Vec<i32>),
    Reference(Place),
}

/// What an edge does, and its labels for people.
#[derive(Default)]
struct Updates {
    code: Vec<Program>,
    labels: Vec<String>,
}

impl Lowerer {
    /// Lowers an UPPAAL model.
    pub fn uppaal(source: Source, system: &System, run: &Run) -> Result<Self> {
        let mut this = Lowerer::new(Source::new("UPPAAL's built-in declarations", PRELUDE), &run.budget);
        xta::parse(this.source())?.declarations.iter().try_for_each(|builtin| this.declare(builtin, ""))?;
        this.switch_to(source);
        this.scopes.push(Scope::default());
        this.is_legacy = system.is_legacy;
        this.needs_brackets = system.is_legacy && run.semantics != Semantics::FIRST;
        if let Some(operator) = system.ambiguous.filter(|_| this.needs_brackets) {
            return Err(words::needs_brackets(this.source(), operator));
        }
        system.declarations.iter().try_for_each(|declaration| this.declare(declaration, ""))?;
        system.processes.iter().try_for_each(|(name, priority)| this.family(name, *priority))?;
        this.check_inexact_clocks()?;
        this.check_broadcasts();
        this.check_orders();
        Ok(this)
    }

    fn parameters_of(&self, name: &Name) -> Result<(Symbol, Vec<Variable>)> {
        let symbol = self.resolve(&name.text, name.span)?;
        let parameters = match &symbol {
            Symbol::Template(template) => template.parameters.clone(),
            Symbol::Instance(instance) => instance.parameters.clone(),
            _ => return Err(self.error(name.span, format!("`{}` is not a template or a process", name.text))),
        };
        Ok((symbol, parameters))
    }

    /// Makes one process for each choice of the parameters that are still free.
    fn family(&mut self, name: &Name, priority: u32) -> Result<()> {
        let mut ranges = Vec::new();
        for parameter in self.parameters_of(name)?.1 {
            let range = self.type_(&parameter.of)?.choices().filter(|_| !parameter.is_reference);
            let message = format!("`{}` needs an argument, since it is not a bounded integer", parameter.name.text);
            ranges.push(range.ok_or_else(|| self.error(name.span, message))?);
        }
        let family = Family { first: self.members.len(), parameters: ranges.clone() };
        if self.families.insert(name.text.clone(), family).is_some() {
            return Err(self.error(name.span, format!("`{}` is in the system twice", name.text)));
        }
        self.for_each_choice(&ranges, name.span, |this, choice| {
            let values = choice.iter().map(i32::to_string).collect::<Vec<_>>().join(",");
            let process = if choice.is_empty() { name.text.clone() } else { format!("{}({values})", name.text) };
            let indices = ranges.iter().zip(choice);
            let start = Path::default().followed_by(&name.text);
            this.process_path = indices.fold(start, |path, (&choices, &value)| this.indexed(&path, choices, value));
            let arguments = choice.iter().map(|&value| Argument::Values(vec![value])).collect();
            this.instantiate(name.clone(), arguments, process, priority)
        })
    }

    /// Follows partial instantiations down to a template.
    fn instantiate(
        &mut self,
        mut name: Name,
        mut arguments: Vec<Argument>,
        process: String,
        priority: u32,
    ) -> Result<()> {
        for _ in 0..MAX_NESTING {
            let (symbol, parameters) = self.parameters_of(&name)?;
            let is_template = matches!(symbol, Symbol::Template(_));
            self.scopes.push(Scope::default());
            for (parameter, argument) in parameters.iter().zip(arguments) {
                match argument {
                    Argument::Reference(place) => self.define(&parameter.name, Symbol::Place(place))?,
                    Argument::Values(values) => {
                        let (of, is_constant) = (self.variable_type(&parameter.of)?, parameter.of.is_constant);
                        self.variable(
                            &parameter.name,
                            &format!("{process}."),
                            of,
                            is_constant || !is_template,
                            &values,
                        )?;
                    }
                }
            }
            match symbol {
                Symbol::Template(template) => return self.process(&template, process, priority),
                Symbol::Instance(instance) => {
                    (name, arguments) = (instance.template.clone(), self.arguments(&instance)?)
                }
                _ => break,
            }
            self.scopes.pop();
        }
        Err(self.error(name.span, format!("instances are nested more than {MAX_NESTING} deep, which is the limit")))
    }

    fn arguments(&mut self, instance: &ast::Instance) -> Result<Vec<Argument>> {
        let (template, (_, parameters)) = (&instance.template, self.parameters_of(&instance.template)?);
        if parameters.len() != instance.arguments.len() {
            return Err(self.error(template.span, format!("`{}` takes {} arguments", template.text, parameters.len())));
        }
        // The type of a parameter may use the parameters before it, but no name of the instance.
        let (mut arguments, mut earlier) = (Vec::new(), Scope::default());
        for (parameter, written) in parameters.iter().zip(&instance.arguments) {
            let last = self.scopes.len() - 1;
            std::mem::swap(&mut self.scopes[last], &mut earlier);
            let of = self.variable_type(&parameter.of);
            std::mem::swap(&mut self.scopes[last], &mut earlier);
            let argument = self.argument(parameter, &of?, written)?;
            if let Argument::Values(values) = &argument {
                earlier.insert(parameter.name.text.clone(), Symbol::Value(values[0]));
            }
            arguments.push(argument);
        }
        Ok(arguments)
    }

    fn argument(&mut self, parameter: &Variable, of: &Type, written: &ast::Expr) -> Result<Argument> {
        let needs_place = of.has_resources() || parameter.is_reference && !parameter.of.is_constant;
        let takes_place = parameter.is_reference || self.is_legacy && !parameter.of.is_constant;
        if needs_place || takes_place {
            match self.purely("an argument", |this| this.operand(written))? {
                Operand::Place(place) if place.owner != Owner::Constant && of.has_shape_of(&place.of) => {
                    let address = Expr::Constant(self.initial_value(place.address, written.span)?);
                    let owner = if parameter.of.is_constant { Owner::Constant } else { place.owner };
                    return Ok(Argument::Reference(Place { address, of: place.of, owner }));
                }
                _ if needs_place => {
                    let message = format!("`{}` needs a variable, clock or channel of its type", parameter.name.text);
                    return Err(self.error(written.span, message));
                }
                _ => {}
            }
        }
        let (mut terms, mut values) = (Vec::new(), Vec::new());
        self.purely("an argument", |this| this.flatten(of, written, &mut terms))?;
        for term in terms {
            // UPPAAL 3 passes the variable itself, and later versions refuse it.
            let (value, false) = self.evaluate(term)? else {
                let name = &parameter.name.text;
                let message =
                    format!("`{name}` needs a constant: to pass a variable, declare the parameter as `&{name}`");
                return Err(self.error(written.span, message));
            };
            values.push(value);
        }
        Ok(Argument::Values(values))
    }

    /// Adds a process with no location yet, and gives its number.
    pub(super) fn add_process(&mut self, name: String, priority: u32) -> usize {
        let slot = self.network.memory.state.len();
        self.network.memory.state.push(Slot {
            name: String::new(),
            range: Interval::ALL,
            initial: 0,
            is_boolean: false,
        });
        self.lay_out(self.process_path.clone(), &Type::Integer(None), slot as i32);
        self.network.processes.push(Process { name, slot, locations: Vec::new(), initial: Vec::new(), priority });
        self.members.push(Scope::default());
        self.members.len() - 1
    }

    pub(super) fn add_location(&mut self, process: usize, written: &ast::Location) -> Result<()> {
        let ast::Location { name, invariant, urgency } = written;
        self.spend(1, name.span)?;
        let invariant_text = invariant.as_ref().map_or(String::new(), |written| summary(self.source(), written.span));
        let invariant = invariant.as_ref().map(|written| self.invariant(written)).transpose()?;
        let Process { slot, locations, .. } = &mut self.network.processes[process];
        let number = locations.len() as i32;
        locations.push(Location {
            name: name.text.clone(),
            urgency: *urgency,
            invariant,
            invariant_text,
            edges: vec![],
        });
        self.network.memory.slot_mut(*slot as i32).range = Interval { low: 0, high: number };
        match self.members[process].insert(name.text.clone(), Symbol::Location(*slot as i32, number)) {
            Some(_) => Err(self.error(name.span, format!("`{}` is declared twice", name.text))),
            None => Ok(()),
        }
    }

    fn invariant(&mut self, written: &ast::Expr) -> Result<Condition> {
        let formula = self.purely("an invariant", |this| this.formula(written))?;
        if formula.negates_rate() {
            return Err(self.error(written.span, "a rate cannot be negated"));
        }
        match formula.alternatives() {
            Some(mut convex) if convex.len() == 1 => Ok(convex.remove(0).compile()),
            _ => Err(self.error(written.span, "an invariant cannot be a disjunction of clock constraints")),
        }
    }

    /// Adds a process whose parameters are in the innermost scope, which it closes.
    fn process(&mut self, template: &Template, name: String, priority: u32) -> Result<()> {
        let prefix = format!("{name}.");
        let process = self.add_process(name, priority);
        template.declarations.iter().try_for_each(|declaration| self.declare(declaration, &prefix))?;
        template.locations.iter().try_for_each(|location| self.add_location(process, location))?;
        self.network.processes[process].initial.push(template.initial as u32);
        for edge in &template.edges {
            self.branches(process, edge)?;
        }
        for (name, symbol) in self.scopes.pop().unwrap_or_default() {
            self.members[process].entry(name).or_insert(symbol);
        }
        Ok(())
    }

    /// Does `work` for each choice of an edge's `select`, with the labels that show the choice.
    fn for_each_selection(
        &mut self,
        edge: &ast::Edge,
        mut work: impl FnMut(&mut Self, Vec<String>) -> Result<()>,
    ) -> Result<()> {
        let ranges = edge.selects.iter().map(|binder| self.choices(&binder.range)).collect::<Result<Vec<_>>>()?;
        self.for_each_choice(&ranges, edge.span, |this, choice| {
            this.scoped(|this| {
                let mut labels = Vec::new();
                for ((binder, choices), &value) in edge.selects.iter().zip(&ranges).zip(choice) {
                    this.define(&binder.name, choices.symbol(value))?;
                    labels.push(format!("select {} = {value}", binder.name.text));
                }
                work(this, labels)
            })
        })
    }

    /// Adds the edges that one stands for. Its own `select` and that of its branch do not see each other.
    fn branches(&mut self, process: usize, written: &ast::Edge) -> Result<()> {
        let mut branches = Vec::new();
        match &written.branch {
            None => branches.push(Updates::default()),
            Some(branch) => self.for_each_selection(branch, |this, labels| {
                this.updates(branch, labels).map(|updates| branches.push(updates))
            })?,
        }
        self.for_each_selection(written, |this, labels| {
            branches.iter().try_for_each(|branch| this.edge(process, written, labels.clone(), branch))
        })
    }

    /// The updates of an edge, whose labels come after `labels`.
    fn updates(&mut self, written: &ast::Edge, mut labels: Vec<String>) -> Result<Updates> {
        let code = written.updates.iter().map(|update| self.effect(update).map(Into::into)).collect::<Result<_>>()?;
        labels.extend(written.updates.iter().map(|update| summary(self.source(), update.span)));
        Ok(Updates { code, labels })
    }

    fn edge(&mut self, process: usize, written: &ast::Edge, mut labels: Vec<String>, branch: &Updates) -> Result<()> {
        let guard = self.guard(written.guard.as_ref())?;
        labels.extend(written.guard.iter().map(|guard| summary(self.source(), guard.span)));
        let (mut synchronisation, mut event) = (Synchronisation::Internal, String::new());
        if let Some((channel, sends)) = &written.synchronisation {
            let place = self.purely("a synchronisation", |this| this.place(channel))?;
            let Type::Channel { is_urgent, .. } = place.of else {
                return Err(self.error(channel.span, "expected a channel"));
            };
            if is_urgent && !matches!(guard, Formula::Data(_)) {
                return Err(self.error(channel.span, "an edge on an urgent channel cannot have a clock in its guard"));
            }
            let direction = if *sends { Synchronisation::Send } else { Synchronisation::Receive };
            synchronisation = direction(self.load(place.address).into());
            event = summary(self.source(), channel.span);
            labels.push(event.clone() + if *sends { "!" } else { "?" });
        }
        let Updates { code: mut updates, mut labels } = self.updates(written, labels)?;
        updates.extend_from_slice(&branch.code);
        labels.extend_from_slice(&branch.labels);
        let [process, source, target] = [process, written.source, written.target].map(|number| number as u32);
        let (text, site) = (labels.join("; "), self.site(written.span));
        self.add_edge(
            Edge { process, source, target, guard: Condition::TRUE, synchronisation, updates, event, text, site },
            guard,
        )
    }

    pub(super) fn guard(&mut self, written: Option<&ast::Expr>) -> Result<Formula> {
        written.map_or(Ok(Formula::Data(Expr::Constant(1))), |guard| self.purely("a guard", |this| this.formula(guard)))
    }

    /// Adds a copy of an edge for each convex part of its guard.
    pub(super) fn add_edge(&mut self, edge: Edge, guard: Formula) -> Result<()> {
        let span: Span = edge.site.span;
        let message = || format!("the guard has more than {MAX_ALTERNATIVES} alternatives, which is the limit");
        for guard in guard.alternatives().ok_or_else(|| self.error(span, message()))? {
            if !matches!(guard, Formula::Data(Expr::Constant(0))) {
                self.spend(4, span)?;
                let source = &mut self.network.processes[edge.process as usize].locations[edge.source as usize];
                source.edges.push(self.network.edges.len() as u32);
                self.network.edges.push(Edge { guard: guard.compile(), ..edge.clone() });
            }
        }
        Ok(())
    }
}

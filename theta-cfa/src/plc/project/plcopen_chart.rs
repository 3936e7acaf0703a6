//! The steps and transitions of a sequential function chart in PLCopen XML.

use roxmltree::Node;
use rustc_hash::{FxHashMap, FxHashSet};
use theta_core::Result;

use super::diagram::{Diagram, coordinate};
use super::xml::{Xml, additions, child, children, elements, grandchildren, is_set, text_of};
use crate::plc::syntax::ast::{Body, CURRENT_RESULT, Declaration, Expression, Form, Name, Statement, Unit, UnitKind};
use crate::plc::syntax::chart::{Association, Chart, ChartStep, Transition};
use crate::plc::syntax::literal;
use crate::plc::syntax::reader::Reader;

/// The attributes in which CODESYS names a step's own actions.
const ON_ENTRY: &str = "a6b08bd8-b696-47e3-9cbf-7408b61c9ff8";
const DURING: &str = "700a583f-b4d4-43e4-8c14-629c7cd3bec8";
const ON_EXIT: &str = "a2621e18-7de3-4ea6-ae6d-89e9e0b7befd";
/// The start of the attribute that keeps a step active for some time.
const LEAST_TIME: &str = "cacf1a68";

fn is_on(settings: Node, tag: &'static str) -> bool {
    child(settings, tag).is_some_and(|setting| text_of(setting).trim() == "true")
}

const BRANCHINGS: [&str; 4] =
    ["selectionDivergence", "selectionConvergence", "simultaneousDivergence", "simultaneousConvergence"];

/// The elements next to each, in one direction.
type Neighbours<'a, 's> = FxHashMap<Node<'a, 's>, Vec<Node<'a, 's>>>;

struct ChartReader<'a, 's> {
    xml: &'a Xml<'s>,
    /// The same sheet as a diagram, since a condition can be drawn.
    diagram: Diagram<'a, 's>,
    owner: &'a mut Unit,
    before: Neighbours<'a, 's>,
    after: Neighbours<'a, 's>,
    /// The variable of each step, by the key of its name.
    steps: FxHashMap<String, Name>,
    /// The keys of the unit's actions.
    action_keys: FxHashSet<String>,
    chart: Chart,
}

pub fn translate<'a, 's>(
    xml: &'a Xml<'s>,
    reader: &'a mut Reader,
    sheet: Node<'a, 's>,
    owner: &'a mut Unit,
    is_from_codesys: bool,
) -> Result<Body> {
    let diagram = Diagram::new(xml, reader, sheet, is_from_codesys)?;
    let unit = sheet.ancestors().find(|node| node.has_tag_name("pou")).unwrap_or(sheet);
    let action_keys =
        grandchildren(unit, "actions").filter_map(|each| each.attribute("name")).map(str::to_uppercase).collect();
    let (before, after, steps, chart) = Default::default();
    let mut reader = ChartReader { xml, diagram, owner, before, after, steps, action_keys, chart };
    reader.connect(sheet)?;
    for step in reader.steps_in_order(sheet)? {
        reader.step(step)?;
    }
    let mut transitions: Vec<Node> = children(sheet, "transition").collect();
    transitions.sort_by(|a, b| coordinate(*a, "x").total_cmp(&coordinate(*b, "x")));
    transitions
        .sort_by_key(|each| each.attribute("priority").and_then(|rank| rank.parse::<u32>().ok()).unwrap_or(u32::MAX));
    let settings = additions(unit, "SFCSettings").next();
    let tests_all = is_from_codesys && !settings.is_some_and(|settings| is_on(settings, "CalcActiveTransOnly"));
    transitions.into_iter().try_for_each(|transition| reader.transition(transition, tests_all))?;
    if is_from_codesys {
        reader.chart.actions.sort_by(|a, b| a.key.cmp(&b.key));
    }
    // The flags are those of the unit's own chart, and not of one in an action.
    let flags = settings.filter(|_| sheet.ancestors().nth(2) == Some(unit));
    flags.map_or(Ok(()), |settings| reader.flags(settings))?;
    if reader.chart.steps.is_empty() {
        return Ok(Body::default());
    }
    let mut body = reader.chart.translate(reader.diagram.reader)?;
    body.variables.append(&mut reader.diagram.body.variables);
    Ok(body)
}

impl<'a, 's> ChartReader<'a, 's> {
    fn connect(&mut self, sheet: Node<'a, 's>) -> Result<()> {
        for element in elements(sheet) {
            match element.tag_name().name() {
                "step" => self.name_step(element, sheet)?,
                "macroStep" | "coil" | "outVariable" | "inOutVariable" | "jump" | "return" => {
                    return Err(self.xml.unsupported(element));
                }
                _ => {}
            }
            for connection in children(element, "connectionPointIn").flat_map(|point| children(point, "connection")) {
                let source = self.diagram.source(connection)?;
                self.before.entry(element).or_default().push(source);
                self.after.entry(source).or_default().push(element);
            }
        }
        Ok(())
    }

    /// A chart in an action can have a step of the same name as another chart of the unit, and then needs a new one.
    fn name_step(&mut self, step: Node, sheet: Node) -> Result<()> {
        let name = self.xml.name(step, "name")?;
        let mut variable = name.clone();
        if self.owner.variables.contains_key(&name.key) {
            let member = format!("{}.", name.key);
            if sheet.descendants().any(|node| text_of(node).to_uppercase().contains(&member)) {
                return Err(self.xml.error(step, format!("`{}` is declared twice", name.text)));
            }
            variable = self.diagram.reader.hidden(&name.text, name.at);
        }
        self.steps.insert(name.key, variable);
        Ok(())
    }

    /// The steps from the initial ones on, depth first. Beremiz runs actions in this order.
    fn steps_in_order(&self, sheet: Node<'a, 's>) -> Result<Vec<Node<'a, 's>>> {
        let mut pending: Vec<Node> = children(sheet, "step").collect();
        let by_name: FxHashMap<_, _> =
            pending.iter().map(|step| (step.attribute("name").map(str::to_uppercase), *step)).collect();
        pending.sort_by_key(|step| !is_set(*step, "initialStep"));
        pending.reverse();
        let mut seen = indexmap::IndexSet::new();
        while let Some(element) = pending.pop() {
            if seen.insert(element) {
                pending.extend(self.after.get(&element).into_iter().flatten().rev());
                pending.extend(by_name.get(&element.attribute("targetName").map(str::to_uppercase)));
            }
        }
        Ok(seen.into_iter().filter(|element| element.has_tag_name("step")).collect())
    }

    fn step_name(&self, element: Node) -> Result<Name> {
        let name = self.xml.name(element, if element.has_tag_name("jumpStep") { "targetName" } else { "name" })?;
        Ok(self.steps.get(&name.key).map_or(name.clone(), |variable| Name { at: name.at, ..variable.clone() }))
    }

    /// The steps on one side of a transition, past any branchings.
    fn steps_beside(&self, transition: Node<'a, 's>, neighbours: &Neighbours<'a, 's>) -> Result<Vec<Name>> {
        let (mut pending, mut seen, mut steps) = (vec![transition], FxHashSet::default(), Vec::new());
        while let Some(element) = pending.pop() {
            for &next in neighbours.get(&element).into_iter().flatten().filter(|next| seen.insert(**next)) {
                match next.tag_name().name() {
                    "step" | "jumpStep" => steps.push(self.step_name(next)?),
                    tag if BRANCHINGS.contains(&tag) => pending.push(next),
                    _ => return Err(self.xml.unsupported(next)),
                }
            }
        }
        if steps.is_empty() {
            Err(self.xml.error(transition, "this transition lacks a step on one side"))
        } else {
            Ok(steps)
        }
    }

    fn step(&mut self, element: Node<'a, 's>) -> Result<()> {
        let mut step = ChartStep::new(self.step_name(element)?, is_set(element, "initialStep"));
        for attribute in additions(element, "attributes").flat_map(elements) {
            let calls = match attribute.attribute("guid") {
                Some(ON_ENTRY) => &mut step.on_entry,
                Some(DURING) => &mut step.during,
                Some(ON_EXIT) => &mut step.on_exit,
                Some(guid) if guid.starts_with(LEAST_TIME) && !self.xml.code(attribute).is_blank() => {
                    return Err(self.xml.error(attribute, "a step's minimum active time is not supported"));
                }
                _ => continue,
            };
            let text = self.xml.code(attribute);
            if !text.is_blank() {
                calls
                    .push(Statement::call(self.diagram.reader.parse(&text, |parser| parser.expression())?, Vec::new()));
            }
        }
        let blocks = self.after.get(&element).into_iter().flatten().filter(|next| next.has_tag_name("actionBlock"));
        for action in blocks.flat_map(|block| children(*block, "action")).collect::<Vec<_>>() {
            step.associations.push(self.association(action)?);
        }
        self.chart.steps.push(step);
        Ok(())
    }

    fn association(&mut self, element: Node<'a, 's>) -> Result<Association> {
        let at = self.xml.at(element);
        let (name, action) = match child(element, "inline") {
            Some(code) => self.inline_action(code).map(|name| (name.clone(), Expression::name(&name)))?,
            None => {
                let reference = self.xml.child(element, "reference")?;
                let action =
                    self.diagram.reader.parse(&self.xml.value(reference, "name")?, |parser| parser.expression())?;
                (self.xml.name(reference, "name")?, action)
            }
        };
        if self.action_keys.remove(&name.key) {
            self.chart.actions.push(name.clone());
        }
        let duration = match element.attribute("duration").map(str::trim).filter(|text| !text.is_empty()) {
            None => None,
            Some(text) => Some(match literal::duration(text) {
                Some(milliseconds) => Expression { form: Form::Duration(milliseconds), at },
                None => {
                    self.diagram.reader.parse(&self.xml.value(element, "duration")?, |parser| parser.expression())?
                }
            }),
        };
        let qualifier = Name::new(element.attribute("qualifier").filter(|text| !text.is_empty()).unwrap_or("N"), at);
        Ok(Association { action, key: name.key, qualifier, duration })
    }

    /// Makes code that stands in the chart an action of the unit, and gives its name.
    fn inline_action(&mut self, holder: Node<'a, 's>) -> Result<Name> {
        let (reader, code) = (&mut *self.diagram.reader, holder.first_element_child().unwrap_or(holder));
        let name = reader.hidden("inline action", self.xml.at(holder));
        let mut action = Unit::new(UnitKind::Action, name.clone());
        let body = match code.tag_name().name() {
            "ST" => reader.parse(&self.xml.code(code), |parser| parser.structured_text())?,
            "IL" => reader.parse(&self.xml.code(code), |parser| parser.instruction_list())?,
            _ => return Err(self.xml.unsupported(code)),
        };
        reader.set_body(&mut action, Ok(body));
        reader.add_member(self.owner, name.key.clone(), action)?;
        self.action_keys.insert(name.key.clone());
        Ok(name)
    }

    /// `tests_all` says that a condition is evaluated even while its steps are not active.
    fn transition(&mut self, element: Node<'a, 's>, tests_all: bool) -> Result<()> {
        let (sources, targets) = (self.steps_beside(element, &self.before)?, self.steps_beside(element, &self.after)?);
        let holder = self.xml.child(element, "condition")?;
        let mut condition = self.condition(holder)?.negated_if(is_set(holder, "negated"));
        if self.follows_a_block(holder)? && self.diagram.reader.reading.is_matiec() {
            condition = Expression::open("a block that is drawn into a transition", condition.at);
        }
        let mut prelude = std::mem::take(&mut self.diagram.body.statements);
        // A transition with a body of its own can have timers and edges, which must see every cycle.
        if tests_all || child(holder, "reference").is_some() {
            let wire = Expression::wire(&self.diagram.reader.hidden("condition", condition.at).text, condition.at);
            prelude.push(Statement::assign(wire.clone(), std::mem::replace(&mut condition, wire)));
        }
        self.chart.transitions.push(Transition { sources, targets, prelude, condition });
        Ok(())
    }

    /// Whether a condition is drawn with more than contacts and variables. Beremiz runs such blocks after the chart.
    fn follows_a_block(&self, holder: Node<'a, 's>) -> Result<bool> {
        let connections = holder.descendants().filter(|node| node.has_tag_name("connection"));
        let mut pending = connections.map(|each| self.diagram.source(each)).collect::<Result<Vec<_>>>()?;
        let mut seen = FxHashSet::default();
        while let Some(element) = pending.pop() {
            if element.has_tag_name("block") || element.has_tag_name("continuation") {
                return Ok(true);
            }
            pending.extend(self.before.get(&element).into_iter().flatten().filter(|next| seen.insert(**next)));
        }
        Ok(false)
    }

    fn condition(&mut self, holder: Node<'a, 's>) -> Result<Expression> {
        let reader = &mut *self.diagram.reader;
        if let Some(reference) = child(holder, "reference") {
            return reader.parse(&self.xml.value(reference, "name")?, |parser| parser.expression());
        }
        let Some(code) = grandchildren(holder, "inline").next() else {
            return self
                .diagram
                .input(holder)?
                .ok_or_else(|| self.xml.error(holder, "this condition is not connected"));
        };
        match code.tag_name().name() {
            "ST" => reader.parse(&self.xml.code(code), |parser| parser.condition()),
            "IL" => {
                self.diagram.body.statements =
                    reader.parse(&self.xml.code(code), |parser| parser.instruction_list())?.statements;
                Ok(Expression::wire(CURRENT_RESULT, self.xml.at(code)))
            }
            _ => Err(self.xml.unsupported(code)),
        }
    }

    /// CODESYS's `SFCInit`, `SFCReset` and `SFCPause`.
    fn flags(&mut self, settings: Node<'a, 's>) -> Result<()> {
        let has_defaults = is_on(settings, "UseDefaults");
        for flag in grandchildren(settings, "Flags") {
            let (tag, at) = (flag.tag_name().name(), self.xml.at(flag));
            let name = Name::new(&format!("SFC{tag}"), at);
            let is_declared = self.owner.variables.contains_key(&name.key);
            if !(if has_defaults { is_declared } else { is_set(flag, "Use") }) {
                continue;
            } else if !["Init", "Reset", "Pause"].contains(&tag) {
                return Err(self.xml.error(flag, format!("the flag `{}` is not supported", name.text)));
            } else if !is_declared && is_set(flag, "Declare") {
                self.diagram.body.variables.push(Declaration::of_type(&name, "BOOL"));
            }
            let mut is_raised = Expression::name(&name);
            if has_defaults {
                is_raised = is_raised.and(Expression::open("the project's settings for charts", at));
            }
            self.chart.restarts.extend((tag != "Pause").then(|| is_raised.clone()));
            self.chart.pauses.extend((tag != "Reset").then_some(is_raised));
        }
        Ok(())
    }
}

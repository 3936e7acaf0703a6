//! The blocks of a diagram: calls, their pins, `EN` and `ENO`, and feedback.

use roxmltree::Node;
use theta_core::Result;

use super::Diagram;
use super::order::rank;
use crate::plc::project::xml::{additions, child, children, grandchildren, text_of};
use crate::plc::syntax::ast::{Action, Argument, Declaration, Expression, Form, Name, Section, Statement, WrittenType};

/// The standard functions whose result has the type of their inputs.
const GENERIC: &str = "ADD SUB MUL DIV MOD AND OR XOR NOT MOVE ABS SQRT MIN MAX LIMIT SEL MUX";
const COMPARISONS: [&str; 6] = ["EQ", "NE", "LT", "LE", "GT", "GE"];
/// How many blocks back the type of a feedback connection is looked for.
const MAX_SEARCH: u32 = 6;

/// Where an output of a function, or an `ENO`, is kept.
#[derive(Clone)]
pub struct Output {
    wire: Expression,
    /// The variable that remembers it, if it is read before the block has run.
    memory: Option<Expression>,
}

fn parameter<'a>(pin: Node<'a, '_>) -> &'a str {
    pin.attribute("formalParameter").unwrap_or("").trim()
}

fn is_pin(pin: Node, name: &str) -> bool {
    parameter(pin).eq_ignore_ascii_case(name)
}

/// Whether a pin has no name but its number, as in CODESYS's `In1` and `Out2`.
fn is_numbered(pin: Node, stem: &str) -> bool {
    parameter(pin).is_empty() || parameter(pin).strip_prefix(stem).is_some_and(|number| number.parse::<u32>().is_ok())
}

fn connections<'a, 's>(pin: Node<'a, 's>) -> impl Iterator<Item = Node<'a, 's>> {
    children(pin, "connectionPointIn").flat_map(|point| children(point, "connection"))
}

fn call_type(block: Node) -> String {
    additions(block, "CallType").next().map(text_of).unwrap_or_default().trim().into()
}

fn has_instance(block: Node) -> bool {
    block.attribute("instanceName").is_some_and(|name| !name.trim().is_empty())
}

/// Whether a block's outputs last after the call, and are read as its members.
fn keeps_outputs(block: Node) -> bool {
    has_instance(block) && call_type(block) != "method" || ["program", "action"].contains(&call_type(block).as_str())
}

fn enable_output<'a, 's>(block: Node<'a, 's>) -> Option<Node<'a, 's>> {
    grandchildren(block, "outputVariables").find(|pin| is_pin(*pin, "ENO"))
}

/// What stands for a block's `ENO` if its `EN` is connected: the pin, or else the block itself.
fn guard_of<'a, 's>(block: Node<'a, 's>) -> Option<Node<'a, 's>> {
    let is_enabled = |pin: Node| is_pin(pin, "EN") && connections(pin).next().is_some();
    grandchildren(block, "inputVariables").any(is_enabled).then(|| enable_output(block).unwrap_or(block))
}

fn result_pin<'a, 's>(block: Node<'a, 's>) -> Option<Node<'a, 's>> {
    let function = block.attribute("typeName").unwrap_or("").rsplit('.').next().unwrap_or("");
    let is_result =
        |pin: &Node| is_numbered(*pin, "Out") || [function, "OUT", "RET_VAL"].iter().any(|name| is_pin(*pin, name));
    grandchildren(block, "outputVariables").find(|pin| !is_pin(*pin, "ENO")).filter(is_result)
}

impl<'a, 's> Diagram<'a, 's> {
    fn callee(&mut self, block: Node) -> Result<Expression> {
        let name = self.xml.name(block, "typeName")?;
        self.reader.uses.insert(name.key.clone());
        if !has_instance(block) && !name.key.contains('.') {
            return Ok(Expression::name(&name));
        }
        let text = self.xml.value(block, if has_instance(block) { "instanceName" } else { "typeName" })?;
        self.reader.parse(&text, |parser| parser.expression())
    }

    fn output(&mut self, pin: Node<'a, 's>) -> Output {
        let at = self.xml.at(pin);
        let new = || Output { wire: Expression::wire(&self.reader.hidden("wire", at).text, at), memory: None };
        self.outputs.entry(pin).or_insert_with(new).clone()
    }

    /// Adds the call of a block, unless it has started already.
    pub(super) fn run_block(&mut self, block: Node<'a, 's>) -> Result<()> {
        if self.blocks.contains_key(&block) {
            return Ok(());
        }
        self.blocks.insert(block, false);
        let keeps_order = self.keeps_order || rank(block).is_some();
        let outer = std::mem::replace(&mut self.keeps_order, keeps_order);
        let arguments = self.arguments(block)?;
        self.keeps_order = outer;
        match additions(block, "STCode").next() {
            Some(code) => self.execute(block, code, arguments)?,
            None => self.call(block, arguments)?,
        }
        self.blocks.insert(block, true);
        grandchildren(block, "outputVariables").try_for_each(|pin| self.pass_on(block, pin))
    }

    fn arguments(&mut self, block: Node<'a, 's>) -> Result<Vec<Argument>> {
        let pins: Vec<Node> =
            grandchildren(block, "inputVariables").chain(grandchildren(block, "inOutVariables")).collect();
        let is_positional =
            !has_instance(block) && pins.iter().all(|pin| is_pin(*pin, "EN") || is_numbered(*pin, "In"));
        let mut arguments = Vec::new();
        for pin in pins {
            let has_place = is_positional && !is_pin(pin, "EN");
            let value = if has_place { Some(self.required_input(pin)?) } else { self.input(pin)? };
            let Some(value) = value else { continue };
            if pin.attribute("storage").is_some_and(|storage| storage != "none") {
                return Err(self.xml.error(pin, "setting or resetting an input pin is not supported"));
            }
            let value = self.modified(pin, "", value)?;
            // What comes in at an input pin is a value, so even a block that is not in the files cannot write it.
            let is_input = pin.parent().is_some_and(|list| list.has_tag_name("inputVariables"));
            let is_also_output = grandchildren(block, "outputVariables").any(|other| is_pin(other, parameter(pin)));
            let value = if is_input && (has_place || !is_also_output) { value.through("INPUT") } else { value };
            arguments.push(if has_place {
                Argument::positional(value)
            } else {
                Argument::input(parameter(pin), value)
            });
        }
        Ok(arguments)
    }

    fn call(&mut self, block: Node<'a, 's>, mut arguments: Vec<Argument>) -> Result<()> {
        if let Some(pin) = enable_output(block).or(guard_of(block)) {
            arguments.push(Argument::output("ENO", self.output(pin).wire));
        }
        let result = result_pin(block).filter(|_| !keeps_outputs(block));
        for pin in grandchildren(block, "outputVariables").filter(|_| !keeps_outputs(block)) {
            if Some(pin) != result && !is_pin(pin, "ENO") {
                arguments.push(Argument::output(parameter(pin), self.output(pin).wire));
            }
        }
        let (call, at) = (self.callee(block)?.call(arguments), self.xml.at(block));
        let action = match result.map(|pin| self.output(pin).wire.form) {
            Some(Form::Wire(wire)) => Action::Drive(wire, call, self.variable_after(block)?.map(Box::new)),
            _ => Action::Call(call),
        };
        self.add(Statement { action, at });
        Ok(())
    }

    /// CODESYS's box of Structured Text.
    fn execute(&mut self, block: Node<'a, 's>, code: Node<'a, 's>, mut arguments: Vec<Argument>) -> Result<()> {
        let is_enabled = arguments.pop().map_or(Expression::truth(true, self.xml.at(block)), |enable| enable.value);
        let wire = self.output(enable_output(block).unwrap_or(block)).wire;
        let body = self.reader.parse(&self.xml.code(code), |parser| parser.structured_text())?;
        self.add(Statement::assign(wire.clone(), is_enabled));
        self.add(Statement::when(wire, body.statements));
        Ok(())
    }

    /// Stores an output where a feedback connection reads it, and in the variable that is written at the pin.
    fn pass_on(&mut self, block: Node<'a, 's>, pin: Node<'a, 's>) -> Result<()> {
        if let Some(Output { wire, memory: Some(memory) }) = self.outputs.get(&pin).cloned() {
            self.add(Statement::assign(memory, wire));
        }
        let Some(point) = child(pin, "connectionPointOut") else { return Ok(()) };
        let Some(target) = self.operand(point, "expression")? else { return Ok(()) };
        let value = self.pin_value(block, pin)?;
        let statement = self.store(pin, "", target, value)?;
        let guard = guard_of(block).filter(|guard| *guard != pin).map(|guard| self.output(guard).wire);
        self.add(match guard {
            Some(guard) => Statement::when(guard, vec![statement]),
            None => statement,
        });
        Ok(())
    }

    fn pin_of(&self, block: Node<'a, 's>, connection: Node) -> Result<Node<'a, 's>> {
        let pins: Vec<Node> =
            grandchildren(block, "outputVariables").chain(grandchildren(block, "inOutVariables")).collect();
        let named = pins.iter().find(|pin| is_pin(**pin, parameter(connection))).copied();
        let only = pins.first().copied().filter(|_| pins.len() == 1);
        let result = result_pin(block).filter(|_| is_numbered(connection, "Out") && self.is_from_codesys);
        let pin = named.or(only).or(result).or_else(|| pin_at_end_of(connection, block, &pins));
        pin.ok_or_else(|| self.xml.error(connection, "this connection names no output of its block"))
    }

    pub(super) fn block_output(&mut self, block: Node<'a, 's>, connection: Node) -> Result<Option<Expression>> {
        if !self.keeps_order {
            self.run_block(block)?;
        }
        let pin = self.pin_of(block, connection)?;
        if child(pin, "connectionPointIn").is_some() {
            return self.input(pin);
        }
        let value = self.pin_value(block, pin)?;
        self.modified(pin, "", value).map(Some)
    }

    fn pin_value(&mut self, block: Node<'a, 's>, pin: Node<'a, 's>) -> Result<Expression> {
        if keeps_outputs(block) && !is_pin(pin, "ENO") {
            return Ok(self.callee(block)?.field(parameter(pin)));
        }
        let Output { wire, memory } = self.output(pin);
        if self.blocks.get(&block) == Some(&true) {
            return Ok(wire);
        } else if let Some(memory) = memory {
            return Ok(memory);
        }
        let message = "the type of this feedback connection is not known; lead it through a variable";
        let written = self.pin_type(block, pin, 0)?.ok_or_else(|| self.xml.error(pin, message))?;
        let name = self.reader.hidden("feedback", wire.at);
        self.body.variables.push(Declaration::new(name.clone(), Section::Static, written));
        self.outputs.insert(pin, Output { wire, memory: Some(Expression::name(&name)) });
        Ok(Expression::name(&name))
    }

    /// The `ENO` of the block that feeds an output variable, which is left as it is while the block is disabled.
    pub(super) fn enable_output_before(&mut self, element: Node<'a, 's>) -> Result<Option<Expression>> {
        let [connection] = connections(element).collect::<Vec<_>>()[..] else { return Ok(None) };
        let source = self.source(connection)?;
        match (source.tag_name().name(), guard_of(source)) {
            ("connector", _) => self.enable_output_before(source),
            ("continuation", _) => self.enable_output_before(self.connector_of(source)?),
            ("block", Some(guard)) if guard != self.pin_of(source, connection)? => {
                let is_done = self.blocks.get(&source) == Some(&true);
                Ok(Some(if is_done { self.output(guard).wire } else { self.pin_value(source, guard)? }))
            }
            _ => Ok(None),
        }
    }

    /// A variable that takes the result of a function.
    fn variable_after(&mut self, block: Node<'a, 's>) -> Result<Option<Expression>> {
        let Some(pin) = result_pin(block) else { return Ok(None) };
        if let Some(point) = child(pin, "connectionPointOut")
            && let Some(variable) = self.operand(point, "expression")?
        {
            return Ok(Some(variable));
        }
        let takes_result = |connection: &&Node| self.pin_of(block, **connection).is_ok_and(|own| own == pin);
        let consumers = self.consumers.get(&block).into_iter().flatten().filter(takes_result);
        let mut elements = consumers.filter_map(|connection| connection.parent()?.parent());
        match elements.find(|element| ["outVariable", "inOutVariable"].contains(&element.tag_name().name())) {
            Some(element) => self.operand(element, "expression"),
            None => Ok(None),
        }
    }

    /// The type of an output, as far as the diagram shows it.
    fn pin_type(&mut self, block: Node<'a, 's>, pin: Node<'a, 's>, depth: u32) -> Result<Option<WrittenType>> {
        let function = self.xml.name(block, "typeName")?;
        let named = |name: &str| Ok(Some(WrittenType::Named(Name::new(name, function.at))));
        if is_pin(pin, "ENO") || COMPARISONS.contains(&&*function.key) {
            return named("BOOL");
        } else if keeps_outputs(block) || Some(pin) != result_pin(block) {
            return Ok(Some(WrittenType::Like(self.callee(block)?.field(parameter(pin)))));
        } else if !GENERIC.split(' ').any(|key| key == function.key) {
            return Ok(Some(WrittenType::Like(Expression::name(&function))));
        }
        let selectors = usize::from(["SEL", "MUX"].contains(&&*function.key));
        let inputs = grandchildren(block, "inputVariables").filter(|pin| !is_pin(*pin, "EN")).skip(selectors);
        for connection in inputs.flat_map(connections).filter(|_| depth < MAX_SEARCH) {
            if let Some(written) = self.connection_type(connection, depth + 1)? {
                return Ok(Some(written));
            }
        }
        Ok(self.variable_after(block)?.map(WrittenType::Like))
    }

    fn connection_type(&mut self, connection: Node<'a, 's>, depth: u32) -> Result<Option<WrittenType>> {
        let source = self.source(connection)?;
        match (source.tag_name().name(), connections(source).next()) {
            ("block", _) => self.pin_type(source, self.pin_of(source, connection)?, depth),
            ("connector", Some(before)) if depth < MAX_SEARCH => self.connection_type(before, depth + 1),
            ("contact" | "coil", _) => Ok(Some(WrittenType::Named(Name::new("BOOL", self.xml.at(source))))),
            _ => {
                let is_variable =
                    |value: &Expression| matches!(value.form, Form::Name(_) | Form::Field(..) | Form::Element(..));
                Ok(self.operand(source, "expression")?.filter(is_variable).map(WrittenType::Like))
            }
        }
    }
}

/// The pin at which the drawn line of a connection ends. Old files name no pin.
fn pin_at_end_of<'a, 's>(connection: Node, block: Node, pins: &[Node<'a, 's>]) -> Option<Node<'a, 's>> {
    let height = |point: Node| point.attribute("y")?.trim().parse::<f64>().ok();
    let wanted = height(children(connection, "position").last()?)? - height(child(block, "position")?)?;
    let offset = |pin: Node| height(child(child(pin, "connectionPointOut")?, "relPosition")?);
    pins.iter().copied().find(|pin| offset(*pin) == Some(wanted))
}

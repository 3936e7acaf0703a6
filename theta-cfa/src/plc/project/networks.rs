//! TwinCAT's own form of ladder and function block diagrams: networks of trees, which run from the leaves to the root.
//!
//! The file is an archive of objects. `o` is an object, `l2` a list, `v` a value and `n` nothing, and the attribute `n`
//! names the member. The format is not published, so a body with anything but the known members is left unread.

use roxmltree::Node;
use theta_core::Result;

use super::xml::{Xml, elements, text_of};
use crate::plc::syntax::ast::{Action, Argument, Body, Declaration, Expression, Name, Statement};
use crate::plc::syntax::reader::Reader;

/// The bits of `Flags`. A reset is a negated set.
const NEGATED: u32 = 1;
const SET: u32 = 2;
const RESET: u32 = NEGATED | SET;
const JUMP: u32 = 4;
const RETURN: u32 = 8;
const RISING: u32 = 16;
const FALLING: u32 = 32;

fn member<'a, 's>(object: Node<'a, 's>, name: &str) -> Option<Node<'a, 's>> {
    elements(object).find(|each| each.attribute("n") == Some(name) && !each.has_tag_name("n"))
}

fn text(object: Node, name: &str) -> String {
    member(object, name).map(text_of).unwrap_or_default().trim_matches('"').trim().into()
}

/// The items of the list at the end of a path of members.
fn items<'a, 's>(object: Node<'a, 's>, path: &[&str]) -> Vec<Node<'a, 's>> {
    path.iter().try_fold(object, |holder, name| member(holder, name)).into_iter().flat_map(elements).collect()
}

fn names(block: Node, list: &str) -> Vec<String> {
    items(block, &[list, "Names"]).iter().map(|&name| text_of(name).trim().into()).collect()
}

fn flags(object: Node) -> u32 {
    member(object, "Flags").map_or(0, |flags| text(flags, "Flags").parse().unwrap_or(u32::MAX))
}

/// The type of an object, which a list can give for all its items.
fn type_of<'a>(object: Node<'a, '_>) -> &'a str {
    object.attribute("t").or_else(|| object.parent()?.attribute("cet")).unwrap_or("")
}

struct Networks<'a, 's> {
    xml: &'a Xml<'s>,
    reader: &'a mut Reader,
    body: Body,
    /// The first object that is not understood.
    unknown: Option<Node<'a, 's>>,
}

pub fn translate<'a, 's>(xml: &'a Xml<'s>, reader: &'a mut Reader, code: Node<'a, 's>) -> Result<Body> {
    let mut networks = Networks { xml, reader, body: Body::default(), unknown: None };
    let list = code.descendants().find(|node| node.attribute("n") == Some("NetworkList"));
    networks.unknown = list.is_none().then_some(code);
    for network in list.into_iter().flat_map(elements).filter(|network| text(*network, "OutCommented") != "true") {
        networks.network(network)?;
    }
    let Some(unknown) = networks.unknown else { return Ok(networks.body) };
    let unread =
        Statement { action: Action::Unread("this part of a network in TwinCAT's own format"), at: xml.at(unknown) };
    Ok(Body { statements: vec![unread], variables: Vec::new() })
}

impl<'a, 's> Networks<'a, 's> {
    fn add(&mut self, statement: Statement) {
        self.body.statements.push(statement);
    }

    fn expect(&mut self, is_known: bool, object: Node<'a, 's>) {
        self.unknown = self.unknown.or((!is_known).then_some(object));
    }

    fn new_wire(&mut self, object: Node) -> Expression {
        let at = self.xml.at(object);
        Expression::wire(&self.reader.hidden("wire", at).text, at)
    }

    fn network(&mut self, network: Node<'a, 's>) -> Result<()> {
        self.expect(text(network, "ILActive") != "true", network);
        if !text(network, "Label").is_empty() {
            self.add(Statement::label(Name::new(&text(network, "Label"), self.xml.at(network))));
        }
        items(network, &["NetworkItems"]).into_iter().try_for_each(|tree| self.tree(tree, false).map(drop))
    }

    /// The text of a member as an expression, unless it is empty.
    fn expression(&mut self, object: Node<'a, 's>, name: &str) -> Result<Option<Expression>> {
        let code =
            member(object, name).filter(|_| !text(object, name).is_empty()).map(|value| self.xml.quoted_code(value));
        code.map(|code| self.reader.parse(&code, |parser| parser.expression())).transpose()
    }

    fn input(&mut self, object: Node<'a, 's>, name: &str) -> Result<Option<Expression>> {
        member(object, name).map_or(Ok(None), |tree| self.tree(tree, true))
    }

    /// Adds the statements of a tree, and gives its value if it has one and that `is_used`.
    fn tree(&mut self, tree: Node<'a, 's>, is_used: bool) -> Result<Option<Expression>> {
        let at = self.xml.at(tree);
        let value = match (type_of(tree), member(tree, "Operand")) {
            ("BoxTreeOperand", Some(operand)) => {
                self.expression(operand, "Operand")?.map(|value| self.modified(operand, value))
            }
            ("BoxTreeBox", _) => self.block(tree, is_used)?,
            ("BoxTreeAssign", _) => self.assignment(tree)?,
            ("BoxTreeTerminator", _) => Some(self.input(tree, "Input")?.unwrap_or(Expression::truth(true, at))),
            // A branching has an input where it is defined, and none where it is used.
            ("BoxTreeDemux", _) => {
                let wire = Expression::wire(&format!("branching {}", text(tree, "VarId")), at);
                self.input(tree, "Input")?
                    .into_iter()
                    .for_each(|value| self.add(Statement::assign(wire.clone(), value)));
                Some(wire)
            }
            _ => {
                self.expect(tree.has_tag_name("n"), tree);
                None
            }
        };
        self.expect(type_of(tree) != "BoxTreeAssign" || flags(tree) == 0, tree);
        Ok(value.map(|value| self.modified(tree, value)))
    }

    /// A value with the negation or the edge of an object.
    fn modified(&mut self, object: Node<'a, 's>, value: Expression) -> Expression {
        let trigger = match flags(object) {
            RISING => "R_TRIG",
            FALLING => "F_TRIG",
            other => {
                self.expect(other <= NEGATED, object);
                return value.negated_if(other == NEGATED);
            }
        };
        let name = self.reader.hidden("edge", value.at);
        self.body.variables.push(Declaration::of_type(&name, trigger));
        self.add(Statement::call(Expression::name(&name), vec![Argument::input("CLK", value)]));
        Expression::name(&name).field("Q")
    }

    /// What a coil or an output does with a value, unless it is left empty.
    fn output(&mut self, operand: Node<'a, 's>, value: Expression) -> Result<Option<Statement>> {
        let (flags, at) = (flags(operand), self.xml.at(operand));
        let leave = |action| Ok(Some(Statement::when(value.clone(), vec![Statement { action, at }])));
        match flags {
            JUMP => return leave(Action::Jump(Name::new(&text(operand, "Operand"), at))),
            RETURN => return leave(Action::Return),
            _ => self.expect(flags <= RESET, operand),
        }
        Ok(self.expression(operand, "Operand")?.map(|target| match flags {
            SET | RESET => Statement::latch(value, target, flags == SET),
            _ => Statement::assign(target, value.negated_if(flags == NEGATED)),
        }))
    }

    fn assignment(&mut self, tree: Node<'a, 's>) -> Result<Option<Expression>> {
        let Some(value) = self.input(tree, "RValue")? else { return Ok(None) };
        let wire = self.new_wire(tree);
        self.add(Statement::assign(wire.clone(), value));
        for operand in items(tree, &["OutputItems", "OutputItems"]) {
            self.output(operand, wire.clone())?.into_iter().for_each(|statement| self.add(statement));
        }
        Ok(Some(wire))
    }

    fn arguments(&mut self, block: Node<'a, 's>, is_operator: bool) -> Result<Vec<Argument>> {
        self.expect(
            items(block, &["InputFlags"]).iter().all(|each| ["", "0"].contains(&text(*each, "Flags").as_str())),
            block,
        );
        let (names, mut arguments) = (names(block, "InputParam"), Vec::new());
        for (position, tree) in items(block, &["InputItems"]).into_iter().enumerate() {
            let is_enable = position == 0 && text(block, "EN") == "true";
            let name = if is_enable {
                Some("EN")
            } else {
                names.get(position).map(String::as_str).filter(|name| !name.is_empty() && !is_operator)
            };
            match (self.tree(tree, true)?, name) {
                (Some(value), Some(name)) => arguments.push(Argument::input(name, value)),
                (Some(value), None) => arguments.push(Argument::positional(value)),
                (None, name) => self.expect(name.is_some(), tree),
            }
        }
        Ok(arguments)
    }

    /// A box. Its first output goes on to the tree around it, and each output can be assigned to an operand.
    fn block(&mut self, block: Node<'a, 's>, is_used: bool) -> Result<Option<Expression>> {
        let (kind, at) = (text(block, "CallType"), self.xml.at(block));
        let function = Name::new(&text(block, "BoxType"), at);
        let is_operator = !["FunctionBlock", "Function", "Program", "Method", "Action"].contains(&kind.as_str());
        self.expect(member(block, "STSnippet").is_none(), block);
        self.reader.uses.insert(function.key.clone());
        let mut arguments = self.arguments(block, is_operator)?;
        let callee =
            match member(block, "Instance").map(|instance| self.expression(instance, "Operand")).transpose()?.flatten()
            {
                Some(instance) => {
                    self.expect(kind == "FunctionBlock", block);
                    instance
                }
                None if function.key.contains('.') => {
                    self.expression(block, "BoxType")?.unwrap_or(Expression::name(&function))
                }
                None => Expression::name(&function),
            };
        let done = self.new_wire(block);
        arguments.push(Argument::output("ENO", done.clone()));

        let (names, operands) = (names(block, "OutputParam"), items(block, &["OutputItems", "OutputItems"]));
        let result_position = usize::from(text(block, "ENO") == "true");
        let (mut result, mut first, mut assignments) = (None, None, Vec::new());
        for position in 0..operands.len().max(1) {
            let operand = operands.get(position).copied().filter(|operand| !text(*operand, "Operand").is_empty());
            if operand.is_none() && (position > 0 || !is_used) {
                continue;
            }
            let name = names.get(position).map_or("", String::as_str);
            let is_result = position == result_position
                && (is_operator || name.is_empty() || function.key.ends_with(&name.to_uppercase()));
            let value = match kind.as_str() {
                _ if position < result_position => done.clone(),
                "FunctionBlock" | "Program" | "Action" => callee.clone().field(name),
                _ if is_result => result.insert(self.new_wire(block)).clone(),
                _ => {
                    let wire = self.new_wire(block);
                    arguments.push(Argument::output(name, wire.clone()));
                    wire
                }
            };
            first = first.or((position == 0).then(|| value.clone()));
            let assignment = operand.map(|operand| self.output(operand, value)).transpose()?.flatten();
            let guard = |statement| {
                if position < result_position { statement } else { Statement::when(done.clone(), vec![statement]) }
            };
            assignments.extend(assignment.map(guard));
        }
        self.add(match result {
            Some(wire) => Statement::assign(wire, callee.call(arguments)),
            None => Statement::call(callee, arguments),
        });
        self.body.statements.append(&mut assignments);
        Ok(first)
    }
}

//! UPPAAL's textual format: processes, their instances, and the system line.

use rustc_hash::FxHashMap;
use theta_core::Result;
use theta_core::syntax::{Source, suggestion};

use super::ast::{Declaration, Edge, Expr, Instance, Location, System, Template};
use super::parser::Parser;
use crate::network::Urgency;

pub(crate) fn parse(source: &Source) -> Result<System> {
    let mut parser = Parser::new(source, (0..source.text().len()).into())?;
    let mut system = System::default();
    parser.whole(|parser| parser.system(&mut system))?;
    Ok(System { is_legacy: parser.saw_legacy, ambiguous: parser.ambiguous, ..system })
}

impl Parser<'_> {
    /// Declarations, up to the system line or the end.
    pub fn globals(&mut self, out: &mut Vec<Declaration>) -> Result<()> {
        while !self.cursor.at_end() && !self.cursor.at("system") {
            match (self.ahead(0), self.ahead(1)) {
                (";", _) => drop(self.cursor.advance()),
                ("process", _) => out.push(Declaration::Template(self.template()?)),
                ("chan", "priority") if !matches!(self.ahead(2), ";" | "," | "[") => out.push(self.priorities()?),
                ("before_update" | "after_update", "{") => return Err(self.unsupported("update hooks")),
                ("import", _) if !self.is_name(1) => return Err(self.unsupported("external functions")),
                ("dynamic", _) if self.ahead(2) == "(" => return Err(self.unsupported("dynamic templates")),
                (_, "=" | ":=" | "(") if self.is_name(0) => out.push(Declaration::Instance(self.instance()?)),
                _ if self.at_declaration() => self.declaration(out)?,
                _ => return Err(self.cursor.expected("a declaration")),
            }
        }
        Ok(())
    }

    /// Declarations and the system line.
    pub fn system(&mut self, system: &mut System) -> Result<()> {
        self.globals(&mut system.declarations)?;
        self.cursor.expect("system")?;
        for priority in 0.. {
            system.processes.extend(self.list(|this| Ok((this.name()?, priority)))?);
            if !self.cursor.eat("<") {
                break;
            }
        }
        self.cursor.expect(";")?;
        // Progress measures and Gantt charts are hints to UPPAAL's own tools, and change no answer.
        while self.cursor.eat("progress") || self.cursor.eat("gantt") {
            self.cursor.expect("{")?;
            while !self.cursor.at("}") && self.cursor.advance().kind.is_some() {}
            self.cursor.expect("}")?;
        }
        Ok(())
    }

    fn priorities(&mut self) -> Result<Declaration> {
        self.cursor.advance();
        self.cursor.advance();
        let mut levels = Vec::new();
        while levels.is_empty() || self.cursor.eat("<") {
            levels
                .push(self.list(|this| if this.cursor.eat("default") { Ok(None) } else { this.postfix().map(Some) })?);
        }
        self.cursor.expect(";").map(|_| Declaration::ChannelPriorities(levels))
    }

    fn optional_parameters(&mut self) -> Result<Vec<super::ast::Variable>> {
        if !self.cursor.eat("(") {
            return Ok(Vec::new());
        }
        let parameters = self.parameters()?;
        self.cursor.expect(")").map(|_| parameters)
    }

    fn instance(&mut self) -> Result<Instance> {
        let (name, parameters) = (self.name()?, self.optional_parameters()?);
        if !self.cursor.eat(":=") {
            self.cursor.expect("=")?;
        }
        let template = self.name()?;
        let arguments = if self.cursor.eat("(") { self.list_until(")", Self::expression)? } else { Vec::new() };
        self.cursor.expect(";").map(|_| Instance { name, parameters, template, arguments })
    }

    fn template(&mut self) -> Result<Template> {
        self.cursor.advance();
        let name = self.name()?;
        self.saw_legacy |= !self.cursor.at("(");
        let (parameters, mut declarations) = (self.optional_parameters()?, Vec::new());
        self.cursor.expect("{")?;
        while !self.cursor.at("state") && self.at_declaration() {
            self.declaration(&mut declarations)?;
        }
        self.cursor.expect("state")?;
        let mut locations = self.list(Self::location)?;
        self.cursor.expect(";")?;
        let mut is_branch_point = vec![false; locations.len()];
        if self.cursor.eat("branchpoint") {
            locations.extend(self.list_until(";", Self::location)?);
            is_branch_point.resize(locations.len(), true);
        }
        let numbers: FxHashMap<_, _> = locations.iter().map(|at| at.name.text.clone()).zip(0..).collect();
        let location = |this: &mut Self| {
            let name = this.name()?;
            numbers.get(&name.text).copied().ok_or_else(|| {
                let message = format!("unknown location `{}`{}", name.text, suggestion(&name.text, numbers.keys()));
                this.cursor.source().error(name.span, message)
            })
        };
        loop {
            let urgency = match self.ahead(0) {
                "commit" => Urgency::Committed,
                "urgent" => Urgency::Urgent,
                _ => break,
            };
            self.cursor.advance();
            for number in self.list_until(";", location)? {
                let marked: &mut Location = &mut locations[number];
                marked.urgency = marked.urgency.max(urgency);
            }
        }
        self.cursor.expect("init")?;
        let initial = location(self)?;
        self.cursor.expect(";")?;
        let mut source = None;
        let edge = |this: &mut Self| {
            let start = this.cursor.peek().span;
            // An edge with no source has that of the edge before it.
            let from = source.filter(|_| !this.is_name(0)).map_or_else(|| location(this), Ok)?;
            source = Some(from);
            if !this.cursor.eat("-u->") {
                this.cursor.expect("->")?;
            }
            let target = location(this)?;
            this.labels(Edge { source: from, target, span: this.since(start), ..Edge::default() })
        };
        let edges = if self.cursor.eat("trans") { self.list_until(";", edge)? } else { Vec::new() };
        self.cursor.expect("}")?;
        let template = Template { name, parameters, declarations, locations, initial, edges };
        template.without_branch_points(&is_branch_point, self.cursor.source())
    }

    fn location(&mut self) -> Result<Location> {
        let mut location = Location { name: self.name()?, invariant: None, urgency: Urgency::Normal };
        if self.cursor.eat("{") {
            if !matches!(self.ahead(0), "}" | ";") {
                location.invariant = Some(self.conjunction()?);
            }
            if self.cursor.eat(";") && !self.cursor.at("}") {
                self.weight()?;
            }
            self.cursor.expect("}")?;
        }
        Ok(location)
    }

    fn labels(&mut self, mut edge: Edge) -> Result<Edge> {
        self.cursor.expect("{")?;
        for keyword in ["select", "guard", "sync", "assign"] {
            if self.cursor.eat(keyword) {
                self.label(keyword, &mut edge)?;
                self.cursor.expect(";")?;
            }
        }
        if self.cursor.eat("probability") {
            self.weight()?;
            self.cursor.expect(";")?;
        }
        self.cursor.expect("}").map(|_| edge)
    }

    /// An exponential rate or the weight of a branch. It says only how likely a run is, so it is not kept.
    pub fn weight(&mut self) -> Result<()> {
        self.expression()?;
        if self.cursor.eat(":") {
            self.expression()?;
        }
        Ok(())
    }

    /// The label of an edge that follows a keyword.
    pub fn label(&mut self, keyword: &str, edge: &mut Edge) -> Result<()> {
        match keyword {
            "select" => edge.selects.extend(self.list(Self::binder)?),
            "guard" => edge.guard = Some(self.conjunction()?),
            "sync" => edge.synchronisation = Some(self.synchronisation()?),
            _ => edge.updates.extend(self.list(Self::expression)?),
        }
        Ok(())
    }

    fn synchronisation(&mut self) -> Result<(Expr, bool)> {
        let channel = self.postfix()?;
        match self.ahead(0) {
            "!" | "?" => Ok((channel, self.cursor.advance().text == "!")),
            _ => Err(self.cursor.expected("`!` or `?`")),
        }
    }
}

//! UPPAAL's XML format.
//!
//! The text of each element is decoded in place, in a copy of the file that keeps every line and nearly every column.
//! The ordinary parser then reads it there, so that its messages point into the file.

use std::ops::Range;

use roxmltree::{Document, Node, ParsingOptions};
use rustc_hash::FxHashMap;
use theta_core::syntax::{MAX_NESTING, Source, Span};
use theta_core::{Error, Result};

use super::ast::{Edge, Location, Name, System, Template};
use super::lexer::SOFT_BREAK;
use super::parser::Parser;
use crate::network::Urgency;

/// What an XML file holds.
pub(crate) struct Project {
    /// The decoded copy, to which all spans refer.
    pub source: Source,
    pub system: System,
    pub queries: Vec<Span>,
}

pub(crate) fn parse(file: &Source) -> Result<Project> {
    check_depth(file)?;
    // An XML declaration must come first, but editors and mail put blank lines before it.
    let text = match file.text().trim_start().starts_with("<?xml") {
        true => file.text().replacen("<?xml", "<?pad", 1),
        false => file.text().into(),
    };
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(&text, options).map_err(|cause| {
        let lines = file.text().split_inclusive('\n').take(cause.pos().row as usize - 1);
        let line = file.line(cause.pos().row).chars().take(cause.pos().col as usize - 1);
        let offset = lines.map(str::len).sum::<usize>() + line.map(char::len_utf8).sum::<usize>();
        file.error(offset..offset + 1, format!("this is not well-formed XML: {cause}"))
    })?;
    if let Some(offset) = text[..document.root_element().range().start].find("<!ENTITY") {
        return Err(file.error(offset..offset + 8, "XML entity declarations are not supported"));
    }
    let mut decoded = file.text().to_owned();
    for element in document.descendants().filter(|node| node.is_element() && node.first_element_child().is_none()) {
        let range = content(element);
        decoded.replace_range(range.clone(), &decode(&text[range]));
    }
    let source = Source::new(file.name(), decoded);
    let mut reader = Reader { source: &source, saw_legacy: false, ambiguous: None };
    let (system, queries) = reader.project(document.root_element())?;
    Ok(Project { source, system, queries })
}

/// The XML parser is recursive, so nesting is measured before it runs.
fn check_depth(file: &Source) -> Result<()> {
    let mut depth = 0;
    for (offset, pair) in file.text().as_bytes().windows(2).enumerate() {
        match pair {
            b"</" | b"/>" => depth = u32::saturating_sub(depth, 1),
            [b'<', b'!' | b'?' | b' ' | b'='] => {}
            [b'<', _] if depth == MAX_NESTING => {
                let message = format!("this is nested more than {MAX_NESTING} levels deep, which is the limit");
                return Err(file.error(offset..offset + 1, message));
            }
            [b'<', _] => depth += 1,
            _ => {}
        }
    }
    Ok(())
}

/// The bytes between an element's tags.
fn content(element: Node) -> Range<usize> {
    let (text, whole) = (element.document().input_text(), element.range());
    let attributes_end = element.attributes().map(|attribute| attribute.range().end).max().unwrap_or(whole.start);
    let start = text[attributes_end..whole.end].find('>').map_or(whole.end, |offset| attributes_end + offset + 1);
    start..text[start..whole.end].rfind('<').map_or(start, |offset| start + offset)
}

/// Resolves entities, CDATA and comments, keeping the length: what they save becomes spaces between tokens.
fn decode(raw: &str) -> String {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let (mut out, mut rest, mut is_literal) = (String::with_capacity(raw.len()), raw, false);
    // The line breaks within comments are put off to the end of the line, since they must not end a `//`.
    let mut breaks = 0;
    while let Some(mut character) = rest.chars().next() {
        let mut length = character.len_utf8();
        if let Some(after) = rest.strip_prefix(if is_literal { "]]>" } else { "<![CDATA[" }) {
            (rest, is_literal) = (after, !is_literal);
            continue;
        }
        if character == '<' && !is_literal {
            let end = if rest.starts_with("<!--") { "-->" } else { "?>" };
            let (markup, after) = rest.split_at(rest.find(end).map_or(rest.len(), |offset| offset + end.len()));
            breaks += markup.matches('\n').count();
            rest = after;
            continue;
        }
        if let Some(end) = (character == '&' && !is_literal).then(|| rest.find(';')).flatten() {
            (character, length) = (entity(&rest[1..end]), end + 1);
        }
        if character.is_whitespace() || out.ends_with(is_word) != is_word(character) {
            out.extend(std::iter::repeat_n(' ', raw.len() - rest.len() - out.len() - breaks));
        }
        if character == '\n' {
            out.extend(std::iter::repeat_n('\n', std::mem::take(&mut breaks)));
        }
        out.push(character);
        rest = &rest[length..];
    }
    out.extend(std::iter::repeat_n('\n', breaks));
    out.extend(std::iter::repeat_n(' ', raw.len() - out.len()));
    out
}

fn entity(name: &str) -> char {
    let code = match name {
        "lt" => return '<',
        "gt" => return '>',
        "amp" => return '&',
        "apos" => return '\'',
        "quot" => return '"',
        _ => name
            .strip_prefix("#x")
            .map_or_else(|| name.trim_start_matches('#').parse(), |hex| u32::from_str_radix(hex, 16)),
    };
    match code.ok().and_then(char::from_u32) {
        Some('\n' | '\r') => SOFT_BREAK,
        other => other.unwrap_or('?'),
    }
}

fn elements<'a, 'i>(parent: Node<'a, 'i>) -> impl Iterator<Item = (&'i str, Node<'a, 'i>)> {
    parent.children().filter(Node::is_element).map(|child| (child.tag_name().name(), child))
}

struct Reader<'s> {
    source: &'s Source,
    saw_legacy: bool,
    ambiguous: Option<Span>,
}

impl<'s> Reader<'s> {
    fn tag(element: Node) -> Span {
        (element.range().start..content(element).start).into()
    }

    fn error(&self, element: Node, message: impl Into<String>) -> Error {
        self.source.error(Self::tag(element), message)
    }

    fn unsupported(&self, element: Node) -> Error {
        let what = match element.attribute("kind").unwrap_or(element.tag_name().name()) {
            "lsc" => "live sequence charts".into(),
            other => format!("elements of the kind `{other}`"),
        };
        self.error(element, format!("{what} are not supported"))
    }

    /// Reads the text of an element, or gives `None` if it holds only comments.
    fn read<T>(&mut self, element: Node, read: impl FnOnce(&mut Parser<'s>) -> Result<T>) -> Result<Option<T>> {
        if let Some(child) = element.first_element_child() {
            return Err(self.error(child, "expected text, found an element"));
        }
        let mut parser = Parser::new(self.source, content(element).into())?;
        let result = (!parser.cursor.at_end()).then(|| parser.whole(read)).transpose();
        self.saw_legacy |= parser.saw_legacy;
        self.ambiguous = self.ambiguous.or(parser.ambiguous);
        result
    }

    /// Refuses an element unless it is empty.
    fn refuse(&mut self, element: Node) -> Result<()> {
        let error = self.unsupported(element);
        self.read(element, |_| Err::<(), _>(error)).map(drop)
    }

    fn project(&mut self, root: Node) -> Result<(System, Vec<Span>)> {
        if !root.has_tag_name("nta") {
            return Err(self.error(root, "expected `<nta>`, the root of an UPPAAL model"));
        }
        let (mut system, mut queries) = (System::default(), Vec::new());
        for (name, element) in elements(root) {
            match name {
                "declaration" | "instantiation" => drop(self.read(element, |p| p.globals(&mut system.declarations))?),
                "template" => system.declarations.push(super::ast::Declaration::Template(self.template(element)?)),
                "system" => drop(self.read(element, |parser| parser.system(&mut system))?),
                "queries" => {
                    let formulas = element.descendants().filter(|node| node.has_tag_name("formula"));
                    queries.extend(formulas.map(|formula| Span::from(content(formula))));
                }
                "imports" => self.refuse(element)?,
                _ => return Err(self.unsupported(element)),
            }
        }
        if system.processes.is_empty() {
            return Err(self.error(root, "the model has no `system` line"));
        }
        Ok((System { is_legacy: self.saw_legacy, ambiguous: self.ambiguous, ..system }, queries))
    }

    fn template(&mut self, template: Node) -> Result<Template> {
        let (mut name, mut parameters, mut initial) = (None, None, None);
        let (mut declarations, mut locations, mut edges) = (Vec::new(), Vec::new(), Vec::new());
        let mut numbers = FxHashMap::default();
        let mut is_branch_point = Vec::new();
        for (tag, element) in elements(template) {
            let id = element.attribute("id").unwrap_or("");
            match tag {
                "name" => name = self.read(element, Parser::name)?,
                "parameter" => parameters = self.read(element, Parser::parameters)?,
                "declaration" => drop(self.read(element, |parser| parser.globals(&mut declarations))?),
                "location" | "branchpoint" if numbers.insert(id, locations.len()).is_some() => {
                    return Err(self.error(element, format!("two locations have the id `{id}`")));
                }
                "location" | "branchpoint" => {
                    locations.push(self.location(element, id)?);
                    is_branch_point.push(tag == "branchpoint");
                }
                "init" => initial = Some(self.reference(element, &numbers)?),
                "transition" => edges.push(self.edge(element, &numbers)?),
                _ => return Err(self.unsupported(element)),
            }
        }
        let name = name.ok_or_else(|| self.error(template, "this template has no name"))?;
        let initial = initial.ok_or_else(|| self.error(template, "this template has no initial location"))?;
        let parameters = parameters.unwrap_or_default();
        let template = Template { name, parameters, declarations, locations, initial, edges };
        template.without_branch_points(&is_branch_point, self.source)
    }

    fn reference(&self, element: Node, numbers: &FxHashMap<&str, usize>) -> Result<usize> {
        let id = element.attribute("ref").unwrap_or("");
        numbers.get(id).copied().ok_or_else(|| self.error(element, format!("no location has the id `{id}`")))
    }

    /// The kind of a label that has a meaning, or the name of any other element.
    fn kind<'a>(element: Node<'a, '_>) -> Option<&'a str> {
        let kind = element.attribute("kind").unwrap_or(element.tag_name().name());
        Some(kind).filter(|kind| !matches!(*kind, "nail" | "comments" | "comment") && !kind.starts_with("testcode"))
    }

    fn location(&mut self, location: Node, id: &str) -> Result<Location> {
        let name = Name { text: format!("({id})"), span: Self::tag(location) };
        let mut result = Location { name, invariant: None, urgency: Urgency::Normal };
        for (_, element) in elements(location) {
            match Self::kind(element) {
                None => {}
                Some("name") => result.name = self.read(element, Parser::name)?.unwrap_or(result.name),
                Some("invariant") if result.invariant.is_some() => {
                    return Err(self.error(element, "this location has a second invariant"));
                }
                Some("invariant") => result.invariant = self.read(element, Parser::conjunction)?,
                Some("urgent") => result.urgency = result.urgency.max(Urgency::Urgent),
                Some("committed") => result.urgency = Urgency::Committed,
                Some("exponentialrate") => drop(self.read(element, Parser::weight)?),
                Some(_) => return Err(self.unsupported(element)),
            }
        }
        Ok(result)
    }

    fn edge(&mut self, transition: Node, numbers: &FxHashMap<&str, usize>) -> Result<Edge> {
        let (mut edge, mut seen) = (Edge { span: Self::tag(transition), ..Edge::default() }, Vec::new());
        for (_, element) in elements(transition) {
            let Some(kind) = Self::kind(element) else { continue };
            if seen.contains(&kind) {
                return Err(self.error(element, format!("this transition has a second `{kind}`")));
            }
            seen.push(kind);
            match kind {
                "source" => edge.source = self.reference(element, numbers)?,
                "target" => edge.target = self.reference(element, numbers)?,
                "select" | "guard" | "assignment" => drop(self.read(element, |parser| parser.label(kind, &mut edge))?),
                "synchronisation" => drop(self.read(element, |parser| parser.label("sync", &mut edge))?),
                "probability" => drop(self.read(element, Parser::weight)?),
                _ => return Err(self.unsupported(element)),
            }
        }
        match ["source", "target"].into_iter().find(|end| !seen.contains(end)) {
            Some(end) => Err(self.error(transition, format!("this transition has no {end}"))),
            None => Ok(edge),
        }
    }
}

//! Reading place/transition nets in PNML (ISO/IEC 15909-2).

use indexmap::IndexMap;
use roxmltree::{Document, Node, ParsingOptions};
use theta_core::expr::{Sort, Var};
use theta_core::first_order::Names;
use theta_core::syntax::{MAX_NESTING, Source, suggestion};
use theta_core::{Error, Result};

use crate::{Net, Transition};

/// Elements that say how a net looks, or are for another tool.
const DECORATION: [&str; 4] = ["name", "graphics", "toolspecific", "text"];

/// The attributes of the standard, and those in which tools say how a node looks.
const ATTRIBUTES: [&str; 7] = ["id", "ref", "source", "target", "name", "x", "y"];

#[derive(Clone, Copy)]
enum Target<'a> {
    Place(Var),
    Transition(usize),
    Reference(&'a str),
}

struct Reader<'a> {
    source: &'a Source,
    net: Net,
    ids: IndexMap<&'a str, Target<'a>>,
    names: Names,
}

pub(crate) fn parse(source: &Source) -> Result<Net> {
    check_nesting(source)?;
    if let Some(offset) = source.text().find("<!ENTITY") {
        return Err(source.error(offset..offset + 8, "XML entity declarations are not supported"));
    }
    let document =
        Document::parse_with_options(source.text(), ParsingOptions { allow_dtd: true, ..Default::default() })
            .map_err(|cause| source.error_at(cause.pos().row, cause.pos().col, format!("this is not XML: {cause}")))?;
    let mut reader = Reader {
        source,
        net: Net { places: IndexMap::new(), transitions: Vec::new(), clashes: IndexMap::new() },
        ids: IndexMap::new(),
        names: Names::default(),
    };
    reader.names.claim("deadlock");
    let root = document.root_element();
    let &[net] = reader.children(root, &["net"])?.as_slice() else {
        return Err(reader.error(root, "expected <pnml> with one <net>"));
    };
    if let Some(kind) = net
        .attribute("type")
        .filter(|kind| !["ptnet", "pnmlcoremodel"].iter().any(|known| kind.to_lowercase().contains(known)))
    {
        return Err(reader.error(net, format!("nets of type {kind} are not supported, only place/transition nets")));
    }
    let (mut pages, mut arcs) = (std::collections::VecDeque::from([net]), Vec::new());
    while let Some(page) = pages.pop_front() {
        for node in
            reader.children(page, &["page", "place", "transition", "arc", "referencePlace", "referenceTransition"])?
        {
            reader.refuse_other_attributes(node)?;
            match node.tag_name().name() {
                "page" => pages.push_back(node),
                "arc" => arcs.push(node),
                _ => reader.declare(node)?,
            }
        }
    }
    arcs.into_iter().try_for_each(|arc| reader.connect(arc))?;
    Ok(reader.net)
}

/// The XML parser recurses on elements.
fn check_nesting(source: &Source) -> Result<()> {
    let mut depth = 0u32;
    for (offset, _) in source.text().match_indices(['<', '>']) {
        match (source.text().as_bytes().get(offset.wrapping_sub(1)), &source.text().as_bytes()[offset..]) {
            (_, [b'<', b'/', ..]) | (Some(b'/'), [b'>', ..]) => depth = depth.saturating_sub(1),
            (_, [b'<', b'!' | b'?', ..] | [b'>', ..]) => {}
            _ if depth == MAX_NESTING => {
                return Err(source.error(
                    offset..offset + 1,
                    format!("this is nested more than {MAX_NESTING} levels deep, which is the limit"),
                ));
            }
            _ => depth += 1,
        }
    }
    Ok(())
}

impl<'a> Reader<'a> {
    fn error(&self, node: Node, message: impl Into<String>) -> Error {
        self.source.error(node.range(), message)
    }

    /// The child elements that mean something, which must all be of the known kinds.
    fn children(&self, node: Node<'a, 'a>, known: &[&str]) -> Result<Vec<Node<'a, 'a>>> {
        let is_plain_arc = |child: &Node| child.has_tag_name("type") && child.attribute("value") == Some("normal");
        let children = node.children().filter(|child| {
            child.is_element() && !DECORATION.contains(&child.tag_name().name()) && !is_plain_arc(child)
        });
        let check = |child: Node<'a, 'a>| match child.tag_name().name() {
            name if known.contains(&name) => Ok(child),
            name => Err(self.error(child, format!("<{name}> is not supported in <{}>", node.tag_name().name()))),
        };
        children.map(check).collect()
    }

    fn attribute(&self, node: Node<'a, 'a>, name: &str) -> Result<&'a str> {
        node.attribute(name).ok_or_else(|| self.error(node, format!("this needs the attribute `{name}`")))
    }

    /// Some tools write a marking, a capacity or a weight as an attribute.
    fn refuse_other_attributes(&self, node: Node) -> Result<()> {
        let is_known = |name| ATTRIBUTES.contains(&name) || (name == "type" && node.has_tag_name("arc"));
        let Some(other) = node.attributes().find(|each| each.namespace().is_none() && !is_known(each.name())) else {
            return Ok(());
        };
        let message = format!("the attribute `{}` is not supported in <{}>", other.name(), node.tag_name().name());
        Err(self.source.error(other.range(), message))
    }

    /// The number in an element's only label.
    fn number(&self, node: Node<'a, 'a>, label: &str, default: u32) -> Result<u64> {
        let Some(label) = self.children(node, &[label])?.pop() else { return Ok(default.into()) };
        // A comment can split the text into several nodes.
        let parts =
            label.children().find(|child| child.has_tag_name("text")).into_iter().flat_map(|text| text.descendants());
        let text: String = parts.filter(Node::is_text).filter_map(|part| part.text()).collect();
        text.trim()
            .parse::<u32>()
            .map(u64::from)
            .map_err(|_| self.error(label, "expected <text> with a natural number below 2^32"))
    }

    fn declare(&mut self, node: Node<'a, 'a>) -> Result<()> {
        let id = self.attribute(node, "id")?;
        let target = match node.tag_name().name() {
            "place" => {
                let place = Var::new(self.names.claim(id), Sort::Int);
                let natural = Names::default().claim(id);
                if natural != place.name() && natural != "deadlock" {
                    self.net.clashes.insert(natural, id.into());
                }
                self.net.places.insert(place, self.number(node, "initialMarking", 0)?);
                Target::Place(place)
            }
            "transition" => {
                self.children(node, &[])?;
                let position = self.source.position(node.range().into());
                self.net.transitions.push(Transition { name: id.into(), position, weights: IndexMap::new() });
                Target::Transition(self.net.transitions.len() - 1)
            }
            _ => Target::Reference(self.attribute(node, "ref")?),
        };
        self.ids.insert(id, target).map_or(Ok(()), |_| Err(self.error(node, format!("the id `{id}` is used twice"))))
    }

    fn end(&mut self, arc: Node<'a, 'a>, which: &str) -> Result<Target<'a>> {
        let (mut id, mut passed) = (self.attribute(arc, which)?, Vec::new());
        while passed.len() <= self.ids.len() {
            match self.ids.get(id) {
                Some(Target::Reference(other)) => passed.push(std::mem::replace(&mut id, other)),
                Some(&target) => {
                    // A chain of references is followed only once.
                    self.ids.extend(passed.into_iter().map(|reference| (reference, target)));
                    return Ok(target);
                }
                None => return Err(self.error(arc, format!("there is no `{id}`{}", suggestion(id, self.ids.keys())))),
            }
        }
        Err(self.error(arc, format!("the reference `{id}` leads back to itself")))
    }

    fn connect(&mut self, arc: Node<'a, 'a>) -> Result<()> {
        if let Some(kind) = arc.attribute("type").filter(|&kind| kind != "normal") {
            return Err(self.error(arc, format!("{kind} arcs are not supported")));
        }
        let (place, transition, side) = match (self.end(arc, "source")?, self.end(arc, "target")?) {
            (Target::Place(place), Target::Transition(transition)) => (place, transition, 0),
            (Target::Transition(transition), Target::Place(place)) => (place, transition, 1),
            _ => return Err(self.error(arc, "an arc joins a place and a transition")),
        };
        self.net.transitions[transition].weights.entry(place).or_default()[side] +=
            self.number(arc, "inscription", 1)?;
        Ok(())
    }
}

//! An XML file, and its names and code with their places in it.

use roxmltree::{Document, Node};
use theta_core::syntax::{MAX_NESTING, Source};
use theta_core::{Error, Result};

use crate::plc::syntax::ast::{At, Name};
use crate::plc::syntax::fragment::{Anchor, Fragment};

const CDATA_START: &str = "<![CDATA[";
const CDATA_END: &str = "]]>";

pub struct Xml<'s> {
    pub source: &'s Source,
    file: usize,
    document: Document<'s>,
    /// The blanks before the document, which XML forbids and editors add.
    skipped: usize,
}

pub fn elements<'a, 's>(node: Node<'a, 's>) -> impl Iterator<Item = Node<'a, 's>> {
    node.children().filter(Node::is_element)
}

pub fn children<'a, 's>(node: Node<'a, 's>, tag: &'static str) -> impl Iterator<Item = Node<'a, 's>> {
    elements(node).filter(move |child| child.tag_name().name() == tag)
}

pub fn child<'a, 's>(node: Node<'a, 's>, tag: &'static str) -> Option<Node<'a, 's>> {
    children(node, tag).next()
}

/// The elements within the children with a tag, such as the `pou`s of `pous`.
pub fn grandchildren<'a, 's>(node: Node<'a, 's>, tag: &'static str) -> impl Iterator<Item = Node<'a, 's>> {
    children(node, tag).flat_map(elements)
}

/// The elements with a tag that a vendor has added to an element of PLCopen XML.
pub fn additions<'a, 's>(node: Node<'a, 's>, tag: &'static str) -> impl Iterator<Item = Node<'a, 's>> {
    grandchildren(node, "addData").flat_map(move |data| children(data, tag))
}

/// The text directly within an element, which comments can split into several nodes.
pub fn text_of(node: Node) -> String {
    node.children().filter(Node::is_text).filter_map(|part| part.text()).collect()
}

pub fn is_set(node: Node, attribute: &str) -> bool {
    node.attribute(attribute).is_some_and(|value| ["true", "1"].contains(&&*value.trim().to_lowercase()))
}

/// The length of the markup at the start of a text, without the bracket that closes it.
fn markup_length(text: &str) -> usize {
    let mut quote = None;
    let closes_tag = |character: char| {
        match quote {
            Some(open) if open == character => quote = None,
            None if character == '"' || character == '\'' => quote = Some(character),
            _ => {}
        }
        character == '>' && quote.is_none()
    };
    let sections = [(CDATA_START, CDATA_END), ("<!--", "-->"), ("<?", "?>")];
    let end = match sections.iter().find(|(opener, _)| text.starts_with(opener)) {
        Some((_, closer)) => text.find(closer),
        None => text.find(closes_tag),
    };
    end.unwrap_or(text.len())
}

/// The XML parser is recursive, so nesting is measured before it runs.
fn check_depth(source: &Source) -> Result<()> {
    let (text, mut depth, mut next) = (source.text(), 0u32, 0);
    while let Some(start) = text[next..].find('<').map(|offset| next + offset) {
        next = start + markup_length(&text[start..]);
        match &text.as_bytes()[start..next] {
            [_, b'/', ..] => depth = depth.saturating_sub(1),
            [_, b'!' | b'?', ..] | [.., b'/'] => {}
            _ if depth == MAX_NESTING => {
                let message = format!("this is nested more than {MAX_NESTING} levels deep, which is the limit");
                return Err(source.error(start..start + 1, message));
            }
            _ => depth += 1,
        }
    }
    Ok(())
}

impl<'s> Xml<'s> {
    pub fn parse(source: &'s Source, file: usize) -> Result<Self> {
        check_depth(source)?;
        let text = source.text().trim_start();
        let skipped = source.text().len() - text.len();
        let document = Document::parse(text).map_err(|cause| {
            let mut lines = text.split_inclusive('\n');
            let before: usize = lines.by_ref().take(cause.pos().row as usize - 1).map(str::len).sum();
            let characters = lines.next().unwrap_or("").chars().take(cause.pos().col as usize - 1);
            let offset = skipped + before + characters.map(char::len_utf8).sum::<usize>();
            source.error(offset..offset + 1, format!("this is not well-formed XML: {cause}"))
        })?;
        Ok(Xml { source, file, document, skipped })
    }

    pub fn root(&self) -> Node<'_, 's> {
        self.document.root_element()
    }

    /// The place of an element's tag.
    pub fn at(&self, node: Node) -> At {
        let start = self.skipped + node.range().start;
        At { file: self.file, span: (start..start + 1 + node.tag_name().name().len()).into() }
    }

    pub fn error(&self, node: Node, message: impl Into<String>) -> Error {
        self.source.error(self.at(node).span, message)
    }

    pub fn unsupported(&self, node: Node) -> Error {
        self.error(node, format!("the element `{}` is not supported here", node.tag_name().name()))
    }

    pub fn child<'a>(&self, node: Node<'a, 's>, tag: &'static str) -> Result<Node<'a, 's>> {
        child(node, tag).ok_or_else(|| self.error(node, format!("this element has no `{tag}`")))
    }

    pub fn attribute<'a>(&self, node: Node<'a, '_>, name: &str) -> Result<&'a str> {
        node.attribute(name).ok_or_else(|| self.error(node, format!("this element has no attribute `{name}`")))
    }

    /// The value of an attribute as a name.
    pub fn name(&self, node: Node, attribute: &str) -> Result<Name> {
        let text = self.attribute(node, attribute)?.trim();
        let range = node.attribute_node(attribute).map_or(node.range(), |each| each.range_value());
        let span = (self.skipped + range.start..self.skipped + range.end).into();
        Ok(Name::new(text, At { file: self.file, span }))
    }

    /// The value of an attribute as code.
    pub fn value(&self, node: Node, attribute: &str) -> Result<Fragment> {
        let start = self.name(node, attribute)?.at.span.range().start;
        let mut decoder = Decoder::default();
        decoder.add(self.attribute(node, attribute)?, self.source.text(), start);
        Ok(Fragment::decoded(&decoder.text, decoder.anchors, self.source, self.file))
    }

    /// The text of an element that holds code in double quotes.
    pub fn quoted_code(&self, node: Node) -> Fragment {
        let mut decoder = Decoder::default();
        let text = text_of(node);
        let start =
            node.children().find(Node::is_text).unwrap_or(node).range().start + usize::from(text.starts_with('"'));
        let inside = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(&text);
        decoder.add(inside, self.source.text(), self.skipped + start);
        Fragment::decoded(&decoder.text, decoder.anchors, self.source, self.file)
    }

    /// The text within an element as code. It may be wrapped in XHTML.
    pub fn code(&self, node: Node) -> Fragment {
        let mut decoder = Decoder::default();
        decoder.anchor(self.skipped + node.range().start);
        let is_addition = |part: &Node| ["addData", "documentation"].contains(&part.tag_name().name());
        let parts = node.children().filter(|part| !is_addition(part)).flat_map(|part| part.descendants());
        for part in parts {
            if part.is_text() {
                decoder.add(part.text().unwrap_or(""), self.source.text(), self.skipped + part.range().start);
            } else if ["br", "p", "div"].contains(&part.tag_name().name()) {
                decoder.text.push('\n');
            }
        }
        Fragment::decoded(&decoder.text, decoder.anchors, self.source, self.file)
    }
}

/// Collects text that the XML parser has decoded, and finds each of its characters in the file.
#[derive(Default)]
struct Decoder {
    text: String,
    anchors: Vec<Anchor>,
}

impl Decoder {
    fn anchor(&mut self, original: usize) {
        self.anchors.push(Anchor { decoded: self.text.len() as u32, original: original as u32 });
    }

    fn add(&mut self, decoded: &str, file: &str, mut offset: usize) {
        let mut is_literal = file.get(..offset).is_some_and(|before| before.ends_with(CDATA_START));
        let rest = |offset: usize| file.get(offset..).unwrap_or("");
        self.anchor(offset);
        for character in decoded.chars() {
            while let Some(mark) =
                Some(if is_literal { CDATA_END } else { CDATA_START }).filter(|mark| rest(offset).starts_with(mark))
            {
                (offset, is_literal) = (offset + mark.len(), !is_literal);
                self.anchor(offset);
            }
            // An escaped carriage return would be joined with the line feed after it, and shift what follows.
            self.text.push(if character == '\r' { ' ' } else { character });
            if !is_literal && rest(offset).starts_with('&') {
                offset += rest(offset).find(';').map_or(1, |end| end + 1);
                self.anchor(offset);
            } else {
                offset += character.len_utf8();
            }
        }
    }
}

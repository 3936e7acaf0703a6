//! Watching the loop work, one iteration at a time.

use serde::{Deserialize, Serialize};
use serde_json::Deserializer;

use crate::evidence::{Graph, json_error};
use crate::syntax::Source;
use crate::{Result, Setting};

const FORMAT: &str = "theta-recording";
const VERSION: u32 = 1;

/// `--record`.
pub const RECORD: Setting =
    Setting::output("record", "Write every iteration: as DOT if the file ends in .dot, else as JSON");

/// What happened in one iteration. Nodes are named by their index in `art`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Iteration {
    /// The tree as the abstractor left it.
    pub art: Graph,
    /// The abstract counterexamples that were examined, each from the root. The last iteration of a proof has none.
    pub paths: Vec<Vec<usize>>,
    /// The refutations: what is to be tracked at which node.
    pub lemmas: Vec<(usize, String)>,
    /// The predicates and variables that are tracked afterwards, anywhere.
    pub precision: Vec<String>,
    /// The nodes that were pruned afterwards.
    pub pruned: Vec<usize>,
}

/// Is shown each iteration of an [`Analysis`](super::Analysis) when it is over.
///
/// ```
/// use theta_core::cegar::{Iteration, Observer};
///
/// struct Sizes(Vec<usize>);
///
/// impl Observer for Sizes {
///     fn iteration(&mut self, iteration: Iteration) {
///         self.0.push(iteration.art.nodes.len());
///     }
/// }
/// ```
pub trait Observer {
    /// Called once for each iteration that the statistics count, also if the run ends without an answer.
    fn iteration(&mut self, iteration: Iteration);
}

/// An observer that keeps every iteration. It is what `--record` writes.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Recording {
    /// The iterations so far.
    pub iterations: Vec<Iteration>,
}

impl Observer for Recording {
    fn iteration(&mut self, iteration: Iteration) {
        self.iterations.push(iteration);
    }
}

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

impl Recording {
    /// Whether a file starts as a recording does.
    pub fn is_in(source: &Source) -> bool {
        matches!(Deserializer::from_str(source.text()).into_iter().next(), Some(Ok(Header { format, .. })) if format == FORMAT)
    }

    /// Reads a file, which has one recording for each property.
    pub fn parse(source: &Source) -> Result<Vec<Self>> {
        let malformed = |cause: serde_json::Error| json_error(source, "a recorded run", &cause);
        let mut headers = Deserializer::from_str(source.text()).into_iter();
        while let (start, Some(header)) = (headers.byte_offset(), headers.next()) {
            let Header { format, version } = header.map_err(malformed)?;
            if format != FORMAT || version != VERSION {
                let message = format!("this is {format} {version}, and only {FORMAT} {VERSION} can be read");
                return Err(source.error(start..start, message));
            }
        }
        Deserializer::from_str(source.text()).into_iter().map(|recording| recording.map_err(malformed)).collect()
    }

    /// The recording as one line of versioned JSON.
    pub fn to_json(&self) -> String {
        let iterations = serde_json::to_string(&self.iterations).unwrap_or_default();
        format!("{{\"format\":\"{FORMAT}\",\"version\":{VERSION},\"iterations\":{iterations}}}\n")
    }

    /// One graph for each iteration, with its paths, lemmas and pruned nodes marked, and the precision in a box.
    pub fn to_dot(&self) -> String {
        let draw = |(number, iteration): (usize, &Iteration)| {
            let mut graph = iteration.art.clone();
            let mut mark = |node: usize, name: &str, value: crate::evidence::Attribute| {
                graph.nodes[node] = std::mem::take(&mut graph.nodes[node]).with(name, value);
            };
            iteration.paths.iter().flatten().for_each(|&node| mark(node, "target", true.into()));
            for (index, (node, lemma)) in iteration.lemmas.iter().enumerate() {
                mark(*node, &format!("lemma {index}"), format!("lemma: {lemma}").into());
            }
            iteration.pruned.iter().for_each(|&node| mark(node, "pruned", true.into()));
            graph.kind = format!("iteration {}", number + 1);
            let caption = format!("{}, precision afterwards:\n{}", graph.kind, iteration.precision.join("\n"));
            graph.add_node(crate::evidence::Labels::default().with("precision", caption));
            graph.to_dot()
        };
        self.iterations.iter().enumerate().map(draw).collect()
    }
}

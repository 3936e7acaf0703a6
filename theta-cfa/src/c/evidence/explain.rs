//! What people read beside a verdict: loop invariants, and the assumptions that mattered.

use indexmap::IndexSet;
use theta_core::automaton::{Certificate, Trace};
use theta_core::evidence::{Graph, Labels};
use theta_core::expr::Expr;

use super::formula::loop_invariants;
use super::short_name;
use crate::c::input::Text;
use crate::c::lower::Note;
use crate::c::tree::Function;
use crate::c::{Question, operators};

/// The loop invariants that C can express: one a line, and as a graph with a node for each.
pub(crate) fn explain_invariants(question: &Question, text: &Text, certificate: &Certificate) -> (String, Graph) {
    let (mut lines, mut graph) = (String::new(), Graph::new("invariant"));
    graph.add_node(Labels::default().with("initial", true).with("location", question.specification.entry.as_str()));
    for (head, invariant) in loop_invariants(question, certificate) {
        let at = text.position(head.span);
        let place = format!("{}:{}", short_name(&at.file), at.line);
        lines += &format!("{place}  loop invariant: {invariant}\n");
        let node = graph.add_node(Labels::default().with("location", place).with("invariant", invariant));
        let edge = Labels::default().with("action", "loop").with("file", &*at.file);
        graph.add_edge(0, node, edge.with("line", at.line).with("column", at.column));
    }
    (lines, graph)
}

/// What an answer rests on besides the C standard: what its trace passes, or without one, what the program holds.
pub(crate) fn assumptions(question: &Question, trace: Option<&Trace>) -> Vec<String> {
    let notes = &question.lowered.notes;
    let mut relevant: IndexSet<Note> = IndexSet::new();
    let mut wrapped = None;
    if let Some(trace) = trace {
        let mut state = trace.initial().clone();
        for step in trace.steps() {
            for note in notes.get(&step.edge).into_iter().flatten() {
                match *note {
                    Note::Wraps(operator, left, right) if wrapped.is_none() => {
                        let overflows = operators::overflows(operator, left, right).evaluate(&state).is_true();
                        wrapped = question.lowered.automaton[step.edge].position.as_ref().filter(|_| overflows);
                    }
                    Note::Layout(differs) if !differs.evaluate(&state).is_true() => {}
                    Note::Layout(_) => drop(relevant.insert(Note::Layout(Expr::bool(true)))),
                    Note::Wraps(..) | Note::Division => {}
                    note => drop(relevant.insert(note)),
                }
            }
            state.extend(step.writes.iter().cloned());
        }
    } else {
        relevant.extend(
            notes
                .values()
                .flatten()
                .filter(|note| !matches!(note, Note::Wraps(..) | Note::Indeterminate | Note::Layout(_))),
        );
    }
    let (mut bodiless, mut library, mut sentences) = (IndexSet::new(), IndexSet::new(), Vec::new());
    for note in relevant {
        sentences.push(String::from(match note {
            Note::Input(function) | Note::Bodiless(function) => {
                let Function { name, is_from_c_library, .. } = &question.program.functions[function.0];
                let names = if *is_from_c_library && question.program.rules.is_open { &mut library } else { &mut bodiless };
                names.extend((!name.starts_with("__VERIFIER_")).then(|| format!("`{name}`")));
                continue;
            }
            Note::Wraps(..) | Note::Fails(_) | Note::Ghost | Note::Globals | Note::Library | Note::Shows(_) => continue,
            Note::Does(_) | Note::Doubt(_) | Note::Summary | Note::Overflows(_) => continue,
            Note::OutsidePointer if question.program.rules.is_open => {
                "without the check `extent`, a block that outside code gives is taken to be large enough"
            }
            Note::Indeterminate => "the run uses a value that the program does not set",
            Note::Layout(_) => "the run compares addresses, and depends on where objects are placed",
            Note::Division => "a run ends at a division by zero",
            Note::Shift => "a shift count is taken modulo the width of its type",
            Note::FloatConversion => "a float that does not fit the integer type it is converted to gives 0",
            Note::Access => "every access through a pointer or an index is assumed to stay inside a live object",
            Note::OutsidePointer => "a pointer from outside the program is assumed not to point at its variables, nor at a function that writes them",
            Note::Allocation => "allocation is assumed to succeed",
        }));
    }
    sentences.extend(wrapped.map(|at| format!("signed arithmetic overflows at line {}, and wraps around", at.line)));
    if !library.is_empty() {
        let names = Vec::from_iter(library).join(", ");
        sentences.push(format!("a function of the C library may give and store whatever its contract allows: {names}"));
    }
    if !bodiless.is_empty() {
        let names = bodiless.into_iter().collect::<Vec<_>>().join(", ");
        let writes = if question.program.rules.is_open {
            "may write what it can reach, and free it if its name or an attribute says so"
        } else {
            "writes only through its arguments"
        };
        sentences.push(format!("a function without a body returns anything, and {writes}: {names}"));
    }
    sentences
}

//! Draws a network for Graphviz, one cluster a process.

use std::fmt::Write;

use theta_core::syntax::dot_string;

use super::{Network, Urgency};

impl Network {
    pub fn to_dot(&self) -> String {
        let mut dot = String::from("digraph network {\n");
        for (p, process) in self.processes.iter().enumerate() {
            let _ = writeln!(dot, "  subgraph cluster_{p} {{\n    label={};", dot_string(&process.name));
            for (l, location) in process.locations.iter().enumerate() {
                let urgency = match location.urgency {
                    Urgency::Normal => "",
                    Urgency::Urgent => " (urgent)",
                    Urgency::Committed => " (committed)",
                };
                let label = dot_string(format!("{}{urgency}\n{}", location.name, location.invariant_text).trim_end());
                let rings = if process.initial.contains(&(l as u32)) { 2 } else { 1 };
                let _ = writeln!(dot, "    p{p}_{l} [label={label}, peripheries={rings}];");
                for edge in location.edges.iter().map(|&edge| &self.edges[edge as usize]) {
                    let _ = writeln!(dot, "    p{p}_{l} -> p{p}_{} [label={}];", edge.target, dot_string(&edge.text));
                }
            }
            dot += "  }\n";
        }
        dot + "}\n"
    }
}

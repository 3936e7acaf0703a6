//! Which functions are recursive, and how often each can run.

use super::points_to::Site;
use crate::c::tree::{FunctionId, Program};

/// The facts about a program's call graph.
pub(crate) struct Calls {
    /// For each recursive function, one function of its strongly connected component.
    cycles: Vec<Option<FunctionId>>,
    /// A bound on the calls of each function in one run, saturating.
    runs: Vec<u32>,
}

impl Calls {
    /// Finds the components by Kosaraju's algorithm, which yields callers before their callees.
    pub(super) fn new(program: &Program, edges: &[(Site, FunctionId)]) -> Self {
        let count = program.functions.len();
        let (mut callees, mut callers) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for &(site, callee) in edges {
            callees[site.function.0].push(callee.0);
            callers[callee.0].push(site);
        }
        let (mut seen, mut finished, mut path) = (vec![false; count], Vec::new(), vec![program.start.0]);
        while let Some(&function) = path.last() {
            seen[function] = true;
            match callees[function].pop() {
                Some(callee) => path.extend((!seen[callee]).then_some(callee)),
                None => finished.extend(path.pop()),
            }
        }
        let mut calls = Calls { cycles: vec![None; count], runs: vec![0; count] };
        for &root in finished.iter().rev() {
            let mut members = vec![root];
            if !std::mem::take(&mut seen[root]) {
                continue;
            }
            let mut next = 0;
            while let Some(&member) = members.get(next) {
                members.extend(
                    callers[member].iter().map(|site| site.function.0).filter(|&f| std::mem::take(&mut seen[f])),
                );
                next += 1;
            }
            let is_recursive = members.len() > 1 || callers[root].iter().any(|site| site.function.0 == root);
            let runs = callers[root].iter().map(|site| calls.runs(*site)).fold(0, u32::saturating_add).max(1);
            for member in members {
                calls.cycles[member] = is_recursive.then_some(FunctionId(root));
                calls.runs[member] = if is_recursive { u32::MAX } else { runs };
            }
        }
        calls
    }

    /// A function that stands for all that are mutually recursive with this one, if it is recursive.
    pub fn cycle(&self, function: FunctionId) -> Option<FunctionId> {
        self.cycles[function.0]
    }

    pub(super) fn runs(&self, site: Site) -> u32 {
        if site.repeats { u32::MAX } else { self.runs[site.function.0] }
    }
}

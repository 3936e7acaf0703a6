//! Strongly connected components by Tarjan's algorithm, with no recursion.

use theta_core::Result;

use crate::chain::State;

const UNSEEN: u32 = 0;
const DONE: u32 = u32::MAX;

/// Visits each SCC that the roots reach, after all those that it leads to. Its states come in the order of discovery.
pub(crate) fn for_each_scc<I: Iterator<Item = State>>(
    size: usize,
    roots: impl IntoIterator<Item = State>,
    successors: impl Fn(State) -> I,
    mut visit: impl FnMut(&[State]) -> Result<()>,
) -> Result<()> {
    // A state on the stack is marked with its place there, from 1.
    let mut marks = vec![UNSEEN; size];
    let mut stack: Vec<State> = Vec::new();
    let mut calls: Vec<(u32, u32, I)> = Vec::new();
    for root in roots {
        let mut entering = Some(root).filter(|&root| marks[root as usize] == UNSEEN);
        loop {
            if let Some(state) = entering.take() {
                stack.push(state);
                marks[state as usize] = stack.len() as u32;
                calls.push((stack.len() as u32, stack.len() as u32, successors(state)));
            }
            let Some((place, lowest, rest)) = calls.last_mut() else { break };
            entering = rest.find(|&next| {
                let mark = marks[next as usize];
                if mark != UNSEEN {
                    *lowest = mark.min(*lowest);
                }
                mark == UNSEEN
            });
            if entering.is_some() {
                continue;
            }
            let (place, lowest) = (*place, *lowest);
            calls.pop();
            if lowest == place {
                let members = &stack[place as usize - 1..];
                visit(members)?;
                members.iter().for_each(|&member| marks[member as usize] = DONE);
                stack.truncate(place as usize - 1);
            } else if let Some((_, outer, _)) = calls.last_mut() {
                *outer = lowest.min(*outer);
            }
        }
    }
    Ok(())
}

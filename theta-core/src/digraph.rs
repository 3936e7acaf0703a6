//! Depth-first searches of any graph that is given by its successor function. None recurses.

use std::convert::Infallible;

const UNSEEN: u32 = 0;
const DONE: u32 = u32::MAX;

/// Visits each SCC that the roots reach, after all those that it leads to, by Tarjan's algorithm. Its nodes come in the
/// order of discovery.
pub fn for_each_scc<I: Iterator<Item = u32>, E>(
    size: usize,
    roots: impl IntoIterator<Item = u32>,
    successors: impl Fn(u32) -> I,
    mut visit: impl FnMut(&[u32]) -> Result<(), E>,
) -> Result<(), E> {
    // A node on the stack is marked with its place there, from 1.
    let mut marks = vec![UNSEEN; size];
    let mut stack: Vec<u32> = Vec::new();
    let mut calls: Vec<(u32, u32, I)> = Vec::new();
    for root in roots {
        let mut entering = Some(root).filter(|&root| marks[root as usize] == UNSEEN);
        loop {
            if let Some(node) = entering.take() {
                stack.push(node);
                marks[node as usize] = stack.len() as u32;
                calls.push((stack.len() as u32, stack.len() as u32, successors(node)));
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

/// How many SCCs there are, and the number of each node's. No edge leads to a higher number.
pub fn number_sccs<I: Iterator<Item = u32>>(size: usize, successors: impl Fn(u32) -> I) -> (usize, Vec<u32>) {
    let (mut count, mut numbers) = (0, vec![0; size]);
    let Ok(()) = for_each_scc::<_, Infallible>(size, 0..size as u32, successors, |members| {
        members.iter().for_each(|&member| numbers[member as usize] = count);
        count += 1;
        Ok(())
    });
    (count as usize, numbers)
}

/// The nodes that `root` reaches, each after those that were first reached from it. The search takes a node only when
/// `enter` says yes, which it must not do twice.
pub fn postorder<N: Copy, I: Iterator<Item = N>>(
    root: N,
    successors: impl Fn(N) -> I,
    mut enter: impl FnMut(N) -> bool,
) -> Vec<N> {
    let (mut order, mut stack) = (Vec::new(), Vec::from_iter(enter(root).then(|| (root, successors(root)))));
    while let Some((node, rest)) = stack.last_mut() {
        match rest.find(|&next| enter(next)) {
            Some(next) => stack.push((next, successors(next))),
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_nodes_share_a_component_just_if_each_reaches_the_other() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let edges: [[bool; 7]; 7] = std::array::from_fn(|_| std::array::from_fn(|_| random.u8(..5) == 0));
            let mut reaches = edges;
            for (via, from, to) in (0..343).map(|index| (index / 49, index / 7 % 7, index % 7)) {
                reaches[from][to] |= from == to || (reaches[from][via] && reaches[via][to]);
            }
            let (_, numbers) = number_sccs(7, |from| (0..7).filter(move |&to| edges[from as usize][to as usize]));
            for (from, to) in (0..49).map(|index| (index / 7, index % 7)) {
                assert_eq!(numbers[from] == numbers[to], reaches[from][to] && reaches[to][from]);
                assert!(!reaches[from][to] || numbers[to] <= numbers[from]);
            }
        }
    }
}

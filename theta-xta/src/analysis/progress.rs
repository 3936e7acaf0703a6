//! How far the processes have got, for the waiting order of Herbreteau and Tran, "Improving search order for
//! reachability testing in timed automata" (FORMATS 2015).
//!
//! Where two paths lead to one location, the longer often brings the larger zone. Taking the states that have got
//! least far first lets both arrive before either is expanded.

use crate::network::{Network, Process};

/// For each process, the place of each location in a topological order of its edges, leaving out those that go back.
pub(super) fn ranks(network: &Network) -> Vec<Vec<u32>> {
    network.processes.iter().map(|process| order(network, process)).collect()
}

fn order(network: &Network, process: &Process) -> Vec<u32> {
    let count = process.locations.len();
    let (mut ranks, mut is_seen, mut next) = (vec![0; count], vec![false; count], count as u32);
    for &initial in &process.initial {
        let mut stack = vec![(initial as usize, 0)];
        if std::mem::replace(&mut is_seen[initial as usize], true) {
            continue;
        }
        while let Some((location, tried)) = stack.pop() {
            let Some(&edge) = process.locations[location].edges.get(tried) else {
                next -= 1;
                ranks[location] = next;
                continue;
            };
            stack.push((location, tried + 1));
            let target = network.edges[edge as usize].target as usize;
            stack.extend((!std::mem::replace(&mut is_seen[target], true)).then_some((target, 0)));
        }
    }
    ranks
}

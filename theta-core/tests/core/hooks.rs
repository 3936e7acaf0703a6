//! A strategy from outside the crate that never prunes: it strengthens labels through the abstractor's hooks.
//!
//! The model is a counter modulo 12 that steps by 2 or, from an odd value only, to the target. A node has the exact
//! value and a label, the set of values that it stands for, which starts as all of them.

use theta_core::Result;
use theta_core::art::{
    Abstractor, Art, ArtOf, BreadthFirst, Interpreter, NodeId, Outcome, Refinement, Status, Strategy, cegar,
};

const ALL: u16 = (1 << 12) - 1;
const EVEN: u16 = 0b0101_0101_0101;

struct State {
    value: Option<u16>,
    label: u16,
}

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Step,
    Fail,
}

#[derive(Default)]
struct Counter(Vec<NodeId>);

impl Interpreter for Counter {
    type State = State;
    type Action = Action;
    type Precision = u16;

    fn initial(&mut self, start: &u16, out: &mut Vec<State>) -> Result<()> {
        out.push(State { value: Some(*start), label: ALL });
        Ok(())
    }

    fn actions(&mut self, _: &State, out: &mut Vec<Action>) -> Result<()> {
        out.extend([Action::Step, Action::Fail]);
        Ok(())
    }

    fn successors(&mut self, state: &State, action: Action, _: &u16, out: &mut Vec<State>) -> Result<()> {
        match (action, state.value.unwrap()) {
            (Action::Step, value) => out.push(State { value: Some((value + 2) % 12), label: ALL }),
            (Action::Fail, value) => out.extend((value % 2 == 1).then_some(State { value: None, label: ALL })),
        }
        Ok(())
    }

    fn is_target(&mut self, state: &State) -> bool {
        state.value.is_none()
    }

    fn is_leq(&mut self, state: &State, other: &State) -> Result<bool> {
        Ok(other.label >> state.value.unwrap() & 1 == 1)
    }

    fn remember(&mut self, node: NodeId, _: &State) {
        self.0.push(node);
    }

    fn candidates(&mut self, _: &State, out: &mut Vec<NodeId>) {
        out.extend(&self.0);
    }

    fn forget_all(&mut self) {
        self.0.clear();
    }
}

struct Strengthen;

fn strengthen(art: &mut ArtOf<Counter>, node: NodeId, label: u16) {
    if art.state(node).label & !label != 0 {
        art.state_mut(node).label &= label;
        art.uncover_where(node, |_, _| true);
        if let Some((parent, _)) = art.parent(node) {
            strengthen(art, parent, (label >> 2 | label << 10) & ALL);
        }
    }
}

impl Strategy<Counter> for Strengthen {
    type Counterexample = usize;

    fn refine(
        &mut self,
        _: &mut Counter,
        art: &mut ArtOf<Counter>,
        targets: &[NodeId],
        _: &mut u16,
    ) -> Result<Refinement<usize>> {
        Ok(Refinement::Feasible(art.path(targets[0]).len()))
    }

    fn on_disabled(&mut self, _: &mut Counter, art: &mut ArtOf<Counter>, node: NodeId, _: Action) -> Result<()> {
        strengthen(art, node, EVEN);
        Ok(())
    }

    fn on_covered(&mut self, _: &mut Counter, art: &mut ArtOf<Counter>, node: NodeId, coverer: NodeId) -> Result<()> {
        strengthen(art, node, art.state(coverer).label);
        Ok(())
    }
}

fn check(mut start: u16) -> (Outcome<usize>, ArtOf<Counter>) {
    let (mut abstractor, mut art) = (Abstractor::new(Counter::default(), BreadthFirst::default()), Art::default());
    (cegar(&mut abstractor, &mut Strengthen, &mut art, &mut start, &crate::run("")).unwrap(), art)
}

#[test]
fn strengthened_labels_prove_the_counter_even_with_one_expanded_node() {
    let (outcome, art) = check(0);
    let nodes: Vec<_> = art.nodes().map(|node| (art.status(node), art.state(node).label)).collect();
    assert!(matches!(outcome, Outcome::Safe));
    assert_eq!(nodes, [(Status::Expanded, EVEN), (Status::Covered(art.nodes().next().unwrap()), EVEN)]);
    assert!(matches!(check(3).0, Outcome::Unsafe(2)));
}

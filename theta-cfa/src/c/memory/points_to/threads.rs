//! How pointers pass into threads and out of them.

use super::{Analysis, Node, Site, Use};
use crate::c::tree::{Expression, FunctionId, Kind};

impl Analysis<'_> {
    pub(super) fn thread_operation(&mut self, expression: &Expression) -> Node {
        if let Kind::Spawn { handle, routine, argument } = &expression.kind {
            let number = self.handle();
            self.place(handle, Some(number));
            let (routine, argument) = (self.value(routine), self.value(argument));
            self.watched.push((expression.id, routine));
            self.add_use(routine, Use::Spawn(expression.id, self.site(expression.span), argument));
            return self.fresh();
        }
        let operands: Vec<Node> = expression.kind.operands().into_iter().map(|operand| self.value(operand)).collect();
        match expression.kind {
            Kind::OwnThread => return self.handle(),
            Kind::ExitThread(_) => self.flow(operands[0], self.joined),
            Kind::Join(_) => return self.joined,
            _ => {}
        }
        self.fresh()
    }

    fn handle(&mut self) -> Node {
        let node = self.fresh();
        self.numbers.handles.push(node);
        node
    }

    /// Before the threads have copies of their own, they all run the original.
    pub(super) fn start_thread(&mut self, id: u32, site: Site, routine: FunctionId, argument: Node) {
        if self.findings.spawns.insert((id, routine), site).is_some() {
            return;
        }
        let threads = self.program.pools.get(&(id, routine)).map_or(&[0][..], |pool| &pool.threads);
        for copy in threads.iter().map(|&thread| self.program.copy_of(routine, thread)) {
            self.reached.insert(copy);
            let parameter = self.program.functions[copy.0].body.iter().flat_map(|body| body.parameters.first());
            parameter.for_each(|parameter| self.flow(argument, parameter.0));
            self.flow(self.program.variables.len() + copy.0, self.joined);
        }
    }
}

//! From expressions to terms: names, conditions, and what can go wrong in them.

use theta_core::expr::{Evaluator, Expr, Sort, Value, Var};
use theta_core::solver::for_terms;
use theta_core::syntax::suggestion;
use theta_core::{Error, Result, Run};

use super::ast::{Kind, Moment, Node};
use super::hierarchy::{Assignment, Design, Entry, Scope, Variable};
use super::operators::{apply, constant};
use super::term::{OldBooleans, Term};
use theta_engines::model::machine::primed;

/// The longest chain of operators, definitions and parameters.
const MAX_DEPTH: usize = 20_000;

/// The most arms of a `case` that become one chain. Each link of a chain costs a term for each symbol below it.
const MAX_CHAIN: usize = 32;

impl<'s> Design<'s> {
    fn deeper<T>(&mut self, at: &Node, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.evaluation.depth == MAX_DEPTH {
            return Err(
                at.error(format!("this is circular, or goes through more than {MAX_DEPTH} steps of definition"))
            );
        }
        self.evaluation.depth += 1;
        let result = work(self);
        self.evaluation.depth -= 1;
        result
    }

    /// The place in `names` that a path refers to, through any parameters.
    pub fn resolve(&mut self, node: &'s Node<'s>, scope: Scope) -> Result<Option<usize>> {
        match self.spell(node, scope)?.and_then(|name| self.names.get_full(&name)) {
            Some((_, _, entry)) if matches!(node.kind, Kind::Name(name) if self.constants.contains(name)) => {
                match entry {
                    Entry::Running(_) if self.selector().is_none() => Ok(None),
                    // An instance has no value, so it cannot be mistaken for a constant.
                    Entry::Instance(_) => Ok(None),
                    _ => {
                        Err(node
                            .error(format!("`{}` is ambiguous: it is also a constant of an enumeration", node.text())))
                    }
                }
            }
            Some((place, _, &Entry::Parameter(argument, outer))) => {
                Ok(self.deeper(node, |design| design.resolve(argument, outer))?.or(Some(place)))
            }
            found => Ok(found.map(|(place, ..)| place)),
        }
    }

    /// The full name for a path with constant indices. Not every prefix of a name need be declared.
    fn spell(&mut self, node: &'s Node<'s>, scope: Scope) -> Result<Option<String>> {
        let (base, selector) = match &node.kind {
            Kind::Name(name) => return Ok(Some(format!("{}{name}", self.instances[scope].prefix))),
            Kind::Field(base, name) => (&**base, format!(".{name}")),
            Kind::Apply("[]", parts) => {
                let key = (std::ptr::from_ref(node), scope);
                if !self.evaluation.indices.contains_key(&key) {
                    let (index, faults) = self.apart(|design| design.term(&parts[1], scope))?;
                    let index = constant(&index, &self.evaluation.old_booleans).ok().filter(|_| faults.is_false());
                    self.evaluation.indices.insert(key, index);
                }
                let Some(index) = self.evaluation.indices[&key] else { return Ok(None) };
                (&parts[0], format!("[{index}]"))
            }
            _ => return Ok(None),
        };
        let Some(base) = self.spell(base, scope)? else { return Ok(None) };
        let base = match self.names.get_full(&base) {
            Some((_, _, &Entry::Parameter(argument, outer))) => {
                match self.deeper(node, |design| design.resolve(argument, outer))? {
                    Some(place) => self.full_name(place),
                    None => &base,
                }
            }
            Some((place, ..)) => self.full_name(place),
            None => &base,
        };
        Ok(Some(format!("{base}{selector}").trim_start_matches('.').into()))
    }

    pub fn undeclared(&self, node: &Node, scope: Scope) -> Error {
        let visible = self.names.keys().filter_map(|name| name.strip_prefix(&self.instances[scope].prefix));
        let hint = match node.text() {
            name if name.contains('-') => "; a subtraction needs spaces around its `-`".into(),
            name => suggestion(&name, visible),
        };
        node.error(format!("`{}` is not declared{hint}", node.text()))
    }

    pub fn fault(&mut self, when: Expr, at: &'s Node<'s>, cause: impl Into<String>) {
        if !when.is_false() {
            let marker = Var::new(format!("#fault{}", self.evaluation.causes.len()), Sort::Bool);
            self.evaluation.causes.push((marker, at, cause.into()));
            self.evaluation.faults.push(when.and(marker.expr()));
        }
    }

    /// The result of some work with its faults, which are not recorded.
    fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Expr)> {
        let before = self.evaluation.faults.len();
        let result = work(self)?;
        Ok((result, Expr::any(self.evaluation.faults.drain(before..))))
    }

    fn record(&mut self, faults: Expr) {
        self.evaluation.faults.extend((!faults.is_false()).then_some(faults));
    }

    /// Refuses the model if any state makes something undefined, reachable or not.
    pub fn check_faults(&mut self, run: &Run) -> Result<()> {
        let any = Expr::any(self.evaluation.faults.drain(..));
        if any.is_false() {
            return Ok(());
        }
        let mut solver =
            for_terms(&Run::new(run.registry.clone(), Default::default()).with_budget(run.budget.clone()), [any])?;
        if !solver.check(&[any])? {
            return Ok(());
        }
        let values = solver.model(&any.vars())?;
        let occurs = |marker: Var| {
            let value = |var: Var| {
                if var.name().starts_with("#fault") {
                    Some(Value::Bool(var == marker))
                } else {
                    values.get(&var).cloned()
                }
            };
            values.get(&marker).is_some_and(Value::is_true) && Evaluator::new(value).holds(any)
        };
        let found = self.evaluation.causes.iter().find(|(marker, ..)| occurs(*marker));
        Err(found.map_or(Error::internal("a fault has no cause"), |(_, at, cause)| at.error(cause)))
    }

    pub fn constant(&mut self, node: &'s Node<'s>, scope: Scope) -> Result<i64> {
        constant(&self.term(node, scope)?, &self.evaluation.old_booleans).map_err(|cause| node.error(cause))
    }

    pub fn truth(&mut self, node: &'s Node<'s>, scope: Scope) -> Result<Expr> {
        let term = self.term(node, scope)?;
        self.as_truth(&term, node)
    }

    fn as_truth(&mut self, term: &Term, at: &'s Node<'s>) -> Result<Expr> {
        let (truth, fits) = term.truth(&self.evaluation.old_booleans).map_err(|cause| at.error(cause))?;
        self.fault(!fits, at, "expected a Boolean, and this integer can be neither 0 nor 1");
        Ok(truth)
    }

    pub fn term(&mut self, node: &'s Node<'s>, scope: Scope) -> Result<Term<'s>> {
        self.deeper(node, |design| match (&node.kind, design.resolve(node, scope)?) {
            (_, Some(place)) => design.named(place, node),
            (Kind::Truth(truth), _) => Ok(Term::Bool(Expr::bool(*truth))),
            (Kind::Number(number), _) => Ok(Term::Number(Expr::int(number.clone()))),
            (Kind::Word(word, signed), _) => Ok(Term::Word(*word, *signed)),
            (Kind::Name(name), _) if design.file.symbols.contains(name) => Ok(Term::symbol(name)),
            (Kind::Name(_) | Kind::Field(..), _) => Err(design.undeclared(node, scope)),
            (Kind::Apply(operator, operands), _) => design.operation(node, operator, operands, scope),
        })
    }

    /// The value of an entry of `names`.
    pub fn named(&mut self, place: usize, at: &'s Node<'s>) -> Result<Term<'s>> {
        let key = (place, self.evaluation.in_next);
        let (term, faults) = match self.evaluation.known.get(&key) {
            Some(Some(known)) => known.clone(),
            Some(None) => return Err(at.error(format!("`{}` is defined in terms of itself", self.full_name(place)))),
            None => {
                self.evaluation.known.insert(key, None);
                let found = self.apart(|design| design.entry(place, at))?;
                self.evaluation.known.insert(key, Some(found.clone()));
                found
            }
        };
        self.record(faults);
        Ok(term)
    }

    fn entry(&mut self, place: usize, at: &'s Node<'s>) -> Result<Term<'s>> {
        let (name, in_next) = (self.full_name(place).to_owned(), self.evaluation.in_next);
        let no_next = || Err(at.error(format!("`{name}` is an input, and has no next value")));
        match self.names[place].clone() {
            Entry::Instance(_) => {
                Err(at.error(format!("`{}` is an instance of a module, and has no value", at.text())))
            }
            Entry::Define(value, scope) | Entry::Parameter(value, scope) => self.term(value, scope),
            Entry::Running(_) if in_next => no_next(),
            Entry::Running(process) => Ok(Term::Bool(self.is_running(process))),
            Entry::Array(low, high) => {
                let element = |index| {
                    let place = self.names.get_index_of(&format!("{name}[{index}]")).unwrap_or_default();
                    self.named(place, at)
                };
                Ok(Term::Array(low, (low..=high).map(element).collect::<Result<_>>()?))
            }
            Entry::Variable(variable) if in_next && variable.storage == super::ast::Storage::Input => no_next(),
            Entry::Variable(variable) => {
                // A variable that is always assigned one value is a definition.
                if let Some(always) = self.assignment(place, Moment::Always) {
                    let value = self.assigned(&always, &variable)?;
                    match (&variable.of_type, &value) {
                        _ if value.is_set() => {}
                        (super::term::Type::Boolean, _) => return Ok(Term::Bool(self.as_truth(&value, always.value)?)),
                        _ => return Ok(value),
                    }
                }
                Ok(variable.of_type.load(if in_next { primed(variable.var) } else { variable.var }.expr()))
            }
        }
    }

    pub fn assignment(&self, place: usize, moment: Moment) -> Option<std::rc::Rc<Assignment<'s>>> {
        self.assignments.get(&place)?.iter().find(|assignment| assignment.moment == moment).cloned()
    }

    /// The value or the set that is assigned, which must be of the variable's type.
    pub fn assigned(&mut self, assignment: &Assignment<'s>, variable: &Variable<'s>) -> Result<Term<'s>> {
        let (at, mut value) = (assignment.value, self.term(assignment.value, assignment.scope)?);
        for &(offset, length) in &assignment.offsets {
            value = match value {
                Term::Array(_, elements) if elements.len() == length => elements[offset].clone(),
                _ => return Err(at.error("expected an array of the variable's size")),
            };
        }
        let (_, fits) =
            variable.of_type.store(&value, &self.evaluation.old_booleans).map_err(|cause| at.error(cause))?;
        self.fault(!fits, assignment.target, format!("`{}` can be assigned a value outside its type", variable.var));
        Ok(value)
    }

    fn operation(
        &mut self,
        node: &'s Node<'s>,
        operator: &str,
        operands: &'s [Node<'s>],
        scope: Scope,
    ) -> Result<Term<'s>> {
        let mut terms = Vec::new();
        match (operator, operands) {
            ("next", [_]) if self.evaluation.in_next => return Err(node.error("`next` cannot be nested")),
            ("next", [operand]) => {
                self.evaluation.in_next = true;
                let term = self.term(operand, scope);
                self.evaluation.in_next = false;
                return term;
            }
            ("case" | "?", _) => return self.cases(node, operands, scope),
            ("!" | "&" | "|" | "->" | "<->" | "xor" | "xnor", [first, rest @ ..]) => match self.term(first, scope)? {
                word @ Term::Word(..) => terms.push(word),
                term => {
                    let first = self.as_truth(&term, first)?;
                    return self.connective(operator, first, rest, scope).map(Term::Bool);
                }
            },
            _ => {}
        }
        for operand in &operands[terms.len()..] {
            terms.push(self.term(operand, scope)?);
        }
        let (term, fault) =
            apply(operator, &terms, &self.evaluation.old_booleans).map_err(|cause| node.error(cause))?;
        fault.into_iter().for_each(|(when, cause)| self.fault(when, node, cause));
        Ok(term)
    }

    /// An operand of `&`, `|` or `->` may be undefined where the earlier ones decide.
    fn connective(&mut self, operator: &str, first: Expr, rest: &'s [Node<'s>], scope: Scope) -> Result<Expr> {
        let mut undecided = vec![first.with_sign(operator != "|")];
        for operand in rest {
            let (truth, faults) = self.apart(|design| design.truth(operand, scope))?;
            if !faults.is_false() {
                let is_lazy = matches!(operator, "&" | "|" | "->");
                self.record(if is_lazy { Expr::all(undecided.iter().copied()).and(faults) } else { faults });
            }
            undecided.push(truth.with_sign(!matches!(operator, "|" | "->")));
        }
        Ok(match operator {
            "<->" | "xnor" | "xor" => first.equals(undecided[1]).with_sign(operator != "xor"),
            _ => Expr::all(undecided).with_sign(operator == "&"),
        })
    }

    fn cases(&mut self, node: &'s Node<'s>, operands: &'s [Node<'s>], scope: Scope) -> Result<Term<'s>> {
        let mut arms = Vec::new();
        for arm in operands.chunks(2) {
            let condition = match arm {
                [condition, _] => self.apart(|design| design.truth(condition, scope))?,
                _ => (Expr::bool(true), Expr::bool(false)),
            };
            arms.push((condition, self.apart(|design| design.term(&arm[arm.len() - 1], scope))?, &arm[arm.len() - 1]));
        }
        let (_, mut faults) = self.apart(|design| {
            let is_covered = arms.iter().any(|((condition, _), ..)| condition.is_true());
            design.fault(Expr::bool(!is_covered), node, "these conditions can all be false: end them with `TRUE`");
            Ok(())
        })?;
        for &((condition, in_condition), (_, in_value), _) in arms.iter().rev() {
            faults = in_condition.or(condition.ite(in_value, faults));
        }
        self.record(faults);
        let arms: Vec<_> = arms.into_iter().map(|((condition, _), (value, _), at)| (condition, value, at)).collect();
        first_arm(&arms, node, &self.evaluation.old_booleans)
    }
}

/// The value of the first arm whose condition holds, or else of the last.
fn first_arm<'s>(arms: &[(Expr, Term<'s>, &Node)], case: &Node, old: &OldBooleans) -> Result<Term<'s>> {
    if arms.len() > MAX_CHAIN {
        if let Some(symbol) = Term::first_symbol(arms.iter().map(|(condition, value, _)| (*condition, value))) {
            return Ok(symbol);
        }
        let (early, late) = arms.split_at(arms.len() / 2);
        let is_early = Expr::any(early.iter().map(|(condition, ..)| *condition));
        return first_arm(early, case, old)?
            .when(is_early, &first_arm(late, case, old)?, old)
            .map_err(|cause| case.error(cause));
    }
    let ((_, last, _), others) = arms.split_last().ok_or_else(|| case.error("this cannot be empty"))?;
    others.iter().try_rfold(last.clone(), |rest, (condition, value, at)| {
        value.when(*condition, &rest, old).map_err(|cause| at.error(cause))
    })
}

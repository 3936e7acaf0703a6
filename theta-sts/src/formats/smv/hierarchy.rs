//! Instances of modules, flattened into one table of full names.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use theta_core::Result;
use theta_core::expr::{Expr, Var};
use theta_core::syntax::{MAX_NESTING, Source};

use super::ast::{File, Item, Kind, Moment, Node, Storage, TypeName};
use super::operators::width;
use super::term::{OldBooleans, Term, Type};

/// The most variables, definitions and instances in a flattened model.
const MAX_NAMES: usize = 2_000_000;

/// An instance, by its place in [`Design::instances`].
pub(super) type Scope = usize;

pub(super) struct Instance {
    /// The full name and a dot, or nothing for `main`.
    pub prefix: String,
    /// The process that it is part of, by its place in [`Design::processes`].
    pub process: usize,
}

pub(super) struct Assignment<'s> {
    pub moment: Moment,
    pub target: &'s Node<'s>,
    pub value: &'s Node<'s>,
    /// Which element of the value is meant, and among how many, when a whole array is assigned.
    pub offsets: Vec<(usize, usize)>,
    pub scope: Scope,
}

pub(super) struct Variable<'s> {
    pub var: Var,
    pub of_type: Type<'s>,
    pub storage: Storage,
}

#[derive(Clone)]
pub(super) enum Entry<'s> {
    Instance(Scope),
    Array(i64, i64),
    Variable(Rc<Variable<'s>>),
    Define(&'s Node<'s>, Scope),
    /// An argument, with the scope in which it is written.
    Parameter(&'s Node<'s>, Scope),
    Running(usize),
}

pub(super) struct Design<'s> {
    pub file: &'s File<'s>,
    pub names: IndexMap<String, Entry<'s>>,
    pub instances: Vec<Instance>,
    pub processes: Vec<String>,
    /// The symbols in the types of the variables.
    pub constants: rustc_hash::FxHashSet<&'s str>,
    /// Every item of every instance.
    pub items: Vec<(&'s Item<'s>, Scope)>,
    /// By the variable's place in `names`.
    pub assignments: rustc_hash::FxHashMap<usize, Vec<Rc<Assignment<'s>>>>,
    pub evaluation: Evaluation<'s>,
    /// The modules that are being instantiated.
    open: Vec<&'s str>,
}

/// What the evaluation of expressions has found so far.
#[derive(Default)]
pub(super) struct Evaluation<'s> {
    /// The value and the faults of a name, now and in the next state. It is `None` while it is being found.
    pub known: FxHashMap<(usize, bool), Option<(Term<'s>, Expr)>>,
    /// When something evaluated so far is undefined. Each cause is conjoined with its own marker.
    pub faults: Vec<Expr>,
    pub causes: Vec<(Var, &'s Node<'s>, String)>,
    /// The index of each subscript that is constant.
    pub indices: FxHashMap<(*const Node<'s>, Scope), Option<i64>>,
    pub old_booleans: OldBooleans,
    pub in_next: bool,
    pub depth: usize,
}

impl Evaluation<'_> {
    /// Drops the values that were found for bounds, when not all assignments were known.
    pub fn forget(&mut self) {
        self.known.clear();
        self.indices.clear();
    }
}

impl<'s> Design<'s> {
    pub fn new(file: &'s File<'s>, source: &Source) -> Result<Self> {
        let main = file.modules.get("main").ok_or_else(|| source.error(0..1, "there is no module `main`"))?;
        if let Some(parameter) = main.parameters.first() {
            return Err(parameter.error("`main` takes no parameters"));
        }
        let mut design = Design {
            file,
            names: [("self".into(), Entry::Instance(0)), ("running".into(), Entry::Running(0))].into(),
            instances: vec![Instance { prefix: String::new(), process: 0 }],
            processes: vec!["main".into()],
            constants: Default::default(),
            items: Vec::new(),
            assignments: Default::default(),
            evaluation: Evaluation::default(),
            open: vec!["main"],
        };
        design.body(&main.items, 0)?;
        // A definition or an assignment may reach into any other instance.
        for (item, scope) in design.items.clone() {
            if let Item::Define(target, value) = item
                && !matches!(target.kind, Kind::Name(_))
            {
                let name = design.new_name(target, scope)?;
                design.declare(name, Entry::Define(value, scope), target)?;
            }
        }
        for (item, scope) in design.items.clone() {
            if let Item::Assign(moment, target, value) = item {
                let place = design.resolve(target, scope)?.ok_or_else(|| design.undeclared(target, scope))?;
                design.assign(place, Assignment { moment: *moment, target, value, offsets: Vec::new(), scope })?;
            }
        }
        design.evaluation.forget();
        Ok(design)
    }

    /// The input that says which process takes a step, if there are several.
    pub fn selector(&self) -> Option<Var> {
        (self.processes.len() > 1)
            .then(|| Var::ranged(theta_engines::model::machine::SELECTOR, 0, self.processes.len() - 1))
    }

    pub fn is_running(&self, process: usize) -> Expr {
        self.selector().map_or(Expr::bool(true), |selector| selector.expr().equals(Expr::int(process)))
    }

    fn declare(&mut self, name: String, entry: Entry<'s>, at: &Node) -> Result<()> {
        if self.names.len().max(self.items.len() / 4) > MAX_NAMES {
            return Err(at.error(format!("the model has more than {MAX_NAMES} names, which is the limit")));
        }
        match self.names.insert(name, entry) {
            None | Some(Entry::Running(_)) => Ok(()),
            Some(_) => Err(at.error(format!("`{}` is declared twice", at.text()))),
        }
    }

    /// The full name that a declaration introduces.
    fn new_name(&mut self, target: &'s Node<'s>, scope: Scope) -> Result<String> {
        let base = |design: &mut Self, base| match design.resolve(base, scope)? {
            Some(place) => Ok(design.full_name(place).to_owned()),
            None => design.new_name(base, scope),
        };
        match &target.kind {
            Kind::Name(name) => Ok(format!("{}{name}", self.instances[scope].prefix)),
            Kind::Field(owner, name) => Ok(format!("{}.{name}", base(self, owner)?).trim_start_matches('.').into()),
            Kind::Apply("[]", parts) => Ok(format!("{}[{}]", base(self, &parts[0])?, self.constant(&parts[1], scope)?)),
            _ => Err(target.error("expected a name")),
        }
    }

    pub fn full_name(&self, place: usize) -> &str {
        match self.names.get_index(place) {
            Some((_, Entry::Instance(scope))) => self.instances[*scope].prefix.trim_end_matches('.'),
            other => other.map_or("", |(name, _)| name),
        }
    }

    /// The items of a module, with those of each `ISA` in its place.
    fn expand(&mut self, items: &'s [Item<'s>], all: &mut Vec<&'s Item<'s>>) -> Result<()> {
        for item in items {
            let Item::Isa(name) = item else {
                all.push(item);
                continue;
            };
            let included = self.enter(name, 0)?;
            if all.len() > MAX_NAMES {
                return Err(name.error(format!("the module has more than {MAX_NAMES} items, which is the limit")));
            }
            all.push(item);
            self.expand(&included.items, all)?;
            self.open.pop();
        }
        Ok(())
    }

    fn enter(&mut self, name: &Node, arguments: usize) -> Result<&'s super::ast::Module<'s>> {
        let Some((&known, module)) = self.file.modules.get_key_value(name.text().as_str()) else {
            let hint = theta_core::syntax::suggestion(&name.text(), self.file.modules.keys());
            return Err(name.error(format!("there is no module `{}`{hint}", name.text())));
        };
        if self.open.contains(&known) {
            return Err(name.error(format!("module `{known}` contains itself")));
        } else if self.open.len() > MAX_NESTING as usize {
            return Err(name.error(format!("this is nested more than {MAX_NESTING} modules deep, which is the limit")));
        } else if module.parameters.len() != arguments {
            let wanted = module.parameters.len();
            return Err(name.error(format!("module `{known}` takes {wanted} arguments, and is given {arguments}")));
        }
        self.open.push(known);
        Ok(module)
    }

    fn body(&mut self, own: &'s [Item<'s>], scope: Scope) -> Result<()> {
        let mut items = Vec::new();
        self.expand(own, &mut items)?;
        // Definitions come first, as bounds and widths may use them.
        for item in &items {
            if let Item::Define(target @ Node { kind: Kind::Name(_), .. }, value) = item {
                let name = self.new_name(target, scope)?;
                self.declare(name, Entry::Define(value, scope), target)?;
            }
        }
        for item in items {
            self.items.push((item, scope));
            if let Item::Variable(storage, target, type_name) = item {
                let name = self.new_name(target, scope)?;
                self.variable(name, (*storage, target, scope), type_name)?;
            }
        }
        Ok(())
    }

    fn bounds(&mut self, low: &'s Node<'s>, high: &'s Node<'s>, scope: Scope) -> Result<(i64, i64)> {
        let bounds = (self.constant(low, scope)?, self.constant(high, scope)?);
        if bounds.0 <= bounds.1 { Ok(bounds) } else { Err(high.error("this range is empty")) }
    }

    fn variable(&mut self, name: String, site: (Storage, &'s Node<'s>, Scope), of: &'s TypeName<'s>) -> Result<()> {
        let (storage, at, scope) = site;
        let of_type = match of {
            TypeName::Boolean => Type::Boolean,
            TypeName::Range(low, high) => self.bounds(low, high, scope).map(|(low, high)| Type::Range(low, high))?,
            TypeName::Word { width: bits, signed } => {
                Type::Word(width(self.constant(bits, scope)?).map_err(|cause| bits.error(cause))?, *signed)
            }
            TypeName::Enumeration(constants) => self.enumeration(constants, at, scope)?,
            TypeName::Array(low, high, element) => {
                let (low, high) = self.bounds(low, high, scope)?;
                if high.saturating_sub(low) > MAX_NAMES as i64 {
                    return Err(at.error(format!("this array has more than {MAX_NAMES} elements, which is the limit")));
                }
                self.declare(name.clone(), Entry::Array(low, high), at)?;
                return (low..=high).try_for_each(|index| self.variable(format!("{name}[{index}]"), site, element));
            }
            TypeName::Instance { .. } if storage != Storage::State => {
                return Err(at.error("an instance of a module is declared under VAR"));
            }
            TypeName::Instance { module, arguments, is_process } => {
                let (module, inner) = (self.enter(module, arguments.len())?, self.instances.len());
                let process = if *is_process { self.processes.len() } else { self.instances[scope].process };
                self.processes.extend(is_process.then(|| name.clone()));
                self.instances.push(Instance { prefix: format!("{name}."), process });
                self.declare(format!("{name}.running"), Entry::Running(process), at)?;
                self.declare(format!("{name}.self"), Entry::Instance(inner), at)?;
                for (parameter, argument) in module.parameters.iter().zip(arguments) {
                    self.declare(format!("{name}.{}", parameter.text()), Entry::Parameter(argument, scope), parameter)?;
                }
                self.declare(name, Entry::Instance(inner), at)?;
                self.body(&module.items, inner)?;
                self.open.pop();
                return Ok(());
            }
        };
        let variable = Variable { var: of_type.variable(&name), of_type, storage };
        self.declare(name, Entry::Variable(variable.into()), at)
    }

    fn enumeration(&mut self, written: &'s [Node<'s>], at: &Node, scope: Scope) -> Result<Type<'s>> {
        let (mut constants, mut numbers) = (IndexMap::new(), Vec::new());
        for node in written {
            if let Kind::Name(symbol) = node.kind {
                self.constants.insert(symbol);
                constants.insert(symbol.to_owned(), Term::symbol(symbol));
            } else {
                // Every version has the type `{FALSE, TRUE}`.
                let number =
                    if let Kind::Truth(truth) = node.kind { truth.into() } else { self.constant(node, scope)? };
                numbers.extend(
                    constants.insert(number.to_string(), Term::Number(Expr::int(number))).is_none().then_some(number),
                );
            }
        }
        Ok(match numbers.iter().min().zip(numbers.iter().max()) {
            _ if written.is_empty() => return Err(at.error("this enumeration is empty")),
            _ if constants.len() == 2
                && numbers.len() == 2
                && written.iter().all(|node| matches!(node.kind, Kind::Truth(_))) =>
            {
                Type::Boolean
            }
            Some((&low, &high)) if numbers.len() == constants.len() && high.abs_diff(low) < numbers.len() as u64 => {
                Type::Range(low, high)
            }
            _ => Type::Enumeration(constants.into_iter().map(|(name, term)| (term, name)).collect()),
        })
    }

    fn assign(&mut self, place: usize, new: Assignment<'s>) -> Result<()> {
        let (name, target) = (self.full_name(place).to_owned(), new.target);
        let storage = match self.names[place].clone() {
            Entry::Variable(variable) => variable.storage,
            Entry::Array(low, high) => {
                return (low..=high).enumerate().try_for_each(|(offset, index)| {
                    let element = self.names.get_index_of(&format!("{name}[{index}]")).unwrap_or_default();
                    self.assign(
                        element,
                        Assignment {
                            offsets: [&new.offsets[..], &[(offset, high.abs_diff(low) as usize + 1)]].concat(),
                            ..new
                        },
                    )
                });
            }
            _ => return Err(target.error(format!("`{}` is no variable, and cannot be assigned", target.text()))),
        };
        let (instances, earlier) = (&self.instances, self.assignments.entry(place).or_default());
        let clashes = |old: &Rc<Assignment>| match (old.moment, new.moment) {
            (Moment::Next, Moment::Next) => instances[old.scope].process == instances[new.scope].process,
            (Moment::Initial, Moment::Next) | (Moment::Next, Moment::Initial) => false,
            _ => true,
        };
        match storage {
            Storage::Input => Err(target.error(format!("`{name}` is an input, and cannot be assigned"))),
            Storage::Frozen if new.moment != Moment::Initial => {
                Err(target.error(format!("`{name}` is frozen, and takes only `init`")))
            }
            _ if earlier.iter().any(clashes) => Err(target.error(format!("`{name}` is assigned twice"))),
            _ => {
                earlier.push(new.into());
                Ok(())
            }
        }
    }
}

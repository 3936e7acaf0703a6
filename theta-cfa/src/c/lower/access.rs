//! Reads and writes places: variables, cells of memory, and bit-fields.

use rustc_hash::FxHashMap;
use theta_core::Result;
use theta_core::automaton::Statement;
use theta_core::expr::{Expr, Kind as Term, Op, Sort, Var};
use theta_core::syntax::Span;

use super::ghosts::Ghost;
use super::{Lowerer, Meaning, Note};
use crate::c::memory::Object;
use crate::c::operators;
use crate::c::rules::Check;
use crate::c::tree::{Expression, Kind, Unary, VariableId};
use crate::c::types::{BitField, Float, Type};

/// The variables that memory consists of.
#[derive(Default)]
pub(super) struct Cells {
    /// By region and address.
    pub scalars: indexmap::IndexMap<(usize, u64), Var>,
    /// By region.
    pub arrays: FxHashMap<usize, Var>,
    /// By region, the memory that the program did not create, if objects are tracked.
    outside: FxHashMap<usize, Var>,
    /// The next free address.
    pub heap: Option<Var>,
}

/// An address as a base plus scaled indices. Keeping them apart lets `a[i]` be element `i` of an array.
#[derive(Clone)]
pub(super) struct Address {
    base: Expr,
    indices: Vec<(Expr, i64)>,
    /// The pointer from which it was computed, which says what object it is meant to be in.
    pub origin: Expr,
    /// Whether that is the address of a variable in scope.
    pub is_named: bool,
}

impl From<Expr> for Address {
    fn from(base: Expr) -> Self {
        Address { base, indices: Vec::new(), origin: base, is_named: false }
    }
}

impl Address {
    pub fn of_variable(base: Expr) -> Self {
        Address { is_named: true, ..base.into() }
    }

    pub fn term(&self) -> Expr {
        let width = self.base.sort().width();
        let scaled = self.indices.iter().map(|&(index, scale)| index * Expr::bv(scale, width));
        scaled.reduce(|sum, next| sum + next).map_or(self.base, |sum| sum + self.base)
    }

    pub fn plus(&self, index: Expr, scale: i64) -> Address {
        let mut moved = self.clone();
        match index.value() {
            Some(_) => moved.base = moved.base + index * Expr::bv(scale, index.sort().width()),
            None => moved.indices.extend((scale != 0).then_some((index, scale))),
        }
        moved
    }

    fn is(&self, address: u64) -> Expr {
        let width = self.base.sort().width();
        match (operators::number(self.base, false), &self.indices[..]) {
            (Some(base), &[(index, scale)]) => {
                let (distance, scale) = (i128::from(address) - base, i128::from(scale));
                index.equals(Expr::bv(distance / scale, width)).and(Expr::bool(distance % scale == 0))
            }
            _ => self.term().equals(Expr::bv(address, width)),
        }
    }
}

/// A place whose address has been computed.
#[derive(Clone)]
pub(super) enum Location {
    Register(Var),
    /// A local that never changes.
    Bound(Expr),
    Memory {
        access: u32,
        address: Address,
        ty: Type,
    },
    Bits {
        container: Box<Location>,
        field: BitField,
        ty: Type,
    },
}

impl Location {
    pub fn map_address(&mut self, keeps_origin: bool, image: &mut dyn FnMut(Expr) -> Expr) {
        match self {
            Location::Memory { address, .. } => {
                let is_plain = address.origin == address.base;
                address.base = image(address.base);
                address.origin = if is_plain || !keeps_origin { address.base } else { image(address.origin) };
                address.indices.iter_mut().for_each(|(index, _)| *index = image(*index));
            }
            Location::Bits { container, .. } => container.map_address(keeps_origin, image),
            _ => {}
        }
    }

    /// What is read back after storing a value.
    pub fn as_stored(&self, value: Expr) -> Expr {
        match self {
            Location::Bits { field, ty: ty @ Type::Integer(_), .. } => {
                value.resize(field.width, false).resize(value.sort().width(), ty.is_signed())
            }
            _ => value,
        }
    }
}

/// The bytes of a value.
fn to_bits(value: Expr) -> Expr {
    match (value.sort(), value.kind()) {
        (Sort::Bool, _) => value.ite(Expr::bv(1, 8), Expr::bv(0, 8)),
        // Copying through a float must not change the payload of a NaN.
        (Sort::Float(_), Term::Operation(Op::FpFromBits(_), &[bits])) => bits,
        (Sort::Float(_), _) => value.unary(Op::FpToBits),
        _ => value,
    }
}

pub(super) fn from_bits(bits: Expr, sort: Sort) -> Expr {
    match sort {
        Sort::Bool => !bits.equals(Expr::zero(bits.sort())),
        Sort::Float(format) => bits.resize(format.width(), false).unary(Op::FpFromBits(format)),
        _ => bits,
    }
}

impl Lowerer<'_> {
    /// The bytes of a value as the program sees them. The logic has one NaN, which stands for every sign and payload.
    pub(super) fn stored_bits(&mut self, value: Expr, span: Span) -> Expr {
        let bits = to_bits(value);
        let is_computed = matches!(value.sort(), Sort::Float(_)) && bits == value.unary(Op::FpToBits);
        if !is_computed || !self.program.rules.is_open || value.unary(Op::FpIsNan).is_false() {
            return bits;
        }
        let any = self.choice(bits.sort(), span);
        let are_nan = [value, from_bits(any, value.sort())].map(|float| float.unary(Op::FpIsNan));
        Expr::all(are_nan).ite(any, bits)
    }

    pub(super) fn address_of(&mut self, id: VariableId) -> Expr {
        match self.memory.objects.get(&Object::Variable(id)).map(|placement| &placement.bases[..]) {
            Some(&[base]) => self.word(base),
            Some([_, _]) => self.get(Ghost::Address(id)),
            _ => self.register(id).expr(),
        }
    }

    pub(super) fn address(&mut self, pointer: &Expression) -> Result<Address> {
        let (pointer, index, scale) = match &pointer.kind {
            Kind::Offset { pointer, index, scale, .. } => (pointer, index, *scale),
            Kind::Aligned(inner, unit) => {
                let address = self.address(inner)?;
                self.check_alignment(pointer.id, address.term(), *unit, pointer.span);
                return Ok(address);
            }
            Kind::Address(id) if self.at.is_some() => return Ok(Address::of_variable(self.address_of(*id))),
            Kind::Unary(Unary::Convert, inner) if self.memory.margin > 0 && inner.ty.pointee().is_some() => {
                let address = self.address(inner)?;
                self.note_conversion(pointer, inner, address.term(), pointer.span);
                return Ok(address);
            }
            _ => return Ok(self.value(pointer)?.into()),
        };
        let mut address = self.address(pointer)?;
        if index.has_effects {
            let base = self.hold(address.term(), false, pointer.span);
            let is_needed = self.memory.margin > 0 && address.origin != address.term();
            let origin = if is_needed { self.hold(address.origin, false, pointer.span) } else { base };
            address = Address { base, indices: Vec::new(), origin, ..address };
        }
        Ok(address.plus(self.value(index)?, scale))
    }

    pub(super) fn locate(&mut self, place: &Expression) -> Result<Location> {
        let ty = place.ty.clone();
        self.threads.atomic_accesses.extend(self.program.qualifiers(place).is_atomic.then_some(place.id));
        Ok(match &place.kind {
            Kind::Variable(id) if self.program.variables[id.0].in_memory => {
                Location::Memory { access: place.id, address: Address::of_variable(self.address_of(*id)), ty }
            }
            Kind::Variable(id) => match self.frame.bindings.get(id) {
                Some(&value) => Location::Bound(value),
                None => Location::Register(self.register(*id)),
            },
            Kind::Dereference(pointer) => {
                let address = self.address(pointer)?;
                let region = &self.memory.regions[self.memory.accesses[&place.id].region];
                let is_unchecked = address.term().value().is_none() && !self.counts(Check::Bounds);
                self.notes.extend(is_unchecked.then_some(Note::Access));
                let is_trusted = region.objects.contains(&Object::Outside) && !self.counts(Check::Extent);
                self.notes.extend(is_trusted.then_some(Note::OutsidePointer));
                Location::Memory { access: place.id, address, ty }
            }
            Kind::Bits(container, field) => {
                Location::Bits { container: self.locate(container)?.into(), field: *field, ty }
            }
            _ => Location::Bound(self.value(place)?),
        })
    }

    pub(super) fn cell_sort(&self, region: usize) -> Sort {
        let region = &self.memory.regions[region];
        region.ty.as_ref().map_or(Sort::BitVec(8 * u32::from(region.unit)), |ty| self.sort(ty))
    }

    /// The variable for one cell of a region of plain variables.
    pub(super) fn cell(&mut self, region: usize, address: u64, object: Object, offset: i64) -> Var {
        if let Some(&known) = self.cells.scalars.get(&(region, address)) {
            return known;
        }
        let (unit, sort) = (self.memory.regions[region].unit, self.cell_sort(region));
        let (name, meaning) = self.describe(object, offset as u64, unit);
        let meaning = meaning.filter(|meaning| self.sort(&meaning.ty) == sort);
        let ty = meaning.as_ref().map(|meaning| &meaning.ty).or(self.memory.regions[region].ty.as_ref());
        let var = self.graph.variable(name, sort, ty.is_some_and(Type::is_signed));
        // No invariant can name a cell of a local that has two addresses.
        let copy = if self.memory.objects[&object].bases.len() > 1 { u32::MAX } else { 0 };
        self.graph.meanings.extend(meaning.map(|meaning| (var, (meaning, copy))));
        self.cells.scalars.insert((region, address), var);
        var
    }

    /// A name for some bytes of an object, and their meaning if they are a whole scalar of a named variable.
    fn describe(&self, object: Object, mut offset: u64, size: u8) -> (String, Option<Meaning>) {
        let Object::Variable(id) = object else { return (format!("$heap+{offset}"), None) };
        let (types, variable) = (&self.program.types, &self.program.variables[id.0]);
        let (mut ty, mut path) = (variable.ty.clone(), String::new());
        loop {
            let holds = |member: &&crate::c::types::Member| {
                member.bits.is_none()
                    && (member.offset..member.offset + types.size(&member.ty).unwrap_or(0)).contains(&offset)
            };
            if let Type::Array(element, _) = ty.clone() {
                let stride = types.size(&element).unwrap_or(1).max(1);
                path += &format!("[{}]", offset / stride);
                (ty, offset) = ((*element).clone(), offset % stride);
            } else if let Some(member) = types.record(&ty).and_then(|record| record.members.iter().find(holds).cloned())
            {
                path.extend(member.name.map(|name| format!(".{name}")));
                (ty, offset) = (member.ty, offset - member.offset);
            } else {
                break;
            }
        }
        let name = self.qualified_name(id, 0) + &path;
        if offset != 0 || !ty.is_scalar() || types.size(&ty) != Some(size.into()) {
            return (format!("{name}+{offset}"), None);
        }
        let text = variable.name.rsplit("::").next().unwrap_or_default().to_string() + &path;
        (name, (!text.starts_with('$')).then_some(Meaning { text, ty, owner: Some(id) }))
    }

    /// The address of the only object of a region, if it has one with a fixed address.
    pub(super) fn sole_base(&self, region: usize) -> Option<u64> {
        let objects = &self.memory.regions[region].objects;
        if let (1, &[base]) = (objects.len(), &self.memory.objects[&objects[0]].bases[..]) { Some(base) } else { None }
    }

    pub(super) fn array(&mut self, number: usize) -> Var {
        if let Some(&known) = self.cells.arrays.get(&number) {
            return known;
        }
        let region = &self.memory.regions[number];
        let owner = match (self.sole_base(number), region.objects[0]) {
            (Some(_), Object::Variable(id)) => Some(id),
            _ => None,
        };
        let name = owner.map_or("$memory".into(), |id| self.qualified_name(id, 0));
        let sort = Sort::array(self.word(0).sort(), self.cell_sort(number));
        let var = self.graph.variable(name, sort, region.ty.as_ref().is_some_and(Type::is_signed));
        if let Some(variable) = owner.map(|id| &self.program.variables[id.0]).filter(|v| !v.name.starts_with('$'))
            && matches!(&variable.ty, Type::Array(element, _) if Some(&**element) == region.ty.as_ref())
            && let Some(ty) = region.ty.clone().filter(|_| region.unit.is_power_of_two())
        {
            let text = variable.name.rsplit("::").next().unwrap_or_default().into();
            self.graph.meanings.insert(var, (Meaning { text, ty, owner }, 0));
        }
        self.cells.arrays.insert(number, var);
        var
    }

    /// The array for the part of a region that the program did not create. Outside code can change it, and leave the
    /// program's own objects in the region alone.
    pub(super) fn outside_array(&mut self, region: usize) -> Var {
        if self.memory.margin == 0 || self.memory.regions[region].objects.len() == 1 {
            return self.array(region);
        }
        let sort = self.array(region).sort();
        *self.cells.outside.entry(region).or_insert_with(|| self.graph.variable("$outside".into(), sort, false))
    }

    /// The second array that an access has to use, if it may reach both outside memory and the program's own.
    fn second_array(&mut self, access: u32, region: usize) -> Option<Var> {
        let leads_outside = self.memory.tracking.targets(access).iter().any(|target| target.0 == Object::Outside);
        leads_outside.then(|| self.outside_array(region)).filter(|&array| array != self.array(region))
    }

    /// Some bytes of a block, with no check. The offset is a constant unless the region is an array.
    pub(super) fn peek(&mut self, region: usize, object: Object, base: Expr, offset: Expr, width: u8) -> Expr {
        let unit = self.memory.regions[region].unit;
        let cell = |cell: u8| {
            let offset = offset + self.word(cell * unit);
            to_bits(match (self.memory.regions[region].is_array, operators::number(base + offset, false)) {
                (false, Some(at)) => {
                    self.cell(region, at as u64, object, operators::number(offset, true).unwrap_or(0) as i64).expr()
                }
                _ => self.array(region).expr().select(self.index(region, &Address::from(base).plus(offset, 1))),
            })
        };
        let cells: Vec<Expr> = (0..width.div_ceil(unit)).map(cell).collect();
        cells[1..].iter().fold(cells[0], |low, high| high.binary(Op::Concat, low))
    }

    /// The word at an address of outside memory, unless the region's cells cannot hold one.
    pub(super) fn peek_outside(&mut self, region: usize, address: Expr) -> Option<Expr> {
        let (unit, array) = (self.memory.regions[region].unit, self.outside_array(region).expr());
        let cell = |cell: u8| to_bits(array.select(address + self.word(cell * unit)));
        (0..self.model.word_bytes() / unit).map(cell).reduce(|low, high| high.binary(Op::Concat, low))
    }

    /// An array of one object counts its cells, and any other is indexed by address.
    pub(super) fn index(&self, region: usize, address: &Address) -> Expr {
        let unit = i64::from(self.memory.regions[region].unit);
        let Some(start) = self.sole_base(region).filter(|_| unit.count_ones() == 1) else { return address.term() };
        let (whole, rest): (Vec<_>, Vec<_>) = address.indices.iter().partition(|(_, scale)| scale % unit == 0);
        let bytes = Address { base: address.base - self.word(start), indices: rest, ..*address }.term();
        let indices = whole.into_iter().map(|(index, scale)| (index, scale / unit)).collect();
        Address { base: bytes.binary(Op::BvAshr, self.word(unit.ilog2())), indices, ..*address }.term()
    }

    /// For each cell that an access covers, from the lowest: the variables that it may be, each with its condition.
    /// The condition of the last is left out if no valid access can miss them all.
    fn candidates(&mut self, id: u32, address: &Address, count: u8) -> Vec<Vec<(Expr, Var)>> {
        let access = &self.memory.accesses[&id];
        let unit = self.memory.regions[access.region].unit;
        let possible = access.choices.iter().map(|choice| (address.is(choice.0), choice));
        let mut choices: Vec<_> = possible.filter(|(condition, _)| !condition.is_false()).collect();
        if let ([(only, _)], false) = (&mut choices[..], access.is_indexed) {
            *only = Expr::bool(true);
        }
        let cells = (0..count).map(|cell| {
            let shift = cell * unit;
            let shifted = |&(condition, &(at, object, offset)): &(Expr, &(u64, Object, i64))| {
                (condition, self.cell(access.region, at + u64::from(shift), object, offset + i64::from(shift)))
            };
            choices.iter().map(shifted).collect()
        });
        cells.collect()
    }

    /// The region of an access, and how many of its cells the access covers.
    fn extent(&self, access: u32, ty: &Type, span: Span) -> Result<(usize, u8)> {
        let number = self.memory.accesses[&access].region;
        let region = &self.memory.regions[number];
        if region.ty.is_none() && *ty == Type::Float(Float::Extended) {
            return Err(self.text.error(span, "reading the bytes of a `long double` is not supported"));
        }
        Ok((number, self.program.types.size(ty).unwrap_or(1) as u8 / region.unit))
    }

    pub(super) fn read(&mut self, location: &Location, span: Span) -> Result<Expr> {
        let (access, address, ty) = match location {
            Location::Register(var) => return Ok(var.expr()),
            Location::Bound(value) => return Ok(*value),
            Location::Bits { container, field, ty } => {
                let bits = self.read(container, span)?.unary(Op::Extract(field.shift + field.width - 1, field.shift));
                return Ok(if *ty == Type::Bool {
                    bits.bit(0)
                } else {
                    bits.resize(self.sort(ty).width(), ty.is_signed())
                });
            }
            Location::Memory { access, address, ty } => (*access, address, ty),
        };
        let (number, count) = self.extent(access, ty, span)?;
        let region = &self.memory.regions[number];
        let cells: Vec<Expr> = if region.is_array {
            let (array, outside) = (self.array(number).expr(), self.second_array(access, number));
            let cell = |cell: u8| {
                let index = self.index(number, &address.plus(self.word(cell), region.unit.into()));
                let own = array.select(index);
                outside.map_or(own, |outside| self.is_own(address.origin).ite(own, outside.expr().select(index)))
            };
            (0..count).map(cell).collect()
        } else {
            let candidates = self.candidates(access, address, count);
            let can_miss = self.memory.accesses[&access].is_indexed || candidates[0].is_empty();
            // What lies outside an array is unknown, but fixed.
            let outside = can_miss.then(|| self.cell(number, 0, Object::Outside, 0).expr());
            let choose = |choices: Vec<(Expr, Var)>| {
                let last = outside.unwrap_or_else(|| choices[choices.len() - 1].1.expr());
                choices.iter().rev().fold(last, |rest, (condition, var)| condition.ite(var.expr(), rest))
            };
            candidates.into_iter().map(choose).collect()
        };
        let joined = cells[1..].iter().fold(cells[0], |low, high| high.binary(Op::Concat, low));
        Ok(if region.ty.is_some() { joined } else { from_bits(joined, self.sort(ty)) })
    }

    pub(super) fn write(&mut self, location: &Location, value: Expr, span: Span) -> Result<Vec<Statement>> {
        let (access, address, ty) = match location {
            Location::Register(var) => return Ok(vec![Statement::Assign(*var, value)]),
            Location::Bound(_) => return Err(theta_core::Error::internal("a constant local is assigned")),
            Location::Bits { container, field, .. } => {
                let old = self.read(container, span)?;
                let (end, width) = (field.shift + field.width, old.sort().width());
                let above = (end < width).then(|| old.unary(Op::Extract(width - 1, end)));
                let below = (field.shift > 0).then(|| old.resize(field.shift, false));
                let new = to_bits(value).resize(field.width, false);
                let new = below.map_or(new, |below| new.binary(Op::Concat, below));
                return self.write(container, above.map_or(new, |above| above.binary(Op::Concat, new)), span);
            }
            Location::Memory { access, address, ty } => (*access, address, ty),
        };
        let noted = self.note_publication(access, address, self.program.types.size(ty).unwrap_or(1), value);
        self.store_cells(access, address, ty, value, span).map(|stores| [noted, stores].concat())
    }

    fn store_cells(
        &mut self,
        access: u32,
        address: &Address,
        ty: &Type,
        value: Expr,
        span: Span,
    ) -> Result<Vec<Statement>> {
        let (number, count) = self.extent(access, ty, span)?;
        let region = &self.memory.regions[number];
        let bits = 8 * u32::from(region.unit);
        let value = if region.ty.is_some() { value } else { self.stored_bits(value, span) };
        let piece = |cell: u8| match region.ty {
            Some(_) => value,
            None => value.unary(Op::Extract(bits * (u32::from(cell) + 1) - 1, bits * u32::from(cell))),
        };
        if region.is_array {
            let arrays: Vec<Var> = [self.array(number)].into_iter().chain(self.second_array(access, number)).collect();
            let index = |cell: u8| self.index(number, &address.plus(self.word(cell), region.unit.into()));
            let stored =
                |array: Var| (array, (0..count).fold(array.expr(), |all, cell| all.store(index(cell), piece(cell))));
            return Ok(super::assignments(arrays.into_iter().map(stored).collect()));
        }
        let mut updates: indexmap::IndexMap<Var, Expr> = indexmap::IndexMap::new();
        for (cell, choices) in (0..).zip(self.candidates(access, address, count)) {
            for (condition, var) in choices {
                let update = updates.entry(var).or_insert(var.expr());
                *update = condition.ite(piece(cell), *update);
            }
        }
        Ok(super::assignments(updates.into_iter().collect()))
    }
}

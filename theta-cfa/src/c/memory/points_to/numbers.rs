//! Finds the operations whose result can depend on what an address, or the handle of a thread, really is.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::{Analysis, Node, Object};
use crate::c::tree::{Expression, Operator};
use crate::c::types::Type;

struct Operation {
    id: u32,
    operands: Vec<Node>,
    takes_pointers: bool,
}

#[derive(Default)]
pub(super) struct Numbers {
    operations: Vec<Operation>,
    /// The pointers that are converted to integers.
    converted: Vec<Node>,
    /// Where the handles of threads come from, and the tests for equality that may be of two.
    pub handles: Vec<Node>,
    equations: Vec<(u32, [Node; 2])>,
}

impl Analysis<'_> {
    pub(super) fn may_be_address(&self, ty: &Type) -> bool {
        let types = &self.program.types;
        self.program.rules.is_open && !ty.is_float() && types.size(ty) == Some(types.model.word_bytes().into())
    }

    pub(super) fn note_binary(&mut self, id: u32, operator: Operator, sides: [&Expression; 2], nodes: [Node; 2]) {
        if !self.may_be_address(&sides[0].ty) {
            return;
        }
        let takes_pointers = sides[0].ty.pointee().is_some();
        let has_constant = sides.iter().any(|side| self.displacement(side).is_some());
        match operator {
            Operator::Equal | Operator::NotEqual => self.numbers.equations.push((id, nodes)),
            _ if takes_pointers && operator.is_comparison() && !has_constant => {}
            _ => self.numbers.operations.push(Operation { id, operands: nodes.into(), takes_pointers }),
        }
    }

    pub(super) fn note_negation(&mut self, id: u32, operand: &Expression, node: Node) {
        if self.may_be_address(&operand.ty) {
            self.numbers.operations.push(Operation { id, operands: vec![node], takes_pointers: false });
        }
    }

    pub(super) fn note_conversion(&mut self, conversion: &Expression, operand: &Expression, node: Node) {
        if !self.may_be_address(&operand.ty) || !conversion.ty.is_arithmetic() {
            return;
        }
        let (types, takes_pointers) = (&self.program.types, operand.ty.pointee().is_some());
        self.numbers.converted.extend(takes_pointers.then_some(node));
        if conversion.ty.is_float() || types.size(&conversion.ty) != types.size(&operand.ty) {
            self.numbers.operations.push(Operation { id: conversion.id, operands: vec![node], takes_pointers });
        }
    }

    /// An integer that only shares memory with a pointer, as in a union or a copy of bytes, is not taken for an address.
    pub(super) fn finish_numbers(&mut self) {
        let Numbers { operations, converted, handles, equations } = std::mem::take(&mut self.numbers);
        let converted = FxHashSet::from_iter(converted.into_iter().flat_map(|node| self.objects(node)));
        for Operation { id, operands, takes_pointers } in operations {
            let objects = operands.into_iter().flat_map(|node| self.objects(node));
            let counts = |object: &Object| takes_pointers || *object == Object::Outside || converted.contains(object);
            let objects = IndexSet::<_>::from_iter(objects.filter(counts));
            if objects.iter().any(|object| *object != Object::Outside) {
                self.findings.numbers.entry(id).or_default().extend(objects);
            }
        }
        let handles = self.downstream(handles);
        let of_handles = equations.into_iter().filter(|(_, sides)| sides.iter().all(|side| handles.contains(side)));
        self.findings.thread_comparisons = of_handles.map(|(id, _)| id).collect();
    }
}

//! A cursor that writes one body: instructions, branches and exception edges.

use perry_abi::calls::ErrorKind;
use perry_abi::{Effects, RuntimeCall};
use perry_hir as hir;
use perry_mir::*;

use crate::Link;
use crate::shared::Shared;
use crate::variables::{Variable, Variables, compact};

pub struct Code<'s, 'a> {
    pub shared: &'s mut Shared<'a>,
    pub body: Body,
    pub block: Block,
    /// The source position of the instructions to come.
    pub position: u32,
    /// Where they go if they throw.
    pub handler: Option<Block>,
    variables: Variables,
}

impl<'s, 'a> Code<'s, 'a> {
    /// Starts a body with the hidden parameters and `count` more.
    pub fn new(shared: &'s mut Shared<'a>, count: usize) -> Self {
        let mut body = Body::default();
        for _ in 0..Body::HIDDEN_PARAMETERS + count {
            body.add_parameter(Body::ENTRY, Type::ANY);
        }
        Self { shared, body, block: Body::ENTRY, position: 0, handler: None, variables: Variables::default() }
    }

    /// The body in SSA form, with whatever unreachable blocks were written.
    pub fn into_body(mut self) -> Body {
        self.variables.finish(&mut self.body);
        self.body
    }

    /// Adds a function that has no source, and takes `count` parameters.
    pub fn synthesize(shared: &mut Shared<'a>, unit: usize, count: usize, write: impl FnOnce(&mut Code)) -> FunctionId {
        let mut code = Code::new(shared, count);
        write(&mut code);
        let body = compact(&code.into_body());
        let info = shared.synthetic(unit, count);
        shared.program.functions.push(Function { info, body })
    }

    /// Counts the hidden parameters too.
    pub fn parameter(&self, index: usize) -> Value {
        self.body.blocks[Body::ENTRY].parameters[index]
    }

    pub fn constant(&mut self, constant: Constant) -> Value {
        self.body.constant(constant)
    }

    pub fn undefined(&mut self) -> Value {
        self.constant(Constant::Undefined)
    }

    pub fn empty(&mut self) -> Value {
        self.constant(Constant::Empty)
    }

    pub fn boolean(&mut self, value: bool) -> Value {
        self.constant(Constant::Bool(value))
    }

    pub fn int(&mut self, value: impl Into<i64>) -> Value {
        self.constant(Constant::Int(value.into()))
    }

    pub fn intern(&mut self, text: &str) -> StringId {
        self.shared.program.strings.intern(text)
    }

    pub fn string(&mut self, text: &str) -> Value {
        let id = self.intern(text);
        self.constant(Constant::String(id))
    }

    pub fn text(&mut self, text: &hir::Text) -> Value {
        let id = self.shared.string(text);
        self.constant(Constant::String(id))
    }

    pub fn emit(&mut self, op: Op, operands: &[Value]) -> Value {
        let handler = self.handler.filter(|_| op.effects().any(Effects::THROWS));
        let value = self.body.append(self.block, op, operands, self.position);
        if let Some(handler) = handler {
            let normal = self.new_block();
            self.end(Terminator::Catch { normal: normal.into(), thrown: handler.into() }, normal);
        }
        value
    }

    pub fn runtime(&mut self, call: RuntimeCall, operands: &[Value]) -> Value {
        self.emit(Op::Runtime(call), operands)
    }

    pub fn is(&mut self, ty: Type, value: Value) -> Value {
        self.emit(Op::is(ty), &[value])
    }

    pub fn get(&mut self, object: Value, name: &str) -> Value {
        let name = self.string(name);
        self.runtime(RuntimeCall::GetNamed, &[object, name])
    }

    pub fn invoke(&mut self, callee: Value, this: Value, arguments: &[Value]) -> Value {
        let operands = [&[callee, this, self.undefined()], arguments].concat();
        self.emit(Op::Call { text: None }, &operands)
    }

    pub fn new_block(&mut self) -> Block {
        self.body.add_block()
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.new_block();
        self.body.blocks[block].cold = true;
        block
    }

    /// Ends the current block, and carries on in `next`.
    pub fn end(&mut self, terminator: Terminator, next: Block) {
        self.body.blocks[self.block].terminator = terminator;
        self.block = next;
    }

    /// Ends the current block. What follows is unreachable, until another block is chosen.
    pub fn leave(&mut self, terminator: Terminator) {
        let dead = self.new_block();
        self.end(terminator, dead);
    }

    /// Jumps to `target`, and carries on in `next`.
    pub fn jump(&mut self, target: Block, next: Block) {
        self.end(Terminator::Jump(target.into()), next);
    }

    pub fn fall_into(&mut self, block: Block) {
        self.jump(block, block);
    }

    /// Branches on truthiness, and carries on in `then`.
    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        let terminator = match self.body.as_constant(condition) {
            Some(Constant::Bool(known)) => Terminator::Jump(if known { then } else { otherwise }.into()),
            _ => Terminator::Branch { condition, then: then.into(), otherwise: otherwise.into() },
        };
        self.end(terminator, then);
    }

    /// Goes to `target` if the truthiness of `condition` is `when`, and otherwise carries on.
    pub fn divert(&mut self, condition: Value, when: bool, target: Block) {
        let next = self.new_block();
        let (then, otherwise) = if when { (target, next) } else { (next, target) };
        self.branch(condition, then, otherwise);
        self.block = next;
    }

    /// Branches on an int32, and gives the block for each of `0..count`. The last also takes any other value.
    pub fn switch(&mut self, value: Value, count: usize) -> Vec<Block> {
        let blocks: Vec<_> = (0..count).map(|_| self.new_block()).collect();
        let Some((&default, rest)) = blocks.split_last() else { return blocks };
        let cases = (0..).zip(rest.iter().map(|&block| block.into())).collect();
        self.leave(Terminator::Switch { value, cases, default: default.into() });
        blocks
    }

    pub fn declare(&mut self) -> Variable {
        self.variables.declare()
    }

    pub fn variable(&mut self, initial: Value) -> Variable {
        let variable = self.declare();
        self.write(variable, initial);
        variable
    }

    pub fn read(&mut self, variable: Variable) -> Value {
        self.variables.read(&mut self.body, self.block, variable)
    }

    pub fn write(&mut self, variable: Variable, value: Value) {
        self.variables.write(self.block, variable, value);
    }

    pub fn throw(&mut self, value: Value) {
        self.emit(Op::Throw, &[value]);
        self.leave(Terminator::Unreachable);
    }

    /// Makes a call that always throws.
    pub fn fail(&mut self, call: RuntimeCall, operands: &[Value]) {
        self.body.blocks[self.block].cold |= self.block != Body::ENTRY;
        self.runtime(call, operands);
        self.leave(Terminator::Unreachable);
    }

    pub fn throw_error(&mut self, kind: ErrorKind, message: &str) {
        let operands = [self.int(kind as i64), self.string(message)];
        self.fail(RuntimeCall::ThrowError, &operands);
    }

    /// Runs `fail`, which must not fall through, if the truthiness of `condition` is `when`.
    pub fn reject(&mut self, condition: Value, when: bool, fail: impl FnOnce(&mut Self)) {
        let failure = self.cold_block();
        self.divert(condition, when, failure);
        let next = std::mem::replace(&mut self.block, failure);
        fail(self);
        self.block = next;
    }

    /// Throws a `TypeError` unless `value` is an object. `%` in the message stands for the value.
    pub fn require_object(&mut self, value: Value, message: &str) {
        let (is_object, message) = (self.is(Type::OBJECT, value), self.string(message));
        self.reject(is_object, false, |code| code.fail(RuntimeCall::ThrowAbout, &[message, value]));
    }

    pub fn check_initialized(&mut self, value: Value, name: &str) -> Value {
        let name = self.intern(name);
        self.emit(Op::CheckInitialized(name), &[value])
    }

    /// The value of `variable`, which `make` fills the first time.
    pub fn memoized(&mut self, variable: VariableId, make: impl FnOnce(&mut Self) -> Value) -> Value {
        let (first, done) = (self.cold_block(), self.new_block());
        let kept = self.emit(Op::LoadVariable(variable), &[]);
        let result = self.variable(kept);
        let missing = self.is(Type::EMPTY, kept);
        self.branch(missing, first, done);
        let made = make(self);
        self.emit(Op::StoreVariable(variable), &[made]);
        self.write(result, made);
        self.fall_into(done);
        self.read(result)
    }

    /// Makes a call of the module loader, whose first parameter is a module.
    pub fn loader(&mut self, call: RuntimeCall, unit: usize, rest: &[Value]) -> Value {
        self.shared.uses_loader = true;
        let operands = [&[self.int(unit as i64)], rest].concat();
        self.runtime(call, &operands)
    }

    /// Reads an import. With `early`, the module that exports it may not have run yet.
    pub fn load_link(&mut self, link: &Link, name: &str, early: bool) -> Value {
        let (variable, checked) = match *link {
            Link::Namespace(unit) => {
                let variable = self.shared.namespace_variable(unit);
                return self.memoized(variable, |code| code.loader(RuntimeCall::ModuleNamespace, unit, &[]));
            }
            Link::Foreign(unit, ref name) => (self.shared.foreign_variable(unit, name), true),
            Link::Binding(unit, binding) => {
                (self.shared.exported_variable(unit, binding), self.shared.module(unit).bindings[binding].checked)
            }
        };
        let value = self.emit(Op::LoadVariable(variable), &[]);
        if early && checked { self.check_initialized(value, name) } else { value }
    }
}

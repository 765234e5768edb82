//! One LIR function to LLVM's IR: its blocks, values and calls.

use crate::declarations::{Declarations, PRESERVE_MOST};
use anyhow::Result;
use cranelift_entity::SecondaryMap;
use inkwell::attributes::AttributeLoc;
use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::debug_info::DIScope;
use inkwell::values::{BasicValueEnum, FunctionValue, InstructionValue, IntValue, PhiValue, PointerValue};
use perry_lir::{BinaryOp, Block, BlockData, CallEffects, Callee, Edge, Function, Op, Terminator, Value};
use rustc_hash::FxHashSet;

/// How much likelier than a cold successor any other is.
const WARM_WEIGHT: u64 = 2000;

pub(crate) fn translate(function: &Function, declarations: &mut Declarations) -> Result<()> {
    let output = declarations.function(function.symbol);
    Translator {
        function,
        output,
        scope: declarations.scope(output),
        builder: declarations.context.create_builder(),
        declarations,
        blocks: SecondaryMap::new(),
        phis: SecondaryMap::new(),
        values: SecondaryMap::new(),
        variables: SecondaryMap::new(),
        checked: FxHashSet::default(),
    }
    .body()
}

pub(crate) struct Translator<'t, 'a, 'c> {
    pub function: &'t Function,
    pub declarations: &'t mut Declarations<'a, 'c>,
    pub builder: Builder<'c>,
    /// The operations that the function tests for overflow.
    pub checked: FxHashSet<(u8, Value, Value)>,
    output: FunctionValue<'c>,
    scope: DIScope<'c>,
    blocks: SecondaryMap<Block, Option<BasicBlock<'c>>>,
    phis: SecondaryMap<Value, Option<PhiValue<'c>>>,
    values: SecondaryMap<Value, Option<BasicValueEnum<'c>>>,
    /// Stack slots for the values that a `Reload` redefines, which `mem2reg` turns back into SSA.
    variables: SecondaryMap<Value, Option<PointerValue<'c>>>,
}

impl<'c> Translator<'_, '_, 'c> {
    fn body(&mut self) -> Result<()> {
        let (function, context) = (self.function, self.declarations.context);
        let order = function.reverse_postorder();
        for &block in &order {
            self.blocks[block] = Some(context.append_basic_block(self.output, ""));
        }
        for &block in &order[1..] {
            self.builder.position_at_end(self.block(block));
            for &parameter in &function.blocks[block].parameters {
                let ty = self.declarations.machine_type(function.values[parameter]);
                self.phis[parameter] = Some(self.builder.build_phi(ty, "")?);
            }
        }
        self.builder.position_at_end(self.block(Function::ENTRY));
        for inst in order.iter().flat_map(|&block| &function.blocks[block].insts) {
            match (&inst.op, inst.result) {
                (Op::Reload { .. }, Some(value)) if self.variables[value].is_none() => {
                    self.variables[value] = Some(self.builder.build_alloca(context.i64_type(), "")?);
                }
                (&Op::Overflows(op, left, right), _) => _ = self.checked.insert((op as u8, left, right)),
                _ => {}
            }
        }
        for &block in &order {
            let data = &function.blocks[block];
            self.builder.position_at_end(self.block(block));
            for (index, &parameter) in (0..).zip(&data.parameters) {
                let incoming = self.phis[parameter].map(PhiValue::as_basic_value);
                self.define(parameter, incoming.or_else(|| self.output.get_nth_param(index)).expect("a parameter"))?;
            }
            self.builder.unset_current_debug_location();
            for inst in &data.insts {
                if let Some(site) = function.origin(inst) {
                    let location = self.declarations.debug.create_debug_location(context, site, 0, self.scope, None);
                    self.builder.set_current_debug_location(location);
                }
                if let (Some(result), Some(value)) = (self.inst(inst, data)?, inst.result) {
                    self.define(value, result)?;
                }
            }
            self.terminator(&data.terminator)?;
        }
        Ok(())
    }

    fn block(&self, block: Block) -> BasicBlock<'c> {
        self.blocks[block].expect("the block is reachable")
    }

    fn define(&mut self, value: Value, result: BasicValueEnum<'c>) -> Result<()> {
        match self.variables[value] {
            Some(variable) => _ = self.builder.build_store(variable, result)?,
            None => self.values[value] = Some(result),
        }
        Ok(())
    }

    pub fn get(&self, value: Value) -> Result<BasicValueEnum<'c>> {
        Ok(match self.variables[value] {
            Some(variable) => self.builder.build_load(self.declarations.context.i64_type(), variable, "")?,
            None => self.values[value].expect("a definition dominates each use"),
        })
    }

    pub fn int(&self, value: Value) -> Result<IntValue<'c>> {
        Ok(match self.get(value)? {
            BasicValueEnum::PointerValue(pointer) => {
                self.builder.build_ptr_to_int(pointer, self.declarations.context.i64_type(), "")?
            }
            other => other.into_int_value(),
        })
    }

    pub fn is_checked(&self, op: BinaryOp, left: Value, right: Value) -> bool {
        self.checked.contains(&(op as u8, left, right))
    }

    /// Passes an edge's arguments from the current block.
    fn pass_arguments(&self, edge: &Edge) -> Result<BasicBlock<'c>> {
        let from = self.builder.get_insert_block().expect("the builder has a place");
        for (&parameter, &argument) in self.function.blocks[edge.block].parameters.iter().zip(&edge.arguments) {
            self.phis[parameter].expect("a parameter has a phi").add_incoming(&[(&self.get(argument)?, from)]);
        }
        Ok(self.block(edge.block))
    }

    /// The targets of `edges`. A phi cannot tell two edges from one block apart, so a repeat goes by way of another.
    fn targets(&self, edges: &[&Edge]) -> Result<Vec<BasicBlock<'c>>> {
        let from = self.builder.get_insert_block().expect("the builder has a place");
        let mut seen = FxHashSet::default();
        let target = |edge: &&Edge| {
            if edge.arguments.is_empty() || seen.insert(edge.block) {
                return self.pass_arguments(edge);
            }
            let stub = self.declarations.context.insert_basic_block_after(from, "");
            self.builder.position_at_end(stub);
            self.builder.build_unconditional_branch(self.pass_arguments(edge)?)?;
            self.builder.position_at_end(from);
            Ok(stub)
        };
        edges.iter().map(target).collect()
    }

    fn terminator(&self, terminator: &Terminator) -> Result<()> {
        let mut edges = terminator.edges();
        let targets = self.targets(&edges)?;
        let branch = match terminator {
            Terminator::Jump(_) => self.builder.build_unconditional_branch(targets[0])?,
            Terminator::Branch { condition, .. } => {
                self.builder.build_conditional_branch(self.int(*condition)?, targets[0], targets[1])?
            }
            Terminator::Switch { value, cases, .. } => {
                let ty = self.declarations.context.i32_type();
                let keys = cases.iter().map(|&(case, _)| ty.const_int(case.into(), false));
                let arms: Vec<_> = keys.zip(targets.iter().copied()).collect();
                // LLVM lists the default's weight first.
                edges.rotate_right(1);
                self.builder.build_switch(self.int(*value)?, targets[cases.len()], &arms)?
            }
            Terminator::Return(value) => self.builder.build_return(Some(&self.get(*value)?))?,
            Terminator::Unreachable => self.builder.build_unreachable()?,
        };
        self.weigh(branch, &edges)
    }

    fn weigh(&self, branch: InstructionValue<'c>, edges: &[&Edge]) -> Result<()> {
        let context = self.declarations.context;
        let is_cold = |edge: &&Edge| self.function.blocks[edge.block].cold;
        if edges.iter().any(is_cold) && !edges.iter().all(is_cold) {
            let weight = |edge| context.i32_type().const_int(if is_cold(edge) { 1 } else { WARM_WEIGHT }, false).into();
            let mut node = vec![context.metadata_string("branch_weights").into()];
            node.extend(edges.iter().map(weight).collect::<Vec<inkwell::values::BasicMetadataValueEnum>>());
            branch.set_metadata(context.metadata_node(&node), context.get_kind_id("prof"))?;
        }
        Ok(())
    }

    pub fn call(
        &mut self,
        callee: &Callee,
        arguments: &[Value],
        effects: CallEffects,
        site: u32,
        block: &BlockData,
    ) -> Result<BasicValueEnum<'c>> {
        let arguments = arguments.iter().map(|&value| Ok(self.get(value)?.into())).collect::<Result<Vec<_>>>()?;
        let call = match *callee {
            // Where the block leaves the function, there are no registers to keep.
            Callee::Direct(symbol) if block.cold && !block.terminator.edges().is_empty() => {
                let call = self.builder.build_call(self.declarations.thunk(symbol)?, &arguments, "")?;
                call.set_call_convention(PRESERVE_MOST);
                call
            }
            Callee::Direct(symbol) => self.builder.build_call(self.declarations.function(symbol), &arguments, "")?,
            Callee::Indirect(target, ref signature) => {
                let (ty, target) = (self.declarations.function_type(signature), self.get(target)?.into_pointer_value());
                let call = self.builder.build_indirect_call(ty, target, &arguments, "")?;
                for (place, attribute) in self.declarations.extensions(ty) {
                    call.add_attribute(place, attribute);
                }
                call
            }
        };
        let declarations = &*self.declarations;
        let names = ["nounwind", "willreturn", "nosync", "nomerge"].into_iter().chain(block.cold.then_some("cold"));
        for attribute in names.map(|name| declarations.attribute(name, 0)).chain(declarations.memory_attribute(effects))
        {
            call.add_attribute(AttributeLoc::Function, attribute);
        }
        let result = call.try_as_basic_value().unwrap_basic();
        let location = declarations.debug.create_debug_location(declarations.context, site, 0, self.scope, None);
        let instruction = inkwell::values::BasicValue::as_instruction_value(&result).expect("a call is an instruction");
        instruction.set_debug_location(Some(location));
        Ok(result)
    }
}

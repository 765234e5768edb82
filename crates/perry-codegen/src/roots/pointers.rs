//! The pointer-locals fixpoint: a value is a possible pointer unless every one of its definitions proves otherwise.
//!
//! Types in the source play no part. A parameter's incoming argument is a definition, about which nothing is known.

use cranelift_entity::SecondaryMap;
use perry_lir::{Block, Function, Op, Type, Value};
use smallvec::SmallVec;

pub fn possible_pointers(function: &Function, order: &[Block]) -> SecondaryMap<Value, bool> {
    let mut pending = function.blocks[Function::ENTRY].parameters.clone();
    let mut copies = SecondaryMap::<Value, SmallVec<[Value; 2]>>::new();
    for &block in order {
        let data = &function.blocks[block];
        for inst in &data.insts {
            match (&inst.op, inst.result) {
                (Op::Constant(_) | Op::Address(..), _) | (_, None) => {}
                (&Op::Select { then, otherwise, .. }, Some(result)) => {
                    copies[then].push(result);
                    copies[otherwise].push(result);
                }
                (_, Some(result)) => pending.push(result),
            }
        }
        for edge in data.terminator.edges() {
            for (&argument, &parameter) in edge.arguments.iter().zip(&function.blocks[edge.block].parameters) {
                copies[argument].push(parameter);
            }
        }
    }
    let mut pointers = SecondaryMap::new();
    while let Some(value) = pending.pop() {
        if function.values[value] == Type::Tagged && !std::mem::replace(&mut pointers[value], true) {
            pending.extend(&copies[value]);
        }
    }
    pointers
}

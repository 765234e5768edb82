use super::*;
use perry_lir::{Address, BlockData, CallEffects, Callee, Edge, Symbol, Terminator};

/// `f(frame, p)`: takes `p` or a constant, collects in a block of the given heat, and returns what `derive` made of it.
fn across_a_collection(cold: bool, argument: impl Fn(Value, Value) -> Value, derive: bool) -> (Function, Value) {
    let mut function = Function {
        symbol: Symbol::from_u32(0),
        source_name: String::new(),
        tier: perry_lir::Tier::Cold,
        earlier_sites: 0,
        origins: Vec::new(),
        blocks: Default::default(),
        values: Default::default(),
    };
    let [frame, parameter, constant, merged, interior] =
        [Type::Pointer, Type::Tagged, Type::I64, Type::Tagged, Type::I64].map(|ty| function.values.push(ty));
    let edge = Edge { block: Block::from_u32(1), arguments: [argument(parameter, constant)].into_iter().collect() };
    function.blocks.push(BlockData {
        parameters: vec![frame, parameter],
        insts: vec![Inst { result: Some(constant), op: Op::Constant(10) }],
        terminator: Terminator::Jump(edge),
        cold: false,
    });
    let callee = Callee::Direct(Symbol::from_u32(1));
    function.blocks.push(BlockData {
        parameters: vec![merged],
        insts: vec![
            Inst { result: Some(interior), op: Op::Offset(Address { base: merged, index: None, offset: 8 }) },
            Inst {
                result: None,
                op: Op::Call { callee, arguments: Default::default(), effects: CallEffects::Collects, site: 0 },
            },
        ],
        terminator: Terminator::Return(if derive { interior } else { merged }),
        cold,
    });
    (function, frame)
}

#[test]
fn a_parameter_gets_a_slot_across_a_collection() {
    for cold in [false, true] {
        let (mut function, frame) = across_a_collection(cold, |parameter, _| parameter, false);
        assert!(verify(&function).unwrap_err().contains("crossed a collection unrooted"));
        assert_eq!(assign(&mut function, frame, Policy::default()), 1);
        assert_eq!(verify(&function), Ok(()));
    }
}

#[test]
fn a_value_that_is_never_a_pointer_gets_none() {
    let (mut function, frame) = across_a_collection(false, |_, constant| constant, false);
    assert_eq!(assign(&mut function, frame, Policy::default()), 0);
    assert_eq!(verify(&function), Ok(()));
}

#[test]
fn the_verifier_catches_a_fixpoint_that_forgets_incoming_arguments() {
    let (mut function, frame) = across_a_collection(false, |parameter, _| parameter, false);
    let order = function.reverse_postorder();
    assign_for(&mut function, &order, &SecondaryMap::new(), frame, Policy::default());
    assert!(verify(&function).unwrap_err().contains("crossed a collection unrooted"));
}

#[test]
fn an_interior_pointer_may_not_cross_a_collection() {
    let (mut function, frame) = across_a_collection(false, |parameter, _| parameter, true);
    assign(&mut function, frame, Policy::default());
    assert!(verify(&function).unwrap_err().contains("crossed a collection unrooted"));
}

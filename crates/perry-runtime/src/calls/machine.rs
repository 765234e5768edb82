//! Allocation, barriers and the stack.

use crate::memory::value::cell_ref;
use crate::prelude::*;
use perry_abi::Builtin;

pub fn allocate(cx: &mut Scope, bytes: i64) -> *mut u64 {
    let (mut roots, top) = (cx.isolate(), cx.top() as usize);
    let room = roots
        .bump(bytes as usize)
        .unwrap_or_else(|| roots.with_heap(|heap| heap.allocate_young(bytes as usize, top, &mut roots)));
    room as *mut u64
}

pub fn write_barrier(cx: &Scope, cell: *mut u64, slot: *mut u64) {
    // SAFETY: generated code passes the cell that it has just stored in.
    let cell = unsafe { Value::from_bits(cell as u64) };
    cx.isolate().with_heap(|heap| heap.write_barrier(cell_ref(cell), slot as usize));
}

pub fn grow_stack(cx: &Scope, end: *mut u64) -> bool {
    cx.isolate().with_heap(|heap| heap.grow_stack(end as usize))
}

pub fn throw_stack_overflow(cx: &mut Scope) -> Thrown {
    error::stack_overflow(cx)
}

pub fn load_builtin<'s>(cx: &mut Scope<'s>, builtin: i64) -> Handle<'s> {
    crate::intrinsic::load_builtin(cx, Builtin::ALL[builtin as usize])
}

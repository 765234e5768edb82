//! Reference-counted C types, as a program describes them.

use super::WRAPPER;
use crate::convention;
use crate::home::Home;
use crate::values;
use perry_runtime::prelude::*;
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TypeId(pub u32);

/// A function of a type's library that takes only pointers. It cannot call back unless the caller allows that.
#[derive(Clone, Copy)]
pub struct Helper(usize);

impl Helper {
    pub fn call<const N: usize>(self, arguments: [usize; N]) -> usize {
        // SAFETY: the program says what the function takes, and each caller passes that.
        unsafe { convention::call_in_registers(self.0, &arguments.map(|word| word as u64), &[]).integer as usize }
    }
}

#[derive(Clone, Copy)]
enum Count {
    Function(Helper),
    Field32(usize),
    Field64(usize),
}

#[derive(Clone, Copy)]
pub struct TokenSupport {
    /// `(object, key, data, destroy)`.
    pub set: Helper,
    /// `(object, key)`, which gives the data.
    pub get: Helper,
    pub key: usize,
}

#[derive(Clone, Copy)]
pub struct WeakSupport {
    pub bytes: usize,
    /// `(storage, object)`.
    pub init: Helper,
    /// `(storage)`, which gives the object with a new reference, or null.
    pub get: Helper,
    /// `(storage)`.
    pub clear: Helper,
}

pub struct Type {
    pub id: TypeId,
    pub name: String,
    pub parent: Option<Rc<Type>>,
    pub retain: Helper,
    pub release: Helper,
    count: Option<Count>,
    pub token: Option<TokenSupport>,
    pub weak: Option<WeakSupport>,
    /// What each object counts for towards the next collection.
    pub bytes: usize,
    pub prototype: Persistent,
    /// The shape word of a wrapper as it is born.
    pub birth_shape: u32,
}

impl Type {
    fn lineage(&self) -> impl Iterator<Item = TypeId> {
        std::iter::successors(Some(self), |it| it.parent.as_deref()).map(|it| it.id)
    }

    pub fn is_a(&self, other: TypeId) -> bool {
        self.lineage().any(|id| id == other)
    }

    pub fn is_related_to(&self, other: &Type) -> bool {
        self.lineage().last() == other.lineage().last()
    }

    /// Whether a live object has owners besides its wrapper, if the type can tell.
    pub fn is_shared(&self, object: usize) -> Option<bool> {
        let count = match self.count? {
            Count::Function(count) => u64::from(count.call([object]) as u32),
            Count::Field32(offset) => {
                // SAFETY: the program says that the count is there, and the caller has a reference.
                unsafe { AtomicU32::from_ptr((object + offset) as _) }.load(Ordering::Acquire).into()
            }
            // SAFETY: as above.
            Count::Field64(offset) => unsafe { AtomicU64::from_ptr((object + offset) as _) }.load(Ordering::Acquire),
        };
        Some(count > 1)
    }
}

/// Takes a `TypeRecord`, and gives the type's id.
pub fn define<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (record, objects) = (args.get(0), &Home::of(cx).objects);
    let mut word = |name: &str| {
        let key = Key::from_utf8(cx, name);
        get(cx, record, key).map(|value| value.to_option().map(|value| values::address(cx, value)))
    };
    let count = [
        word("count")?.map(Helper).map(Count::Function),
        word("count32")?.map(Count::Field32),
        word("count64")?.map(Count::Field64),
    ];
    let token = match (word("tokenSet")?, word("tokenGet")?, word("tokenKey")?) {
        (Some(set), Some(get), Some(key)) => Some(TokenSupport { set: Helper(set), get: Helper(get), key }),
        _ => None,
    };
    let weak = match (word("weakSize")?, word("weakInit")?, word("weakGet")?, word("weakClear")?) {
        (Some(bytes), Some(init), Some(get), Some(clear)) => {
            Some(WeakSupport { bytes, init: Helper(init), get: Helper(get), clear: Helper(clear) })
        }
        _ => None,
    };
    let [retain, release] = [word("retain")?, word("release")?].map(|address| Helper(address.unwrap_or_default()));
    let (parent, bytes) = (word("parent")?.map(|id| objects.type_of(TypeId(id as u32))), word("size")?.unwrap_or(0));
    let (name, prototype) = (get(cx, record, name!(cx, "name"))?, get(cx, record, name!(cx, "prototype"))?);
    let name = describe(cx, name);
    // It is kept for good, so that its shape is.
    let specimen = WRAPPER.create_with_prototype(cx, prototype);
    Persistent::new(cx, specimen);
    let mut types = objects.types.borrow_mut();
    let id = TypeId(types.len() as u32);
    types.push(Rc::new(Type {
        id,
        name,
        parent,
        retain,
        release,
        count: count.into_iter().flatten().next(),
        token,
        weak,
        bytes,
        prototype: Persistent::new(cx, prototype),
        birth_shape: specimen.header().shape,
    }));
    Ok(cx.unsigned(id.0.into()))
}

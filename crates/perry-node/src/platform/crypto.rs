//! `node:internal/crypto`.

use super::{require_bytes, strings, text};
use crate::buffer;
use perry_runtime::builtins::binary::view;
use perry_runtime::builtins::object::OBJECT_PROTOTYPE;
use perry_runtime::prelude::*;
use sha2::digest::DynDigest;
use sha2::digest::core_api::BlockSizeUser;
use std::cell::RefCell;

perry_runtime::define_part!(Crypto, &[Member::intrinsic("node:internal/crypto", &NATIVE)]);

struct State {
    digest: RefCell<Box<dyn DynDigest>>,
    block_size: usize,
}

fn state<D: DynDigest + BlockSizeUser + Default + 'static>() -> State {
    State { digest: RefCell::new(Box::<D>::default()), block_size: D::block_size() }
}

type Algorithm = (&'static str, fn() -> State);

const ALGORITHMS: [Algorithm; 13] = [
    ("md5", state::<md5::Md5>),
    ("ripemd160", state::<ripemd::Ripemd160>),
    ("sha1", state::<sha1::Sha1>),
    ("sha224", state::<sha2::Sha224>),
    ("sha256", state::<sha2::Sha256>),
    ("sha3-224", state::<sha3::Sha3_224>),
    ("sha3-256", state::<sha3::Sha3_256>),
    ("sha3-384", state::<sha3::Sha3_384>),
    ("sha3-512", state::<sha3::Sha3_512>),
    ("sha384", state::<sha2::Sha384>),
    ("sha512", state::<sha2::Sha512>),
    ("sha512-224", state::<sha2::Sha512_224>),
    ("sha512-256", state::<sha2::Sha512_256>),
];

static HASH: Class = Class::new(Tag::Branded, 1, &OBJECT_PROTOTYPE);

static NATIVE: Intrinsic = Intrinsic::object(&[
    Member::method("algorithms", 0, |cx, _, _| Ok(strings(cx, &ALGORITHMS.map(|(name, _)| name)))),
    Member::method("start", 1, |cx, _, args| {
        let wanted = text(cx, args.get(0))?;
        Ok(ALGORITHMS
            .iter()
            .find(|(name, _)| *name == wanted)
            .map_or(Handle::UNDEFINED, |(_, start)| wrap(cx, start())))
    }),
    Member::method("copy", 1, |cx, _, args| {
        let State { digest, block_size } = unwrap(cx, args.get(0))?;
        let digest = RefCell::new(digest.borrow().box_clone());
        Ok(wrap(cx, State { digest, block_size: *block_size }))
    }),
    Member::method("blockSize", 1, |cx, _, args| {
        unwrap(cx, args.get(0)).map(|state| cx.unsigned(state.block_size as u64))
    }),
    Member::method("update", 2, |cx, _, args| {
        require_bytes(cx, args.get(1))?;
        unwrap(cx, args.get(0))?.digest.borrow_mut().update(view::bytes(args.get(1).get(cx)));
        Ok(Handle::UNDEFINED)
    }),
    Member::method("finish", 1, |cx, _, args| {
        let bytes = unwrap(cx, args.get(0))?.digest.borrow_mut().finalize_reset();
        buffer::from_bytes(cx, &bytes)
    }),
    Member::method("randomize", 1, |cx, _, args| {
        require_bytes(cx, args.get(0))?;
        let filled = getrandom::fill(view::bytes_mut(cx, args.get(0)));
        filled.map(|()| Handle::UNDEFINED).map_err(|error| throw_error!(cx, Plain, "{error}"))
    }),
    Member::method("equal", 2, |cx, _, args| {
        [0, 1].into_iter().try_for_each(|index| require_bytes(cx, args.get(index)))?;
        let [left, right] = [0, 1].map(|index| view::bytes(args.get(index).get(cx)));
        Ok(Handle::boolean(subtle::ConstantTimeEq::ct_eq(left, right).into()))
    }),
]);

fn wrap<'s>(cx: &mut Scope<'s>, state: State) -> Handle<'s> {
    let (hash, bytes) = (HASH.create(cx), 2 * state.block_size);
    cx.attach(hash, FIRST_FIELD, state, bytes);
    hash
}

fn unwrap<'a>(cx: &mut Scope, hash: Handle<'a>) -> JsResult<&'a State> {
    HASH.require(cx, hash, "Hash")?;
    // SAFETY: `wrap` attaches a state to each object of the class.
    Ok(unsafe { cx.attached(hash, FIRST_FIELD) })
}

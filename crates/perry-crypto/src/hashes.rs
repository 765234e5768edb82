//! Digests, HMAC and random bytes.

use hmac::{Mac, SimpleHmac};
use perry_datum::{Datum, Failure, Kind, Operation, Outcome};
use sha2::digest::core_api::BlockSizeUser;
use sha2::digest::{Digest, ExtendableOutput, Update};

pub static OPERATIONS: &[Operation] = &[
    ("algorithms", |_| Ok(ALGORITHMS.iter().map(|(name, _)| *name).collect())),
    ("start", |args| start(args[0].text(), None).map(wrap)),
    ("startMac", |args| start_mac(args[0].text(), args[1].bytes()).map(wrap)),
    ("copy", |args| Ok(wrap(args[0].lock::<State>()?.copy()))),
    ("update", |args| args[0].lock::<State>().map(|mut state| state.update(args[1].bytes())).map(Into::into)),
    ("finish", |args| Ok(args[0].lock::<State>()?.finish(args[1].optional_number().map(|it| it as usize)).into())),
    ("digest", |args| digest(args[0].text(), args[1].bytes()).map(Into::into)),
    ("random", |args| crate::random(args[0].size()).map(Into::into)),
    ("equal", |args| Ok(bool::from(subtle::ConstantTimeEq::ct_eq(args[0].bytes(), args[1].bytes())).into())),
];

pub(crate) trait Hasher: Send {
    fn update(&mut self, bytes: &[u8]);
    /// Only an extendable digest heeds `length`.
    fn finish(&self, length: Option<usize>) -> Vec<u8>;
    fn copy(&self) -> State;
}

type State = Box<dyn Hasher>;

/// Some state, and how to finish it.
#[derive(Clone)]
struct Running<S>(S, fn(S, Option<usize>) -> Vec<u8>);

impl<S: Update + Clone + Send + 'static> Hasher for Running<S> {
    fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self, length: Option<usize>) -> Vec<u8> {
        self.1(self.0.clone(), length)
    }

    fn copy(&self) -> State {
        Box::new(self.clone())
    }
}

fn fixed<D: Digest + Update + BlockSizeUser + Clone + Send + 'static>(key: Option<&[u8]>) -> Option<State> {
    Some(match key {
        None => Box::new(Running(D::new(), |state, _| state.finalize().to_vec())),
        Some(key) => Box::new(Running(SimpleHmac::<D>::new_from_slice(key).ok()?, |state, _| {
            state.finalize().into_bytes().to_vec()
        })),
    })
}

fn extendable<D: ExtendableOutput + Default + Clone + Send + 'static, const LENGTH: usize>(
    key: Option<&[u8]>,
) -> Option<State> {
    let finish = |state: D, length: Option<usize>| state.finalize_boxed(length.unwrap_or(LENGTH)).into();
    key.is_none().then(|| Box::new(Running(D::default(), finish)) as State)
}

/// A name, and how to start it, with a key for HMAC.
type Algorithm = (&'static str, fn(Option<&[u8]>) -> Option<State>);

const ALGORITHMS: [Algorithm; 17] = [
    ("blake2b512", fixed::<blake2::Blake2b512>),
    ("blake2s256", fixed::<blake2::Blake2s256>),
    ("md5", fixed::<md5::Md5>),
    ("ripemd160", fixed::<ripemd::Ripemd160>),
    ("sha1", fixed::<sha1::Sha1>),
    ("sha224", fixed::<sha2::Sha224>),
    ("sha256", fixed::<sha2::Sha256>),
    ("sha3-224", fixed::<sha3::Sha3_224>),
    ("sha3-256", fixed::<sha3::Sha3_256>),
    ("sha3-384", fixed::<sha3::Sha3_384>),
    ("sha3-512", fixed::<sha3::Sha3_512>),
    ("sha384", fixed::<sha2::Sha384>),
    ("sha512", fixed::<sha2::Sha512>),
    ("sha512-224", fixed::<sha2::Sha512_224>),
    ("sha512-256", fixed::<sha2::Sha512_256>),
    ("shake128", extendable::<sha3::Shake128, 16>),
    ("shake256", extendable::<sha3::Shake256, 32>),
];

/// What all of OpenSSL's names for a digest have in common, such as `sha256` for `RSA-SHA256` and `SHA2-256`.
pub(crate) fn key_of(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    let name = name.trim_start_matches("rsa-").trim_start_matches("ssl3-").trim_end_matches("encryption");
    name.trim_end_matches("withrsa").replace("sha2-", "sha").replace("rmd", "ripemd").replace(['-', '/'], "")
}

fn start(name: &str, key: Option<&[u8]>) -> Outcome<State> {
    let by_key = || {
        let wanted = key_of(name);
        ALGORITHMS.iter().find(|(known, _)| known.bytes().filter(|&byte| byte != b'-').eq(wanted.bytes()))
    };
    let found = ALGORITHMS.iter().find(|(known, _)| *known == name).or_else(by_key);
    found.and_then(|(_, start)| start(key)).ok_or_else(|| Failure::new(Kind::Error, "", "Digest method not supported"))
}

pub(crate) fn start_mac(name: &str, key: &[u8]) -> Outcome<State> {
    start(name, Some(key)).map_err(|_| crate::invalid_digest(name))
}

pub(crate) fn digest(name: &str, bytes: &[u8]) -> Outcome<Vec<u8>> {
    let mut state = start(name, None)?;
    state.update(bytes);
    Ok(state.finish(None))
}

fn wrap(state: State) -> Datum<'static> {
    Datum::mutable(state, 400)
}

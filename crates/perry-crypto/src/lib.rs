//! The native halves of `node:crypto`, as [operations](perry_datum). Each table is linked only into programs that load it.

pub mod ciphers;
pub mod derivation;
pub mod hashes;
pub mod keys;

use perry_datum::{Failure, Kind, Outcome};

fn random(count: usize) -> Outcome<Vec<u8>> {
    let mut bytes = vec![0; count];
    getrandom::fill(&mut bytes)
        .map_err(|error| Failure::new(Kind::Error, "ERR_CRYPTO_OPERATION_FAILED", error.to_string()))?;
    Ok(bytes)
}

fn invalid_digest(name: &str) -> Failure {
    Failure::new(Kind::Type, "ERR_CRYPTO_INVALID_DIGEST", format!("Invalid digest: {name}"))
}

/// Evaluates `$body` with `$type` as the digest that `$name` names, among those that standards pair with keys.
macro_rules! with_digest {
    ($name:expr, $type:ident => $body:expr) => {
        $crate::with_digest!($name, $type => $body;
            "md5" md5::Md5, "sha1" sha1::Sha1, "sha224" sha2::Sha224, "sha256" sha2::Sha256, "sha384" sha2::Sha384,
            "sha512" sha2::Sha512, "ripemd160" ripemd::Ripemd160, "sha512256" sha2::Sha512_256, "sha3256" sha3::Sha3_256, "sha3512" sha3::Sha3_512)
    };
    ($name:expr, $type:ident => $body:expr; $($key:literal $digest:ty),*) => {
        match $crate::hashes::key_of($name).as_str() {
            $($key => {
                type $type = $digest;
                Ok($body)
            })*
            _ => Err($crate::invalid_digest($name)),
        }
    };
}
use with_digest;

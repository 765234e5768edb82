//! RSA. Private operations are blinded.

use super::{Key, invalid_key, unsuitable_key};
use crate::with_digest;
use perry_datum::{Arguments, Failure, Kind, Outcome};
use rsa::rand_core::OsRng;
use rsa::traits::{PrivateKeyParts, PublicKeyParts};
use rsa::{BigUint, Oaep, Pkcs1v15Encrypt, Pkcs1v15Sign, Pss, RsaPrivateKey, RsaPublicKey};

/// OpenSSL's limit.
const MAX_BITS: usize = 16384;
/// The lengths of a PSS salt that stand for the digest's, and for the longest or, in verifying, any.
const SALT_OF_DIGEST: i32 = -1;
const SALT_AUTOMATIC: i32 = -2;

fn failure(error: rsa::Error) -> Failure {
    let (code, message) = match error {
        rsa::Error::MessageTooLong => {
            ("ERR_OSSL_RSA_DATA_TOO_LARGE_FOR_KEY_SIZE", "error:0200006E:rsa routines::data too large for key size")
        }
        rsa::Error::Decryption => {
            ("ERR_OSSL_RSA_OAEP_DECODING_ERROR", "error:02000079:rsa routines::oaep decoding error")
        }
        other => return Failure::new(Kind::Error, "ERR_CRYPTO_OPERATION_FAILED", other.to_string()),
    };
    Failure::new(Kind::Error, code, message)
}

pub(super) fn generate(bits: usize, exponent: usize) -> Outcome<Key> {
    if !(512..=MAX_BITS).contains(&bits) || exponent < 3 || exponent.is_multiple_of(2) {
        return Err(Failure::new(
            Kind::Error,
            "ERR_OSSL_KEY_SIZE_TOO_SMALL",
            "The size or the exponent of the key is not valid",
        ));
    }
    RsaPrivateKey::new_with_exp(&mut OsRng, bits, &BigUint::from(exponent)).map(Key::from_rsa).map_err(failure)
}

pub(super) fn public_key(modulus: &[u8], exponent: &[u8]) -> Outcome<Key> {
    let key =
        RsaPublicKey::new_with_max_size(BigUint::from_bytes_be(modulus), BigUint::from_bytes_be(exponent), MAX_BITS);
    key.map(|key| Key::Rsa(key, None)).map_err(|_| invalid_key())
}

pub fn numbers(public: &RsaPublicKey, private: Option<&RsaPrivateKey>) -> Vec<Vec<u8>> {
    let mut numbers = vec![public.n().clone(), public.e().clone()];
    if let Some(key) = private {
        numbers.extend([key.d()].into_iter().chain(key.primes()).chain(key.dp()).chain(key.dq()).cloned());
        numbers.extend(key.crt_coefficient());
    }
    numbers.iter().map(BigUint::to_bytes_be).collect()
}

pub(super) fn from_numbers(args: &Arguments) -> Outcome<Key> {
    if args[3].is_nothing() {
        return public_key(args[1].bytes(), args[2].bytes());
    }
    let [modulus, exponent, secret, p, q] = [1, 2, 3, 4, 5].map(|index| BigUint::from_bytes_be(args[index].bytes()));
    RsaPrivateKey::from_components(modulus, exponent, secret, vec![p, q]).map(Key::from_rsa).map_err(|_| invalid_key())
}

fn longest_salt(key: &impl PublicKeyParts, digest: &[u8]) -> usize {
    (key.n().bits() - 1).div_ceil(8).saturating_sub(digest.len() + 2)
}

pub fn sign(key: &RsaPrivateKey, args: &Arguments) -> Outcome<Vec<u8>> {
    let (name, digest) = (args[1].text(), args[2].bytes());
    let salt = match args[3].int() {
        _ if args[3].is_nothing() => {
            return key
                .sign_with_rng(&mut OsRng, with_digest!(name, D => Pkcs1v15Sign::new::<D>())?, digest)
                .map_err(failure);
        }
        SALT_OF_DIGEST => digest.len(),
        SALT_AUTOMATIC => longest_salt(key, digest),
        _ => args[3].size(),
    };
    key.sign_with_rng(&mut OsRng, with_digest!(name, D => Pss::new_blinded_with_salt::<D>(salt))?, digest)
        .map_err(failure)
}

pub fn verify(key: &RsaPublicKey, args: &Arguments) -> Outcome<bool> {
    let (name, digest, signature) = (args[1].text(), args[2].bytes(), args[4].bytes());
    let salts = match args[3].int() {
        _ if args[3].is_nothing() => {
            return Ok(key.verify(with_digest!(name, D => Pkcs1v15Sign::new::<D>())?, digest, signature).is_ok());
        }
        SALT_OF_DIGEST => vec![digest.len()],
        SALT_AUTOMATIC => [digest.len()].into_iter().chain((0..=longest_salt(key, digest)).rev()).collect(),
        _ => vec![args[3].size()],
    };
    for salt in salts {
        if key.verify(with_digest!(name, D => Pss::new_with_salt::<D>(salt))?, digest, signature).is_ok() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Takes a key, the name of one of Node's four functions, the data, and for OAEP a digest and a label.
pub fn crypt(args: &Arguments) -> Outcome {
    let Key::Rsa(public, private) = args[0].shared()? else { return Err(unsuitable_key()) };
    let (data, private) = (args[2].bytes(), private.as_deref().ok_or_else(unsuitable_key));
    let oaep = || {
        let label = str::from_utf8(args[4].bytes());
        let label =
            label.map_err(|_| Failure::new(Kind::Type, "ERR_INVALID_ARG_VALUE", "An OAEP label must be UTF-8"))?;
        with_digest!(args[3].text(), D => Oaep::new_with_label::<D, _>(label))
    };
    let result = match args[1].text() {
        "publicEncrypt" if args[3].is_nothing() => public.encrypt(&mut OsRng, Pkcs1v15Encrypt, data),
        "publicEncrypt" => public.encrypt(&mut OsRng, oaep()?, data),
        "privateDecrypt" => private?.decrypt_blinded(&mut OsRng, oaep()?, data),
        "privateEncrypt" => private?.sign_with_rng(&mut OsRng, Pkcs1v15Sign::new_unprefixed(), data),
        _ => rsa::hazmat::rsa_encrypt(public, &BigUint::from_bytes_be(data)).and_then(|block| {
            let block = block.to_bytes_be();
            let message = block.splitn(2, |&byte| byte == 0).nth(1).unwrap_or_default();
            public.verify(Pkcs1v15Sign::new_unprefixed(), message, data).map(|()| message.to_vec())
        }),
    };
    result.map(Into::into).map_err(failure)
}

//! Keys from passwords and from other keys. Each operation takes the secret, a salt and a length first.

use crate::{hashes, with_digest};
use perry_datum::{Arguments, Failure, Kind, Operation, Outcome};

pub static OPERATIONS: &[Operation] = &[("pbkdf2", pbkdf2), ("hkdf", hkdf), ("scrypt", scrypt)];

/// Then a digest and a count of rounds.
fn pbkdf2(args: &Arguments) -> Outcome {
    let (mut key, rounds) = (vec![0; args[2].size()], args[4].int() as u32);
    with_digest!(args[3].text(), D => pbkdf2::pbkdf2_hmac::<D>(args[0].bytes(), args[1].bytes(), rounds, &mut key))?;
    Ok(key.into())
}

/// Then a digest and the context. <https://www.rfc-editor.org/rfc/rfc5869>
fn hkdf(args: &Arguments) -> Outcome {
    let mac = |key: &[u8], parts: &[&[u8]]| {
        let mut state = hashes::start_mac(args[3].text(), key)?;
        parts.iter().for_each(|part| state.update(part));
        Ok(state.finish(None))
    };
    let (extracted, length) = (mac(args[1].bytes(), &[args[0].bytes()])?, args[2].size());
    let count = u8::try_from(length.div_ceil(extracted.len()));
    let (mut key, mut block) = (Vec::new(), Vec::new());
    for index in 1..=count.map_err(|_| Failure::new(Kind::Range, "ERR_CRYPTO_INVALID_KEYLEN", "Invalid key length"))? {
        block = mac(&extracted, &[&block, args[4].bytes(), &[index]])?;
        key.extend(&block);
    }
    Ok(key[..length].into())
}

/// Then the cost, the block size and the parallelism.
fn scrypt(args: &Arguments) -> Outcome {
    let (mut key, cost) = (vec![0; args[2].size()], args[3].size().trailing_zeros() as u8);
    let parameters =
        scrypt::Params::new(cost, args[4].int() as u32, args[5].int() as u32, scrypt::Params::RECOMMENDED_LEN);
    let parameters = parameters
        .map_err(|_| Failure::new(Kind::Range, "ERR_CRYPTO_INVALID_SCRYPT_PARAMS", "Invalid scrypt params"))?;
    // It refuses only to make an empty key.
    _ = scrypt::scrypt(args[0].bytes(), args[1].bytes(), &parameters, &mut key);
    Ok(key.into())
}

//! Asymmetric keys: RSA, the NIST curves and secp256k1, Ed25519 and X25519.

mod curves;
mod formats;
mod rsa;

use ::rsa::{RsaPrivateKey, RsaPublicKey};
use curves::Curve;
use perry_datum::{Arguments, Datum, Failure, Kind, Operation, Outcome, list};

pub static OPERATIONS: &[Operation] = &[
    ("parse", |args| formats::parse(args[0].text(), args[1].bytes(), &args[2]).map(Key::wrap)),
    ("encode", |args| formats::encode(args[0].shared()?, args[1].text(), args[2].flag(), &args[3]).map(Into::into)),
    ("numbers", numbers),
    ("fromNumbers", from_numbers),
    ("generate", |args| match Curve::named(args[0].text()) {
        Some(curve) => Key::from_secret(curve, curve.new_secret()?).map(Key::wrap),
        None if args[0].text() == "rsa" => rsa::generate(args[1].size(), args[2].size()).map(Key::wrap),
        None => Err(invalid_curve()),
    }),
    ("sign", sign),
    ("verify", verify),
    ("agree", |args| match (args[0].shared()?, args[1].shared()?) {
        (Key::Curve { curve, secret: Some(secret), .. }, Key::Curve { curve: other, point, .. }) if curve == other => {
            curve.agree(secret, point).map(Into::into).ok_or_else(invalid_key)
        }
        _ => Err(Failure::new(Kind::Error, "ERR_CRYPTO_INCOMPATIBLE_KEY", "Incompatible key types for Diffie-Hellman")),
    }),
    ("crypt", rsa::crypt),
];

enum Key {
    Rsa(RsaPublicKey, Option<Box<RsaPrivateKey>>),
    /// A Weierstrass point is uncompressed.
    Curve {
        curve: Curve,
        point: Vec<u8>,
        secret: Option<Vec<u8>>,
    },
}

impl Key {
    fn from_rsa(private: RsaPrivateKey) -> Key {
        Key::Rsa(private.to_public_key(), Some(Box::new(private)))
    }

    fn from_secret(curve: Curve, secret: Vec<u8>) -> Outcome<Key> {
        Ok(Key::Curve { curve, point: curve.point_of(&secret).ok_or_else(invalid_key)?, secret: Some(secret) })
    }

    fn from_point(curve: Curve, point: &[u8]) -> Outcome<Key> {
        Ok(Key::Curve { curve, point: curve.check_point(point).ok_or_else(invalid_key)?, secret: None })
    }

    /// The key, `rsa` or its curve's name, and whether it is private.
    fn wrap(self) -> Datum<'static> {
        let (name, is_private) = match &self {
            Key::Rsa(_, private) => ("rsa", private.is_some()),
            Key::Curve { curve, secret, .. } => (curve.name(), secret.is_some()),
        };
        list![Datum::share(self, 1024), name, is_private]
    }
}

fn invalid_key() -> Failure {
    Failure::new(Kind::Error, "ERR_OSSL_UNSUPPORTED", "error:1E08010C:DECODER routines::unsupported")
}

fn invalid_curve() -> Failure {
    Failure::new(Kind::Type, "ERR_CRYPTO_INVALID_CURVE", "Invalid EC curve name")
}

fn unsuitable_key() -> Failure {
    let message = "error:03000096:digital envelope routines::operation not supported for this keytype";
    Failure::new(Kind::Error, "ERR_OSSL_EVP_OPERATION_NOT_SUPPORTED_FOR_THIS_KEYTYPE", message)
}

/// For RSA, the members of a JWK in their usual order; for a curve, the point and the secret.
fn numbers(args: &Arguments) -> Outcome {
    Ok(match args[0].shared()? {
        Key::Rsa(public, private) => rsa::numbers(public, private.as_deref()).into_iter().collect(),
        Key::Curve { point, secret, .. } => list![point.clone(), secret.clone()],
    })
}

/// Takes a name, and then what [`numbers`] gives.
fn from_numbers(args: &Arguments) -> Outcome {
    match Curve::named(args[0].text()) {
        Some(curve) if args[2].is_nothing() => Key::from_point(curve, args[1].bytes()),
        Some(curve) => Key::from_secret(curve, curve.pad(args[2].bytes())),
        None if args[0].text() == "rsa" => rsa::from_numbers(args),
        None => Err(invalid_curve()),
    }
    .map(Key::wrap)
}

/// Takes a key, a digest's name, the digest (for Ed25519, the message), and a choice: for RSA the length of a PSS salt
/// if there is one, and for ECDSA whether the signature is DER.
fn sign(args: &Arguments) -> Outcome {
    match args[0].shared()? {
        Key::Rsa(_, Some(private)) => rsa::sign(private, args),
        Key::Curve { curve, secret: Some(secret), .. } => {
            curve.sign(secret, args[2].bytes(), args[3].flag()).ok_or_else(unsuitable_key)
        }
        _ => Err(unsuitable_key()),
    }
    .map(Into::into)
}

/// As for [`sign`], and then the signature.
fn verify(args: &Arguments) -> Outcome {
    match args[0].shared()? {
        Key::Rsa(public, _) => rsa::verify(public, args),
        Key::Curve { curve: Curve::X25519, .. } => Err(unsuitable_key()),
        Key::Curve { curve, point, .. } => {
            Ok(curve.verify(point, args[2].bytes(), args[3].flag(), args[4].bytes()).is_some())
        }
    }
    .map(Into::into)
}

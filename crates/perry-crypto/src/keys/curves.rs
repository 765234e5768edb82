//! Elliptic curves, on bytes. `None` is a key or a signature that is not valid.

use ed25519_dalek::Signer;
use p256::ecdsa::signature::hazmat::{PrehashSigner, PrehashVerifier};
use p256::elliptic_curve::ecdh::diffie_hellman;
use p256::elliptic_curve::sec1::ToEncodedPoint;
use perry_datum::Outcome;
use pkcs8::ObjectIdentifier;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Curve {
    P256,
    P384,
    P521,
    K256,
    Ed25519,
    X25519,
}

/// In the order of [`Curve`]: OpenSSL's name, the identifier, and the bytes in a secret.
const CURVES: [(Curve, &str, ObjectIdentifier, usize); 6] = [
    (Curve::P256, "prime256v1", ObjectIdentifier::new_unwrap("1.2.840.10045.3.1.7"), 32),
    (Curve::P384, "secp384r1", ObjectIdentifier::new_unwrap("1.3.132.0.34"), 48),
    (Curve::P521, "secp521r1", ObjectIdentifier::new_unwrap("1.3.132.0.35"), 66),
    (Curve::K256, "secp256k1", ObjectIdentifier::new_unwrap("1.3.132.0.10"), 32),
    (Curve::Ed25519, "ed25519", ObjectIdentifier::new_unwrap("1.3.101.112"), 32),
    (Curve::X25519, "x25519", ObjectIdentifier::new_unwrap("1.3.101.110"), 32),
];

/// Evaluates `$body` with `$name` as the crate of a Weierstrass curve, or else `$other`.
macro_rules! by_crate {
    ($curve:expr, $name:ident => $body:expr, else $other:expr) => {
        by_crate!($curve, $name => $body, else $other; P256 p256, P384 p384, P521 p521, K256 k256)
    };
    ($curve:expr, $name:ident => $body:expr, else $other:expr; $($variant:ident $source:ident),*) => {
        match $curve {
            $(Curve::$variant => {
                use $source as $name;
                $body
            })*
            Curve::Ed25519 | Curve::X25519 => $other,
        }
    };
}

impl Curve {
    pub fn named(name: &str) -> Option<Curve> {
        CURVES.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub fn identified(identifier: ObjectIdentifier) -> Option<Curve> {
        CURVES.iter().find(|row| row.2 == identifier).map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        CURVES[self as usize].1
    }

    pub fn identifier(self) -> ObjectIdentifier {
        CURVES[self as usize].2
    }

    pub fn is_weierstrass(self) -> bool {
        !matches!(self, Curve::Ed25519 | Curve::X25519)
    }

    /// A big-endian number, with zeroes before it to make it as long as a secret.
    pub fn pad(self, number: &[u8]) -> Vec<u8> {
        [&vec![0; CURVES[self as usize].3.saturating_sub(number.len())], number].concat()
    }

    pub fn new_secret(self) -> Outcome<Vec<u8>> {
        loop {
            let mut secret = crate::random(CURVES[self as usize].3)?;
            if self == Curve::P521 {
                secret[0] &= 1;
            }
            if self.point_of(&secret).is_some() {
                return Ok(secret);
            }
        }
    }

    pub fn point_of(self, secret: &[u8]) -> Option<Vec<u8>> {
        by_crate!(self, it => Some(it::SecretKey::from_slice(secret).ok()?.public_key().to_encoded_point(false).as_bytes().into()),
        else Some(match self {
            Curve::Ed25519 => ed25519_dalek::SigningKey::try_from(secret).ok()?.verifying_key().to_bytes().into(),
            _ => x25519_dalek::x25519(secret.try_into().ok()?, x25519_dalek::X25519_BASEPOINT_BYTES).into(),
        }))
    }

    /// The point, uncompressed, if it is on the curve.
    pub fn check_point(self, point: &[u8]) -> Option<Vec<u8>> {
        by_crate!(self, it => Some(it::PublicKey::from_sec1_bytes(point).ok()?.to_encoded_point(false).as_bytes().into()),
        else (point.len() == 32).then(|| point.into()))
    }

    pub fn agree(self, secret: &[u8], point: &[u8]) -> Option<Vec<u8>> {
        by_crate!(self, it => {
            let (secret, point) = (it::SecretKey::from_slice(secret).ok()?, it::PublicKey::from_sec1_bytes(point).ok()?);
            Some(diffie_hellman(secret.to_nonzero_scalar(), point.as_affine()).raw_secret_bytes().to_vec())
        }, else {
            let shared = x25519_dalek::x25519(secret.try_into().ok()?, point.try_into().ok()?);
            (self == Curve::X25519 && shared != [0; 32]).then(|| shared.into())
        })
    }

    pub fn sign(self, secret: &[u8], digest: &[u8], is_der: bool) -> Option<Vec<u8>> {
        by_crate!(self, it => {
            let key = it::ecdsa::SigningKey::from_slice(secret).ok()?;
            let signature: it::ecdsa::Signature = key.sign_prehash(&self.pad(digest)).ok()?;
            Some(if is_der { signature.to_der().as_bytes().into() } else { signature.to_bytes().to_vec() })
        }, else {
            let key = ed25519_dalek::SigningKey::try_from(secret).ok().filter(|_| self == Curve::Ed25519)?;
            Some(key.sign(digest).to_bytes().into())
        })
    }

    pub fn verify(self, point: &[u8], digest: &[u8], is_der: bool, signature: &[u8]) -> Option<()> {
        by_crate!(self, it => {
            let signature = if is_der { it::ecdsa::Signature::from_der(signature) } else { it::ecdsa::Signature::from_slice(signature) }.ok()?;
            // OpenSSL accepts either sign of `s`, and one of these crates only the lower.
            let signature = signature.normalize_s().unwrap_or(signature);
            it::ecdsa::VerifyingKey::from_sec1_bytes(point).ok()?.verify_prehash(&self.pad(digest), &signature).ok()
        }, else {
            let key = ed25519_dalek::VerifyingKey::try_from(point).ok()?;
            ed25519_dalek::Verifier::verify(&key, digest, &signature.try_into().ok()?).ok()
        })
    }
}

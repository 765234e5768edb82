//! Keys as DER: PKCS #1, PKCS #8, SEC 1, SPKI, and the key in a certificate.

use super::curves::Curve;
use super::{Key, invalid_key, rsa::public_key};
use perry_datum::{Datum, Failure, Kind, Outcome};
use pkcs8::der::asn1::{AnyRef, BitStringRef, OctetStringRef};
use pkcs8::der::{Decode, Encode};
use pkcs8::pkcs5::pbes2;
use pkcs8::spki::{AlgorithmIdentifierRef, SubjectPublicKeyInfoRef};
use pkcs8::{EncodePrivateKey, EncodePublicKey, EncryptedPrivateKeyInfo, ObjectIdentifier, PrivateKeyInfo};
use rsa::RsaPrivateKey;
use rsa::pkcs1::{self, DecodeRsaPrivateKey, EncodeRsaPrivateKey, EncodeRsaPublicKey};
use sec1::{EcParameters, EcPrivateKey};

const ELLIPTIC: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.2.1");
/// What OpenSSL uses to encrypt a key.
const PASSPHRASE_ROUNDS: u32 = 2048;

pub(super) fn parse(format: &str, der: &[u8], passphrase: &Datum) -> Outcome<Key> {
    if let ("pkcs8", Ok(encrypted)) = (format, EncryptedPrivateKeyInfo::from_der(der)) {
        if passphrase.is_nothing() {
            return Err(Failure::new(Kind::Type, "ERR_MISSING_PASSPHRASE", "Passphrase required for encrypted key"));
        }
        let plain = encrypted.decrypt(passphrase.bytes()).ok().and_then(|plain| decode(format, plain.as_bytes()));
        return plain.ok_or_else(|| {
            Failure::new(Kind::Error, "ERR_OSSL_BAD_DECRYPT", "error:1C800064:Provider routines::bad decrypt")
        });
    }
    decode(format, der).ok_or_else(invalid_key)
}

fn curve_of(algorithm: AlgorithmIdentifierRef) -> Option<Curve> {
    Curve::identified(if algorithm.oid == ELLIPTIC { algorithm.parameters_oid().ok()? } else { algorithm.oid })
}

fn decode(format: &str, der: &[u8]) -> Option<Key> {
    let from_secret = |curve: Curve, secret: &[u8]| Key::from_secret(curve, curve.pad(secret)).ok();
    match format {
        "pkcs1" => match pkcs1::RsaPublicKey::from_der(der) {
            Ok(key) => public_key(key.modulus.as_bytes(), key.public_exponent.as_bytes()).ok(),
            Err(_) => RsaPrivateKey::from_pkcs1_der(der).ok().map(Key::from_rsa),
        },
        "sec1" => {
            let key = EcPrivateKey::from_der(der).ok()?;
            from_secret(Curve::identified(key.parameters?.named_curve()?)?, key.private_key)
        }
        "pkcs8" => {
            let PrivateKeyInfo { algorithm, private_key: inner, .. } = PrivateKeyInfo::from_der(der).ok()?;
            match curve_of(algorithm) {
                Some(curve) if curve.is_weierstrass() => {
                    from_secret(curve, EcPrivateKey::from_der(inner).ok()?.private_key)
                }
                Some(curve) => from_secret(curve, OctetStringRef::from_der(inner).ok()?.as_bytes()),
                None => decode("pkcs1", inner).filter(|_| algorithm.oid == pkcs1::ALGORITHM_OID),
            }
        }
        "spki" => {
            let SubjectPublicKeyInfoRef { algorithm, subject_public_key } =
                SubjectPublicKeyInfoRef::from_der(der).ok()?;
            match curve_of(algorithm) {
                Some(curve) => Key::from_point(curve, subject_public_key.as_bytes()?).ok(),
                None => {
                    decode("pkcs1", subject_public_key.as_bytes()?).filter(|_| algorithm.oid == pkcs1::ALGORITHM_OID)
                }
            }
        }
        "certificate" => decode(
            "spki",
            &x509_cert::Certificate::from_der(der).ok()?.tbs_certificate.subject_public_key_info.to_der().ok()?,
        ),
        _ => None,
    }
}

pub(super) fn encode(key: &Key, format: &str, is_private: bool, passphrase: &Datum) -> Outcome<Vec<u8>> {
    let incompatible = || {
        let message = format!("The selected key encoding {format} is not compatible with this key.");
        Failure::new(Kind::Error, "ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS", message)
    };
    let der = encode_plain(key, format, is_private).ok_or_else(incompatible)?;
    if passphrase.is_nothing() {
        return Ok(der);
    }
    let (salt, iv) = (crate::random(16)?, crate::random(16)?);
    let encrypt = || {
        let parameters =
            pbes2::Parameters::pbkdf2_sha256_aes256cbc(PASSPHRASE_ROUNDS, &salt, iv[..].try_into().ok()?).ok()?;
        Some(
            PrivateKeyInfo::from_der(&der)
                .ok()?
                .encrypt_with_params(parameters, passphrase.bytes())
                .ok()?
                .as_bytes()
                .to_vec(),
        )
    };
    encrypt().ok_or_else(incompatible)
}

fn encode_plain(key: &Key, format: &str, is_private: bool) -> Option<Vec<u8>> {
    let (curve, point, secret) = match (key, format, is_private) {
        (Key::Rsa(public, _), "pkcs1", false) => return Some(public.to_pkcs1_der().ok()?.into_vec()),
        (Key::Rsa(public, _), "spki", false) => return Some(public.to_public_key_der().ok()?.into_vec()),
        (Key::Rsa(_, Some(private)), "pkcs1", true) => return Some(private.to_pkcs1_der().ok()?.as_bytes().into()),
        (Key::Rsa(_, Some(private)), "pkcs8", true) => return Some(private.to_pkcs8_der().ok()?.as_bytes().into()),
        (Key::Rsa(..), ..) => return None,
        (Key::Curve { curve, point, secret }, ..) => (curve, point, secret.as_deref().filter(|_| is_private)),
    };
    let identifier = curve.identifier();
    let algorithm = match curve.is_weierstrass() {
        true => AlgorithmIdentifierRef { oid: ELLIPTIC, parameters: Some(AnyRef::from(&identifier)) },
        false => AlgorithmIdentifierRef { oid: identifier, parameters: None },
    };
    let sec1 = |private_key, parameters| EcPrivateKey { private_key, parameters, public_key: Some(point) }.to_der();
    match (format, secret) {
        ("spki", None) => {
            SubjectPublicKeyInfoRef { algorithm, subject_public_key: BitStringRef::from_bytes(point).ok()? }.to_der()
        }
        ("sec1", Some(secret)) if curve.is_weierstrass() => sec1(secret, Some(EcParameters::NamedCurve(identifier))),
        ("pkcs8", Some(secret)) => {
            let inner =
                if curve.is_weierstrass() { sec1(secret, None) } else { OctetStringRef::new(secret).ok()?.to_der() };
            PrivateKeyInfo::new(algorithm, &inner.ok()?).to_der()
        }
        _ => return None,
    }
    .ok()
}

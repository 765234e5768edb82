//! Judging a peer's certificates.
//!
//! As in Node, the handshake proves only that the peer holds the key of its certificate. The verdict on the chain comes
//! afterwards, and `runtime/node/tls/socket.ts` acts on it, and checks the host's name, before any data may pass.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::server::{ParsedCertificate, WebPkiClientVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, Error, RootCertStore, SignatureScheme};
use std::net::IpAddr;
use std::sync::Arc;
use x509_cert::Certificate;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, SubjectAltName};
use x509_cert::name::Name;
use x509_cert::time::Validity;

/// OpenSSL's code and message, which programs test for.
pub type Objection = (&'static str, &'static str);

const EXPIRED: Objection = ("CERT_HAS_EXPIRED", "certificate has expired");
const NOT_YET_VALID: Objection = ("CERT_NOT_YET_VALID", "certificate is not yet valid");
const NO_ISSUER: Objection = ("UNABLE_TO_GET_ISSUER_CERT", "unable to get issuer certificate");
const REJECTED: Objection = ("CERT_REJECTED", "certificate rejected");

pub struct Authorities {
    certificates: Vec<CertificateDer<'static>>,
    store: Arc<RootCertStore>,
}

impl Authorities {
    pub fn new(certificates: Vec<CertificateDer<'static>>) -> Self {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(certificates.iter().cloned());
        Self { certificates, store: store.into() }
    }

    pub fn judge(&self, chain: &[CertificateDer], peer_is_server: bool) -> Result<(), Objection> {
        let (leaf, rest) = chain.split_first().ok_or(NO_ISSUER)?;
        let parse =
            |der: &CertificateDer| Certificate::from_der(der).map(|it| it.tbs_certificate).map_err(|_| REJECTED);
        let (parsed, now) = (parse(leaf)?, UnixTime::now());
        if now.as_secs() > parsed.validity.not_after.to_unix_duration().as_secs() {
            return Err(EXPIRED);
        } else if now.as_secs() < parsed.validity.not_before.to_unix_duration().as_secs() {
            return Err(NOT_YET_VALID);
        }
        // The library takes no authority for a leaf, but OpenSSL makes each self-signed certificate one.
        if parsed.issuer == parsed.subject && self.certificates.contains(leaf) {
            return Ok(());
        }
        let provider = super::provider();
        let verified = if peer_is_server {
            let algorithms = provider.signature_verification_algorithms.all;
            ParsedCertificate::try_from(leaf).and_then(|leaf| {
                rustls::client::verify_server_cert_signed_by_trust_anchor(&leaf, &self.store, rest, now, algorithms)
            })
        } else {
            let verifier = WebPkiClientVerifier::builder_with_provider(self.store.clone(), provider.into()).build();
            verifier.map_err(|_| NO_ISSUER)?.verify_client_cert(leaf, rest, now).map(drop)
        };
        let Err(error) = verified else { return Ok(()) };
        let top = parse(rest.last().unwrap_or(leaf))?;
        Err(match error {
            _ if parsed.issuer == parsed.subject => ("DEPTH_ZERO_SELF_SIGNED_CERT", "self-signed certificate"),
            Error::InvalidCertificate(error) => match error {
                CertificateError::UnknownIssuer if top.issuer == top.subject => {
                    ("SELF_SIGNED_CERT_IN_CHAIN", "self-signed certificate in certificate chain")
                }
                CertificateError::UnknownIssuer if rest.is_empty() => {
                    ("UNABLE_TO_VERIFY_LEAF_SIGNATURE", "unable to verify the first certificate")
                }
                CertificateError::UnknownIssuer => {
                    ("UNABLE_TO_GET_ISSUER_CERT_LOCALLY", "unable to get local issuer certificate")
                }
                CertificateError::Expired | CertificateError::ExpiredContext { .. } => EXPIRED,
                CertificateError::NotValidYet | CertificateError::NotValidYetContext { .. } => NOT_YET_VALID,
                CertificateError::BadSignature => ("CERT_SIGNATURE_FAILURE", "certificate signature failure"),
                CertificateError::InvalidPurpose | CertificateError::InvalidPurposeContext { .. } => {
                    ("INVALID_PURPOSE", "unsuitable certificate purpose")
                }
                _ => REJECTED,
            },
            _ => REJECTED,
        })
    }
}

/// What Node shows of a certificate.
pub struct Description {
    /// The short name of each attribute, and its value, in turn.
    pub subject: Vec<String>,
    pub issuer: Vec<String>,
    pub other_names: String,
    /// In milliseconds since 1970.
    pub validity: [f64; 2],
    pub is_authority: bool,
    pub serial: Vec<u8>,
    pub key: Vec<u8>,
}

fn attributes(name: &Name) -> Vec<String> {
    let pairs = name.0.iter().flat_map(|part| part.0.iter()).map(|attribute| {
        let shown = attribute.to_string();
        let label = shown.split('=').next().unwrap_or_default().replace("EMAIL", "emailAddress");
        [label, String::from_utf8_lossy(attribute.value.value()).into_owned()]
    });
    pairs.flatten().collect()
}

pub fn describe(der: &[u8]) -> Option<Description> {
    let certificate = Certificate::from_der(der).ok()?.tbs_certificate;
    let others = certificate.get::<SubjectAltName>().ok()?.map_or(Vec::new(), |(_, names)| names.0);
    let shown = others.iter().filter_map(|name| match name {
        // A comma would let one name pass for two.
        GeneralName::DnsName(name) => Some(format!("DNS:{}", name.as_str().replace(',', "\\u002c"))),
        GeneralName::IpAddress(octets) => {
            let octets = octets.as_bytes();
            let address =
                <[u8; 4]>::try_from(octets).map(IpAddr::from).or(<[u8; 16]>::try_from(octets).map(IpAddr::from));
            Some(format!("IP Address:{}", address.ok()?))
        }
        _ => None,
    });
    let Validity { not_before, not_after } = certificate.validity;
    Some(Description {
        subject: attributes(&certificate.subject),
        issuer: attributes(&certificate.issuer),
        other_names: shown.collect::<Vec<_>>().join(", "),
        validity: [not_before, not_after].map(|time| time.to_unix_duration().as_millis() as f64),
        is_authority: certificate.get::<BasicConstraints>().ok()?.is_some_and(|(_, constraints)| constraints.ca),
        serial: certificate.serial_number.as_bytes().into(),
        key: certificate.subject_public_key_info.to_der().ok()?,
    })
}

/// Checks the signatures of the handshake, and leaves the chain for [`Authorities::judge`].
#[derive(Debug)]
pub struct KeyHolder {
    pub algorithms: WebPkiSupportedAlgorithms,
    pub insists: bool,
}

macro_rules! signature_checks {
    () => {
        fn verify_tls12_signature(
            &self,
            message: &[u8],
            certificate: &CertificateDer,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            certificate: &CertificateDer,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            // By the bare key, because the library cannot read a certificate of the first version.
            let key =
                Certificate::from_der(certificate).and_then(|it| it.tbs_certificate.subject_public_key_info.to_der());
            let key = key.map_err(|_| CertificateError::BadEncoding)?;
            crypto::verify_tls13_signature_with_raw_key(message, &key.into(), signature, &self.algorithms)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            self.algorithms.supported_schemes()
        }
    };
}

impl ServerCertVerifier for KeyHolder {
    signature_checks!();

    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }
}

impl ClientCertVerifier for KeyHolder {
    signature_checks!();

    fn client_auth_mandatory(&self) -> bool {
        self.insists
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        Ok(ClientCertVerified::assertion())
    }
}

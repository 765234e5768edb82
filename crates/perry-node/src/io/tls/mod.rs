//! `node:native/tls`: sessions of rustls, as bytes in and bytes out. A failure is a code and a message.

mod trust;

use super::{elements, text};
use crate::buffer::{self, bytes_of};
use perry_runtime::builtins::object::OBJECT_PROTOTYPE;
use perry_runtime::prelude::*;
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::server::{Accepted, Acceptor, NoServerSessionStorage};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, ClientConnection, Connection, Error, ServerConfig, SupportedProtocolVersion};
use std::cell::{OnceCell, RefCell};
use std::io::{Read, Write};
use std::rc::Rc;
use std::sync::Arc;
use trust::{Authorities, KeyHolder};

perry_runtime::define_native!("tls", &TLS);

/// About what a session holds outside the heap.
const SESSION_BYTES: usize = 1 << 15;

static CONTEXT: Class = Class::new(Tag::Branded, 1, &OBJECT_PROTOTYPE);
static SESSION: Class = Class::new(Tag::Branded, 1, &OBJECT_PROTOTYPE);

static TLS: Intrinsic = Intrinsic::object(&[
    Member::method("context", 5, new_context),
    Member::method("roots", 0, |cx, _, _| buffers(cx, webpki_root_certs::TLS_SERVER_ROOT_CERTS)),
    Member::method("connect", 3, connect),
    Member::method("listen", 0, |cx, _, _| Ok(new_session(cx, Stage::Listening(Acceptor::default())))),
    Member::method("accept", 5, accept),
    Member::method("receive", 2, receive),
    Member::method("send", 3, send),
    Member::method("status", 1, status),
    Member::method("details", 1, details),
    Member::method("judge", 2, |cx, _, args| {
        let (session, context) = (session(cx, args.get(0))?.borrow(), context(cx, args.get(1))?);
        let Stage::Open(connection) = &session.stage else { return Err(type_error!(cx, "The handshake is not over")) };
        let chain = connection.peer_certificates().unwrap_or_default();
        let authorities = context.authorities.clone().unwrap_or_else(|| default_authorities(cx));
        let verdict = authorities.judge(chain, matches!(connection, Connection::Client(_)));
        Ok(verdict.map_or_else(|(code, message)| strings(cx, &[code, message]), |()| Handle::UNDEFINED))
    }),
    Member::method("describe", 1, |cx, _, args| {
        let Some(it) = bytes_of(args.get(0).get(cx)).and_then(trust::describe) else { return Ok(Handle::UNDEFINED) };
        let [subject, issuer] =
            [&it.subject, &it.issuer].map(|name| strings(cx, &name.iter().map(|it| &**it).collect::<Vec<_>>()));
        let ([from, to], names) = (it.validity.map(|time| cx.number(time)), string::from_str(cx, &it.other_names));
        let (serial, key) = (buffer::from_bytes(cx, &it.serial)?, buffer::from_bytes(cx, &it.key)?);
        Ok(array::from_handles(cx, &[subject, issuer, names, from, to, Handle::boolean(it.is_authority), serial, key]))
    }),
]);

struct Context {
    /// If they are not the usual ones.
    authorities: Option<Rc<Authorities>>,
    identity: Option<Arc<CertifiedKey>>,
    versions: Vec<&'static SupportedProtocolVersion>,
}

enum Stage {
    /// A server waits for the client's hello.
    Listening(Acceptor),
    /// It has the hello, and the program chooses a context.
    Choosing(Accepted),
    Open(Connection),
    Failed,
}

struct Session {
    stage: Stage,
    /// Bytes that came while the program was choosing.
    early: Vec<u8>,
    /// An alert for a handshake that never became a connection.
    alert: Vec<u8>,
    failure: Option<Error>,
    peer_has_closed: bool,
}

#[expect(
    deprecated,
    reason = "the other provider is several times the size, and needs more than a C compiler to build"
)]
fn provider() -> CryptoProvider {
    ring::default_provider()
}

fn strings<'s>(cx: &mut Scope<'s>, texts: &[&str]) -> Handle<'s> {
    let values: Vec<_> = texts.iter().map(|text| string::from_str(cx, text)).collect();
    array::from_handles(cx, &values)
}

fn buffers<'s>(cx: &mut Scope<'s>, chain: &[CertificateDer]) -> JsResult<Handle<'s>> {
    let values = chain.iter().map(|der| buffer::from_bytes(cx, der)).collect::<JsResult<Vec<_>>>()?;
    Ok(array::from_handles(cx, &values))
}

fn default_authorities(cx: &Scope) -> Rc<Authorities> {
    let load = || {
        let extra =
            std::env::var_os("NODE_EXTRA_CA_CERTS").and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
        let bundled = webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().cloned();
        Rc::new(Authorities::new(bundled.chain(CertificateDer::pem_slice_iter(&extra).flatten()).collect()))
    };
    cx.isolate().state::<OnceCell<Rc<Authorities>>>().get_or_init(load).clone()
}

/// From the PEM of authorities, of a chain and of a key, each of which may be absent, and whether to allow 1.2 and 1.3.
fn new_context<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let mut pem = |index| args.get(index).to_option().map(|it| text(cx, it)).transpose();
    let (authorities, chain, key) = (pem(0)?, pem(1)?, pem(2)?);
    let certificates = |pem: String| CertificateDer::pem_slice_iter(pem.as_bytes()).flatten().collect::<Vec<_>>();
    let identity = chain.map(certificates).zip(key).map(|(chain, key)| {
        if chain.is_empty() {
            return Err(["ERR_OSSL_PEM_NO_START_LINE", "error:0480006C:PEM routines::no start line"]);
        }
        let key = PrivateKeyDer::from_pem_slice(key.as_bytes())
            .ok()
            .and_then(|key| ring::sign::any_supported_type(&key).ok());
        let identity = CertifiedKey::new(
            chain,
            key.ok_or(["ERR_OSSL_UNSUPPORTED", "error:1E08010C:DECODER routines::unsupported"])?,
        );
        match identity.keys_match() {
            Err(Error::InconsistentKeys(rustls::InconsistentKeys::KeyMismatch)) => Err([
                "ERR_OSSL_X509_KEY_VALUES_MISMATCH",
                "error:05800074:x509 certificate routines::key values mismatch",
            ]),
            _ => Ok(Arc::new(identity)),
        }
    });
    let identity = match identity.transpose() {
        Ok(identity) => identity,
        Err(failure) => return Ok(strings(cx, &failure)),
    };
    let versions = [(3, &rustls::version::TLS12), (4, &rustls::version::TLS13)];
    let versions = versions.into_iter().filter(|it| args.get(it.0).is_truthy()).map(|it| it.1).collect();
    let authorities = authorities.map(|pem| Rc::new(Authorities::new(certificates(pem))));
    let wrapper = CONTEXT.create(cx);
    cx.attach(wrapper, FIRST_FIELD, Context { authorities, identity, versions }, SESSION_BYTES);
    Ok(wrapper)
}

fn context<'a>(cx: &mut Scope, wrapper: Handle<'a>) -> JsResult<&'a Context> {
    CONTEXT.require(cx, wrapper, "SecureContext")?;
    // SAFETY: each object of the class is given a context as it is made.
    Ok(unsafe { cx.attached(wrapper, FIRST_FIELD) })
}

fn new_session<'s>(cx: &mut Scope<'s>, stage: Stage) -> Handle<'s> {
    let session = Session { stage, early: Vec::new(), alert: Vec::new(), failure: None, peer_has_closed: false };
    let wrapper = SESSION.create(cx);
    cx.attach(wrapper, FIRST_FIELD, RefCell::new(session), SESSION_BYTES);
    wrapper
}

fn session<'a>(cx: &mut Scope, wrapper: Handle<'a>) -> JsResult<&'a RefCell<Session>> {
    SESSION.require(cx, wrapper, "TLSSocket")?;
    // SAFETY: each object of the class is given a session as it is made.
    Ok(unsafe { cx.attached(wrapper, FIRST_FIELD) })
}

fn protocols(cx: &mut Scope, list: Handle) -> JsResult<Vec<Vec<u8>>> {
    elements(cx, list, |cx, name| text(cx, name).map(String::into_bytes))
}

fn key_holder(insists: bool) -> Arc<KeyHolder> {
    Arc::new(KeyHolder { algorithms: provider().signature_verification_algorithms, insists })
}

/// From a context, the name to ask the server for, and application protocols.
fn connect<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (context, name, protocols) = (context(cx, args.get(0))?, text(cx, args.get(1))?, protocols(cx, args.get(2))?);
    let builder = ClientConfig::builder_with_provider(provider().into());
    let connection = builder.with_protocol_versions(&context.versions).and_then(|builder| {
        let builder = builder.dangerous().with_custom_certificate_verifier(key_holder(true));
        let mut config = match &context.identity {
            Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity.clone()))),
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = protocols;
        config.resumption = rustls::client::Resumption::disabled();
        // The library sends no name for an address.
        let name = ServerName::try_from(name).unwrap_or(std::net::Ipv4Addr::UNSPECIFIED.into());
        ClientConnection::new(config.into(), name)
    });
    let connection = connection.map_err(|error| throw_error!(cx, Plain, "{error}"))?;
    Ok(new_session(cx, Stage::Open(connection.into())))
}

/// Answers a hello: with a context, application protocols, and whether to ask for a certificate and to insist on one.
fn accept<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (context, protocols) = (context(cx, args.get(1))?, protocols(cx, args.get(2))?);
    let session = &mut *session(cx, args.get(0))?.borrow_mut();
    let Stage::Choosing(hello) = std::mem::replace(&mut session.stage, Stage::Failed) else {
        return Ok(Handle::UNDEFINED);
    };
    let builder = ServerConfig::builder_with_provider(provider().into());
    let connection = builder.with_protocol_versions(&context.versions).and_then(|builder| {
        let builder = match args.get(3).is_truthy() {
            true => builder.with_client_cert_verifier(key_holder(args.get(4).is_truthy())),
            false => builder.with_no_client_auth(),
        };
        let identity = context.identity.clone().ok_or(Error::General("the server has no certificate".into()))?;
        let mut config = builder.with_cert_resolver(Arc::new(SingleCertAndKey::from(identity)));
        config.alpn_protocols = protocols;
        config.session_storage = Arc::new(NoServerSessionStorage {});
        config.send_tls13_tickets = 0;
        hello.into_connection(config.into()).map_err(|(error, mut alert)| {
            _ = alert.write_all(&mut session.alert);
            error
        })
    });
    match connection {
        Ok(connection) => session.stage = Stage::Open(connection.into()),
        Err(error) => session.failure = Some(error),
    }
    Ok(Handle::UNDEFINED)
}

impl Session {
    fn receive(&mut self, mut input: &[u8], plain: &mut Vec<u8>) -> Result<(), Error> {
        let too_large = |_| Error::PeerSentOversizedRecord;
        while !input.is_empty() && !self.peer_has_closed {
            match &mut self.stage {
                Stage::Listening(acceptor) => {
                    acceptor.read_tls(&mut input).map_err(too_large)?;
                    let hello = acceptor.accept().map_err(|(error, mut alert)| {
                        _ = alert.write_all(&mut self.alert);
                        error
                    });
                    if let Some(hello) = hello? {
                        self.stage = Stage::Choosing(hello);
                    }
                }
                Stage::Choosing(_) if self.early.len() > SESSION_BYTES => return Err(Error::PeerSentOversizedRecord),
                Stage::Choosing(_) => self.early.extend_from_slice(std::mem::take(&mut input)),
                Stage::Open(connection) => {
                    connection.read_tls(&mut input).map_err(too_large)?;
                    self.peer_has_closed = connection.process_new_packets()?.peer_has_closed();
                    // It always ends by saying that there is no more for now.
                    _ = connection.reader().read_to_end(plain);
                }
                Stage::Failed => break,
            }
        }
        Ok(())
    }
}

/// Takes bytes from the peer, and gives what they decrypt to.
fn receive<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (mut session, mut plain) = (session(cx, args.get(0))?.borrow_mut(), Vec::new());
    let early = std::mem::take(&mut session.early);
    for input in [&early, bytes_of(args.get(1).get(cx)).unwrap_or_default()] {
        if session.failure.is_none() {
            session.failure = session.receive(input, &mut plain).err();
        }
    }
    buffer::from_bytes(cx, &plain)
}

/// Takes pieces to encrypt, and whether they are the last, and gives all that there is to send.
fn send<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (mut session, pieces) = (session(cx, args.get(0))?.borrow_mut(), create_list_from_array_like(cx, args.get(1))?);
    let (mut output, mut plain) = (std::mem::take(&mut session.alert), Vec::new());
    super::socket::gather(array::elements(pieces.get(cx)), &mut plain);
    if let Stage::Open(connection) = &mut session.stage {
        connection.set_buffer_limit(None);
        _ = connection.writer().write_all(&plain);
        if args.get(2).is_truthy() {
            connection.send_close_notify();
        }
        output.reserve(plain.len() + plain.len() / 256);
        while connection.wants_write() && connection.write_tls(&mut output).is_ok() {}
    }
    drop(session);
    let (output, count) = (buffer::from_bytes(cx, &output)?, cx.unsigned(plain.len() as u64));
    Ok(array::from_handles(cx, &[output, count]))
}

fn status<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let session = session(cx, args.get(0))?.borrow();
    let Some(error) = &session.failure else {
        return Ok(cx.root(match &session.stage {
            _ if session.peer_has_closed => name!(cx, "closed"),
            Stage::Choosing(_) => name!(cx, "choosing"),
            Stage::Open(connection) if !connection.is_handshaking() => name!(cx, "open"),
            _ => name!(cx, "handshaking"),
        }));
    };
    let code = match error {
        Error::InvalidMessage(_) => "WRONG_VERSION_NUMBER".into(),
        Error::NoCertificatesPresented => "PEER_DID_NOT_RETURN_A_CERTIFICATE".into(),
        Error::NoApplicationProtocol => "NO_APPLICATION_PROTOCOL".into(),
        Error::DecryptError => "DECRYPTION_FAILED_OR_BAD_RECORD_MAC".into(),
        Error::PeerIncompatible(_) => "UNSUPPORTED_PROTOCOL".into(),
        Error::AlertReceived(rustls::AlertDescription::CertificateRequired) => {
            "TLSV13_ALERT_CERTIFICATE_REQUIRED".into()
        }
        Error::AlertReceived(alert) => {
            let words = format!("{alert:?}")
                .chars()
                .flat_map(|it| it.is_uppercase().then_some('_').into_iter().chain([it]))
                .collect::<String>();
            format!("TLSV1_ALERT{}", words.to_ascii_uppercase())
        }
        _ => "HANDSHAKE_FAILURE".into(),
    };
    Ok(strings(cx, &[&format!("ERR_SSL_{code}"), &error.to_string()]))
}

/// The name that the client asked for, the version, the cipher suite, the application protocol, and the peer's chain.
fn details<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let session = session(cx, args.get(0))?.borrow();
    let connection = match &session.stage {
        Stage::Open(connection) => connection,
        Stage::Choosing(hello) => return Ok(strings(cx, &[hello.client_hello().server_name().unwrap_or_default()])),
        _ => return Ok(strings(cx, &[])),
    };
    let version = connection.protocol_version().and_then(|it| it.as_str()).unwrap_or_default().replace('_', ".");
    let suite = connection
        .negotiated_cipher_suite()
        .and_then(|it| it.suite().as_str())
        .unwrap_or_default()
        .replace("TLS13", "TLS");
    let protocol = String::from_utf8_lossy(connection.alpn_protocol().unwrap_or_default());
    let (details, chain) = (
        strings(cx, &["", &version, &suite, &protocol]),
        buffers(cx, connection.peer_certificates().unwrap_or_default())?,
    );
    array::push(cx, details, chain);
    Ok(details)
}

//! HTTP/1 messages, a step at a time. `httparse` reads a head; this adds framing, limits, and Node's stricter rules.

use httparse::{Header, ParserConfig, Status};
use std::mem::MaybeUninit;

const USUAL_FIELDS: usize = 64;
/// Until a head is this long it is parsed again as each piece arrives, and after that only when a line has ended.
const SHORT_HEAD_BYTES: usize = 256;
const MAX_CHUNK_EXTENSION_BYTES: usize = 16384;

pub const METHODS: [&str; 35] = [
    "GET",
    "POST",
    "PUT",
    "DELETE",
    "HEAD",
    "OPTIONS",
    "PATCH",
    "ACL",
    "BIND",
    "CHECKOUT",
    "CONNECT",
    "COPY",
    "LINK",
    "LOCK",
    "M-SEARCH",
    "MERGE",
    "MKACTIVITY",
    "MKCALENDAR",
    "MKCOL",
    "MOVE",
    "NOTIFY",
    "PROPFIND",
    "PROPPATCH",
    "PURGE",
    "QUERY",
    "REBIND",
    "REPORT",
    "SEARCH",
    "SOURCE",
    "SUBSCRIBE",
    "TRACE",
    "UNBIND",
    "UNLINK",
    "UNLOCK",
    "UNSUBSCRIBE",
];

/// What a head implies. `runtime/node/http/parser.ts` has the same numbers.
pub mod flag {
    pub const MINOR_VERSION: u8 = 1;
    pub const KEEP_ALIVE: u8 = 2;
    pub const UPGRADE: u8 = 4;
    pub const HAS_BODY: u8 = 8;
    pub const HAS_HOST: u8 = 16;
    pub const HAS_EXPECT: u8 = 32;
}

/// Node's code, without its `HPE_`, and reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault(pub &'static str, pub &'static str);

const OVERFLOW: Fault = Fault("HEADER_OVERFLOW", "Header overflow");
const BAD_METHOD: Fault = Fault("INVALID_METHOD", "Invalid method encountered");
const BAD_CHUNK_SIZE: Fault = Fault("INVALID_CHUNK_SIZE", "Invalid character in chunk size");

pub enum Step<'b> {
    /// The input is used up.
    Starved,
    /// `code` is a status, or an index into [`METHODS`]. `text` is a reason or a target.
    Head {
        code: u16,
        text: &'b [u8],
        fields: &'b [Header<'b>],
        flags: u8,
    },
    /// All that this step consumed is content.
    Body {
        is_last: bool,
    },
    /// Only framing was consumed.
    Framing,
    Trailers(&'b [Header<'b>]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Head,
    Sized(u64),
    UntilClose,
    ChunkSize,
    Chunk(u64),
    ChunkEnd,
    Trailers,
    /// The last message said that there would be no more.
    Closed,
}

pub struct Parser {
    pub state: State,
    reads_requests: bool,
    is_lenient: bool,
    max_head_bytes: usize,
    keeps_alive: bool,
    /// The start of a head or a line whose end has not arrived.
    pending: Vec<u8>,
}

impl Parser {
    pub fn new(reads_requests: bool, max_head_bytes: usize, is_lenient: bool) -> Self {
        Self { state: State::Head, reads_requests, is_lenient, max_head_bytes, keeps_alive: true, pending: Vec::new() }
    }

    pub fn is_between_messages(&self) -> bool {
        matches!(self.state, State::Head | State::Closed) && self.pending.trim_ascii().is_empty()
    }

    pub fn end_message(&mut self) {
        self.state = if self.keeps_alive || self.is_lenient { State::Head } else { State::Closed };
    }

    /// Reports one step, and gives the number of bytes that it consumed.
    pub fn step(&mut self, input: &[u8], report: impl FnOnce(Step)) -> Result<usize, Fault> {
        match self.state {
            State::Sized(left) | State::Chunk(left) => {
                let count = left.min(input.len() as u64);
                let is_last = self.state == State::Sized(count);
                match self.state {
                    _ if is_last => self.end_message(),
                    State::Sized(_) => self.state = State::Sized(left - count),
                    _ => self.state = if left == count { State::ChunkEnd } else { State::Chunk(left - count) },
                }
                report(Step::Body { is_last });
                Ok(count as usize)
            }
            State::UntilClose => {
                report(Step::Body { is_last: false });
                Ok(input.len())
            }
            State::Closed if !input.trim_ascii().is_empty() => {
                Err(Fault("CLOSED_CONNECTION", "Data after `Connection: close`"))
            }
            State::Closed => {
                report(Step::Starved);
                Ok(input.len())
            }
            State::Head | State::ChunkSize | State::ChunkEnd | State::Trailers => self.step_lines(input, report),
        }
    }

    fn step_lines(&mut self, input: &[u8], report: impl FnOnce(Step)) -> Result<usize, Fault> {
        let mut pending = std::mem::take(&mut self.pending);
        let earlier = pending.len();
        if earlier != 0 {
            pending.extend_from_slice(input);
        }
        let bytes = if earlier == 0 { input } else { &pending };
        let mut report = Some(report);
        if earlier < SHORT_HEAD_BYTES || input.contains(&b'\n') {
            let mut report = |step: Step| report.take().map_or((), |report| report(step));
            let mut usual = [const { MaybeUninit::uninit() }; USUAL_FIELDS];
            let parsed = match self.parse_lines(bytes, &mut usual, &mut report) {
                Err(OVERFLOW) => {
                    let lines = memchr::memchr_iter(b'\n', bytes).take(self.max_head_bytes).count();
                    self.parse_lines(bytes, &mut vec![MaybeUninit::uninit(); lines + 1], &mut report)
                }
                parsed => parsed,
            };
            if let Status::Complete(length) = parsed? {
                return Ok(length - earlier);
            }
        }
        if self.state == State::ChunkSize && bytes.len() > MAX_CHUNK_EXTENSION_BYTES {
            return Err(Fault("CHUNK_EXTENSIONS_OVERFLOW", "Chunk extensions overflow"));
        }
        // The limit leaves out punctuation, which is a small part of any honest head.
        if bytes.len() > self.max_head_bytes + self.max_head_bytes / 8 + SHORT_HEAD_BYTES {
            return Err(OVERFLOW);
        }
        self.pending = if earlier == 0 { input.to_vec() } else { pending };
        report.into_iter().for_each(|report| report(Step::Starved));
        Ok(input.len())
    }

    fn parse_lines<'b>(
        &mut self,
        bytes: &'b [u8],
        room: &mut [MaybeUninit<Header<'b>>],
        report: &mut dyn FnMut(Step),
    ) -> Result<Status<usize>, Fault> {
        let parsed = match self.state {
            State::ChunkSize => self.chunk_size(bytes)?,
            State::ChunkEnd if bytes == b"\r" => Status::Partial,
            State::ChunkEnd if bytes.starts_with(b"\r\n") => {
                self.state = State::ChunkSize;
                Status::Complete(2)
            }
            State::ChunkEnd => return Err(Fault("STRICT", "Expected LF after chunk data")),
            State::Trailers => {
                let mut fields = vec![httparse::EMPTY_HEADER; if bytes.starts_with(b"\r") { 0 } else { room.len() }];
                let Status::Complete((length, fields)) =
                    httparse::parse_headers(bytes, &mut fields).map_err(|it| self.fault(it))?
                else {
                    return Ok(Status::Partial);
                };
                self.check_lines(&bytes[..length], 0, fields)?;
                self.end_message();
                report(Step::Trailers(fields));
                return Ok(Status::Complete(length));
            }
            _ => return self.head(bytes, room, report),
        };
        if parsed.is_complete() {
            report(Step::Framing);
        }
        Ok(parsed)
    }

    fn chunk_size(&mut self, bytes: &[u8]) -> Result<Status<usize>, Fault> {
        if !bytes[0].is_ascii_hexdigit() {
            return Err(BAD_CHUNK_SIZE);
        }
        let Status::Complete((length, size)) = httparse::parse_chunk_size(bytes).map_err(|_| BAD_CHUNK_SIZE)? else {
            return Ok(Status::Partial);
        };
        let line = &bytes[..length - 2];
        // A proxy that ended the line at a lone line feed would see other messages than we do.
        if line.contains(&b'\n')
            || line.split(|&byte| byte == b';').next().is_some_and(|size| !size.iter().all(u8::is_ascii_hexdigit))
        {
            return Err(BAD_CHUNK_SIZE);
        } else if length > MAX_CHUNK_EXTENSION_BYTES {
            return Ok(Status::Partial);
        }
        self.state = if size == 0 { State::Trailers } else { State::Chunk(size) };
        Ok(Status::Complete(length))
    }

    fn head<'b>(
        &mut self,
        bytes: &'b [u8],
        room: &mut [MaybeUninit<Header<'b>>],
        report: &mut dyn FnMut(Step),
    ) -> Result<Status<usize>, Fault> {
        let mut config = ParserConfig::default();
        config.allow_multiple_spaces_in_request_line_delimiters(true);
        config.allow_spaces_after_header_name_in_responses(self.is_lenient);
        config.allow_obsolete_multiline_headers_in_responses(self.is_lenient);
        let (mut request, mut response) = (httparse::Request::new(&mut []), httparse::Response::new(&mut []));
        let (parsed, code, text, version, fields) = if self.reads_requests {
            let parsed = config.parse_request_with_uninit_headers(&mut request, bytes, room);
            let method = match request.method {
                Some(method) => METHODS.iter().position(|&known| known == method),
                None => METHODS.iter().position(|known| known.as_bytes().starts_with(bytes.trim_ascii())),
            };
            (parsed, method.ok_or(BAD_METHOD)? as u16, request.path, request.version, &*request.headers)
        } else {
            let parsed = config.parse_response_with_uninit_headers(&mut response, bytes, room);
            (parsed, response.code.unwrap_or(0), response.reason, response.version, &*response.headers)
        };
        let Status::Complete(length) = parsed.map_err(|error| self.fault(error))? else { return Ok(Status::Partial) };
        let text = text.unwrap_or("").as_bytes();
        let is_tunnel = self.reads_requests && METHODS[usize::from(code)] == "CONNECT";
        if self.reads_requests
            && !is_tunnel
            && !matches!(text[0], b'/' | b'*')
            && memchr::memmem::find(text, b"://").is_none()
        {
            return Err(Fault("INVALID_URL", "Unexpected start char in url"));
        }
        self.check_lines(&bytes[..length], text.len(), fields)?;
        let flags = self.frame(code, version == Some(1), fields)? | if is_tunnel { flag::UPGRADE } else { 0 };
        report(Step::Head { code, text, fields, flags });
        Ok(Status::Complete(length))
    }

    fn check_lines(&self, bytes: &[u8], first_line: usize, fields: &[Header]) -> Result<(), Fault> {
        let content = || first_line + fields.iter().map(|field| field.name.len() + field.value.len()).sum::<usize>();
        if bytes.len() >= self.max_head_bytes && content() >= self.max_head_bytes {
            return Err(OVERFLOW);
        }
        let lines = if self.state == State::Head { bytes.trim_ascii_start() } else { bytes };
        if !self.is_lenient && memchr::memchr_iter(b'\n', lines).any(|at| !lines[..at].ends_with(b"\r")) {
            return Err(Fault("CR_EXPECTED", "Missing expected CR after header value"));
        }
        Ok(())
    }

    /// Decides where the body ends, by <https://www.rfc-editor.org/rfc/rfc9112#section-6.3>.
    fn frame(&mut self, code: u16, is_modern: bool, fields: &[Header]) -> Result<u8, Fault> {
        let (mut flags, mut length, mut chunked) = (u8::from(is_modern) * flag::MINOR_VERSION, None, None);
        let (mut closes, mut keeps, mut asks_upgrade, mut names_protocol) = (false, false, false, false);
        for field in fields {
            let is = |name: &str| field.name.eq_ignore_ascii_case(name);
            let tokens = field.value.split(|&byte| byte == b',').map(<[u8]>::trim_ascii);
            if is("host") {
                flags |= flag::HAS_HOST;
            } else if is("connection") || is("proxy-connection") {
                for token in tokens {
                    closes |= token.eq_ignore_ascii_case(b"close");
                    keeps |= token.eq_ignore_ascii_case(b"keep-alive");
                    asks_upgrade |= token.eq_ignore_ascii_case(b"upgrade");
                }
            } else if is("content-length") {
                if length.replace(content_length(field.value)?).is_some() {
                    return Err(Fault("UNEXPECTED_CONTENT_LENGTH", "Duplicate Content-Length"));
                } else if chunked.is_some() && !self.is_lenient {
                    return Err(Fault(
                        "INVALID_CONTENT_LENGTH",
                        "Content-Length can't be present with Transfer-Encoding",
                    ));
                }
            } else if is("transfer-encoding") {
                if length.is_some() && !self.is_lenient {
                    return Err(Fault(
                        "INVALID_TRANSFER_ENCODING",
                        "Transfer-Encoding can't be present with Content-Length",
                    ));
                }
                for token in tokens.filter(|token| !token.is_empty()) {
                    if chunked.replace(token.eq_ignore_ascii_case(b"chunked")) == Some(true) && self.reads_requests {
                        return Err(Fault("INVALID_TRANSFER_ENCODING", "Invalid `Transfer-Encoding` header value"));
                    }
                }
            } else if is("upgrade") {
                names_protocol |= !field.value.is_empty();
            } else if is("expect") {
                flags |= flag::HAS_EXPECT;
            }
        }
        let is_interim = !self.reads_requests && code < 200;
        self.keeps_alive = is_interim || if is_modern { !closes } else { keeps };
        let body = match (chunked, length) {
            _ if is_interim || !self.reads_requests && matches!(code, 204 | 304) => None,
            (Some(true), _) => Some(State::ChunkSize),
            (Some(false), _) if self.reads_requests => {
                return Err(Fault("INVALID_TRANSFER_ENCODING", "Request has invalid `Transfer-Encoding`"));
            }
            (None, Some(length)) => (length != 0).then_some(State::Sized(length)),
            _ => (!self.reads_requests).then_some(State::UntilClose),
        };
        self.keeps_alive &= body != Some(State::UntilClose);
        match body {
            Some(state) => self.state = state,
            None => self.end_message(),
        }
        let upgrades = asks_upgrade && names_protocol && (self.reads_requests || code == 101);
        Ok(flags
            | (u8::from(self.keeps_alive) * flag::KEEP_ALIVE)
            | (u8::from(upgrades) * flag::UPGRADE)
            | (u8::from(body.is_some()) * flag::HAS_BODY))
    }

    fn fault(&self, error: httparse::Error) -> Fault {
        match error {
            httparse::Error::HeaderName => Fault("INVALID_HEADER_TOKEN", "Invalid header token"),
            httparse::Error::HeaderValue => Fault("INVALID_HEADER_TOKEN", "Invalid header value char"),
            httparse::Error::NewLine => Fault("INVALID_VERSION", "Expected CRLF after version"),
            httparse::Error::Status => Fault("INVALID_STATUS", "Invalid status code"),
            httparse::Error::Token => Fault("INVALID_URL", "Invalid char in url path"),
            httparse::Error::TooManyHeaders => OVERFLOW,
            httparse::Error::Version => Fault("INVALID_CONSTANT", "Expected HTTP/, RTSP/ or ICE/"),
        }
    }
}

fn content_length(digits: &[u8]) -> Result<u64, Fault> {
    if digits.is_empty() {
        return Err(Fault("INVALID_CONTENT_LENGTH", "Empty Content-Length"));
    } else if !digits.iter().all(u8::is_ascii_digit) {
        return Err(Fault("INVALID_CONTENT_LENGTH", "Invalid character in Content-Length"));
    }
    let add_digit = |sum: u64, digit: &u8| sum.checked_mul(10)?.checked_add(u64::from(digit - b'0'));
    digits.iter().try_fold(0, add_digit).ok_or(Fault("INVALID_CONTENT_LENGTH", "Content-Length overflow"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the parser reports for input that arrives in pieces of a size.
    fn transcript(input: &[u8], size: usize) -> Result<String, Fault> {
        let (mut parser, mut log) = (Parser::new(true, 1024, false), String::new());
        for mut piece in input.chunks(size) {
            while !piece.is_empty() {
                let mut is_content = false;
                let used = parser.step(piece, |step| match step {
                    Step::Head { code, text, fields, .. } => {
                        log += &format!("[{} {} {}]", METHODS[usize::from(code)], text.escape_ascii(), fields.len())
                    }
                    Step::Body { .. } => is_content = true,
                    Step::Trailers(fields) => log += &format!("[{} trailers]", fields.len()),
                    Step::Starved | Step::Framing => {}
                })?;
                log.extend(piece[..used].iter().filter(|_| is_content).map(|&byte| char::from(byte)));
                piece = &piece[used..];
            }
        }
        Ok(log)
    }

    #[test]
    fn the_size_of_the_pieces_makes_no_difference() {
        let input = format!(
            "POST /a HTTP/1.1\r\nContent-Length: 5\r\n\r\nhello\r\nPUT /b HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n\
             3;x=y\r\nabc\r\nA\r\n0123456789\r\n0\r\nT: 1\r\n\r\nGET /c HTTP/1.1\r\n{}\r\n",
            "a: b\r\n".repeat(100)
        );
        for size in 1..=input.len() {
            let expected = "[POST /a 1]hello[PUT /b 1]abc0123456789[1 trailers][GET /c 100]";
            assert_eq!(transcript(input.as_bytes(), size).as_deref(), Ok(expected), "in pieces of {size}");
        }
    }

    #[test]
    fn ambiguous_framing_is_refused() {
        let chunked = "Transfer-Encoding: chunked\r\n";
        for rest in [
            "Content-Length: 1\r\nContent-Length: 1\r\n\r\na".into(),
            "Content-Length: +1\r\n\r\na".into(),
            "Content-Length: 1\n\r\na".into(),
            format!("Content-Length: 1\r\n{chunked}\r\n0\r\n\r\n"),
            format!("{chunked}{chunked}\r\n0\r\n\r\n"),
            format!("{chunked}\r\n1;\nx\r\na\r\n0\r\n\r\n"),
            format!("{chunked}\r\n1\r\nab\r\n0\r\n\r\n"),
            format!("{chunked}\r\n0\r\n\n"),
            format!("a: {}\r\n\r\n", "b".repeat(1024)),
        ] {
            let input = format!("POST / HTTP/1.1\r\n{rest}");
            for size in [1, 7, input.len()] {
                assert!(transcript(input.as_bytes(), size).is_err(), "{input:?} in pieces of {size}");
            }
        }
    }
}

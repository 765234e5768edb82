//! `node:native/dns`: questions to name servers, asked on the thread pool.

use super::socket::ip_endpoint;
use super::{elements, text};
use crate::event_loop::pool;
use perry_runtime::prelude::*;
use simple_dns::rdata::RData;
use simple_dns::{CLASS, Name, Packet, PacketFlag, QTYPE, Question, RCODE, ResourceRecord};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, UdpSocket};
use std::time::Duration;

perry_runtime::define_native!("dns", &DNS);

static DNS: Intrinsic = Intrinsic::object(&[
    Member::method("query", 6, query),
    Member::method("systemServers", 0, |cx, _, _| {
        let settings = std::fs::read_to_string("/etc/resolv.conf").unwrap_or_default();
        let listed = settings.lines().filter_map(|line| line.strip_prefix("nameserver")?.split_whitespace().next());
        let servers: Vec<_> =
            listed.filter(|it| ip_endpoint(it, 0).is_some()).map(|it| string::from_str(cx, it)).collect();
        Ok(array::from_handles(cx, &servers))
    }),
]);

enum Field {
    Number(u32),
    Text(String),
}

/// Calls back with an error's code, or with each record as its type, its lifetime and its fields.
fn query<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (name, kind) = (text(cx, args.get(0))?, to_uint32(cx, args.get(1))? as u16);
    let servers = elements(cx, args.get(2), text)?;
    let servers = servers.as_chunks().0.iter().filter_map(|[address, port]| ip_endpoint(address, port.parse().ok()?));
    let servers: Vec<_> = servers.collect();
    let (timeout, tries) =
        (Duration::from_millis(to_uint32(cx, args.get(3))?.max(1).into()), to_uint32(cx, args.get(4))?);
    let work = move || {
        let mut outcome = Err("ECONNREFUSED");
        for &server in (0..tries).flat_map(|_| &servers) {
            outcome = ask(&name, kind, server, timeout);
            if !matches!(outcome, Err("ECONNREFUSED" | "ETIMEOUT" | "ESERVFAIL" | "EREFUSED")) {
                break;
            }
        }
        outcome
    };
    pool::spawn(cx, args.get(5), work, |cx, callback, outcome| {
        let answer = match outcome {
            Err(code) => string::from_str(cx, code),
            Ok(records) => {
                let records = records.iter().map(|fields| {
                    let values = fields.iter().map(|field| match field {
                        Field::Number(number) => cx.unsigned((*number).into()),
                        Field::Text(text) => string::from_str(cx, text),
                    });
                    let values: Vec<_> = values.collect();
                    array::from_handles(cx, &values)
                });
                let records: Vec<_> = records.collect();
                array::from_handles(cx, &records)
            }
        };
        call(cx, callback, Handle::UNDEFINED, &[answer]).map(drop)
    });
    Ok(Handle::UNDEFINED)
}

fn ask(name: &str, kind: u16, server: SocketAddr, timeout: Duration) -> Result<Vec<Vec<Field>>, &'static str> {
    let id = RandomState::new().hash_one(name) as u16;
    let (name, kind) = (Name::new(name).map_err(|_| "EBADNAME")?, QTYPE::try_from(kind).map_err(|_| "EBADQUERY")?);
    let mut question = Packet::new_query(id);
    question.set_flags(PacketFlag::RECURSION_DESIRED);
    question.questions.push(Question::new(name, kind, CLASS::IN.into(), false));
    let reply =
        exchange(&question.build_bytes_vec().map_err(|_| "EBADNAME")?, server, timeout).map_err(|error| match error
            .kind()
        {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => "ETIMEOUT",
            _ => "ECONNREFUSED",
        })?;
    let reply = Packet::parse(&reply).ok().filter(|reply| reply.id() == id).ok_or("EBADRESP")?;
    match reply.rcode() {
        RCODE::NoError => Ok(reply.answers.iter().map(describe_record).collect()),
        RCODE::FormatError => Err("EFORMERR"),
        RCODE::NameError => Err("ENOTFOUND"),
        RCODE::NotImplemented => Err("ENOTIMP"),
        RCODE::Refused => Err("EREFUSED"),
        _ => Err("ESERVFAIL"),
    }
}

/// By datagram, and again by connection if the reply did not fit.
fn exchange(question: &[u8], server: SocketAddr, timeout: Duration) -> io::Result<Vec<u8>> {
    let socket = UdpSocket::bind(if server.is_ipv4() { "0.0.0.0:0" } else { "[::]:0" })?;
    socket.set_read_timeout(Some(timeout))?;
    socket.connect(server)?;
    socket.send(question)?;
    let mut reply = vec![0; usize::from(u16::MAX)];
    let mut length = socket.recv(&mut reply)?;
    if simple_dns::header_buffer::has_flags(&reply[..length], PacketFlag::TRUNCATION).unwrap_or(false) {
        let (mut stream, mut prefix) = (TcpStream::connect_timeout(&server, timeout)?, [0; 2]);
        stream.set_read_timeout(Some(timeout))?;
        stream.write_all(&[&(question.len() as u16).to_be_bytes(), question].concat())?;
        stream.read_exact(&mut prefix)?;
        length = u16::from_be_bytes(prefix).into();
        stream.read_exact(&mut reply[..length])?;
    }
    reply.truncate(length);
    Ok(reply)
}

fn describe_record(record: &ResourceRecord) -> Vec<Field> {
    let text = |shown: &dyn ToString| Field::Text(shown.to_string());
    let bytes = |bytes: &[u8]| Field::Text(String::from_utf8_lossy(bytes).into_owned());
    let number = |number: u16| Field::Number(number.into());
    let mut fields = vec![number(record.rdata.type_code().into()), Field::Number(record.ttl)];
    match &record.rdata {
        RData::A(it) => fields.push(text(&Ipv4Addr::from(it.address))),
        RData::AAAA(it) => fields.push(text(&Ipv6Addr::from(it.address))),
        RData::CNAME(it) => fields.push(text(&it.0)),
        RData::NS(it) => fields.push(text(&it.0)),
        RData::PTR(it) => fields.push(text(&it.0)),
        RData::MX(it) => fields.extend([number(it.preference), text(&it.exchange)]),
        RData::SRV(it) => fields.extend([number(it.priority), number(it.weight), number(it.port), text(&it.target)]),
        RData::CAA(it) => fields.extend([number(it.flag.into()), text(&it.tag), bytes(&it.value)]),
        RData::TXT(it) => {
            let whole = |(key, value): (&[u8], Option<&[u8]>)| {
                value.map_or_else(|| bytes(key), |value| bytes(&[key, value].join(&b'=')))
            };
            fields.extend(it.iter_raw().map(whole));
        }
        RData::NAPTR(it) => {
            fields.extend([number(it.order), number(it.preference)]);
            fields.extend([text(&it.flags), text(&it.services), text(&it.regexp), text(&it.replacement)]);
        }
        RData::SOA(it) => {
            fields.extend([text(&it.mname), text(&it.rname)]);
            fields.extend(
                [it.serial, it.refresh as u32, it.retry as u32, it.expire as u32, it.minimum].map(Field::Number),
            );
        }
        _ => {}
    }
    fields
}

//! `node:native/url`.

use super::{list, strings, text};
use perry_runtime::prelude::*;
use url::{Url, form_urlencoded, quirks};

perry_runtime::define_native!("url", &PARSER);

static PARSER: Intrinsic = Intrinsic::object(&[
    Member::method("parse", 2, parse),
    Member::method("update", 3, update),
    Member::method("parseQuery", 1, |cx, _, args| {
        let query = text(cx, args.get(0))?;
        Ok(list(cx, form_urlencoded::parse(query.as_bytes()), |cx, (name, value)| strings(cx, &[name, value])))
    }),
    Member::method("escapeQuery", 1, |cx, _, args| {
        let escaped: String = form_urlencoded::byte_serialize(text(cx, args.get(0))?.as_bytes()).collect();
        Ok(string::from_str(cx, &escaped))
    }),
    Member::method("toAscii", 1, |cx, _, args| {
        text(cx, args.get(0)).map(|domain| string::from_str(cx, &quirks::domain_to_ascii(&domain)))
    }),
    Member::method("toUnicode", 1, |cx, _, args| {
        text(cx, args.get(0)).map(|domain| string::from_str(cx, &quirks::domain_to_unicode(&domain)))
    }),
    Member::method("punycode", 2, |cx, _, args| {
        let convert =
            if args.get(1).is_truthy() { idna::punycode::encode_str } else { idna::punycode::decode_to_string };
        Ok(convert(&text(cx, args.get(0))?).map_or(Handle::UNDEFINED, |text| string::from_str(cx, &text)))
    }),
    Member::method("fileUrl", 1, |cx, _, args| {
        text(cx, args.get(0)).map(|path| string::from_str(cx, &perry_runtime::modules::file_url(&path)))
    }),
]);

fn parts<'s>(cx: &mut Scope<'s>, url: Option<Url>) -> Handle<'s> {
    use quirks::{hash, host, hostname, password, pathname, port, protocol, search, username};
    let Some(url) = url else { return Handle::UNDEFINED };
    let origin = quirks::origin(&url);
    let others = [protocol, username, password, host, hostname, port, pathname, search, hash].map(|part| part(&url));
    strings(cx, &[&[url.as_str(), &origin][..], &others].concat())
}

fn parse<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let input = text(cx, args.get(0))?;
    let url = match args.get(1).to_option() {
        Some(base) => Url::parse(&text(cx, base)?).and_then(|base| base.join(&input)),
        None => Url::parse(&input),
    };
    Ok(parts(cx, url.ok()))
}

fn update<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (href, part, value) = (text(cx, args.get(0))?, text(cx, args.get(1))?, text(cx, args.get(2))?);
    let Ok(mut url) = Url::parse(if part == "href" { &value } else { &href }) else { return Ok(Handle::UNDEFINED) };
    // As the standard says, a value that does not fit is ignored.
    match &*part {
        "protocol" => _ = quirks::set_protocol(&mut url, &value),
        "username" => _ = quirks::set_username(&mut url, &value),
        "password" => _ = quirks::set_password(&mut url, &value),
        "host" => _ = quirks::set_host(&mut url, &value),
        "hostname" => _ = quirks::set_hostname(&mut url, &value),
        "port" => _ = quirks::set_port(&mut url, &value),
        "pathname" => quirks::set_pathname(&mut url, &value),
        "search" => quirks::set_search(&mut url, &value),
        "hash" => quirks::set_hash(&mut url, &value),
        _ => {}
    }
    Ok(parts(cx, Some(url)))
}

//! `process.env`: an ordinary object, but that whatever is stored in it becomes a string.

use perry_runtime::builtins::object::OBJECT_PROTOTYPE;
use perry_runtime::object::ordinary;
use perry_runtime::prelude::*;

unsafe extern "C" {
    safe fn tzset();
}

static ENVIRONMENT: Class = Class::new(Tag::Branded, 0, &OBJECT_PROTOTYPE).with_exotic(&Environment);

struct Environment;

pub fn create<'s>(cx: &mut Scope<'s>) -> Handle<'s> {
    let environment = ENVIRONMENT.create(cx);
    for (name, value) in std::env::vars_os() {
        let cx = &mut *cx.nested();
        let (key, value) =
            (Key::from_utf8(cx, &name.to_string_lossy()), string::from_str(cx, &value.to_string_lossy()));
        ordinary::define_own_property(cx, environment, key, &Descriptor::data(value, Attributes::DEFAULT));
    }
    environment
}

/// The C library reads the time zone from the real environment, where the other variables need not go.
fn note_change(key: Key, value: Option<String>) {
    if key.text().is_some_and(|name| name.is("TZ")) {
        // SAFETY: as under Node, a program must not change its time zone while another thread looks up a name.
        unsafe {
            match value.filter(|zone| !zone.contains('\0')) {
                Some(zone) => std::env::set_var("TZ", zone),
                None => std::env::remove_var("TZ"),
            }
        }
        tzset();
    }
}

impl Exotic for Environment {
    fn intercepts(&self, key: Key) -> bool {
        !key.is_symbol()
    }

    fn get_own_property<'s>(&self, cx: &mut Scope<'s>, object: Handle, key: Key) -> JsResult<Option<OwnProperty<'s>>> {
        Ok(ordinary::get_own_property(cx, object, key))
    }

    fn define_own_property(&self, cx: &mut Scope, object: Handle, key: Key, descriptor: &Descriptor) -> JsResult<bool> {
        let Some(value) = descriptor.value else { return Ok(false) };
        let value = to_string(cx, value)?;
        note_change(key, Some(string::to_rust(value, cx)));
        Ok(ordinary::define_own_property(cx, object, key, &Descriptor::data(value, Attributes::DEFAULT)))
    }

    fn delete(&self, cx: &mut Scope, object: Handle, key: Key) -> JsResult<bool> {
        note_change(key, None);
        Ok(ordinary::delete(cx, object, key))
    }

    fn own_keys<'s>(&self, cx: &mut Scope<'s>, object: Handle) -> JsResult<Keys<'s>> {
        Ok(ordinary::own_keys(cx, object))
    }
}

//! Errors, which show as their stack.

use super::describe::{Names, text_property};
use super::{Inspector, text};
use perry_runtime::builtins::error::{ERROR, error_to_string};
use perry_runtime::prelude::*;

const FRAME: &str = "\n    at";

impl Inspector<'_> {
    /// Whether an object that is no error inherits from `Error.prototype`.
    pub(super) fn is_error_like(&self, cx: &mut Scope, object: Handle) -> JsResult<bool> {
        let constructor = ERROR.get(cx);
        ordinary_has_instance(cx, constructor, object)
    }

    pub(super) fn error_base<'s>(
        &mut self,
        cx: &mut Scope<'s>,
        error: Handle,
        names: &Names,
        keys: &mut Vec<Key<'s>>,
    ) -> JsResult<String> {
        let [name_key, message_key, stack_key, cause, errors] =
            [name!(cx, "name"), name!(cx, "message"), name!(cx, "stack"), name!(cx, "cause"), name!(cx, "errors")];
        let mut stack = match get(cx, error, stack_key)? {
            stack if stack.is_string() && stack.is_truthy() => string::to_rust(stack, cx),
            stack if stack.is_truthy() && !stack.is(error) => {
                format!(
                    "{}\n    {}",
                    error_to_string(cx, error).map(|text| string::to_rust(text, cx))?,
                    self.indented(cx, stack, 0, 4)?
                )
            }
            _ => error_to_string(cx, error).map(|text| string::to_rust(text, cx))?,
        };
        let (name, message) = (text_property(cx, error, name_key)?, text_property(cx, error, message_key)?);
        let repeats = |text: &Option<String>| text.as_ref().is_some_and(|text| stack.contains(text));
        keys.retain(|&key| {
            self.options.show_hidden
                || !(key == stack_key || key == name_key && repeats(&name) || key == message_key && repeats(&message))
        });
        if !keys.contains(&cause) && has_own_property(cx, error, cause)? {
            keys.push(cause);
        }
        if !keys.contains(&errors)
            && has_own_property(cx, error, errors)?
            && get(cx, error, errors)?.has_tag(Tag::Array)
        {
            keys.push(errors);
        }
        name_the_class(&mut stack, names, name.as_deref().unwrap_or("Error"));
        // The message may itself have lines that look like frames.
        let after_message = message.and_then(|message| Some(stack.find(&message)? + message.len())).unwrap_or(0);
        match stack[after_message..].find(FRAME) {
            None => stack = format!("[{stack}]"),
            Some(at) => {
                let own = object::get_own_property(cx, error, cause)?.filter(|own| own.value.has_tag(Tag::Error));
                if let Some(inner) = own.map(|own| text_property(cx, own.value, stack_key)).transpose()?.flatten() {
                    let frames = self.fold_shared_frames(&stack[after_message + at..], &inner);
                    stack.replace_range(after_message + at.., &frames);
                }
            }
        }
        Ok(text::indent(&stack, self.indentation))
    }

    /// Replaces the middle of the first long run of frames that the stack of the cause has too.
    fn fold_shared_frames(&self, frames: &str, cause: &str) -> String {
        const SHORTEST_RUN: usize = 4;
        let (mut lines, others): (Vec<_>, Vec<_>) = (frames.split('\n').collect(), cause.split('\n').collect());
        let run = (1..lines.len()).find_map(|start| {
            let at = others.iter().position(|other| *other == lines[start])?;
            let length = lines[start..].iter().zip(&others[at..]).take_while(|(line, other)| line == other).count();
            (length >= SHORTEST_RUN).then_some(start + 1..start + length - 1)
        });
        let Some(run) = run else { return frames.to_owned() };
        let note =
            self.styled(format!("    ... {} lines matching cause stack trace ...", run.len()), text::Style::Undefined);
        lines.splice(run, [&*note]);
        lines.join("\n")
    }
}

/// Makes a stack that starts with an ordinary name say which class the error has.
fn name_the_class(stack: &mut String, names: &Names, name: &str) {
    let starts_with_name =
        stack.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '\n']));
    if !(starts_with_name && name.ends_with("Error")) {
        return;
    }
    let class = names.prefix(name, None);
    match class.trim_end() {
        class if class.contains(name) => stack.replace_range(..name.len(), class),
        class => stack.replace_range(..name.len(), &format!("{class} [{name}]")),
    }
}

//! Joining strings and numbers. Short results are flat, and long ones are ropes.

use super::*;

/// A run of parts that are each at most this long is copied together, even into a result that is not short.
const MAX_COPIED_PART: usize = 64;
const SCRATCH_BYTES: usize = 256;

/// Joins two strings, or a string and an int32, if that takes no collection and is not one of the rare cases.
#[inline(always)]
pub(crate) fn try_concat_pair<'h>(cx: &'h Scope, left: Value<'h>, right: Value<'h>) -> Option<Value<'h>> {
    if !left.is_string() {
        return None;
    }
    if !right.is_string() {
        return try_append_int(cx, left, right.int_value()?);
    }
    if length(left) + length(right) > MAX_SHORT || length(left) == 0 || length(right) == 0 {
        return try_rope(cx, left, right);
    }
    try_join(cx, flat_text(left), flat_text(right), is_wide(left) || is_wide(right))
}

/// Joins two strings, if that copies no text and takes no collection.
#[inline(always)]
pub(crate) fn try_rope<'h>(cx: &'h Scope, left: Value<'h>, right: Value<'h>) -> Option<Value<'h>> {
    if length(left) == 0 || length(right) == 0 {
        return Some(if length(left) == 0 { right } else { left });
    }
    let total =
        Some(length(left) + length(right)).filter(|total| (MAX_SHORT + 1..=MAX_LENGTH as usize).contains(total))?;
    let wide = (left.header().layout | right.header().layout) & form::WIDE;
    // SAFETY: all three words are written below.
    let rope = unsafe { cx.try_allocate_unfilled(abi::header(form::ROPE | wide), 4) }?;
    rope.set_word(1, total as u64);
    rope.set_word(LEFT, left.bits());
    rope.set_word(RIGHT, right.bits());
    Some(rope)
}

#[inline(always)]
fn try_join<'h>(cx: &'h Scope, left: Text, right: Text, wide: bool) -> Option<Value<'h>> {
    let total = left.len() + right.len();
    if let (Text::Latin1(left), Text::Latin1(right)) = (left, right) {
        // SAFETY: neither part is longer than the slack, and the second starts where the first ends.
        return unsafe {
            try_write(
                cx,
                2 * SLACK,
                #[inline(always)]
                |data| {
                    (left.len() <= SLACK && right.len() <= SLACK).then_some(())?;
                    copy_roughly(left, data);
                    copy_roughly(right, data.add(left.len()));
                    Some(total)
                },
            )
        };
    }
    // SAFETY: the length is stored at once, and the collector does not read the units.
    let flat = unsafe { cx.try_allocate_unfilled(abi::header(wide as u16 * form::WIDE), flat_words(total, wide)) }?;
    flat.set_word(1, total as u64);
    write_text(flat, 0, left);
    write_text(flat, left.len(), right);
    Some(flat)
}

#[inline(never)]
fn try_append_int<'h>(cx: &'h Scope, left: Value, int: i32) -> Option<Value<'h>> {
    if !(1..=MAX_SHORT).contains(&length(left)) {
        return None;
    }
    try_join(cx, flat_text(left), Text::Latin1(NumberText::integer(int as i64).as_bytes()), is_wide(left))
}

/// Joins two strings.
pub fn concat<'s>(cx: &mut Scope<'s>, left: Handle, right: Handle) -> JsResult<Handle<'s>> {
    if let Some(joined) = try_concat_pair(cx, left.get(cx), right.get(cx)) {
        return Ok(cx.root(joined));
    }
    let (total, wide) = (length(left) + length(right), is_wide(left) || is_wide(right));
    check_length(cx, total)?;
    if total <= MAX_SHORT {
        let flat = allocate(cx, total, wide);
        write_text(flat.get(cx), 0, flat_text(left.get(cx)));
        write_text(flat.get(cx), length(left), flat_text(right.get(cx)));
        return Ok(flat);
    }
    let rope = cx.allocate(abi::header(form::ROPE | (wide as u16 * form::WIDE)), 4);
    rope.set_word(1, total as u64);
    rope.set_word(LEFT, left.bits());
    rope.set_word(RIGHT, right.bits());
    Ok(rope)
}

/// Joins a few short Latin-1 strings and numbers straight into the nursery, and gives back the room that is left over.
#[inline(always)]
pub(crate) fn try_concat_short<'h>(cx: &'h Scope, parts: &[Value]) -> Option<Value<'h>> {
    if let &[only] = parts
        && only.is_string()
    {
        // SAFETY: the part is a value, and the scope stays borrowed.
        return Some(unsafe { Value::from_bits(only.bits()) });
    }
    // SAFETY: there is room for as many parts as there are, each of the greatest length.
    unsafe {
        try_write(
            cx,
            parts.len() * MAX_COPIED_PART,
            #[inline(always)]
            |data| {
                let mut used = 0;
                for &part in parts {
                    used += copy_short_part(part, data.add(used))?;
                }
                Some(used)
            },
        )
    }
}

/// Writes a number or a short Latin-1 string, and gives its length.
///
/// # Safety
/// `to` must have room for [`MAX_COPIED_PART`] bytes.
#[inline(always)]
unsafe fn copy_short_part(part: Value, to: *mut u8) -> Option<usize> {
    // SAFETY: the caller's promise, and no text that is passed here is longer.
    let copy = |bytes: &[u8]| unsafe { copy_roughly(bytes, to) };
    if let Some(int) = part.int_value()
        && let Some((word, length)) = NumberText::short(int.unsigned_abs().into())
    {
        let sign = usize::from(int < 0);
        // SAFETY: as above.
        unsafe {
            to.write(b'-');
            to.add(sign).cast::<[u8; 8]>().write(word);
        }
        return Some(sign + length);
    }
    if let Some(number) = part.number_value() {
        let text = NumberText::new(number);
        // SAFETY: as above.
        unsafe { copy_bytes(text.as_bytes(), to) };
        return Some(text.as_bytes().len());
    }
    let Some(Text::Latin1(bytes)) = try_text(part).filter(|text| text.len() <= MAX_COPIED_PART) else { return None };
    copy(bytes);
    Some(bytes.len())
}

/// Joins strings and numbers.
pub fn concat_all<'s>(cx: &mut Scope<'s>, mut parts: Args) -> JsResult<Handle<'s>> {
    let result = cx.variable(empty(cx));
    while !parts.is_empty() {
        let cx = &mut *cx.nested();
        let mut scratch = [const { std::mem::MaybeUninit::<u8>::uninit() }; SCRATCH_BYTES + MAX_COPIED_PART];
        let (mut used, mut taken) = (0, 0);
        for &part in parts.values(cx) {
            // SAFETY: `used` is at most `SCRATCH_BYTES`, and the buffer has room for one more part past that.
            let Some(length) = (unsafe { copy_short_part(part, scratch.as_mut_ptr().add(used).cast()) }) else { break };
            (used, taken) = (used + length, taken + 1);
            if used > SCRATCH_BYTES {
                break;
            }
        }
        let piece = if taken == 0 || taken == 1 && parts.get(0).is_string() {
            parts.get(0)
        } else {
            // SAFETY: the first `used` bytes were written above.
            from_text(cx, Text::Latin1(unsafe { scratch[..used].assume_init_ref() }))
        };
        parts = parts.skip(taken.max(1));
        result.set(if length(result) == 0 { piece } else { concat(cx, result.handle(), piece)? });
    }
    Ok(result.handle())
}

/// Joins the elements of a dense array, all Latin-1 strings as the separator is, into `total` code units.
pub(crate) fn join_latin1<'s>(cx: &mut Scope<'s>, list: Handle, separator: Flat, total: usize) -> JsResult<Handle<'s>> {
    check_length(cx, total)?;
    let result = allocate(cx, total, false);
    let (flat, separator, mut position) = (result.get(cx), separator.text(cx), 0);
    let data = flat.word_address(DATA).cast::<u8>();
    // SAFETY: the new string has room for every text, and the slack is used only where it has room for that too.
    let append_any = |position: usize, text: Text| unsafe {
        match text {
            Text::Latin1(bytes) if position + SLACK <= total => copy_roughly(bytes, data.add(position)),
            _ => write_text(flat, position, text),
        }
    };
    let append = |position: usize, text: Text| {
        match text {
            Text::Latin1([]) => {}
            // SAFETY: as above.
            Text::Latin1(&[byte]) => unsafe { data.add(position).write(byte) },
            _ => append_any(position, text),
        }
        position + text.len()
    };
    for (index, &element) in array::elements(list.get(cx)).iter().enumerate() {
        if index != 0 && !separator.is_empty() {
            position = append(position, separator);
        }
        position = match try_text(element) {
            Some(text) => append(position, text),
            None => pieces(element).fold(position, append),
        };
    }
    Ok(result)
}

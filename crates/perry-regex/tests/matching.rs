//! Each expected value is what Node gives.

use perry_regex::{Captures, Flags, Regex};

fn compile(pattern: &str, flags: &str) -> Result<Regex, &'static str> {
    let flags = Flags::parse(flags.encode_utf16()).unwrap();
    Regex::new(&pattern.encode_utf16().collect::<Vec<_>>(), flags).map_err(|error| error.0)
}

/// `expected` is the groups joined by commas, with `-` for one that took no part, or `none`.
#[track_caller]
fn check(pattern: &str, flags: &str, text: &str, expected: &str) {
    let (regex, wide) = (compile(pattern, flags).unwrap(), text.encode_utf16().collect::<Vec<_>>());
    let describe = |found: bool, captures: &Captures| {
        let group = |index| captures.group(index).map_or("-".into(), |range| String::from_utf16_lossy(&wide[range]));
        if found { (0..regex.group_count()).map(group).collect::<Vec<_>>().join(",") } else { "none".into() }
    };
    let mut captures = Captures::default();
    assert_eq!(describe(regex.find_wide(&wide, 0, false, &mut captures).unwrap(), &captures), expected);
    if let Ok(narrow) = wide.iter().map(|&unit| u8::try_from(unit)).collect::<Result<Vec<_>, _>>() {
        assert_eq!(describe(regex.find_narrow(&narrow, 0, false, &mut captures).unwrap(), &captures), expected);
    }
}

#[test]
fn backtracking_follows_the_order_of_choices() {
    check("(a|ab)(c|bcd)(d*)", "", "abcd", "abcd,a,bcd,");
    check("a[a-z]{2,4}?i", "", "abcdefghi abcdi", "abcdi");
    check("(z)((a+)?(b+)?(c))*", "", "zaacbbbcac", "zaacbbbcac,z,ac,a,-,c");
    check("(a*)*", "", "b", ",-");
    check("(?:a{2}|b){2,3}c", "", "baabaac", "aabaac");
}

#[test]
fn scanning_skips_no_match() {
    check(r"([\w.]+)@(\w+)", "", "@ a@ li.wei@example", "li.wei@example,li.wei,example");
    check(r"\d*-", "", "12 -", "-");
    check(r"(\d{4})-", "", "1-12345-", "2345-,2345");
    check(r"^b$", "m", "a\nb\n", "b");
    check(r"(a+)b\1c", "", "aaabaac", "aabaac,aa");
    check(r"(?:a+b)+c", "", "aab aabbabc", "abc");
}

#[test]
fn runs_taken_at_once_end_where_single_steps_would() {
    check(r#""(?:[^"\\]|\\.)*""#, "", r#"x"ab\"cd"e""#, r#""ab\"cd""#);
    check("(?:[a-c]|bx)*x", "", "abx", "abx");
    check("(?:[a-c]|d)*cd", "", "abdccd", "abdccd");
    check("(.+)(.)", "u", "a😀", "a😀,a,😀");
    check("(.+?)(.)", "u", "😀a", "😀a,😀,a");
}

#[test]
fn look_arounds_and_backreferences() {
    check(r"(?=(a+))a*b\1", "", "baaabac", "aba,a");
    check(r"(.*?)a(?!(a+)b\2c)\2(.*)", "", "baaabaac", "baaabaac,ba,-,abaac");
    check(r"(?<=(\d+)(\d+))$", "", "1053", ",1,053");
    check(r"(?:(?<n>a)|(?<n>b))\k<n>", "i", "abB", "bB,-,b");
}

#[test]
fn case_and_unicode() {
    check("k", "i", "\u{212A}", "none");
    check("k", "iu", "\u{212A}", "\u{212A}");
    check("^.$", "u", "😀", "😀");
    check(r"\p{Script=Greek}+\P{L}", "u", "abc αβγ!", "αβγ!");
    check(r"[\p{L}--[a-z]]+", "v", "abCD", "CD");
    check(r"\p{RGI_Emoji}", "v", "a👩🏽‍💻", "👩🏽‍💻");
    check("(?i:a)b", "", "AB Ab", "Ab");
}

#[test]
fn errors_are_worded_as_in_v8() {
    for (pattern, flags, message) in [
        ("(", "", "Unterminated group"),
        ("a**", "", "Nothing to repeat"),
        ("[b-a]", "", "Range out of order in character class"),
        (r"\p{Nope}", "u", "Invalid property name"),
        ("(?<a>.)(?<a>.)", "", "Duplicate capture group name"),
    ] {
        assert_eq!(compile(pattern, flags).err(), Some(message));
    }
}

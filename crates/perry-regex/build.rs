//! Packs the Unicode data that patterns need into a fifth of its usual size, so that every executable can afford it.
//!
//! `src/unicode.rs` describes the formats.

use icu_properties::props::{BasicEmoji, GeneralCategory, GeneralCategoryGroup, Script};
use icu_properties::script::ScriptWithExtensions;
use icu_properties::{CodePointMapData, CodePointSetData, EmojiSetData};
use icu_properties::{PropertyNamesLong, PropertyNamesShort, PropertyParser};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::{env, fs};

const CATEGORIES: &str = "C,Other Cc,Control,cntrl Cf,Format Cn,Unassigned Co,Private_Use Cs,Surrogate L,Letter \
    LC,Cased_Letter Ll,Lowercase_Letter Lm,Modifier_Letter Lo,Other_Letter Lt,Titlecase_Letter Lu,Uppercase_Letter \
    M,Mark,Combining_Mark Mc,Spacing_Mark Me,Enclosing_Mark Mn,Nonspacing_Mark N,Number Nd,Decimal_Number,digit \
    Nl,Letter_Number No,Other_Number P,Punctuation,punct Pc,Connector_Punctuation Pd,Dash_Punctuation \
    Pe,Close_Punctuation Pf,Final_Punctuation Pi,Initial_Punctuation Po,Other_Punctuation Ps,Open_Punctuation \
    S,Symbol Sc,Currency_Symbol Sk,Modifier_Symbol Sm,Math_Symbol So,Other_Symbol Z,Separator Zl,Line_Separator \
    Zp,Paragraph_Separator Zs,Space_Separator";

const BINARY: &str = "ASCII_Hex_Digit,AHex Alphabetic,Alpha Bidi_Control,Bidi_C Bidi_Mirrored,Bidi_M \
    Case_Ignorable,CI Cased Changes_When_Casefolded,CWCF Changes_When_Casemapped,CWCM Changes_When_Lowercased,CWL \
    Changes_When_NFKC_Casefolded,CWKCF Changes_When_Titlecased,CWT Changes_When_Uppercased,CWU Dash \
    Default_Ignorable_Code_Point,DI Deprecated,Dep Diacritic,Dia Emoji Emoji_Component,EComp Emoji_Modifier,EMod \
    Emoji_Modifier_Base,EBase Emoji_Presentation,EPres Extended_Pictographic,ExtPict Extender,Ext \
    Grapheme_Base,Gr_Base Grapheme_Extend,Gr_Ext Hex_Digit,Hex IDS_Binary_Operator,IDSB IDS_Trinary_Operator,IDST \
    ID_Continue,IDC ID_Start,IDS Ideographic,Ideo Join_Control,Join_C Logical_Order_Exception,LOE Lowercase,Lower \
    Math Noncharacter_Code_Point,NChar Pattern_Syntax,Pat_Syn Pattern_White_Space,Pat_WS Quotation_Mark,QMark \
    Radical Regional_Indicator,RI Sentence_Terminal,STerm Soft_Dotted,SD Terminal_Punctuation,Term \
    Unified_Ideograph,UIdeo Uppercase,Upper Variation_Selector,VS White_Space,space,WSpace XID_Continue,XIDC \
    XID_Start,XIDS";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for (name, bytes) in [("properties", properties()), ("case_cycles", case_cycles())] {
        fs::write(out.join(name), bytes).expect("OUT_DIR is writable");
    }
}

fn number(out: &mut Vec<u8>, mut value: u32) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

fn record(out: &mut Vec<u8>, kind: char, names: &str, body: &[u8]) {
    for field in [format!("{kind}{names}").as_bytes(), body] {
        number(out, field.len() as u32);
        out.extend(field);
    }
}

fn pack_ranges(ranges: impl IntoIterator<Item = RangeInclusive<u32>>) -> Vec<u8> {
    let (mut out, mut previous) = (Vec::new(), 0);
    let mut bounds = Vec::new();
    for range in ranges {
        if bounds.pop_if(|end| *end + 1 == *range.start()).is_none() {
            bounds.push(*range.start());
        }
        bounds.push(*range.end());
    }
    for bound in bounds {
        number(&mut out, bound - previous);
        previous = bound;
    }
    out
}

fn pack_strings(strings: &BTreeSet<Vec<char>>) -> Vec<u8> {
    let (mut out, mut previous) = (Vec::new(), &[][..]);
    for string in strings {
        let shared = previous.iter().zip(string).take_while(|(left, right)| left == right).count();
        out.push((shared << 4 | (string.len() - shared)) as u8);
        for (index, &character) in string.iter().enumerate().skip(shared) {
            number(&mut out, u32::from(character) ^ previous.get(index).map_or(0, |&old| u32::from(old)));
        }
        previous = string;
    }
    out
}

fn properties() -> Vec<u8> {
    let mut out = Vec::new();
    let first = |names: &'static str| names.split(',').next().expect("a name");
    let categories = CodePointMapData::<GeneralCategory>::new();
    for names in CATEGORIES.split(' ') {
        let group = PropertyParser::<GeneralCategoryGroup>::new().get_strict(first(names)).expect("a category");
        record(&mut out, 'g', names, &pack_ranges(categories.iter_ranges_for_group(group)));
    }
    for names in BINARY.split(' ') {
        let set = CodePointSetData::new_for_ecma262(first(names).as_bytes()).expect("a binary property");
        record(&mut out, 'b', names, &pack_ranges(set.iter_ranges()));
    }
    record(&mut out, 'b', "Any", &pack_ranges([0..=0x10_FFFF]));
    record(&mut out, 'b', "ASCII", &pack_ranges([0..=0x7F]));
    let assigned = categories.iter_ranges_for_value_complemented(GeneralCategory::Unassigned);
    record(&mut out, 'b', "Assigned", &pack_ranges(assigned));

    let scripts = CodePointMapData::<Script>::new();
    for script in scripts.iter_ranges().map(|range| range.value).collect::<BTreeSet<_>>() {
        let long = PropertyNamesLong::<Script>::new().get(script).expect("a script has a name");
        let short = PropertyNamesShort::<Script>::new().get(script).expect("a script has a code");
        let alias = match script {
            Script::Coptic => ",Qaac",
            Script::Inherited => ",Qaai",
            _ => "",
        };
        let names = format!("{long},{short}{alias}");
        let own = pack_ranges(scripts.iter_ranges_for_value(script));
        let extended = pack_ranges(ScriptWithExtensions::new().get_script_extensions_ranges(script));
        record(&mut out, 's', &names, &own);
        if extended != own {
            record(&mut out, 'x', &names, &extended);
        }
    }
    for (name, strings) in emoji() {
        record(&mut out, 'e', &format!("{name},RGI_Emoji"), &pack_strings(&strings));
    }
    out
}

/// The properties of strings, which are told apart by the form of their sequences.
fn emoji() -> BTreeMap<&'static str, BTreeSet<Vec<char>>> {
    let basic = EmojiSetData::new::<BasicEmoji>();
    let toned = emojis::iter().flat_map(|emoji| emoji.skin_tones().into_iter().flatten().chain([emoji]));
    let components = ('\0'..=char::MAX).filter(|&character| basic.contains(character)).map(|character| vec![character]);
    let mut kinds: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for sequence in toned.map(|emoji| emoji.as_str().chars().collect()).chain(components) {
        let kind = match sequence[..] {
            _ if sequence.contains(&'\u{200D}') => "RGI_Emoji_ZWJ_Sequence",
            [.., '\u{20E3}'] => "Emoji_Keycap_Sequence",
            [.., '\u{E007F}'] => "RGI_Emoji_Tag_Sequence",
            ['\u{1F1E6}'..='\u{1F1FF}', _] => "RGI_Emoji_Flag_Sequence",
            [_, '\u{1F3FB}'..='\u{1F3FF}'] => "RGI_Emoji_Modifier_Sequence",
            _ => "Basic_Emoji",
        };
        kinds.entry(kind).or_default().insert(sequence);
    }
    kinds
}

fn case_cycles() -> Vec<u8> {
    fn only(mut mapped: impl ExactSizeIterator<Item = char>) -> Option<char> {
        if mapped.len() == 1 { mapped.next() } else { None }
    }
    // Characters with the same simple case folding are those with the same lower case of their upper case, but for these.
    let fold = |character: char| match character {
        '\u{131}' => character,
        '\u{1FD3}' => '\u{390}',
        '\u{1FE3}' => '\u{3B0}',
        '\u{FB05}' => '\u{FB06}',
        _ => {
            let upper = only(character.to_uppercase()).unwrap_or(character);
            only(upper.to_lowercase()).unwrap_or(upper)
        }
    };
    let mut classes: BTreeMap<char, Vec<char>> = BTreeMap::new();
    for character in ('\0'..=char::MAX).filter(|&character| fold(character) != character) {
        classes.entry(fold(character)).or_insert_with(|| vec![fold(character)]).push(character);
    }
    let links = classes.values().flat_map(|class| class.iter().zip(class.iter().cycle().skip(1)));
    let links: BTreeMap<_, _> = links.map(|(&from, &to)| (u32::from(from), u32::from(to))).collect();
    links
        .into_iter()
        .flat_map(|(from, to)| [from, to])
        .flat_map(|point| point.to_le_bytes().into_iter().take(3))
        .collect()
}

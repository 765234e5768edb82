//! Numbers, and the plural forms that go with them. A number arrives as decimal text.

use crate::data::{Experimental, payload};
use crate::{Parts, locale, no_data};
use fixed_decimal::{Decimal, RoundingIncrement, Sign, SignedRoundingMode, UnsignedRoundingMode};
use icu_decimal::DecimalFormatter;
use icu_decimal::options::GroupingStrategy;
use icu_decimal::provider::{Baked, DecimalCompactLongV1, DecimalCompactShortV1, DecimalSymbolsV1};
use icu_experimental::dimension::provider::currency::essentials::{
    CurrencyEssentialsV1, PatternSelection, PlaceholderValue,
};
use icu_experimental::dimension::provider::currency::fractions::CurrencyFractionsV1;
use icu_experimental::dimension::provider::percent::PercentEssentialsV1;
use icu_locale::Locale;
use icu_plurals::provider::PluralElementsPackedULE;
use icu_plurals::{PluralCategory, PluralRules, PluralRulesWithRanges};
use perry_datum::{Arguments, Datum, Operation, Outcome};
use std::fmt;
use tinystr::TinyAsciiStr;
use writeable::{Part, PartsWrite, Writeable};
use zerovec::ule::VarULE;

pub static OPERATIONS: &[Operation] = &[
    ("create", create),
    ("format", |args| Ok(args[0].shared::<Format>()?.format(args[1].text()).finish(args[2].flag()))),
    ("select", |args| Ok(category_name(args[0].shared::<Format>()?.category(args[1].text())).into())),
    ("selectRange", |args| {
        let (format, rules) =
            (args[0].shared::<Format>()?, PluralRulesWithRanges::try_new_cardinal(locale(&args[1])?.into()));
        let [start, end] = [2, 3].map(|index| format.category(args[index].text()));
        Ok(category_name(rules.map_err(no_data)?.resolve_range(start, end)).into())
    }),
    ("categories", |args| Ok(args[0].shared::<Format>()?.rules.categories().map(category_name).collect())),
    ("numberingSystem", |args| {
        let symbols = payload::<DecimalSymbolsV1>(&Baked, &locale(&args[0])?, "");
        Ok(symbols.as_ref().map_or("latn", |it| it.get().numsys()).into())
    }),
    ("percentPattern", |args| {
        let data = payload::<PercentEssentialsV1>(&Experimental, &locale(&args[0])?, "");
        Ok(data.map(|it| it.get().unsigned_pattern.interpolate([NUMBER]).to_string()).into())
    }),
    ("currencyPattern", currency_pattern),
    ("currencyDigits", |args| {
        let data = payload::<CurrencyFractionsV1>(&Experimental, &Locale::UNKNOWN, "");
        let digits = data
            .zip(currency(&args[0]))
            .and_then(|(data, code)| data.get().fractions.get_copied(&code.to_unvalidated()));
        Ok(i32::from(digits.map_or(2, |it| it.digits)).into())
    }),
];

/// Where the number goes in a pattern.
pub(crate) const NUMBER: &str = "{0}";

fn category_name(category: PluralCategory) -> &'static str {
    ["zero", "one", "two", "few", "many", "other"][category as usize]
}

/// The text for each [`PluralCategory`] in order, and then for exactly one, which may have its own.
pub(crate) type Forms = [String; 7];
const EXACTLY_ONE: usize = 6;

/// The data gives its forms only by number, so this asks for a number of each category.
pub(crate) fn forms<V: VarULE + ?Sized>(
    locale: &Locale,
    data: &PluralElementsPackedULE<V>,
    spell: impl Fn(&V) -> String,
) -> Forms {
    let rules = PluralRules::try_new_cardinal(locale.into());
    let samples = ["2", "3", "4", "5", "6", "11", "21", "100", "1.5", "1000000", "1", "0"].map(str::parse::<Decimal>);
    std::array::from_fn(|index| {
        let own = rules.as_ref().ok().and_then(|rules| {
            let fits = |sample: &&Decimal| rules.category_for(*sample) as usize == index;
            let sample =
                samples.iter().flatten().find(fits).map(Into::into).or((index == EXACTLY_ONE).then(|| 1.into()))?;
            Some(data.get(sample, rules).1)
        });
        spell(own.unwrap_or(data.get_default().1))
    })
}

fn currency(code: &Datum) -> Option<TinyAsciiStr<3>> {
    code.text().parse().ok()
}

/// Takes a locale, a currency and how to show it. Gives the pattern, with the currency's symbol or code in place.
fn currency_pattern(args: &Arguments) -> Outcome {
    let data =
        payload::<CurrencyEssentialsV1>(&Experimental, &locale(&args[0])?, "").ok_or_else(|| no_data("currencies"))?;
    let (data, code) = (data.get(), args[1].text());
    let config = currency(&args[1]).and_then(|code| data.pattern_config_map.get_copied(&code.to_unvalidated()));
    let (value, selection) = match (args[2].text(), config) {
        ("symbol", Some(it)) => (it.short_placeholder_value, it.short_pattern_selection),
        ("narrowSymbol", Some(it)) => {
            (it.narrow_placeholder_value.or(it.short_placeholder_value), it.narrow_pattern_selection)
        }
        _ => (None, PatternSelection::StandardAlphaNextToNumber),
    };
    let symbol =
        if let Some(PlaceholderValue::Index(index)) = value { data.placeholders.get(index.into()) } else { None };
    let is_standard = selection == PatternSelection::Standard;
    let pattern = if is_standard { &data.standard_pattern } else { &data.standard_alpha_next_to_number_pattern };
    Ok(pattern.interpolate([NUMBER, symbol.unwrap_or(code)]).to_string().into())
}

/// How the numbers from a power of ten upwards are shortened.
struct Abbreviation {
    magnitude: i16,
    exponent: i16,
    patterns: Forms,
}

struct Format {
    digits: DecimalFormatter,
    rules: PluralRules,
    notation: String,
    abbreviations: Vec<Abbreviation>,
    /// The type of what a style adds, and its patterns: one for each category, or one for all.
    style: &'static str,
    patterns: Vec<String>,
    /// The sign goes before the style's symbol, or brackets go round both.
    has_outer_sign: bool,
    has_brackets: bool,
    sign_display: String,
    integer_digits: i16,
    /// The fewest and the most.
    fraction_digits: Option<[i16; 2]>,
    significant_digits: Option<[i16; 2]>,
    prefers_less_precision: bool,
    increment: u32,
    mode: SignedRoundingMode,
    strips_zeroes: bool,
}

/// `runtime/node/intl/native.d.ts` names the arguments.
fn create(args: &Arguments) -> Outcome {
    use UnsignedRoundingMode::*;
    let locale = locale(&args[0])?;
    let grouping = match args[1].text() {
        "auto" => GroupingStrategy::Auto,
        "always" => GroupingStrategy::Always,
        "min2" => GroupingStrategy::Min2,
        _ => GroupingStrategy::Never,
    };
    let compact = match args[2].text() {
        "short" => payload::<DecimalCompactShortV1>(&Baked, &locale, ""),
        "long" => payload::<DecimalCompactLongV1>(&Baked, &locale, "").map(|it| it.cast()),
        _ => None,
    };
    let abbreviations = compact.iter().flat_map(|it| it.get().0.iter()).map(|entry| Abbreviation {
        magnitude: entry.sized.into(),
        exponent: (entry.sized - entry.variable.get_default().0.get()).into(),
        patterns: forms(&locale, &entry.variable, |pattern| pattern.interpolate([NUMBER]).to_string()),
    });
    let range = |index: usize| args[index].optional_number().map(|least| [least as i16, args[index + 1].int() as i16]);
    let mode = match args[15].text() {
        "ceil" => SignedRoundingMode::Ceil,
        "floor" => SignedRoundingMode::Floor,
        "halfCeil" => SignedRoundingMode::HalfCeil,
        "halfFloor" => SignedRoundingMode::HalfFloor,
        "expand" => SignedRoundingMode::Unsigned(Expand),
        "trunc" => SignedRoundingMode::Unsigned(Trunc),
        "halfTrunc" => SignedRoundingMode::Unsigned(HalfTrunc),
        "halfEven" => SignedRoundingMode::Unsigned(HalfEven),
        _ => SignedRoundingMode::Unsigned(HalfExpand),
    };
    let rules = if args[17].flag() {
        PluralRules::try_new_ordinal((&locale).into())
    } else {
        PluralRules::try_new_cardinal((&locale).into())
    };
    let format = Format {
        digits: DecimalFormatter::try_new((&locale).into(), grouping.into()).map_err(no_data)?,
        rules: rules.map_err(no_data)?,
        notation: args[2].text().into(),
        abbreviations: abbreviations.collect(),
        style: ["currency", "unit"].into_iter().find(|style| *style == args[3].text()).unwrap_or("percentSign"),
        patterns: args[4].list().iter().map(|pattern| pattern.text().into()).collect(),
        has_outer_sign: args[5].flag(),
        has_brackets: args[6].flag(),
        sign_display: args[7].text().into(),
        integer_digits: args[8].int() as i16,
        fraction_digits: range(9),
        significant_digits: range(11),
        prefers_less_precision: args[13].text() == "lessPrecision",
        increment: args[14].int() as u32,
        mode,
        strips_zeroes: args[16].flag(),
    };
    Ok(Datum::share(format, 1024))
}

impl Format {
    /// <https://tc39.es/ecma402/#sec-formatnumberstring>
    fn round(&self, mut number: Decimal) -> Decimal {
        let last_significant = self.significant_digits.map(|[_, most]| number.nonzero_magnitude_start() - most + 1);
        let last_fraction = self.fraction_digits.map(|[_, most]| -most);
        let by_significance = match (last_significant, last_fraction) {
            (Some(significant), Some(fraction)) => (significant <= fraction) != self.prefers_less_precision,
            (significant, _) => significant.is_some(),
        };
        let position = if by_significance { last_significant } else { last_fraction }.unwrap_or_default();
        let (increment, zeroes) = match self.increment {
            25 | 250 | 2500 => (RoundingIncrement::MultiplesOf25, (self.increment / 25).ilog10()),
            2 | 20 | 200 | 2000 => (RoundingIncrement::MultiplesOf2, self.increment.ilog10()),
            5 | 50 | 500 | 5000 => (RoundingIncrement::MultiplesOf5, self.increment.ilog10()),
            _ => (RoundingIncrement::MultiplesOf1, self.increment.max(1).ilog10()),
        };
        number.round_with_mode_and_increment(position + zeroes as i16, self.mode, increment);
        number.absolute.trim_end();
        number.absolute.trim_start();
        if !self.strips_zeroes || number.nonzero_magnitude_end() < 0 {
            let least = match self.significant_digits.filter(|_| by_significance) {
                Some([least, _]) => number.nonzero_magnitude_start() - least + 1,
                None => self.fraction_digits.map_or(0, |[least, _]| -least),
            };
            number.absolute.pad_end(least);
        }
        number.absolute.pad_start(self.integer_digits);
        number
    }

    fn abbreviation(&self, magnitude: i16) -> Option<&Abbreviation> {
        self.abbreviations.iter().rfind(|it| it.magnitude <= magnitude)
    }

    /// The rounded number that is shown, and the power of ten that it counts.
    fn scale(&self, number: &Decimal) -> (Decimal, i16) {
        let at_magnitude = |magnitude: i16| {
            let exponent = match &*self.notation {
                "scientific" => magnitude,
                "engineering" => magnitude.div_euclid(3) * 3,
                _ => self.abbreviation(magnitude).map_or(0, |it| it.exponent),
            };
            let mut scaled = number.clone();
            scaled.absolute.multiply_pow10(-exponent);
            (self.round(scaled), exponent)
        };
        let magnitude = number.nonzero_magnitude_start();
        let (rounded, exponent) = at_magnitude(magnitude);
        // Rounding may carry into the next power.
        if !rounded.is_zero() && rounded.nonzero_magnitude_start() + exponent > magnitude {
            at_magnitude(magnitude + 1)
        } else {
            (rounded, exponent)
        }
    }

    fn category(&self, text: &str) -> PluralCategory {
        text.parse().map_or(PluralCategory::Other, |number| self.rules.category_for(&self.round(number)))
    }

    fn spell(&self, number: &Decimal) -> Parts {
        let mut parts = Collector { parts: Parts::default(), kind: "literal" };
        _ = self.digits.format(number).write_to_parts(&mut parts);
        parts.parts
    }

    fn format(&self, text: &str) -> Parts {
        let number = text.parse::<Decimal>().ok().map(|mut number| {
            number.absolute.multiply_pow10(if self.style == "percentSign" && !self.patterns.is_empty() {
                2
            } else {
                0
            });
            self.scale(&number)
        });
        let (mut category, is_zero) =
            (PluralCategory::Other, number.as_ref().map_or(text == "NaN", |it| it.0.is_zero()));
        let mut parts = Parts::default();
        match number {
            None if is_zero => parts.push("nan", text),
            None => parts.push("infinity", "∞"),
            Some((shown, exponent)) => {
                (parts, category) = (self.spell(&shown.clone().with_sign(Sign::None)), self.rules.category_for(&shown));
                if matches!(&*self.notation, "scientific" | "engineering") {
                    parts.push("exponentSeparator", "E");
                    for (kind, text) in self.spell(&exponent.into()).0 {
                        parts.push(if kind == "minusSign" { "exponentMinusSign" } else { "exponentInteger" }, &text);
                    }
                } else if let Some(it) =
                    self.abbreviation(shown.nonzero_magnitude_start() + exponent).filter(|_| exponent > 0)
                {
                    let form = if shown == 1.into() { EXACTLY_ONE } else { category as usize };
                    parts = surround(&it.patterns[form], "compact", parts);
                    category = PluralCategory::Other;
                }
            }
        }
        let sign = match (&*self.sign_display, text.starts_with('-')) {
            ("never", _) | ("auto" | "negative", false) => Sign::None,
            ("exceptZero" | "negative", _) if is_zero => Sign::None,
            (_, true) => Sign::Negative,
            (_, false) => Sign::Positive,
        };
        let pattern = self.patterns.get(category as usize).or(self.patterns.first()).map_or(NUMBER, String::as_str);
        match self.has_outer_sign {
            true if self.has_brackets && sign == Sign::Negative => {
                surround("({0})", "literal", surround(pattern, self.style, parts))
            }
            true => self.signed(sign, surround(pattern, self.style, parts)),
            false => surround(pattern, self.style, self.signed(sign, parts)),
        }
    }

    fn signed(&self, sign: Sign, inner: Parts) -> Parts {
        if sign == Sign::None {
            return inner;
        }
        let mut sample = self.spell(&Decimal::from(1).with_sign(sign)).0;
        let digit = sample.iter().position(|(kind, _)| *kind == "integer").unwrap_or_default();
        sample.splice(digit..=digit, inner.0);
        Parts(sample)
    }
}

/// Puts `inner` in a pattern. The pattern's words have the type `kind`, and the space around them is literal.
fn surround(pattern: &str, kind: &'static str, inner: Parts) -> Parts {
    let add = |parts: &mut Parts, text: &str| {
        let is_gap = |it: char| it.is_whitespace() || matches!(it, '\u{200E}' | '\u{200F}' | '\u{61C}');
        let (core, start) = (text.trim_matches(is_gap), text.len() - text.trim_start_matches(is_gap).len());
        parts.push("literal", &text[..start]);
        parts.push(kind, core);
        parts.push("literal", &text[start + core.len()..]);
    };
    let (mut parts, halves) = (Parts::default(), pattern.split_once(NUMBER));
    add(&mut parts, halves.map_or(pattern, |it| it.0));
    if let Some((_, after)) = halves {
        parts.0.extend(inner.0);
        add(&mut parts, after);
    }
    parts
}

/// Gathers what ICU4X writes, under the innermost part's name.
struct Collector {
    parts: Parts,
    kind: &'static str,
}

impl fmt::Write for Collector {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.parts.push(self.kind, text);
        Ok(())
    }
}

impl PartsWrite for Collector {
    type SubPartsWrite = Self;

    fn with_part(&mut self, part: Part, mut write: impl FnMut(&mut Self) -> fmt::Result) -> fmt::Result {
        let outer = std::mem::replace(&mut self.kind, part.value);
        write(self).map(|()| self.kind = outer)
    }
}

//! The order of strings.

use crate::{locale, no_data};
use icu_collator::options::{AlternateHandling, CaseLevel, CollatorOptions, Strength};
use icu_collator::preferences::{CollationCaseFirst, CollationNumericOrdering};
use icu_collator::provider::{
    Baked, CollationDiacriticsV1, CollationJamoV1, CollationMetadataV1, CollationReorderingV1, CollationRootV1,
    CollationSpecialPrimariesV1, CollationTailoringV1,
};
use icu_collator::{Collator, CollatorBorrowed, CollatorPreferences};
use icu_normalizer::provider::{Baked as Normalizer, NormalizerNfdDataV1, NormalizerNfdTablesV1};
use icu_provider::prelude::*;
use perry_datum::{Arguments, Datum, Operation, Outcome};
use std::sync::LazyLock;

pub static OPERATIONS: &[Operation] = &[
    ("create", create),
    ("compare", |args| {
        Ok((args[0].shared::<CollatorBorrowed>()?.compare(args[1].text(), args[2].text()) as i32).into())
    }),
];

/// The default order, for `localeCompare` without options. It leaves out the megabyte of other languages' rules.
pub static ROOT: &[Operation] = &[("compare", |args| {
    static COLLATOR: LazyLock<Result<Collator, DataError>> =
        LazyLock::new(|| Collator::try_new_unstable(&Untailored, Default::default(), Default::default()));
    Ok((COLLATOR.as_ref().map_err(no_data)?.as_borrowed().compare(args[0].text(), args[1].text()) as i32).into())
})];

/// Takes a locale, a sensitivity, which case is first, and whether to ignore punctuation and to order numbers by value.
fn create(args: &Arguments) -> Outcome {
    let (mut preferences, mut options) = (CollatorPreferences::from(locale(&args[0])?), CollatorOptions::default());
    options.strength = Some(match args[1].text() {
        "base" | "case" => Strength::Primary,
        "accent" => Strength::Secondary,
        _ => Strength::Tertiary,
    });
    options.case_level = (args[1].text() == "case").then_some(CaseLevel::On);
    options.alternate_handling = args[3].flag().then_some(AlternateHandling::Shifted);
    preferences.case_first = match args[2].text() {
        "upper" => Some(CollationCaseFirst::Upper),
        "lower" => Some(CollationCaseFirst::Lower),
        _ => None,
    };
    preferences.numeric_ordering = args[4].flag().then_some(CollationNumericOrdering::True);
    Ok(Datum::share(Collator::try_new(preferences, options).map_err(no_data)?, 256))
}

struct Untailored;

macro_rules! provide {
    ($($source:ident: $marker:ident)*) => {
        $(impl DataProvider<$marker> for Untailored {
            fn load(&self, request: DataRequest) -> Result<DataResponse<$marker>, DataError> {
                $source.load(request)
            }
        })*
    };
}

provide! {
    Baked: CollationRootV1 Baked: CollationDiacriticsV1 Baked: CollationJamoV1 Baked: CollationMetadataV1
    Baked: CollationReorderingV1 Baked: CollationSpecialPrimariesV1
    Normalizer: NormalizerNfdDataV1 Normalizer: NormalizerNfdTablesV1
}

impl DataProvider<CollationTailoringV1> for Untailored {
    fn load(&self, _: DataRequest) -> Result<DataResponse<CollationTailoringV1>, DataError> {
        Err(DataErrorKind::IdentifierNotFound.into_error())
    }
}

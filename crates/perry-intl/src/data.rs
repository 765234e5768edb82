//! The data of `icu_experimental` that is used. Its formatters cannot give parts, so ours read the patterns.

use icu_locale::Locale;
use icu_locale::preferences::LocalePreferences;
use icu_provider::prelude::*;

pub struct Experimental;

const _: () = {
    use icu_experimental_data::*;
    mod icu {
        pub use {icu_experimental as experimental, icu_locale as locale, icu_plurals as plurals};
    }
    macro_rules! provide {
        ($($marker:ident)*) => { $($marker!(Experimental);)* };
    }
    provide! {
        make_provider impl_percent_essentials_v1 impl_currency_essentials_v1 impl_currency_fractions_v1
        impl_currency_extended_data_v1 impl_currency_patterns_data_v1 impl_currency_displayname_v1
        impl_units_display_names_v1 impl_units_essentials_v1
        impl_language_display_names_v1 impl_locale_display_names_v1 impl_region_display_names_v1 impl_script_display_names_v1
        impl_long_second_relative_v1 impl_short_second_relative_v1 impl_narrow_second_relative_v1
        impl_long_minute_relative_v1 impl_short_minute_relative_v1 impl_narrow_minute_relative_v1
        impl_long_hour_relative_v1 impl_short_hour_relative_v1 impl_narrow_hour_relative_v1
        impl_long_day_relative_v1 impl_short_day_relative_v1 impl_narrow_day_relative_v1
        impl_long_week_relative_v1 impl_short_week_relative_v1 impl_narrow_week_relative_v1
        impl_long_month_relative_v1 impl_short_month_relative_v1 impl_narrow_month_relative_v1
        impl_long_quarter_relative_v1 impl_short_quarter_relative_v1 impl_narrow_quarter_relative_v1
        impl_long_year_relative_v1 impl_short_year_relative_v1 impl_narrow_year_relative_v1
    }
};

/// The data of a locale, or of the nearest one that has any.
pub fn load<M: DataMarker>(
    provider: &impl DataProvider<M>,
    locale: &Locale,
    attributes: &str,
) -> Option<DataResponse<M>> {
    let (locale, attributes) =
        (M::INFO.make_locale(LocalePreferences::from(locale)), DataMarkerAttributes::try_from_str(attributes).ok()?);
    let id = DataIdentifierBorrowed::for_marker_attributes_and_locale(attributes, &locale);
    provider.load(DataRequest { id, ..Default::default() }).ok()
}

pub fn payload<M: DataMarker>(
    provider: &impl DataProvider<M>,
    locale: &Locale,
    attributes: &str,
) -> Option<DataPayload<M>> {
    load(provider, locale, attributes).map(|response| response.payload)
}

//! The static library that every executable links.

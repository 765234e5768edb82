//! Machine operations, the input of both back ends.

//! Spaces, roots, handles and collection.

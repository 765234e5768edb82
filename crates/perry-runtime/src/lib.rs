//! Objects, shapes, strings and the ECMAScript library.

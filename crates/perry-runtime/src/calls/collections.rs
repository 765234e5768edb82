//! Map and Set, past the fast paths.

pub use crate::builtins::collection::{
    delete as collection_delete, has as collection_has, map_get, map_set, new_collection, set_add,
};

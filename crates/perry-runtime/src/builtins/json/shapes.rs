//! The key lists that parsing has met, as a tree. Each node knows the key that came next last time, so most keys are
//! recognised by one comparison, and the shape of an object with its keys, so most objects are made in one step.

use crate::prelude::*;
use crate::shape;
use perry_abi::cell::{Header, object as abi};
use perry_abi::program::SlotKind;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Past this, objects are built key by key, and the next parse starts a new tree.
const MAX_NODES: usize = 4096;
/// The node of no keys.
pub(super) const ROOT: usize = 0;

#[derive(Default)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    children: FxHashMap<(usize, u64), usize>,
    /// An array of the keys, and of an object in each shape, which keeps them alive.
    kept: Option<Persistent>,
}

#[derive(Default)]
pub(super) struct Node {
    /// The bits of an atom.
    key: u64,
    parent: usize,
    /// The key with its closing quote and a colon, if it needs no escapes.
    pub spelling: Box<[u8]>,
    /// The last child that was taken, and the first key of the last object within this key's value.
    pub next: usize,
    pub first_inside: usize,
    models: SmallVec<[Model; 1]>,
}

struct Model {
    header: Header,
    /// The slots that hold something other than any value.
    typed: Box<[(usize, SlotKind)]>,
}

impl std::ops::Index<usize> for Tree {
    type Output = Node;

    fn index(&self, node: usize) -> &Node {
        &self.nodes[node]
    }
}

impl std::ops::IndexMut<usize> for Tree {
    fn index_mut(&mut self, node: usize) -> &mut Node {
        &mut self.nodes[node]
    }
}

impl Tree {
    pub fn prepare(&mut self, cx: &mut Scope) {
        if self.nodes.is_empty() || self.nodes.len() == MAX_NODES {
            self.kept.take().map(|kept| kept.release(cx));
            let kept = array::with_capacity(cx, 0);
            *self = Self {
                nodes: vec![Node::default()],
                children: FxHashMap::default(),
                kept: Some(Persistent::new(cx, kept)),
            };
        }
    }

    fn keep(&self, cx: &mut Scope, value: Handle) {
        self.kept.iter().for_each(|kept| array::push(cx, kept.handle(), value));
    }

    pub fn key(&self, node: usize) -> Key<'static> {
        Key::unrooted(self.nodes[node].key)
    }

    /// From the last to the first.
    fn keys(&self, node: usize) -> impl Iterator<Item = Key<'static>> {
        std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent))
            .take_while(|&node| node != ROOT)
            .map(|node| self.key(node))
    }

    /// The node with one more key, unless such an object has no shape of its own or the tree is full.
    pub fn child(&mut self, cx: &mut Scope, parent: usize, key: Key) -> Option<usize> {
        if let Some(&child) = self.children.get(&(parent, key.bits())) {
            return Some(child);
        }
        let has_room = self.nodes.len() < MAX_NODES && self.keys(parent).count() < abi::MAX_CAPACITY as usize;
        let spelling = match key.text().filter(|_| has_room && self.keys(parent).all(|other| other != key))? {
            Text::Latin1(bytes) if super::plain_length(bytes) == bytes.len() => [bytes, b"\":"].concat(),
            _ => Vec::new(),
        };
        self.keep(cx, cx.root(key));
        self.nodes.push(Node { key: key.bits(), parent, spelling: spelling.into(), ..Node::default() });
        self.children.insert((parent, key.bits()), self.nodes.len() - 1);
        Some(self.nodes.len() - 1)
    }

    /// An object with the node's keys.
    #[inline]
    pub fn build<'s>(&mut self, cx: &mut Scope<'s>, node: usize, values: Args) -> Handle<'s> {
        let fits = |model: &&Model| model.typed.iter().all(|&(slot, kind)| shape::fits(kind, values.get(slot)));
        let Some(model) = self.nodes[node].models.iter().find(fits) else { return self.build_first(cx, node, values) };
        let object = cx.allocate(model.header, perry_abi::cell::shape::words(model.header.shape) as usize);
        values.iter().enumerate().for_each(|(slot, value)| object.set_word(FIRST_FIELD + slot, value.bits()));
        for &(slot, kind) in &model.typed {
            object.set_word(FIRST_FIELD + slot, shape::encode(kind, values.get(slot)).unwrap_or_default());
        }
        object
    }

    #[cold]
    fn build_first<'s>(&mut self, cx: &mut Scope<'s>, node: usize, values: Args) -> Handle<'s> {
        let mut properties: Vec<_> = self.keys(node).zip(values.iter().rev()).collect();
        properties.reverse();
        let object = object::from_properties(cx, &properties);
        let (shape, header) = (shape::of(cx, object), Header { gc: 0, ..object.header() });
        let typed =
            (0..values.len()).map(|slot| (slot, shape.field(slot).kind)).filter(|&(_, kind)| kind != SlotKind::Tagged);
        self.nodes[node].models.push(Model { header, typed: typed.collect() });
        let blank = cx.allocate(header, shape.words());
        self.keep(cx, blank);
        object
    }
}

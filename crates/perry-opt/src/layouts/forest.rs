//! The trees of key lists, numbered so that the layouts which extend one are consecutive.

use perry_abi::cell::{layout, object};
use perry_abi::program::SlotKind;
use perry_mir::{Key, LayoutInfo};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Forest {
    nodes: Vec<Node>,
    roots: Vec<usize>,
    edges: FxHashMap<(usize, Key, Option<SlotKind>), usize>,
}

struct Node {
    key: Option<Key>,
    kind: SlotKind,
    children: Vec<usize>,
}

pub fn join(a: SlotKind, b: SlotKind) -> SlotKind {
    if a == SlotKind::Tagged || b == SlotKind::Tagged { SlotKind::Tagged } else { a.max(b) }
}

impl Forest {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    fn add_node(&mut self, key: Option<Key>, kind: SlotKind) -> usize {
        self.nodes.push(Node { key, kind, children: Vec::new() });
        self.nodes.len() - 1
    }

    pub fn add_root(&mut self) -> usize {
        let root = self.add_node(None, SlotKind::Tagged);
        self.roots.push(root);
        root
    }

    /// Gives the nodes from the root on. With `join_kinds`, paths that agree on a key share its node, as the classes of
    /// a family must for their common methods to guard once.
    pub fn add_path(
        &mut self,
        root: usize,
        slots: impl Iterator<Item = (Key, SlotKind)>,
        join_kinds: bool,
    ) -> Vec<usize> {
        let mut path = vec![root];
        for (key, kind) in slots {
            let parent = path[path.len() - 1];
            let edge = (parent, key, (!join_kinds).then_some(kind));
            let node = self.edges.get(&edge).copied().unwrap_or_else(|| {
                let node = self.add_node(Some(key), kind);
                self.nodes[parent].children.push(node);
                self.edges.insert(edge, node);
                node
            });
            self.nodes[node].kind = join(self.nodes[node].kind, kind);
            path.push(node);
        }
        path
    }

    /// Describes the layouts, and gives the id of each node.
    pub fn number(&self, infos: &mut Vec<LayoutInfo>) -> Vec<u16> {
        let mut ids = vec![0; self.nodes.len()];
        self.roots.iter().for_each(|&root| self.visit(root, None, infos, &mut ids));
        ids
    }

    fn visit(&self, node: usize, parent: Option<usize>, infos: &mut Vec<LayoutInfo>, ids: &mut [u16]) {
        let id_of = |index: usize| layout::FIRST_CONSTANT + index as u16;
        let (index, Node { key, kind, children }) = (infos.len(), &self.nodes[node]);
        let (key_count, raw_words) = parent.map_or((0, 0), |parent| {
            let LayoutInfo { key_count, raw_words, .. } = infos[parent];
            (key_count + 1, raw_words | u64::from(kind.is_raw()) << (object::FIXED_WORDS + u32::from(key_count)))
        });
        ids[node] = id_of(index);
        let parent = id_of(parent.unwrap_or(index));
        infos.push(LayoutInfo { key: *key, kind: *kind, key_count, raw_words, parent, last_descendant: 0 });
        children.iter().for_each(|&child| self.visit(child, Some(index), infos, ids));
        infos[index].last_descendant = id_of(infos.len() - 1);
    }
}

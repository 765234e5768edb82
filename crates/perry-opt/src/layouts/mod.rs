//! Constant layouts and shapes: which keys each literal and each constructor's instances are born with, and how each
//! slot holds its value.

mod births;
mod forest;

use crate::facts::Facts;
use crate::predict::{Name, Object, ObjectId, Predictions, Slot, kind};
use forest::Forest;
use indexmap::IndexMap;
use perry_abi::cell::{WORD, layout, object, shape};
use perry_abi::program::SlotKind;
use perry_mir::{
    Field, FunctionId, FunctionKind, Key, LayoutInfo, Op, Place, Program, ShapeInfo, Storage, StringId, Test, Value,
};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::sync::Arc;

/// Inline room for at most this many properties that are added after birth.
const MAX_SPARE_SLOTS: usize = 8;
const LAYOUTS_PER_STEP: usize = 256;
const MAX_SPARE_SHAPES: u32 = 400;
/// Literals may take this many layout ids, and constructors the rest.
pub const MAX_LITERAL_LAYOUTS: usize = 48_000;

#[derive(Default)]
pub struct Layouts {
    pub infos: Vec<LayoutInfo>,
    pub shapes: Vec<ShapeInfo>,
    /// The root shapes of the constructors that are classes.
    pub class_roots: FxHashSet<u32>,
    finished: FxHashSet<u16>,
    literals: FxHashMap<Arc<[StringId]>, Plan>,
    pub instances: FxHashMap<FunctionId, Plan>,
    /// For each store that adds a key during construction: the classes that it may be building.
    pub additions: FxHashMap<(FunctionId, Value), Vec<FunctionId>>,
}

/// The shapes of one literal, or of one constructor's instances.
pub struct Plan {
    pub keys: Vec<Key>,
    /// The layout with none of the keys, with one, and so on.
    layouts: Vec<u16>,
    /// The index of a constructor's root shape, or of a literal's only one.
    pub first_shape: u32,
    pub capacity: u32,
    /// How many shapes follow the last, for instances that gain properties.
    spare_shapes: u32,
    is_literal: bool,
}

impl Plan {
    /// The layout and shape word of an object with this many of the keys.
    pub fn after(&self, count: usize) -> (u16, u32) {
        let index = self.first_shape + if self.is_literal { 0 } else { count as u32 };
        (self.layouts[count], shape::word(index, object::FIXED_WORDS + self.capacity))
    }

    pub fn complete(&self) -> (u16, u32) {
        self.after(self.keys.len())
    }

    /// Passes for an object with none but these keys, finished or not.
    pub fn shape_test(&self) -> Test {
        Test::Shape(self.after(0).1, self.complete().1)
    }

    /// Passes for an instance that has no property of its own in place of a method or an accessor.
    pub fn inheritance_test(&self) -> Test {
        Test::Shape(self.after(0).1, self.complete().1 + shape::word(self.spare_shapes, 0))
    }

    pub fn position(&self, key: Key) -> Option<usize> {
        self.keys.iter().position(|&own| own == key)
    }
}

/// What the objects of a literal or a constructor need.
struct Demand {
    kinds: Vec<Option<SlotKind>>,
    spare: usize,
}

impl Demand {
    fn include(&mut self, predictions: &Predictions, object: ObjectId, keys: &[Key]) {
        for (kind, &key) in self.kinds.iter_mut().zip(keys) {
            let guess = predictions.property(object, Name::Key(key));
            let wanted = match () {
                _ if guess.is_empty() => continue,
                _ if guess.is_only(kind::INT32) && !guess.may_be_negative_zero => SlotKind::Int32,
                _ if guess.is_only(kind::INT) && !guess.may_be_negative_zero => SlotKind::Integer,
                _ if guess.is_only(kind::NUMBER) && guess.has(kind::FRACTION | kind::HUGE) => SlotKind::Double,
                _ => SlotKind::Tagged,
            };
            *kind = Some(kind.map_or(wanted, |earlier| forest::join(earlier, wanted)));
        }
        let is_extra =
            |slot: &&Slot| matches!(slot, Slot::Value(name) if !matches!(name, Name::Key(key) if keys.contains(key)));
        self.spare = self.spare.max(predictions.heap.traits[object].slots.iter().filter(is_extra).count());
    }

    fn capacity(&self) -> u32 {
        ((self.kinds.len() + self.spare.min(MAX_SPARE_SLOTS)) as u32).min(object::MAX_CAPACITY)
    }

    /// Keys may come in several orders, and some may be added where the analysis does not see it.
    fn spare_shapes(&self) -> u32 {
        (4 + 8 * self.spare as u32).min(MAX_SPARE_SHAPES)
    }

    fn slots<'a>(&'a self, keys: &'a [Key]) -> impl Iterator<Item = (Key, SlotKind)> + 'a {
        keys.iter().copied().zip(self.kinds.iter().map(|kind| kind.unwrap_or(SlotKind::Tagged)))
    }
}

impl Layouts {
    pub fn plan(program: &Program, facts: &Facts, predictions: &Predictions) -> Self {
        let mut layouts = Self::default();
        let mut forest = Forest::default();
        let literal_root = forest.add_root();
        let mut literals = Vec::new();
        for (names, demand) in literal_demands(program, facts, predictions) {
            let keys: Vec<_> = names.iter().copied().map(Key::String).collect();
            let path = forest.add_path(literal_root, demand.slots(&keys), false);
            literals.push((names, keys, path, demand.capacity()));
        }

        // Room to spare keeps a new literal from renumbering every class, and so from outdating their cached code.
        while forest.len() > LAYOUTS_PER_STEP && !forest.len().is_multiple_of(LAYOUTS_PER_STEP) {
            forest.add_root();
        }
        let mut families = FxHashMap::default();
        let mut instances = Vec::new();
        for (function, info) in program.functions.iter().map(|(id, function)| (id, &function.info)) {
            let object = predictions.heap.find(&Object::Instance(function));
            let is_class = matches!(info.kind, FunctionKind::BaseClass | FunctionKind::DerivedClass);
            if object.is_none() && !is_class {
                continue;
            }
            let birth = births::trace(program, facts, predictions, function);
            if forest.len() + birth.keys.len() + usize::from(layout::FIRST_CONSTANT) >= usize::from(u16::MAX) {
                break;
            }
            let mut demand = Demand { kinds: vec![None; birth.keys.len()], spare: 0 };
            match object {
                Some(object) => demand.include(predictions, object, &birth.keys),
                None => demand.spare = object::DEFAULT_CAPACITY as usize,
            }
            let root = *families.entry(birth.family).or_insert_with(|| forest.add_root());
            let path = forest.add_path(root, demand.slots(&birth.keys), true);
            birth.additions.into_iter().for_each(|site| layouts.additions.entry(site).or_default().push(function));
            instances.push((function, birth.keys, path, demand.capacity(), demand.spare_shapes()));
        }

        let ids = forest.number(&mut layouts.infos);
        let mut add_plan = |keys: Vec<Key>, path: Vec<usize>, capacity: u32, spare_shapes: u32| {
            let is_literal = spare_shapes == 0;
            let first_shape = shape::FIRST_CONSTANT + layouts.shapes.len() as u32;
            let path: Vec<_> = path.into_iter().map(|node| ids[node]).collect();
            let (root, shaped) = if is_literal { (0, &path[keys.len()..]) } else { (first_shape, &path[..]) };
            layouts.finished.insert(path[keys.len()]);
            let words = (object::FIXED_WORDS + capacity) as u8;
            layouts.shapes.extend(shaped.iter().map(|&layout| ShapeInfo { root, layout, words, is_spare: false }));
            let spare = ShapeInfo { root, layout: path[keys.len()], words, is_spare: true };
            layouts.shapes.extend(std::iter::repeat_n(spare, spare_shapes as usize));
            Plan { keys, layouts: path, first_shape, capacity, spare_shapes, is_literal }
        };
        for (function, keys, path, capacity, spare_shapes) in instances {
            let plan = add_plan(keys, path, capacity, spare_shapes);
            let is_class = program.functions[function].info.kind != FunctionKind::Constructor;
            layouts.class_roots.extend(is_class.then_some(plan.first_shape));
            layouts.instances.insert(function, plan);
        }
        for (names, keys, path, capacity) in literals {
            layouts.literals.insert(names, add_plan(keys, path, capacity, 0));
        }
        layouts
    }

    /// An empty literal has none.
    pub fn literal(&self, keys: &[StringId]) -> Option<&Plan> {
        self.literals.get(keys)
    }

    pub fn of_object(&self, program: &Program, object: &Object) -> Option<&Plan> {
        match *object {
            Object::Instance(function) => self.instances.get(&function),
            Object::Literal(function, site) => match &program.functions[function].body.nodes[site].op {
                Op::NewObject(keys) => self.literal(keys),
                _ => None,
            },
            _ => None,
        }
    }

    fn info(&self, id: u16) -> &LayoutInfo {
        &self.infos[usize::from(id - layout::FIRST_CONSTANT)]
    }

    /// The slot of a plan's key, and the test that proves an object to have it.
    pub fn field(&self, plan: &Plan, position: usize) -> (Test, Field) {
        let id = plan.layouts[position + 1];
        let storage = match self.info(id).kind {
            SlotKind::Tagged => Storage::Tagged,
            SlotKind::Int32 => Storage::Int32,
            SlotKind::Integer => Storage::Integer,
            SlotKind::Double => Storage::Double,
        };
        let field = Field {
            offset: object::SLOTS + position as u32 * WORD,
            storage,
            place: Place::Property(plan.keys[position]),
        };
        (Test::Layout(id, self.info(id).last_descendant), field)
    }

    pub fn storages<'a>(&'a self, plan: &'a Plan) -> impl Iterator<Item = Storage> + 'a {
        (0..plan.keys.len()).map(|position| self.field(plan, position).1.storage)
    }

    /// Whether no literal and no finished instance is born with any of these layouts.
    pub fn only_unfinished(&self, mut ids: impl Iterator<Item = u16>) -> bool {
        ids.all(|id| !self.finished.contains(&id))
    }

    /// The layout of every object with this shape word.
    pub fn layout_of_shape(&self, word: u32) -> Option<u16> {
        match shape::index(word).checked_sub(shape::FIRST_CONSTANT) {
            Some(index) => self.shapes.get(index as usize).map(|info| info.layout),
            None => (word == shape::ARRAY).then_some(layout::DENSE_ARRAY),
        }
    }
}

/// One key list has one layout, with the predictions of all its sites joined.
fn literal_demands(
    program: &Program,
    facts: &Facts,
    predictions: &Predictions,
) -> IndexMap<Arc<[StringId]>, Demand, FxBuildHasher> {
    let mut demands = IndexMap::<_, Demand, _>::default();
    // The entry's come last, so that an edit there seldom renumbers the others.
    let mut functions: Vec<_> = program.functions.iter().collect();
    functions.sort_by_key(|(_, function)| std::cmp::Reverse(function.info.file));
    for (id, function) in functions {
        for site in facts.functions[id].values(&function.body) {
            if let Op::NewObject(names) = &function.body.nodes[site].op
                && !names.is_empty()
            {
                let demand =
                    demands.entry(names.clone()).or_insert_with(|| Demand { kinds: vec![None; names.len()], spare: 0 });
                if let Some(object) = predictions.heap.find(&Object::Literal(id, site)) {
                    demand.include(predictions, object, &names.iter().copied().map(Key::String).collect::<Vec<_>>());
                }
            }
        }
    }
    demands
}

//! Drives a heap as generated code would, with graphs of vectors, and compares it with a model.

use perry_abi::cell::{Header, Tag, gc_bits};
use perry_abi::isolate::{self, Head};
use perry_abi::value::{self, box_int};
use perry_gc::{Heap, Mapping, Options, Placement, Ref, RegistryKind, Roots, Survivors, Visit, WEAK_PAIRS};
use std::process::Command;
use std::ptr::NonNull;
use std::rc::Rc;

const ROOTS: usize = 32;
const MB: usize = 1 << 20;

struct NoOtherRoots;

impl Roots for NoOtherRoots {
    fn trace_young(&mut self, _: bool, _: Visit) {}
    fn trace_all(&mut self, _: Visit) {}
    fn trace_shape(&mut self, _: u32, _: Visit) -> Option<u32> {
        None
    }
    fn shape_count(&self) -> u32 {
        0
    }
    fn sweep(&mut self, _: &Survivors) {}
    fn clear_caches(&mut self) {}
    fn before_abort(&mut self) {}
}

struct Mutator {
    heap: Heap,
    isolate: Mapping,
}

fn word<'a>(cell: u64, index: usize) -> &'a mut u64 {
    // SAFETY: the tests pass a current cell, or the shadow stack, and use the reference at once.
    unsafe { &mut *(cell as *mut u64).add(index) }
}

fn reference(cell: u64) -> Ref {
    // SAFETY: the tests pass a current cell.
    unsafe { Ref::new(cell) }
}

impl Mutator {
    fn new(options: Options) -> Self {
        let isolate = Mapping::new(isolate::SIZE);
        // SAFETY: the mapping is zeroed, and is dropped after the heap.
        let heap = unsafe { Heap::new(NonNull::new(isolate.start() as *mut Head).unwrap(), 0, &[], options) };
        Self { heap, isolate }
    }

    fn root<'a>(&self, index: usize) -> &'a mut u64 {
        word(self.heap.stack_base() as u64, index)
    }

    fn top(&self) -> usize {
        self.heap.stack_base() + ROOTS * 8
    }

    fn vector(&mut self, layout: u16, slots: usize) -> u64 {
        let (header, bytes) = (Header::new(Tag::Vector, layout, slots as u32), 8 + slots * 8);
        let [top, limit] = [isolate::NURSERY_TOP, isolate::NURSERY_LIMIT]
            .map(|offset| word(self.isolate.start() as u64, offset as usize / 8));
        if bytes > Heap::MAX_BUMPED_BYTES || *top + bytes as u64 > *limit {
            return self
                .heap
                .allocate(header, bytes, Placement::Anywhere, true, self.top(), &mut NoOtherRoots)
                .address();
        }
        let cell = std::mem::replace(top, *top + bytes as u64);
        (0..=slots).for_each(|index| *word(cell, index) = if index == 0 { header.to_bits() } else { 0 });
        cell
    }

    fn store(&mut self, cell: u64, index: usize, value: u64) {
        *word(cell, index) = value;
        if (*word(cell, 0) >> 8) as u8 & gc_bits::NEEDS_BARRIER != 0 {
            self.heap.write_barrier(reference(cell), cell as usize + index * 8);
        }
    }

    fn collect(&mut self) {
        self.heap.collect_everything(self.top(), &mut NoOtherRoots);
    }

    /// Puts a new node at the front of the list in a root.
    fn prepend(&mut self, root: usize, slots: usize) {
        let node = self.vector(0, slots);
        self.store(node, 1, *self.root(root));
        *self.root(root) = node;
    }

    fn churn(&mut self, bytes: usize) {
        (0..bytes / 256).for_each(|_| _ = self.vector(0, 31));
    }
}

/// Builds and rewires a random graph. A node's first slot is its number in the model.
fn check_against_model(options: Options, steps: usize) -> perry_gc::Statistics {
    let mut state = 0x2545_F491_4F6C_DD1D_u64;
    let mut random = move |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let mut mutator = Mutator::new(options);
    let mut model: Vec<Vec<Option<usize>>> = Vec::new();
    let number = |cell: u64| (cell != 0).then(|| *word(cell, 1) as u32 as usize);
    for step in 0..steps {
        let (from, to) = (random(ROOTS), random(ROOTS));
        match (random(4), number(*mutator.root(from))) {
            (0 | 1, Some(holder)) => {
                let edge = random(model[holder].len());
                model[holder][edge] = number(*mutator.root(to));
                mutator.store(*mutator.root(from), 2 + edge, *mutator.root(to));
            }
            (2, Some(holder)) => *mutator.root(to) = *word(*mutator.root(from), 2 + random(model[holder].len())),
            _ => {
                let edges = 1 + if random(100) == 0 { random(40_000) } else { random(4) };
                let node = mutator.vector(0, 1 + edges);
                *word(node, 1) = box_int(model.len() as i32);
                model.push(vec![None; edges]);
                model.last_mut().unwrap()[0] = number(*mutator.root(to));
                mutator.store(node, 2, *mutator.root(to));
                *mutator.root(to) = node;
            }
        }
        if step % 500 == 0 {
            let (mut pending, mut seen) =
                ((0..ROOTS).map(|root| *mutator.root(root)).collect::<Vec<_>>(), vec![false; model.len()]);
            while let Some(cell) = pending.pop() {
                let Some(node) = number(cell).filter(|&node| !std::mem::replace(&mut seen[node], true)) else {
                    continue;
                };
                for (edge, &expected) in model[node].iter().enumerate() {
                    assert_eq!(number(*word(cell, 2 + edge)), expected, "edge {edge} of node {node} at step {step}");
                    pending.extend(expected.map(|_| *word(cell, 2 + edge)));
                }
            }
        }
    }
    mutator.heap.statistics()
}

fn stress() -> Options {
    Options { zeal: 1, verify: true, ..Options::default() }
}

#[test]
fn a_graph_survives_moving_compaction_and_interleaved_marking() {
    let statistics = check_against_model(Options { protected_spaces: 4, ..stress() }, 20_000);
    assert!(statistics.moved > 0 && statistics.compacted > 0 && statistics.incremental > 0);
    assert!(statistics.pretenured_bytes > 0);
}

#[test]
fn a_graph_survives_ordinary_collections() {
    assert!(check_against_model(Options { verify: true, ..Options::default() }, 30_000).major > 0);
}

#[test]
fn the_control_moves_nothing() {
    let statistics = check_against_model(Options { moves_nothing: true, ..stress() }, 5_000);
    assert!(statistics.major > 0 && statistics.moved == 0);
}

#[test]
#[should_panic(expected = "with no write barrier")]
fn the_verifier_finds_a_missing_barrier() {
    let mut mutator = Mutator::new(Options { verify: true, ..Options::default() });
    mutator.prepend(0, 1);
    mutator.collect();
    let young = mutator.vector(0, 1);
    *word(*mutator.root(0), 1) = young;
    mutator.collect();
}

#[test]
fn a_long_list_needs_no_machine_stack_and_its_memory_is_given_back() {
    let mut mutator = Mutator::new(Options::default());
    (0..10_000_000).for_each(|_| mutator.prepend(0, 1));
    mutator.collect();
    let nodes = std::iter::successors(Some(*mutator.root(0)), |&node| Some(*word(node, 1)).filter(|&next| next != 0));
    assert_eq!(nodes.count(), 10_000_000);
    assert!(mutator.heap.statistics().incremental > 0 && mutator.heap.usage().1 > 150 * MB);
    *mutator.root(0) = 0;
    mutator.collect();
    assert!(mutator.heap.usage().1 < 32 * MB);
}

#[test]
fn a_stale_root_to_the_front_of_a_trimmed_vector_is_harmless() {
    for slots in [40, 400_000] {
        let mut mutator = Mutator::new(Options { verify: true, ..Options::default() });
        let vector = mutator.vector(0, slots);
        *word(vector, 0) = *word(vector, 0) & !0xFF | Tag::Elements as u64;
        *word(vector, slots) = box_int(7);
        *mutator.root(0) = vector;
        mutator.collect();
        // SAFETY: the vector has that many slots, and only the root, which stands for a dead slot, is left as it was.
        *mutator.root(1) = unsafe { mutator.heap.trim_front(reference(*mutator.root(0)), 3) }.address();
        mutator.collect();
        assert_eq!(*word(*mutator.root(1), slots - 3), box_int(7));
    }
}

#[test]
fn a_fragmented_heap_is_compacted() {
    let mut mutator = Mutator::new(Options::default());
    (0..100_000).for_each(|_| mutator.prepend(0, 15));
    mutator.collect();
    let mut node = *mutator.root(0);
    while node != 0 {
        let next = (0..40).fold(node, |node, _| if node == 0 { 0 } else { *word(node, 1) });
        mutator.store(node, 1, next);
        node = next;
    }
    (0..2).for_each(|_| mutator.collect());
    assert!(mutator.heap.statistics().compacted > 2_000);
}

#[test]
fn a_dead_old_node_does_not_promote_a_whole_queue() {
    let mut mutator = Mutator::new(Options::default());
    mutator.prepend(0, 3);
    mutator.collect();
    for _ in 0..200 * MB / 32 {
        let node = mutator.vector(0, 3);
        mutator.store(*mutator.root(0), 1, node);
        *mutator.root(0) = node;
    }
    assert!(mutator.heap.statistics().promoted_bytes < 10 * MB);
}

#[test]
fn a_chain_of_weak_pairs_lives_while_its_first_key_does() {
    const PAIRS: usize = 100_000;
    let mut mutator = Mutator::new(Options::default());
    *mutator.root(0) = mutator.vector(WEAK_PAIRS, PAIRS * 2);
    *mutator.root(1) = mutator.vector(0, 0);
    *mutator.root(2) = *mutator.root(1);
    // From the last pair to the first, which is the worst order for a collector that makes passes.
    for pair in (0..PAIRS).rev() {
        let value = mutator.vector(0, 0);
        mutator.store(*mutator.root(0), 1 + pair * 2, std::mem::replace(mutator.root(2), value));
        mutator.store(*mutator.root(0), 2 + pair * 2, value);
    }
    let live_keys = |mutator: &mut Mutator| {
        mutator.collect();
        (0..PAIRS).filter(|pair| *word(*mutator.root(0), 1 + pair * 2) != value::NULL).count()
    };
    assert_eq!(live_keys(&mut mutator), PAIRS);
    *mutator.root(1) = 0;
    assert_eq!(live_keys(&mut mutator), 0);
}

#[test]
fn outside_memory_goes_with_its_owner() {
    let (mut mutator, witness) = (Mutator::new(Options::default()), Rc::new(()));
    for root in [0, 1, 1] {
        *mutator.root(root) = mutator.vector(0, 1);
        mutator.heap.register(RegistryKind::Map, reference(*mutator.root(root)), witness.clone(), 0);
    }
    mutator.churn(4 * MB);
    assert_eq!((Rc::strong_count(&witness), mutator.heap.statistics().major), (3, 0));
    *mutator.root(0) = 0;
    mutator.collect();
    assert_eq!((Rc::strong_count(&witness), mutator.heap.registered(RegistryKind::Map)), (2, 1));
}

/// Runs `fatal` in a child process that runs only the calling test, and gives what that wrote to stderr.
fn dying_words(fatal: fn()) -> String {
    if std::env::var_os("PERRY_TEST_CHILD").is_some() {
        fatal();
    }
    let test = std::thread::current().name().unwrap().to_owned();
    let output = Command::new(std::env::current_exe().unwrap())
        .args([&test, "--exact", "--nocapture"])
        .env("PERRY_TEST_CHILD", "1")
        .output()
        .unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_stale_reference_faults_and_is_named() {
    let words = dying_words(|| {
        let mut mutator = Mutator::new(Options { protected_spaces: 2, ..stress() });
        let unrooted = mutator.vector(0, 2);
        mutator.vector(0, 2);
        std::process::exit(*std::hint::black_box(word(unrooted, 2)) as i32)
    });
    assert!(words.contains("stale reference: byte 16 of the Vector"), "{words}");
}

#[test]
fn the_limit_ends_the_process_with_a_message() {
    let words = dying_words(|| {
        let mut mutator = Mutator::new(Options { heap_limit: Some(16 * MB), ..Options::default() });
        (0..1_000_000).for_each(|_| mutator.prepend(0, 15));
        std::process::exit(0)
    });
    assert!(words.contains("JavaScript heap out of memory"), "{words}");
}

#[test]
fn lasting_cells_are_born_old_until_they_stop_lasting() {
    let mut mutator = Mutator::new(Options::default());
    (0..1_000_000).for_each(|_| mutator.prepend(0, 7));
    let perry_gc::Statistics { pretenured_bytes, promoted_bytes, .. } = mutator.heap.statistics();
    assert!(pretenured_bytes > promoted_bytes);
    mutator.churn(100 * MB);
    assert!(mutator.heap.statistics().pretenured_bytes < pretenured_bytes + 16 * MB);
}

#[test]
fn a_dropped_heap_is_noticed_without_growing() {
    let notice: [fn(&mut Mutator); 2] = [
        |mutator| mutator.churn(100 * MB),
        |mutator| mutator.heap.tidy(std::time::Duration::ZERO, mutator.top(), &mut NoOtherRoots),
    ];
    for notice in notice {
        let mut mutator = Mutator::new(Options::default());
        (0..800_000).for_each(|_| mutator.prepend(0, 15));
        mutator.collect();
        let majors = mutator.heap.statistics().major;
        notice(&mut mutator);
        assert_eq!(mutator.heap.statistics().major, majors);
        *mutator.root(0) = 0;
        notice(&mut mutator);
        assert!(mutator.heap.usage().1 < 32 * MB);
    }
}

//! Machine code from earlier builds, named by a hash of all that it was made from.
//!
//! An entry appears by a rename and ends with a checksum, so builds can share a cache and a damaged entry is only a
//! miss. For the same reason no failure here stops a build.

use crate::Failure;
use anyhow::Result;
use perry_lir::{Callee, Code, Function, Object, Op, SiteRange, Symbol, Symbols, Target, Tier};
use rayon::prelude::*;
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, fs};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

/// Past this many bytes, the entries that were used longest ago go.
const CAPACITY: u64 = 1 << 30;

const CODE: &str = "code";
pub(crate) const RUNNERS: &str = "runners";

pub fn root() -> io::Result<PathBuf> {
    let stated = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let cache = stated.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(cache.ok_or(io::ErrorKind::NotFound)?.join("perry"))
}

pub fn unusable(error: io::Error) -> Failure {
    let help = "set XDG_CACHE_HOME to a folder that you can write to";
    Failure::environment(format!("cannot use the cache folder: {error}"), help)
}

/// The bytes of all its files.
pub fn size() -> io::Result<u64> {
    fn size_of(path: &Path) -> u64 {
        let inside = || path.read_dir().into_iter().flatten().flatten().map(|entry| size_of(&entry.path())).sum();
        path.symlink_metadata().map_or(0, |status| if status.is_dir() { inside() } else { status.len() })
    }
    let root = root()?;
    Ok([CODE, RUNNERS].iter().map(|name| size_of(&root.join(name))).sum())
}

/// Removes only what the compiler put there.
pub fn clear() -> io::Result<()> {
    [CODE, RUNNERS].iter().try_for_each(|name| match fs::remove_dir_all(root()?.join(name)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    })
}

/// Tells one build of the compiler from another.
pub(crate) fn compiler_stamp() -> io::Result<u128> {
    Ok(crate::kit::own_path()?.metadata()?.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos())
}

pub(crate) struct Cache {
    folder: PathBuf,
    setting: String,
    /// Symbols are numbered anew in each build, so a key has these hashes of them instead.
    symbols: Vec<u128>,
    has_grown: AtomicBool,
}

/// Gathers what is hashed, since one long write is far quicker than many short ones.
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        xxh3_128(&self.0) as u64
    }
}

impl Cache {
    pub fn open(symbols: &Symbols, target: &Target) -> Option<Self> {
        let folder = root().ok()?.join(CODE);
        fs::create_dir_all(&folder).ok()?;
        let symbols = symbols.values().as_slice().par_iter().map(|info| {
            let mut hasher = Xxh3Default::new();
            info.hash(&mut hasher);
            hasher.digest128()
        });
        let setting = format!("{} {} {}", compiler_stamp().ok()?, target.triple, perry_llvm::describe_cpu(target));
        Some(Self { folder, setting, symbols: symbols.collect(), has_grown: AtomicBool::new(false) })
    }

    pub fn get_or_compile(
        &self,
        functions: &[&Function],
        tier: Tier,
        compile: impl FnOnce() -> Result<Object>,
    ) -> Result<Object> {
        let path = self.folder.join(format!("{:032x}", self.key(functions, tier)));
        if let Some(object) = fs::read(&path).ok().and_then(|entry| decode(entry, functions)) {
            _ = fs::File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
            return Ok(object);
        }
        let object = compile()?;
        self.has_grown.store(true, Ordering::Relaxed);
        _ = tempfile::NamedTempFile::new_in(&self.folder).and_then(|mut file| {
            file.write_all(&encode(&object, functions))?;
            Ok(file.persist(&path)?)
        });
        Ok(object)
    }

    fn key(&self, functions: &[&Function], tier: Tier) -> u128 {
        let (mut bytes, named) = (Bytes(Vec::new()), |symbol: Symbol| self.symbols[symbol.as_u32() as usize]);
        (&self.setting, tier).hash(&mut bytes);
        for function in functions {
            (named(function.symbol), function.values.values().as_slice(), function.blocks.len()).hash(&mut bytes);
            for block in function.blocks.values() {
                (&block.parameters, &block.terminator, block.cold, block.insts.len()).hash(&mut bytes);
                for inst in &block.insts {
                    (inst.result, std::mem::discriminant(&inst.op)).hash(&mut bytes);
                    match &inst.op {
                        &Op::Address(symbol, offset) => (named(symbol), offset).hash(&mut bytes),
                        Op::Call { callee: Callee::Direct(symbol), arguments, effects, site } => {
                            (named(*symbol), arguments, effects, site).hash(&mut bytes);
                        }
                        op => op.hash(&mut bytes),
                    }
                }
            }
        }
        xxh3_128(&bytes.0)
    }

    pub fn trim(self) {
        let entries =
            fs::read_dir(&self.folder).into_iter().filter(|_| self.has_grown.load(Ordering::Relaxed)).flatten();
        let described = entries.flatten().filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        });
        let mut described: Vec<_> = described.collect();
        described.sort_unstable();
        let mut total = 0;
        for (_, bytes, path) in described.into_iter().rev() {
            total += bytes;
            if total > CAPACITY {
                _ = fs::remove_file(path);
            }
        }
    }
}

/// The object file; for each function its position in the batch, its size, a count and its ranges; the file's length;
/// a checksum.
fn encode(object: &Object, functions: &[&Function]) -> Vec<u8> {
    let mut entry = object.bytes.clone();
    for code in &object.functions {
        let position =
            functions.iter().position(|function| function.symbol == code.symbol).expect("it is in the batch");
        let ranges = code.ranges.iter().flat_map(|range| [range.offset, range.site]);
        entry.extend(
            [position as u32, code.size, code.ranges.len() as u32].into_iter().chain(ranges).flat_map(u32::to_le_bytes),
        );
    }
    entry.extend(object.bytes.len().to_le_bytes());
    entry.extend(xxh3_128(&entry).to_le_bytes());
    entry
}

fn decode(mut entry: Vec<u8>, batch: &[&Function]) -> Option<Object> {
    let (checked, _) = entry.split_last_chunk().filter(|(checked, sum)| xxh3_128(checked).to_le_bytes() == **sum)?;
    let (rest, length) = checked.split_last_chunk().map(|(rest, length)| (rest, usize::from_le_bytes(*length)))?;
    let mut numbers = rest.get(length..)?.as_chunks().0.iter().map(|bytes| u32::from_le_bytes(*bytes));
    let mut functions = Vec::new();
    while let Some(position) = numbers.next() {
        let size = numbers.next()?;
        let ranges = (0..numbers.next()?).map(|_| Some(SiteRange { offset: numbers.next()?, site: numbers.next()? }));
        functions.push(Code {
            symbol: batch.get(position as usize)?.symbol,
            size,
            ranges: ranges.collect::<Option<_>>()?,
        });
    }
    entry.truncate(length);
    Some(Object { bytes: entry, functions })
}

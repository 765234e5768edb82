//! Symmetric ciphers, as streams. The crates for GCM and ChaCha20-Poly1305 take whole messages only, so those two are
//! put together here from their ciphers and their authenticators.

use aes::cipher::consts::U16;
use aes::cipher::{
    BlockCipher, BlockDecrypt, BlockDecryptMut, BlockEncrypt, BlockEncryptMut, InnerIvInit, KeyInit, KeyIvInit,
    StreamCipher,
};
use aes::{Aes128, Aes192, Aes256, Block};
use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use perry_datum::{Arguments, Datum, Failure, Kind, Operation, Outcome};
use subtle::{Choice, ConstantTimeEq, ConstantTimeGreater};

pub static OPERATIONS: &[Operation] = &[
    ("start", start),
    ("update", |args| Ok(args[0].lock::<Cipher>()?.update(args[1].bytes(), args[2].flag()).into())),
    ("associate", |args| args[0].lock::<Cipher>().map(|mut cipher| cipher.associate(args[1].bytes())).map(Into::into)),
    ("finish", |args| args[0].lock::<Cipher>()?.finish(args[1].flag()).map(Into::into)),
    ("tag", |args| Ok(args[0].lock::<Cipher>()?.authenticator.take().map(Authenticator::tag).into())),
];

const BLOCK: usize = 16;

type Transform = Box<dyn FnMut(&mut [u8]) + Send>;

struct Cipher {
    transform: Transform,
    is_encrypting: bool,
    /// For a mode that works on whole blocks, the bytes that wait for more.
    held: Option<Vec<u8>>,
    authenticator: Option<Authenticator>,
}

enum Universal {
    /// With the block that masks the tag.
    Galois(GHash, Block),
    Poly(Box<poly1305::Poly1305>),
}

struct Authenticator {
    hash: Universal,
    held: Vec<u8>,
    /// Of the associated data, and of the ciphertext.
    lengths: [u64; 2],
}

/// Takes a mode, a key, an IV, and whether to encrypt. The caller has checked their lengths.
fn start(args: &Arguments) -> Outcome {
    let (mode, key, iv, is_encrypting) = (args[0].text(), args[1].bytes(), args[2].bytes(), args[3].flag());
    let started = match key.len() {
        _ if mode.starts_with("chacha20") => start_chacha(key, iv),
        16 => start_aes::<Aes128>(mode, key, iv, is_encrypting),
        24 => start_aes::<Aes192>(mode, key, iv, is_encrypting),
        _ => start_aes::<Aes256>(mode, key, iv, is_encrypting),
    };
    let (transform, hash) =
        started.ok_or_else(|| Failure::new(Kind::Error, "ERR_CRYPTO_UNKNOWN_CIPHER", "Unknown cipher"))?;
    let authenticator = hash.map(|hash| Authenticator { hash, held: Vec::new(), lengths: [0; 2] });
    let held = matches!(mode, "ecb" | "cbc").then(Vec::new);
    Ok(Datum::mutable(Cipher { transform, is_encrypting, held, authenticator }, 2048))
}

fn by_blocks(mut step: impl FnMut(&mut Block) + Send + 'static) -> Transform {
    Box::new(move |bytes| bytes.chunks_exact_mut(BLOCK).for_each(|block| step(block.into())))
}

fn keystream(mut cipher: impl StreamCipher + Send + 'static) -> Transform {
    Box::new(move |bytes| cipher.apply_keystream(bytes))
}

fn start_aes<C>(mode: &str, key: &[u8], iv: &[u8], is_encrypting: bool) -> Option<(Transform, Option<Universal>)>
where
    C: BlockCipher<BlockSize = U16> + BlockEncrypt + BlockDecrypt + KeyInit + Send + 'static,
{
    let aes = C::new_from_slice(key).ok()?;
    let transform = match (mode, is_encrypting) {
        ("ecb", true) => by_blocks(move |block| aes.encrypt_block(block)),
        ("ecb", false) => by_blocks(move |block| aes.decrypt_block(block)),
        ("cbc", true) => {
            let mut chain = cbc::Encryptor::inner_iv_slice_init(aes, iv).ok()?;
            by_blocks(move |block| chain.encrypt_block_mut(block))
        }
        ("cbc", false) => {
            let mut chain = cbc::Decryptor::inner_iv_slice_init(aes, iv).ok()?;
            by_blocks(move |block| chain.decrypt_block_mut(block))
        }
        ("ctr", _) => keystream(ctr::Ctr128BE::<C>::new_from_slices(key, iv).ok()?),
        ("cfb" | "ofb", _) => feedback(aes, Block::from_exact_iter(iv.iter().copied())?, mode == "cfb", is_encrypting),
        ("gcm", _) => {
            let (mut hash_key, mut mask) = (Block::default(), Block::default());
            aes.encrypt_block(&mut hash_key);
            let hash = GHash::new(&hash_key);
            let mut counter = ctr::Ctr32BE::<C>::new_from_slices(key, &first_counter(hash.clone(), iv)).ok()?;
            counter.apply_keystream(&mut mask);
            return Some((keystream(counter), Some(Universal::Galois(hash, mask))));
        }
        _ => return None,
    };
    Some((transform, None))
}

/// CFB feeds the ciphertext back, and OFB the keystream.
fn feedback(
    aes: impl BlockEncrypt<BlockSize = U16> + Send + 'static,
    mut register: Block,
    is_cfb: bool,
    is_encrypting: bool,
) -> Transform {
    let mut used = 0;
    Box::new(move |bytes| {
        for byte in bytes {
            if used == 0 {
                aes.encrypt_block(&mut register);
            }
            let input = std::mem::replace(byte, *byte ^ register[used]);
            if is_cfb {
                register[used] = if is_encrypting { *byte } else { input };
            }
            used = (used + 1) % BLOCK;
        }
    })
}

/// GCM's `J0`.
fn first_counter(mut hash: GHash, iv: &[u8]) -> Vec<u8> {
    if iv.len() == 12 {
        return [iv, &[0, 0, 0, 1]].concat();
    }
    hash.update_padded(iv);
    hash.update_padded(&(iv.len() as u128 * 8).to_be_bytes());
    hash.finalize().to_vec()
}

/// <https://www.rfc-editor.org/rfc/rfc8439#section-2.8>
fn start_chacha(key: &[u8], iv: &[u8]) -> Option<(Transform, Option<Universal>)> {
    let (mut cipher, mut first) = (chacha20::ChaCha20::new_from_slices(key, iv).ok()?, [0; 64]);
    cipher.apply_keystream(&mut first);
    Some((keystream(cipher), Some(Universal::Poly(Box::new(poly1305::Poly1305::new_from_slice(&first[..32]).ok()?)))))
}

impl Cipher {
    fn associate(&mut self, bytes: &[u8]) {
        self.authenticator.iter_mut().for_each(|authenticator| authenticator.absorb(0, bytes));
    }

    fn update(&mut self, input: &[u8], is_padded: bool) -> Vec<u8> {
        let mut bytes = [self.held.as_deref().unwrap_or_default(), input].concat();
        if let Some(held) = &mut self.held {
            // The last block of padded ciphertext waits for `finish`.
            let waiting = usize::from(is_padded && !self.is_encrypting);
            *held = bytes.split_off(bytes.len().saturating_sub(waiting) / BLOCK * BLOCK);
        }
        (self.transform)(&mut bytes);
        if let Some(authenticator) = &mut self.authenticator {
            authenticator.absorb(1, if self.is_encrypting { &bytes } else { input });
        }
        bytes
    }

    fn finish(&mut self, is_padded: bool) -> Outcome<Vec<u8>> {
        let Some(mut bytes) = self.held.take() else { return Ok(Vec::new()) };
        if is_padded && self.is_encrypting {
            bytes.resize(BLOCK, (BLOCK - bytes.len()) as u8);
        }
        if bytes.len() != BLOCK && (is_padded || !bytes.is_empty()) {
            let message = "error:1C80006B:Provider routines::wrong final block length";
            return Err(Failure::new(Kind::Error, "ERR_OSSL_WRONG_FINAL_BLOCK_LENGTH", message));
        }
        (self.transform)(&mut bytes);
        if is_padded && !self.is_encrypting {
            let count = bytes[BLOCK - 1];
            let fits = |(back, byte): (u8, &u8)| !count.ct_gt(&back) | byte.ct_eq(&count);
            let in_range = count.ct_gt(&0) & !count.ct_gt(&(BLOCK as u8));
            if !bool::from((0..).zip(bytes.iter().rev()).map(fits).fold(in_range, |all: Choice, one| all & one)) {
                return Err(Failure::new(
                    Kind::Error,
                    "ERR_OSSL_BAD_DECRYPT",
                    "error:1C800064:Provider routines::bad decrypt",
                ));
            }
            bytes.truncate(BLOCK - usize::from(count));
        }
        Ok(bytes)
    }
}

impl Authenticator {
    /// Adds to one of the two sections, each of which is padded to whole blocks.
    fn absorb(&mut self, section: usize, bytes: &[u8]) {
        if section == 1 && self.lengths[1] == 0 {
            self.drain(self.held.len());
        }
        self.lengths[section] += bytes.len() as u64;
        self.held.extend(bytes);
        self.drain(self.held.len() / BLOCK * BLOCK);
    }

    fn drain(&mut self, count: usize) {
        match &mut self.hash {
            Universal::Galois(hash, _) => hash.update_padded(&self.held[..count]),
            Universal::Poly(hash) => hash.update_padded(&self.held[..count]),
        }
        self.held.drain(..count);
    }

    fn tag(mut self) -> Vec<u8> {
        self.drain(self.held.len());
        match self.hash {
            Universal::Galois(mut hash, mask) => {
                hash.update_padded(self.lengths.map(|length| (length * 8).to_be_bytes()).as_flattened());
                hash.finalize().iter().zip(mask).map(|(byte, mask)| byte ^ mask).collect()
            }
            Universal::Poly(mut hash) => {
                hash.update_padded(self.lengths.map(u64::to_le_bytes).as_flattened());
                hash.finalize().to_vec()
            }
        }
    }
}

// Hashes, ciphers, derived keys and signatures: known answers where there is one, and round trips where chance has a part.
import crypto from "node:crypto";
import { promisify } from "node:util";

const hex = (bytes) => Buffer.from(bytes).toString("hex");
const counting = (length) => Buffer.from(Array.from({ length }, (_, index) => index));
async function attempt(action) {
  try {
    console.log(await action());
  } catch (error) {
    console.log(error.name, error.code, error.message);
  }
}

for (const name of ["md5", "SHA1", "sha-256", "RSA-SHA512", "sha512-256", "sha3-224", "ripemd160", "blake2s256"]) {
  console.log(name, crypto.createHash(name).update("é").update("00ff", "hex").copy().digest("base64url"), crypto.createHmac(name, "key").update("x").digest("hex"));
}
console.log(crypto.hash("sha1", "abc"), crypto.createHash("shake256", { outputLength: 5 }).digest("hex"));
console.log(hex(crypto.createHash("md5").end("stream").read()));
console.log(hex(crypto.pbkdf2Sync("pass", "salt", 10, 20, "sha256")), hex(crypto.hkdfSync("sha1", "key", "salt", "info", 30)));
console.log(hex(await promisify(crypto.scrypt)("pass", "salt", 16, { N: 16 })));
console.log(crypto.randomBytes(9).length, /^[\da-f-]{14}4[\da-f-]{21}$/.test(crypto.randomUUID()), crypto.randomInt(7, 8), crypto.timingSafeEqual(counting(3), counting(3)));

const message = "Twenty-three bytes: é!";
for (const [name, ivLength] of [["aes-128-cbc", 16], ["aes-192-ecb", 0], ["aes-256-ctr", 16], ["aes-128-cfb", 16], ["aes-128-ofb", 16], ["aes-256-gcm", 12], ["aes-128-gcm", 16], ["chacha20-poly1305", 12]]) {
  const operands = [name, counting(crypto.getCipherInfo(name).keyLength), counting(ivLength)];
  const [cipher, decipher, isSealed] = [crypto.createCipheriv(...operands), crypto.createDecipheriv(...operands), /gcm|poly/.test(name)];
  if (isSealed) [cipher, decipher].forEach((it) => it.setAAD(counting(5)));
  const text = cipher.update(message.slice(0, 5), "utf8", "base64") + cipher.update(message.slice(5), "utf8", "base64") + cipher.final("base64");
  if (isSealed) decipher.setAuthTag(cipher.getAuthTag());
  console.log(name, text, isSealed && hex(cipher.getAuthTag()), decipher.update(text, "base64", "utf8") + decipher.final("utf8"));
}

const edwards = crypto.createPrivateKey({ key: Buffer.concat([Buffer.from("302e020100300506032b657004220420", "hex"), counting(32)]), format: "der", type: "pkcs8" });
console.log(hex(crypto.sign(null, counting(3), edwards)), edwards.export({ format: "jwk" }), crypto.createPublicKey(edwards).export({ type: "spki", format: "pem" }));
const [alice, bob] = [crypto.createECDH("prime256v1"), crypto.createECDH("prime256v1")];
alice.setPrivateKey(counting(32));
bob.generateKeys();
console.log(alice.getPublicKey("hex", "compressed"), alice.computeSecret(bob.getPublicKey()).equals(bob.computeSecret(alice.getPublicKey())));
const [x, y] = [alice.getPublicKey().subarray(1, 33), alice.getPublicKey().subarray(33)].map((it) => it.toString("base64url"));
const elliptic = crypto.createPrivateKey({ key: { kty: "EC", crv: "P-256", x, y, d: counting(32).toString("base64url") }, format: "jwk" });
console.log(elliptic.export({ type: "sec1", format: "pem" }), elliptic.export({ type: "pkcs8", format: "pem" }), elliptic.asymmetricKeyDetails);

for (const [type, options] of [["rsa", { modulusLength: 1024 }], ...["P-256", "secp384r1", "secp521r1", "secp256k1"].map((namedCurve) => ["ec", { namedCurve }])]) {
  const { publicKey, privateKey } = await promisify(crypto.generateKeyPair)(type, options);
  const pem = privateKey.export({ type: "pkcs8", format: "pem", cipher: "aes-256-cbc", passphrase: "open" });
  const signature = crypto.createSign("sha256").update(message).sign({ key: pem, passphrase: "open" });
  const check = (text) => crypto.verify("sha256", Buffer.from(text), publicKey.export({ type: "spki", format: "pem" }), signature);
  console.log(type, publicKey.asymmetricKeyDetails, check(message), check("other"), crypto.createPublicKey({ key: publicKey.export({ format: "jwk" }), format: "jwk" }).equals(publicKey));
  if (type !== "rsa") continue;
  const padding = crypto.constants.RSA_PKCS1_PSS_PADDING;
  console.log(crypto.verify("sha256", counting(1), { key: publicKey, padding }, crypto.sign("sha256", counting(1), { key: privateKey, padding })));
  console.log(crypto.privateDecrypt(privateKey, crypto.publicEncrypt(publicKey, counting(3))), crypto.publicDecrypt(publicKey, crypto.privateEncrypt(privateKey, counting(3))));
}

const { subtle } = globalThis.crypto;
const macKey = await subtle.importKey("raw", counting(8), { name: "hmac", hash: "SHA-256" }, true, ["verify", "sign"]);
console.log(hex(await subtle.digest("SHA-1", counting(1))), hex(await subtle.sign("HMAC", macKey, counting(1))), macKey.algorithm, await subtle.exportKey("jwk", macKey));
const password = await subtle.importKey("raw", counting(8), "PBKDF2", false, ["deriveKey"]);
const aesKey = await subtle.deriveKey({ name: "PBKDF2", salt: counting(4), iterations: 5, hash: "SHA-512" }, password, { name: "AES-GCM", length: 128 }, false, ["encrypt", "decrypt"]);
const sealed = await subtle.encrypt({ name: "AES-GCM", iv: counting(12) }, aesKey, counting(3));
console.log(hex(sealed), hex(await subtle.decrypt({ name: "AES-GCM", iv: counting(12) }, aesKey, sealed)));
const wrapper = await subtle.importKey("raw", counting(16), "AES-KW", false, ["wrapKey"]);
console.log(hex(await subtle.wrapKey("raw", await subtle.importKey("raw", counting(32), "AES-CBC", true, ["encrypt"]), wrapper, "AES-KW")));
for (const algorithm of [{ name: "ECDSA", namedCurve: "P-384", hash: "SHA-384" }, { name: "Ed25519" }, { name: "RSA-PSS", modulusLength: 1024, publicExponent: new Uint8Array([1, 0, 1]), hash: "SHA-256", saltLength: 32 }]) {
  const pair = await subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const copy = await subtle.importKey("jwk", await subtle.exportKey("jwk", pair.publicKey), algorithm, true, ["verify"]);
  console.log(copy.algorithm, await subtle.verify(algorithm, copy, await subtle.sign(algorithm, pair.privateKey, counting(2)), counting(2)));
}

for (const action of [
  () => crypto.createHash("none"),
  () => crypto.createHmac("none", "key"),
  () => crypto.createHash("md5").update(1),
  () => crypto.createCipheriv("aes-128-cbc", counting(3), counting(16)),
  () => crypto.createCipheriv("aes-128-cbc", counting(16), counting(3)),
  () => crypto.createDecipheriv("aes-128-cbc", counting(16), counting(16)).final(),
  () => crypto.createDecipheriv("aes-128-gcm", counting(16), counting(12)).setAuthTag(counting(16)).final(),
  () => crypto.createPublicKey("not a key"),
  () => crypto.timingSafeEqual(counting(1), counting(2)),
  () => crypto.randomInt(3, 3),
  () => subtle.digest("MD5", counting(1)),
  () => subtle.decrypt({ name: "AES-GCM", iv: counting(13) }, aesKey, sealed),
  () => subtle.exportKey("raw", aesKey),
]) await attempt(action);

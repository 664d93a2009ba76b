export {
  createCipheriv,
  createDecipheriv,
  getCiphers,
  hkdf,
  hkdfSync,
  pbkdf2,
  pbkdf2Sync,
  scrypt,
  scryptSync,
} from "./ciphers.js";
export {
  createHash,
  createHmac,
  getHashes,
  getRandomValues,
  Hash,
  hash,
  randomBytes,
  randomFillSync,
  randomInt,
  randomUUID,
  subtle,
  timingSafeEqual,
  webcrypto,
} from "./hashes.js";
export {
  createPrivateKey,
  createPublicKey,
  createSecretKey,
  diffieHellman,
  generateKeyPair,
  generateKeyPairSync,
  KeyObject,
} from "./keys.js";
export { constants, createSign, createVerify, privateDecrypt, publicEncrypt, sign, verify } from "./signatures.js";

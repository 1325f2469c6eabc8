// Type declarations for `#codecs`, which scripts/wasm.mjs generates. Each export is a base64-encoded
// WebAssembly module.
export const bzip2: string;
export const zstd: string;
export const xz: string;

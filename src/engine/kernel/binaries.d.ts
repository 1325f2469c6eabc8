// Declares `#wasm`, which scripts/wasm.mjs generates: the WebAssembly module, encoded in base64.
export const kernel: string;

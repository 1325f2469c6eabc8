// Loads the codecs' WebAssembly binaries. The build bundles the binaries in a separate file, which most runs
// never load.
import type * as Binaries from '#codecs';
import { compileWasmModule } from '../kernel/kernel';

export function compileCodec(name: keyof typeof Binaries): WebAssembly.Module {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loaded on first use
  return compileWasmModule((require('#codecs') as typeof Binaries)[name]);
}

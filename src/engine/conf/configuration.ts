import { t } from '@vscode/l10n';
import type { Conf } from '../../common/data/job';
import { InputError } from '../../common/errors';
import type { FileSystem } from '../fs/file-system';
import type { Path } from '../fs/path';
import type { CompressedBzip2Block } from '../io/compressed-block';
import { MAX_BUFFER_BYTES } from '../validation/limits';
import {
  BLOCK_SIZE,
  BUFFER_SIZE,
  DEFAULT_BLOCK_SIZE,
  DEFAULT_BUFFER_SIZE,
  LOCAL_BLOCK_SIZE,
  resolveDeprecatedKey,
  withCurrentKeys,
} from './keys';
import { substituteVariables } from './variables';

/** A pending result from another thread. The caller must call either `wait()` or `discard()`. */
export interface PendingThreadResult<Result> {
  wait(): Result;
  discard(): void;
}

/** The services and options that the host process provides to the engine. */
export interface EngineEnvironment {
  getFileSystem(path: Path, conf: Configuration): FileSystem;
  /** The directory against which relative paths in the configuration are resolved, with forward slashes. */
  readonly workingDirectory?: string;
  /** Starts decoding a bzip2 block in another thread. Undefined if no second core is available. */
  readonly decodeAhead?: (block: CompressedBzip2Block) => PendingThreadResult<Uint8Array | undefined>;
  /** Whether readers may receive sub-splits. Many sub-splits can lie within a single long line. */
  readonly usesSubSplits?: boolean;
  /** The layouts of custom Writables, by class name. */
  readonly layouts?: Readonly<Record<string, string>>;
}

/** Trims like Java's `String.trim()`, which removes only characters up to U+0020. */
export function trimLikeJava(text: string): string {
  let from = 0;
  let to = text.length;
  while (from < to && text.charCodeAt(from) <= 32) from++;
  while (to > from && text.charCodeAt(to - 1) <= 32) to--;
  return text.slice(from, to);
}

function parseInteger(text: string): bigint | undefined {
  if (/^[+-]?\d+$/.test(text)) return BigInt(text);
  const [, sign, digits] = /^(?:(-)0x|0x\+?)([\da-f]+)$/i.exec(text) ?? /^0x(-)([\da-f]+)$/i.exec(text) ?? [];
  return digits === undefined ? undefined : BigInt(`0x${digits}`) * (sign ? -1n : 1n);
}

function parseByteSize(text: string): bigint | undefined {
  const [, digits, prefix] = /^([+-]?\d+)([kmgtpe]?)$/i.exec(text) ?? [];
  if (digits === undefined) return undefined;
  return BigInt(digits) << BigInt(prefix ? 10 * ('kmgtpe'.indexOf(prefix.toLowerCase()) + 1) : 0);
}

/** A job's configuration properties, parsed by Hadoop's rules. */
export class Configuration {
  /** @internal Called with each key that is read but not set. */
  static onUnset?: (name: string, hasDefault: boolean) => void;
  readonly #values = new Map<string, string>();

  /** @internal */
  constructor(
    /** @internal */
    readonly environment: EngineEnvironment,
    properties: Readonly<Record<string, string>> = {},
  ) {
    for (const [name, value] of Object.entries(withCurrentKeys(Object.entries(properties))))
      this.set(name, value);
  }

  copy(): Configuration {
    const copy = new Configuration(this.environment);
    for (const [name, value] of this.#values) copy.#values.set(name, value);
    return copy;
  }

  getFileSystem(path: Path): FileSystem {
    return this.environment.getFileSystem(path, this);
  }

  set(name: string, value: string | number | boolean): void {
    this.#values.set(resolveDeprecatedKey(name), String(value));
  }

  unset(name: string): void {
    this.#values.delete(resolveDeprecatedKey(name));
  }

  keys(): Iterable<string> {
    return this.#values.keys();
  }

  getRaw(name: string): string | undefined {
    return this.#values.get(resolveDeprecatedKey(name));
  }

  get(name: string): string | undefined;
  get(name: string, defaultValue: string): string;
  get(name: string, defaultValue?: string): string | undefined {
    const storedValue = this.getRaw(name);
    if (storedValue === undefined) Configuration.onUnset?.(name, defaultValue !== undefined);
    const rawValue = storedValue ?? defaultValue;
    return rawValue?.includes('${')
      ? substituteVariables(resolveDeprecatedKey(name), rawValue, (variable) => this.getRaw(variable))
      : rawValue;
  }

  getTrimmed(name: string): string | undefined {
    const value = this.get(name);
    return value && trimLikeJava(value);
  }

  getBoolean(name: string, defaultValue: boolean): boolean {
    const value = this.getTrimmed(name)?.toLowerCase();
    return value === 'true' || (value !== 'false' && defaultValue);
  }

  getInt(name: string, defaultValue: number): number {
    return this.#getNumber(name, 32, parseInteger) ?? defaultValue;
  }

  getLong(name: string, defaultValue: number): number {
    return this.#getNumber(name, 64, parseInteger) ?? defaultValue;
  }

  /**
   * Returns a size in bytes. The value may end in k, m, g, t, p or e. Among the input keys, only the block
   * size accepts these suffixes.
   */
  getLongBytes(name: string, defaultValue: number): number {
    return this.#getNumber(name, 64, parseByteSize) ?? defaultValue;
  }

  #getNumber(name: string, bits: number, parse: (text: string) => bigint | undefined): number | undefined {
    const text = this.getTrimmed(name);
    if (text === undefined) return undefined;
    const value = parse(text);
    if (value !== undefined && BigInt.asIntN(bits, value) === value) return Number(value);
    const key = resolveDeprecatedKey(name);
    const suggestedValue =
      parse === parseInteger && value === undefined
        ? parseByteSize(text.replace(/\s*([kmgt])i?b$/i, '$1'))
        : undefined;
    throw new InputError(
      t('{0} is "{1}", which Hadoop cannot parse as a {2}-bit integer.', key, text, bits),
      {
        key,
        remedy:
          suggestedValue === undefined
            ? t('Set the property to an integer, using only digits.')
            : t('Specify the value as an integer: {0}.', String(suggestedValue)),
        hadoop: 'NumberFormatException',
      },
    );
  }
}

export function getBufferSize(conf: Configuration): number {
  const size = conf.getInt(BUFFER_SIZE, DEFAULT_BUFFER_SIZE);
  if (size > 0 && size <= MAX_BUFFER_BYTES) return size;
  throw new InputError(t('{0} is {1}, which is out of range.', BUFFER_SIZE, size), {
    key: BUFFER_SIZE,
    remedy: t('Use a value from 1 to {0}.', MAX_BUFFER_BYTES),
  });
}

/**
 * Returns the block size of local files. `fs.local.block.size` takes precedence over `dfs.blocksize`, which
 * lets local files simulate the files of a cluster.
 */
export function getLocalBlockSize(conf: Configuration): number {
  return conf.getRaw(LOCAL_BLOCK_SIZE) === undefined
    ? conf.getLongBytes(BLOCK_SIZE, DEFAULT_BLOCK_SIZE)
    : conf.getLong(LOCAL_BLOCK_SIZE, DEFAULT_BLOCK_SIZE);
}

/** Creates a Configuration without a file system, for callers that read properties but open no files. */
export function createDetachedConfiguration(conf: Conf): Configuration {
  return new Configuration(
    {
      getFileSystem: () => {
        throw new Error('This configuration has no file system');
      },
    },
    conf,
  );
}

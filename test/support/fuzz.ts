// FUZZ_ROUNDS sets the number of rounds per test, and FUZZ_SEED sets the first round's seed.
import assert from 'node:assert/strict';
import { InputError } from '../../src/common/errors';
import { Random } from './random';

const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 150);
const SEED = Number(process.env.FUZZ_SEED ?? 1);
/** No fuzz input exceeds 1 MB, so a larger allocation can only come from an unvalidated length field. */
const MAX_ALLOCATION_BYTES = 4 * 2 ** 20;
const INVALID_LENGTHS = [
  '7fffffff',
  'ffffffff',
  '80000000',
  '00000000',
  '8c7fffffff',
  '887fffffffffffffff',
  '0fffffff',
  '87',
].map((hex) => Buffer.from(hex, 'hex'));

export function corruptBytes(original: Buffer, random: Random) {
  let bytes = Buffer.from(original);
  for (let remainingCount = random.nextIntInRange(1, 3); remainingCount > 0; remainingCount--) {
    const offset = random.nextInt(random.nextBooleanWithOdds(3) ? Math.min(200, bytes.length) : bytes.length);
    const mutationKind = random.nextInt(5);
    if (mutationKind === 0) bytes = bytes.subarray(0, offset);
    else if (mutationKind === 1) random.pick(INVALID_LENGTHS).copy(bytes, offset);
    else if (mutationKind === 2)
      bytes = Buffer.concat([bytes.subarray(0, offset), bytes.subarray(random.nextInt(bytes.length))]);
    else bytes[offset] = mutationKind === 3 ? random.nextInt(256) : bytes[offset] ^ (1 << random.nextInt(8));
  }
  return bytes;
}

const ARRAY_CONSTRUCTORS = {
  Array,
  ArrayBuffer,
  Uint8Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
};

export function watchAllocations(onSize: (size: number) => void) {
  const { alloc, allocUnsafe, allocUnsafeSlow } = Buffer;
  for (const [name, allocate] of Object.entries({ alloc, allocUnsafe, allocUnsafeSlow }))
    Object.assign(Buffer, { [name]: (size: number, ...rest: []) => (onSize(size), allocate(size, ...rest)) });
  for (const [name, type] of Object.entries(ARRAY_CONSTRUCTORS)) {
    const construct = (target: typeof type, args: unknown[], newTarget: typeof type) => {
      if (args.length === 1 && typeof args[0] === 'number') onSize(args[0]);
      return Reflect.construct(target, args, newTarget);
    };
    Object.assign(globalThis, { [name]: new Proxy(type, { construct }) });
  }
  return () => {
    Object.assign(Buffer, { alloc, allocUnsafe, allocUnsafeSlow });
    Object.assign(globalThis, ARRAY_CONSTRUCTORS);
  };
}

export function runFuzzRounds(title: string, runRound: (random: Random) => unknown) {
  it(title, async function () {
    this.timeout(ROUNDS * 200);
    let largestAllocation = 0;
    const stopWatching = watchAllocations((size) => {
      largestAllocation = Math.max(largestAllocation, size);
    });
    try {
      for (let seed = SEED; seed < SEED + ROUNDS; seed++) {
        try {
          await runRound(new Random(Math.imul(seed, 0x2c1b3c6d)));
        } catch (error) {
          if (!(error instanceof InputError))
            throw new Error(`The fuzz round with seed ${seed} threw an error that is not an InputError`, {
              cause: error,
            });
        }
        assert.ok(
          largestAllocation < MAX_ALLOCATION_BYTES,
          `Seed ${seed} allocated ${largestAllocation} bytes`,
        );
      }
    } finally {
      stopWatching();
    }
  });
}

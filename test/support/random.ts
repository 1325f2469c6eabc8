/** A seeded pseudorandom number generator, for input generators that are too stateful for fast-check. */
export class Random {
  constructor(private state: number) {}

  /** Returns an integer from 0 (inclusive) to `bound` (exclusive). */
  nextInt(bound: number) {
    this.state = (this.state + 0x9e3779b9) | 0;
    const firstMix = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    const secondMix = Math.imul(firstMix ^ (firstMix >>> 15), 0x735a2d97);
    return Math.floor((((secondMix ^ (secondMix >>> 15)) >>> 0) / 2 ** 32) * bound);
  }

  nextIntInRange(min: number, max: number) {
    return min + this.nextInt(max - min + 1);
  }

  nextBooleanWithOdds(odds: number) {
    return this.nextInt(odds) === 0;
  }

  pick<T>(choices: readonly T[]) {
    return choices[this.nextInt(choices.length)];
  }

  generateArray<T>(count: number, createElement: (index: number) => T) {
    return Array.from({ length: count }, (_, index) => createElement(index));
  }
}

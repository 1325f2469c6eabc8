/**
 * Stores values at ascending positions. When the count reaches `maxCount`, every second entry is removed and
 * `spacing` doubles.
 */
export class Checkpoints<T> {
  private entries: { position: number; value: T }[] = [];

  constructor(
    public spacing: number,
    private readonly maxCount: number,
  ) {}

  needsCheckpoint(position: number): boolean {
    return position >= (this.entries.at(-1)?.position ?? 0) + this.spacing;
  }

  add(position: number, value: T): void {
    this.entries.push({ position, value });
    if (this.entries.length < this.maxCount) return;
    this.entries = this.entries.filter((_, index) => index % 2 === 1);
    this.spacing *= 2;
  }

  findAtOrBefore(position: number): { position: number; value: T } | undefined {
    return this.entries.findLast((entry) => entry.position <= position);
  }
}

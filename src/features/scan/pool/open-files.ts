import fs from 'node:fs';
import type { WorkUnit } from './work-units';

/**
 * Keeps the file of each subdivided split open, as a single reader would, so that all its sub-splits read the
 * same file.
 */
export class OpenFileRegistry {
  private readonly descriptorsBySplit = new Map<number, number>();

  constructor(private readonly snapshots: Record<string, string> = {}) {}

  getDescriptor({ firstSplit, subSplit }: WorkUnit): number | undefined {
    if (subSplit?.isFirst) {
      const [{ path }] = subSplit.parentSplit.parts;
      try {
        this.descriptorsBySplit.set(firstSplit, fs.openSync(this.snapshots[path] ?? path, 'r'));
      } catch {
        // The reader reports the error when it opens the file.
      }
    }
    return subSplit && this.descriptorsBySplit.get(firstSplit);
  }

  /** Closes the file of `split`, or all files if `split` is undefined. */
  release(split?: number): void {
    for (const [openSplit, descriptor] of this.descriptorsBySplit) {
      if (openSplit !== (split ?? openSplit)) continue;
      fs.closeSync(descriptor);
      this.descriptorsBySplit.delete(openSplit);
    }
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import type { MessageToHost } from '../../../common/protocol/messages';
import { MAX_PLANNING_MS } from './host';

/** A split size from a drag, or a number of splits. */
export type ResizeTarget = Extract<MessageToHost, { type: 'resize' }>['to'];

/**
 * Applies only the last target that arrives during a load, because a drag sends targets faster than they can
 * be planned.
 */
export class ResizeQueue {
  private nextTarget?: ResizeTarget;
  private pendingDrain?: Promise<void>;

  constructor(
    private readonly applyTarget: (target: ResizeTarget) => Promise<void>,
    private readonly confirmTuning: () => Promise<boolean>,
  ) {}

  add(target: ResizeTarget): Promise<void> {
    this.nextTarget = target;
    this.pendingDrain ??= this.drainQueue().finally(() => {
      this.pendingDrain = undefined;
    });
    return this.pendingDrain;
  }

  clear(): void {
    this.nextTarget = undefined;
  }

  private async drainQueue(): Promise<void> {
    while (this.nextTarget) {
      const isConfirmed = 'size' in this.nextTarget || (await this.confirmTuning());
      // `nextTarget` may have been replaced or cleared while the confirmation prompt was open.
      const target = this.nextTarget as ResizeTarget | undefined;
      this.clear();
      if (!isConfirmed || !target) return;
      const pendingResize = this.applyTarget(target);
      // A very small split size can take a long time to plan. After the timeout, the next load restarts the
      // worker.
      await ('size' in target
        ? Promise.race([pendingResize, sleep(2 * MAX_PLANNING_MS, undefined, { ref: false })])
        : pendingResize);
    }
  }
}

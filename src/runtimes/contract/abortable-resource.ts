import { CancelledError } from '../../common/errors';

/**
 * A resource that is disposed once: explicitly, at the end of a `using` block, or when `signal` is aborted.
 */
export abstract class AbortableResource implements Disposable {
  private wasDisposed = false;

  constructor(private readonly signal?: AbortSignal) {
    signal?.addEventListener('abort', this);
  }

  get isDisposed(): boolean {
    return this.wasDisposed || this.signal?.aborted === true;
  }

  throwIfDisposed(): void {
    this.signal?.throwIfAborted();
    if (this.wasDisposed) throw new CancelledError();
  }

  protected abstract releaseResources(): void;

  dispose(): void {
    if (this.wasDisposed) return;
    this.wasDisposed = true;
    this.signal?.removeEventListener('abort', this);
    this.releaseResources();
  }

  /** Handles the `abort` event of `signal`. */
  handleEvent(): void {
    this.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

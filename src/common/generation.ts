/** One load of a job. A change to the file, the configuration or the code starts a new generation. */
export interface Generation {
  /** The generation's id, which is the same in every process. Only the id is sent between processes. */
  readonly id: number;
  /**
   * Aborted when the next generation begins. Operations must check `signal` before they use a runtime or
   * display a result.
   */
  readonly signal: AbortSignal;
}

/** A sequence of generations, in which every generation before `current` is aborted. */
export class GenerationSequence {
  private controller = new AbortController();
  private highestId = 0;
  current: Generation = { id: 0, signal: this.controller.signal };

  /**
   * Aborts the current generation and returns a new one. Pass `id` to match the generation of another
   * process.
   */
  begin(id = this.highestId + 1): Generation {
    this.end();
    this.controller = new AbortController();
    this.highestId = Math.max(this.highestId, id);
    this.current = { id, signal: this.controller.signal };
    return this.current;
  }

  end(): void {
    this.controller.abort();
  }
}

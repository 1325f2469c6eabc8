const globals = globalThis as Record<string, unknown>;

/** Isolates the properties that each task adds to `globalThis` from all other tasks. */
export class TaskGlobals {
  private readonly sharedNames = new Set(Object.keys(globals));
  private activeGlobals: Record<string, unknown> = {};

  /** Starts a task with no task-specific globals. Returns a function that restores this task's globals. */
  beginTask(): () => void {
    const taskGlobals = {};
    this.activateGlobals(taskGlobals);
    return () => this.activateGlobals(taskGlobals);
  }

  /** Whether the current task has added any globals. */
  get hasAddedGlobals(): boolean {
    return Object.keys(globals).some((name) => !this.sharedNames.has(name));
  }

  /**
   * Call before loading a package, and call the returned function afterwards to share the globals that the
   * package added with all tasks, since a package is loaded only once.
   */
  trackAddedGlobals(): () => void {
    const previousNames = new Set(Object.keys(globals));
    return () => {
      for (const name of Object.keys(globals)) if (!previousNames.has(name)) this.sharedNames.add(name);
    };
  }

  private activateGlobals(taskGlobals: Record<string, unknown>): void {
    if (taskGlobals === this.activeGlobals) return;
    for (const name of Object.keys(globals)) {
      if (this.sharedNames.has(name)) continue;
      this.activeGlobals[name] = globals[name];
      delete globals[name];
    }
    this.activeGlobals = taskGlobals;
    Object.assign(globals, taskGlobals);
  }
}

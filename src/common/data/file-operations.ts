// The file operations of a user's code that the write sandbox has intercepted.

export interface FileOperation {
  /** `performed` marks a write to the real file system by Maven or Gradle, which run outside the sandbox. */
  outcome: 'redirected' | 'denied' | 'performed';
  /** The operation name, such as `create`, `delete`, `rename` or `exec`. */
  name: string;
  /** One path, or a source and a target. For `exec`, the command line. */
  targets: string[];
  /** If the target is a directory, the number of its descendants that the operation also affects. */
  descendantCount?: number;
}

/**
 * The file changes that a driver made before it submitted its job. The job's readers and Mappers see the
 * files with these changes applied.
 */
export interface DriverLayer {
  /** The driver's sandbox directory. */
  directory: string;
  /** Equal for two driver runs only if both resulted in the same file system state. */
  fingerprint: string;
  /** Whether the job's input paths may match a changed file, which only the JVM can then read. */
  isInputChanged: boolean;
}

/** The status of a panel's write sandbox, for display in the webview. */
export interface SandboxStatus {
  allowWrites: boolean;
  operations: FileOperation[];
  /** Set if some kind of operation has exceeded `MAX_LISTED_OPERATIONS`. */
  isTruncated: boolean;
}

/** The maximum number of operations of each kind that the panel and `--verbose` list. */
export const MAX_LISTED_OPERATIONS = 10_000;

export function mapTargets(
  operations: FileOperation[],
  convertTarget: (target: string) => string,
): FileOperation[] {
  return operations.map((operation) => ({ ...operation, targets: operation.targets.map(convertTarget) }));
}

/**
 * Distinct operations in the order of their first occurrence. Each kind, such as `redirected create`, has its
 * own limit, so that many `create` operations cannot displace a `delete` or a denied operation.
 */
export class FileOperationLog {
  /** The operation kinds that have exceeded `limitPerKind`. */
  readonly truncatedKinds = new Set<string>();
  private readonly operationsByKey = new Map<string, FileOperation>();
  private readonly countsByKind = new Map<string, number>();

  constructor(private readonly limitPerKind = MAX_LISTED_OPERATIONS) {}

  get operations(): FileOperation[] {
    return [...this.operationsByKey.values()];
  }

  /** Adds and returns the `operations` that are new and within `limitPerKind`. */
  addOperations(operations: FileOperation[]): FileOperation[] {
    return operations.filter((operation) => {
      const kind = `${operation.outcome} ${operation.name}`;
      const key = JSON.stringify([kind, operation.targets]);
      if (this.operationsByKey.has(key)) return false;
      const count = this.countsByKind.get(kind) ?? 0;
      if (count >= this.limitPerKind) {
        this.truncatedKinds.add(kind);
        return false;
      }
      this.countsByKind.set(kind, count + 1);
      this.operationsByKey.set(key, operation);
      return true;
    });
  }
}

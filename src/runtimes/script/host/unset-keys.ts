import type { UnsetKeys } from '../../../common/failure';
import { Configuration } from '../../../engine/conf/configuration';

const MAX_KEYS = 30;
const MAX_INSPECTED_KEYS = 5000;
// `#getNumber` is matched by name, because V8 omits the class from the stack frame of a private method.
const CONFIGURATION_FRAME = /Configuration\.|at #getNumber |UnsetKeyTracker\./;
const GETTER_WITH_DEFAULT_FRAME = /\.get(?:Int|Long\w*|Boolean) /;

/** Records the unset configuration keys that a format reads. UnsetKeys.java implements the same logic. */
export class UnsetKeyTracker {
  keys?: UnsetKeys;
  /** Finding the caller from a stack trace is slow, so each key is inspected once. */
  private readonly inspectedKeys = new Set<string>();

  constructor() {
    Configuration.onUnset = this.recordUnsetKey.bind(this);
  }

  private recordUnsetKey(name: string, hasDefault: boolean): void {
    if (this.inspectedKeys.has(name) || this.inspectedKeys.size > MAX_INSPECTED_KEYS) return;
    this.inspectedKeys.add(name);
    const frames = new Error().stack!.split('\n').slice(1);
    const callerIndex = frames.findIndex((frame) => !CONFIGURATION_FRAME.test(frame));
    if (frames[callerIndex].includes(__filename) || Object.keys(this.keys ?? {}).length >= MAX_KEYS) return;
    this.keys = {
      ...this.keys,
      [name]: !hasDefault && !GETTER_WITH_DEFAULT_FRAME.test(frames[callerIndex - 1]),
    };
  }

  clear(): void {
    this.keys = undefined;
    this.inspectedKeys.clear();
  }
}

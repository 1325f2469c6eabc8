package inputformat.sandbox;

import java.io.IOException;

/**
 * Thrown for an operation that the sandbox cannot redirect. runtimes/jvm/failures.ts selects the remedy by
 * this class name.
 */
public class DeniedException extends IOException {

  private static final long serialVersionUID = 1;

  DeniedException(String message) {
    super(message);
  }

  /** Logs `operation` on `target` as denied, and returns the exception to throw. */
  public static DeniedException denyOperation(String operation, String target) {
    OperationLog.recordDeniedOperation(operation, target);
    return new DeniedException("The write sandbox denied this operation: " + operation + " " + target);
  }

  static final class SizeLimitException extends DeniedException {

    private static final long serialVersionUID = 1;

    SizeLimitException(String message) {
      super(message);
    }
  }
}

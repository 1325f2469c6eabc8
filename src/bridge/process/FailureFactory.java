package inputformat.bridge.process;

import inputformat.bridge.code.SourceCompiler;
import inputformat.bridge.code.UnsetKeys;
import inputformat.bridge.protocol.Failure;
import inputformat.bridge.protocol.FailureException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;

/** Converts exceptions and stack traces to Failure messages. */
public final class FailureFactory {

  private static final int MAX_FRAMES = 10;
  private static final int MAX_CAUSES = 10;

  /** Released after an OutOfMemoryError, so that enough heap is available to report the error. */
  private static volatile byte[] memoryReserve;

  private FailureFactory() {}

  public static void allocateMemoryReserve() {
    // Call `releaseReserveIfOutOfMemory` once in advance, because the first call links a class, which
    // allocates memory.
    releaseReserveIfOutOfMemory(new OutOfMemoryError());
    memoryReserve = new byte[1 << 22];
  }

  public static void releaseReserveIfOutOfMemory(Throwable error) {
    if (error instanceof OutOfMemoryError) memoryReserve = null;
  }

  public static Failure createStoppedFailure(String code, StackTraceElement[] stack) {
    Failure failure = new Failure(code, code);
    failure.kind = "stopped";
    failure.frames = getUserFrames(stack);
    return failure;
  }

  public static Failure fromThrowable(Throwable error) {
    releaseReserveIfOutOfMemory(error);
    List<String> causes = new ArrayList<>();
    StringBuilder message = new StringBuilder(error.toString());
    List<Failure.SourceLocation> frames = new ArrayList<>();
    Throwable cause = error;
    for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
      if (cause instanceof FailureException) return ((FailureException) cause).failure;
      causes.add(cause.getClass().getName());
      if (cause instanceof ConsoleCapture.OutputLimitError) return createStoppedFailure(
        "output-limit",
        cause.getStackTrace()
      );
      if (cause instanceof OutOfMemoryError) return createStoppedFailure(
        "out-of-memory",
        cause.getStackTrace()
      );
      if (message.indexOf(cause.toString()) < 0) message.append("\nCaused by ").append(cause);
      if (!getUserFrames(cause.getStackTrace()).isEmpty()) frames = getUserFrames(cause.getStackTrace());
    }
    StringWriter trace = new StringWriter();
    error.printStackTrace(new PrintWriter(trace));
    Failure failure = new Failure(null, message.toString());
    failure.frames = frames;
    failure.causes = causes;
    failure.trace = trace.toString();
    failure.unsetKeys = UnsetKeys.getKeys();
    return failure;
  }

  private static List<Failure.SourceLocation> getUserFrames(StackTraceElement[] stack) {
    List<Failure.SourceLocation> frames = new ArrayList<>();
    String previousMethod = null;
    for (StackTraceElement frame : stack) {
      String source = SourceCompiler.SOURCE_PATH_BY_CLASS.get(frame.getClassName());
      String method = frame.getClassName().replaceAll(".*\\.", "") + "." + frame.getMethodName();
      // Skip the bridge method that the compiler generates for a generic `map`.
      boolean isBridgeMethod = method.endsWith(".map") && method.equals(previousMethod);
      previousMethod = method;
      if (source != null && !isBridgeMethod && frames.size() < MAX_FRAMES) frames.add(
        new Failure.SourceLocation(source, frame.getLineNumber(), method)
      );
    }
    return frames;
  }
}

package inputformat.bridge.process;

import inputformat.bridge.files.FileSystemStatistics;
import inputformat.bridge.protocol.Failure;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Detects a thread that has stopped making progress, as opposed to a thread that is only slow. */
public final class Watchdog {

  public static final long UNKNOWN_SIZE = 1L << 50;

  private static final long POLL_INTERVAL_MS = 100;
  private static final long MAX_INPUT_PASSES = 4;
  private static final Pattern BLOCKING_FRAME_PATTERN = Pattern.compile(
    "\\.(net|nio\\.ch)\\.|\\.(wait|sleep|park)"
  );
  private static final Pattern REMOTE_CLIENT_PATTERN = Pattern.compile(
    "org\\.apache\\.hadoop\\.(hdfs|ipc|fs\\.(s3a|azure\\w*|aliyun|ozone))\\."
  );
  private static final AtomicLong HEARTBEAT_COUNT = new AtomicLong();

  /** The size of the job's input, or UNKNOWN_SIZE before the job is planned. */
  public static volatile long inputBytes = UNKNOWN_SIZE;

  /** The thread that is running while the monitored thread waits for it, or null. */
  public static volatile Thread workerThread;

  private volatile long timeoutMs;

  /**
   * Starts a polling thread. While a timeout is set, the thread calls `onBusy` on each poll, and `onStall`
   * once `timeoutMs` has passed without progress.
   */
  public Watchdog(Thread monitoredThread, Runnable onBusy, Consumer<Failure> onStall) {
    startDaemonThread(() -> {
      long heartbeatCount = -1;
      long bytesRead = 0;
      long bytesReadAtHeartbeat = 0;
      long requestCount = 0;
      for (long idleMs = 0; monitoredThread.isAlive(); waitForNextPoll()) {
        long limitMs = timeoutMs;
        if (limitMs == 0) continue;
        long previousHeartbeatCount = heartbeatCount;
        long previousBytesRead = bytesRead;
        heartbeatCount = HEARTBEAT_COUNT.get();
        bytesRead = FileSystemStatistics.getTotalBytesRead();
        if (heartbeatCount != previousHeartbeatCount) bytesReadAtHeartbeat = bytesRead;
        // A filtering reader may read for a long time without returning a record. A loop that rereads the
        // same bytes is stalled.
        boolean isReading =
          bytesRead > previousBytesRead && bytesRead - bytesReadAtHeartbeat <= getMaxProgressBytes();
        long previousRequestCount = requestCount;
        requestCount = FileSystemStatistics.getReadOperationCount();
        boolean isListing = inputBytes == UNKNOWN_SIZE && requestCount > previousRequestCount;
        idleMs =
          heartbeatCount != previousHeartbeatCount || isReading || isListing ? 0 : idleMs + POLL_INTERVAL_MS;
        if (idleMs < limitMs) {
          onBusy.run();
        } else {
          StackTraceElement[] stack = getActiveStackTrace(monitoredThread);
          onStall.accept(
            FailureFactory.createStoppedFailure(
              isWaitingForServer(stack) ? "server-timeout" : "stalled",
              stack
            )
          );
          return;
        }
      }
    });
  }

  public static StackTraceElement[] getActiveStackTrace(Thread monitoredThread) {
    Thread worker = workerThread;
    return (worker == null ? monitoredThread : worker).getStackTrace();
  }

  private static boolean isWaitingForServer(StackTraceElement[] stack) {
    boolean isBlocked = stack.length > 0 && BLOCKING_FRAME_PATTERN.matcher(stack[0].toString()).find();
    return (
      isBlocked &&
      Arrays.stream(stack).anyMatch(frame -> REMOTE_CLIENT_PATTERN.matcher(frame.getClassName()).lookingAt())
    );
  }

  /**
   * Returns the number of bytes after which further reads no longer count as progress. An input size of 0 is
   * treated as unknown, since a split may reference no file.
   */
  public static long getMaxProgressBytes() {
    return MAX_INPUT_PASSES * (inputBytes == 0 ? UNKNOWN_SIZE : inputBytes);
  }

  public static void recordHeartbeat() {
    HEARTBEAT_COUNT.lazySet(HEARTBEAT_COUNT.get() + 1);
  }

  /** Starts monitoring with a timeout of `limitMs`. 0 disables the timeout. */
  public void startMonitoring(long limitMs) {
    recordHeartbeat();
    timeoutMs = limitMs;
  }

  public void stopMonitoring() {
    timeoutMs = 0;
  }

  public static Thread startDaemonThread(Runnable runnable) {
    Thread thread = new Thread(runnable);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  private static void waitForNextPoll() {
    try {
      Thread.sleep(POLL_INTERVAL_MS);
    } catch (InterruptedException ignored) {
      // An interrupt only shortens this poll interval.
    }
  }
}

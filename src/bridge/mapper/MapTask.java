package inputformat.bridge.mapper;

import inputformat.bridge.job.JobInput;
import inputformat.bridge.job.TaskEnvironment;
import inputformat.bridge.process.ConsoleCapture;
import inputformat.bridge.process.FailureFactory;
import inputformat.bridge.process.Watchdog;
import inputformat.bridge.protocol.BridgeRequest;
import inputformat.bridge.protocol.Failure;
import inputformat.bridge.protocol.JsonObject;
import inputformat.bridge.reader.SplitCursor;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskCounter;

/**
 * The Mapper cursor of common/mapreduce/map-task.ts. A Mapper pulls its records, so it runs on a separate
 * thread that alternates with the bridge thread. The task thread holds this object's lock while it is
 * suspended, which also blocks any other thread that the Mapper has started.
 */
public final class MapTask {

  /** The output limits for one record, `setup` or `cleanup`. */
  private static final long MAX_PAIRS = 1 << 24;
  private static final long MAX_BYTES = 1L << 30;
  private static final long ABORT_TIMEOUT_MS = 300;

  /** Unwinds the Mapper's stack. Extends Error to bypass any `catch (Exception)` in the Mapper. */
  private static final class TaskAbortedError extends Error {

    private static final long serialVersionUID = 1;
  }

  final SplitCursor cursor;
  private final boolean continuesOnError;
  private final JobInput input;
  private final MapperJob job;
  private final long splitIndex;
  private final Counter inputRecordCounter;
  private final Counter outputRecordCounter;
  private final Semaphore taskSemaphore = new Semaphore(0);
  private final Semaphore bridgeSemaphore = new Semaphore(0);
  private TaskEnvironment environment;
  private Thread taskThread;
  private MapperRunner runner;
  private MapOutputValidator outputValidator;
  private MapBatchBuilder batch;
  /**
   * The output of the current record or phase, and the output of a `cleanup` that a custom `run` method began
   * before the current record was known to be complete.
   */
  private MapperOutput currentOutput = new MapperOutput(MapperOutput.SETUP_INDEX);
  private MapperOutput earlyCleanupOutput;
  private boolean isInReader = true;
  private boolean readsOnOtherThreads;
  private Throwable readerError;
  private Failure failure;
  private volatile boolean isDone;

  public MapTask(JobInput input, MapperJob job, long splitIndex, boolean continuesOnError) {
    this.input = input;
    this.job = job;
    this.splitIndex = splitIndex;
    this.continuesOnError = continuesOnError;
    cursor = new SplitCursor(input, input.splits.get((int) splitIndex), splitIndex);
    inputRecordCounter = cursor.reporter.getCounter(TaskCounter.MAP_INPUT_RECORDS);
    outputRecordCounter = cursor.reporter.getCounter(TaskCounter.MAP_OUTPUT_RECORDS);
  }

  // ---- Methods that run on the bridge thread

  public void readBatch(BridgeRequest.CursorRequest request) {
    batch = new MapBatchBuilder(request);
    if (isDone) return;
    if (taskThread == null) taskThread = Watchdog.startDaemonThread(this::run);
    Watchdog.workerThread = taskThread;
    taskSemaphore.release();
    bridgeSemaphore.acquireUninterruptibly();
    Watchdog.workerThread = null;
  }

  public JsonObject buildReply(DataOutputBuffer payload) {
    return batch
      .build(payload, cursor.reporter.counters)
      .with("done", isDone)
      .with("failure", failure)
      .with("bytesRead", cursor.takeUnreportedBytes());
  }

  public void abort() throws InterruptedException {
    if (isDone) return;
    isDone = true;
    if (taskThread == null) return;
    taskSemaphore.release();
    taskThread.join(ABORT_TIMEOUT_MS);
    taskThread.interrupt();
    ConsoleCapture.drainOutput();
  }

  /**
   * Fails the task at its current position. The watchdog also calls this method, while the Mapper is still
   * running.
   */
  public void fail(Failure cause) {
    if (isDone) return;
    isDone = true;
    if (isInReader) {
      cursor.fail(cause);
      failure = cursor.failure;
      return;
    }
    if (earlyCleanupOutput != null) batch.discardPairs(earlyCleanupOutput);
    failure = attributeFailure(cause);
    batch.addOutput(currentOutput);
  }

  // ---- Methods that run on the task thread

  private void run() {
    taskSemaphore.acquireUninterruptibly();
    try {
      environment = new TaskEnvironment(input, input.splits.get((int) splitIndex));
      isInReader = false;
      TaskAttemptID attemptId = job.localizeTask(environment, input.splits, (int) splitIndex);
      outputValidator = new MapOutputValidator(environment.conf, input.isMapredApi);
      isInReader = true;
      cursor.open(environment, attemptId);
      isInReader = false;
      runner = input.isMapredApi
        ? new MapredRunner(this, environment)
        : new MapreduceRunner(this, environment, attemptId);
      runner.run();
      finish();
    } catch (Throwable error) {
      failWithError(error);
    } finally {
      try {
        cursor.abort();
      } catch (IOException ignored) {
        // A failure to close a stream does not change the task's result.
      }
      bridgeSemaphore.release();
    }
  }

  private synchronized void finish() throws IOException {
    if (isDone) return;
    beginCleanup();
    batch.addOutput(currentOutput);
    isInReader = true;
    if (readsOnOtherThreads) cursor.resume();
    cursor.close();
    isDone = true;
  }

  /** Fails the task with `error`. An exception that `cleanup` throws later does not replace the failure. */
  synchronized void failWithError(Throwable error) {
    if (isDone) return;
    FailureFactory.releaseReserveIfOutOfMemory(error);
    if (isReaderError(error)) isInReader = true;
    else if (!isInReader && runner != null && runner.hasCleanupFrame(error.getStackTrace())) beginCleanup();
    fail(FailureFactory.fromThrowable(error));
  }

  private boolean isReaderError(Throwable error) {
    return readerError != null && (error == readerError || error.getCause() == readerError);
  }

  /** Records the Mapper's `error` and returns true if the task can continue with the next record. */
  synchronized boolean tryRecoverFromError(Throwable error) {
    FailureFactory.releaseReserveIfOutOfMemory(error);
    if (
      !continuesOnError ||
      isDone ||
      currentOutput.recordIndex < 0 ||
      readsOnOtherThreads ||
      isReaderError(error)
    ) return false;
    if (runner.hasCleanupFrame(error.getStackTrace())) return false;
    Failure cause = FailureFactory.fromThrowable(error);
    // A `run` method that throws again without reading another record would loop forever.
    if (cause.isStopped() || currentOutput.failure != null) return false;
    if (earlyCleanupOutput != null) batch.discardPairs(earlyCleanupOutput);
    earlyCleanupOutput = null;
    batch.failures.add(attributeFailure(cause));
    return true;
  }

  private Failure attributeFailure(Failure cause) {
    currentOutput.failure = cause;
    cause.inMapper = currentOutput.getPhase();
    // Other threads may have read further records, so the cursor's position is reliable only if
    // `readsOnOtherThreads` is false.
    if (currentOutput.recordIndex >= 0 && !readsOnOtherThreads) return cursor.locateRecord(cause);
    cause.split = (long) splitIndex;
    if (cursor.parts.size() == 1) cause.path = cursor.getCurrentPath();
    return cause;
  }

  /** Returns whether the task failed with an exception, as opposed to being stopped or aborted. */
  boolean hasFailedWithException() {
    return failure != null && !failure.isStopped();
  }

  synchronized void beginCleanup() {
    if (isDone || currentOutput.recordIndex == MapperOutput.CLEANUP_INDEX) return;
    batch.addOutput(currentOutput);
    currentOutput =
      earlyCleanupOutput == null ? new MapperOutput(MapperOutput.CLEANUP_INDEX) : earlyCleanupOutput;
    earlyCleanupOutput = null;
  }

  private void yieldToBridgeThread() {
    if (!readsOnOtherThreads && Thread.currentThread() == taskThread) cursor.updateBytesRead();
    bridgeSemaphore.release();
    taskSemaphore.acquireUninterruptibly();
    if (isDone) throw new TaskAbortedError();
    environment.activate();
  }

  /** Advances to the next record. The old API (mapred) reads the record into `key` and `value`. */
  synchronized boolean nextRecord(Object key, Object value) throws IOException, InterruptedException {
    if (isDone || currentOutput.recordIndex == MapperOutput.CLEANUP_INDEX) return false;
    batch.addOutput(currentOutput);
    if (
      currentOutput.recordIndex >= 0 && currentOutput.recordIndex == cursor.recordIndex
    ) cursor.recordIndex++;
    isInReader = true;
    while (batch.hasReachedRecordLimitOrDeadline()) yieldToBridgeThread();
    if (input.isMapredApi) {
      cursor.key = key;
      cursor.value = value;
    }
    boolean hasRecord = readRecord();
    // Discard the reader's console output, which is already shown in the input record's view.
    if (batch.isViewMode) ConsoleCapture.drainOutput();
    currentOutput = new MapperOutput(hasRecord ? cursor.recordIndex : MapperOutput.CLEANUP_INDEX);
    earlyCleanupOutput = null;
    if (hasRecord) inputRecordCounter.increment(1);
    return hasRecord;
  }

  private boolean readRecord() throws IOException, InterruptedException {
    readsOnOtherThreads |= Thread.currentThread() != taskThread;
    if (readsOnOtherThreads) cursor.resume();
    try {
      return cursor.nextRecord();
    } catch (IOException | InterruptedException | RuntimeException | Error error) {
      // A custom `run` method in the Mapper may catch this exception.
      readerError = error;
      throw error;
    } catch (Exception error) {
      failWithError(error);
      throw new TaskAbortedError();
    } finally {
      isInReader = false;
      if (readsOnOtherThreads) cursor.updateBytesRead();
    }
  }

  synchronized void writePair(Object key, Object value) throws IOException {
    // Output that `cleanup` writes after a failure is discarded, as it is for a failed Hadoop task.
    if (hasFailedWithException()) return;
    if (isDone) throw new TaskAbortedError();
    MapperOutput output = currentOutput;
    if (currentOutput.recordIndex != MapperOutput.CLEANUP_INDEX && runner != null && runner.isCleaningUp()) {
      if (earlyCleanupOutput == null) earlyCleanupOutput = new MapperOutput(MapperOutput.CLEANUP_INDEX);
      output = earlyCleanupOutput;
    }
    outputValidator.validatePair(key, value);
    batch.capturePair(output, key, value);
    outputRecordCounter.increment(1);
    if (output.pairCount > MAX_PAIRS || output.byteCount > MAX_BYTES) {
      Failure limitFailure = FailureFactory.createStoppedFailure(
        "pair-limit",
        new Throwable().getStackTrace()
      );
      if (output == earlyCleanupOutput) beginCleanup();
      limitFailure.message = String.valueOf(output.pairCount);
      fail(limitFailure);
      throw new TaskAbortedError();
    }
    if (batch.isPairBufferFull()) yieldToBridgeThread();
  }
}

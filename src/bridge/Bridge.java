package inputformat.bridge;

import inputformat.bridge.code.ClassPreloader;
import inputformat.bridge.code.UnsetKeys;
import inputformat.bridge.code.UserCode;
import inputformat.bridge.digests.DigestRunner;
import inputformat.bridge.driver.DriverRunner;
import inputformat.bridge.job.FileLister;
import inputformat.bridge.mapper.MapTask;
import inputformat.bridge.process.ConsoleCapture;
import inputformat.bridge.process.FailureFactory;
import inputformat.bridge.process.Watchdog;
import inputformat.bridge.protocol.AgentSettings;
import inputformat.bridge.protocol.BridgeReply;
import inputformat.bridge.protocol.BridgeRequest;
import inputformat.bridge.protocol.Failure;
import inputformat.bridge.protocol.JsonObject;
import inputformat.bridge.reader.RecordBatchBuilder;
import inputformat.bridge.reader.SplitCursor;
import inputformat.bridge.writes.SandboxSetup;
import inputformat.sandbox.OperationLog;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;
import org.apache.hadoop.io.DataOutputBuffer;

/** Runs an InputFormat on real Hadoop, and serves the requests that runtimes/process/frames.ts defines. */
public final class Bridge {

  /** Multiplies the timeout of requests that may compile code or read entire files, such as planning. */
  private static final int PLAN_TIMEOUT_FACTOR = 5;

  private final DataOutputStream replyStream = new DataOutputStream(
    new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16)
  );
  private final BlockingQueue<BridgeRequest> requests = new LinkedBlockingQueue<>();
  private final Map<Long, LoadedJob> jobs = new HashMap<>();
  private final DataOutputBuffer payload = new DataOutputBuffer();

  private final DigestRunner digestRunner;
  /** The most recently loaded user code. */
  private UserCode userCode;
  private long timeoutMs;
  /**
   * Builds the reply to the current request if it fails. The reply includes the records read before the
   * failure.
   */
  private volatile Function<Failure, BridgeReply> onFailure;

  public Bridge(DigestRunner digestRunner) {
    this.digestRunner = digestRunner;
  }

  public static void main(String[] arguments) throws Exception {
    new Bridge(new DigestRunner()).serveRequests();
  }

  public void serveRequests() throws Exception {
    SandboxSetup.installHooks(AgentSettings.fromEnvironment(), this::abortWithFailure);
    Watchdog.startDaemonThread(ClassPreloader::preloadClasses);
    DataInputStream stdin = new DataInputStream(new BufferedInputStream(System.in));
    System.setIn(new ByteArrayInputStream(new byte[0]));
    ConsoleCapture.redirectStandardStreams();
    FailureFactory.allocateMemoryReserve();
    Thread mainThread = Thread.currentThread();
    Watchdog watchdog = new Watchdog(
      mainThread,
      () -> sendReply(new BridgeReply(), false),
      this::abortWithFailure
    );
    Runtime.getRuntime().addShutdownHook(
      new Thread(() ->
        abortWithFailure(
          FailureFactory.createStoppedFailure("exited", Watchdog.getActiveStackTrace(mainThread))
        )
      )
    );
    Watchdog.startDaemonThread(() -> readRequests(stdin));
    replyStream.writeBytes("\ninputformat-bridge ready\n");
    replyStream.flush();

    while (true) {
      BridgeRequest request = requests.take();
      if (request instanceof BridgeRequest.LoadCodeRequest) timeoutMs = (
        (BridgeRequest.LoadCodeRequest) request
      ).timeoutMs;
      boolean isLongRunning =
        request instanceof BridgeRequest.LoadCodeRequest ||
        request instanceof BridgeRequest.RunTestRequest ||
        request instanceof BridgeRequest.ListFilesRequest;
      payload.reset();
      onFailure = BridgeReply::fromFailure;
      watchdog.startMonitoring(isLongRunning ? PLAN_TIMEOUT_FACTOR * timeoutMs : timeoutMs);
      BridgeReply reply;
      try {
        reply = BridgeReply.fromResult(handleRequest(request));
      } catch (Throwable error) {
        reply = onFailure.apply(FailureFactory.fromThrowable(error));
      }
      watchdog.stopMonitoring();
      sendReply(reply, true);
    }
  }

  /**
   * Queues the requests from `stdin`, and halts the JVM when `stdin` closes. Runs on a separate thread, so
   * that this process exits with its parent even if a reader is in an infinite loop.
   */
  private void readRequests(DataInputStream stdin) {
    try {
      while (true) {
        byte[] json = new byte[stdin.readInt()];
        stdin.readInt();
        stdin.readFully(json);
        requests.add(BridgeRequest.parse(new String(json, StandardCharsets.UTF_8)));
      }
    } catch (IOException | RuntimeException error) {
      Runtime.getRuntime().halt(0);
    }
  }

  private synchronized void abortWithFailure(Failure failure) {
    if (onFailure != null) sendReply(onFailure.apply(failure), true);
    Runtime.getRuntime().halt(1);
  }

  private synchronized void sendReplyAndHalt(BridgeReply reply) {
    sendReply(reply, true);
    Runtime.getRuntime().halt(0);
  }

  private synchronized void sendReply(BridgeReply reply, boolean isFinal) {
    if (isFinal) {
      onFailure = null;
      List<?> operations = OperationLog.takeOperations();
      if (!operations.isEmpty()) reply.fileOperations = operations;
    }
    byte[] json = JsonObject.appendJson(reply, new StringBuilder())
      .toString()
      .getBytes(StandardCharsets.UTF_8);
    int payloadLength = isFinal ? payload.getLength() : 0;
    try {
      replyStream.writeInt(json.length);
      replyStream.writeInt(payloadLength);
      replyStream.write(json);
      replyStream.write(payload.getData(), 0, payloadLength);
      replyStream.flush();
    } catch (IOException error) {
      Runtime.getRuntime().halt(0);
    }
  }

  private Object handleRequest(BridgeRequest request) throws Exception {
    if (request instanceof BridgeRequest.LoadJobRequest) return loadJob(
      (BridgeRequest.LoadJobRequest) request
    );
    if (request instanceof BridgeRequest.RunDriverRequest) {
      DriverRunner driverRunner = new DriverRunner(this::sendReplyAndHalt);
      onFailure = driverRunner::createFailureReply;
      return driverRunner.run((BridgeRequest.RunDriverRequest) request);
    }
    LoadedJob job = jobs.get(request.jobId);
    job.activate();
    switch (request.op) {
      case "splits":
        return job.getSplits((BridgeRequest.GetSplitsRequest) request);
      case "list":
        return FileLister.listFiles(job.input.conf, (BridgeRequest.ListFilesRequest) request);
      case "bytes":
        BridgeRequest.ReadBytesRequest readRequest = (BridgeRequest.ReadBytesRequest) request;
        job.input.readBytes(readRequest.path, readRequest.start, readRequest.length, payload);
        return true;
      case "digest":
        List<JsonObject> results = new ArrayList<>();
        onFailure = failure -> BridgeReply.fromResult(digestRunner.appendFailure(results, failure));
        digestRunner.computeDigests(job.input, (BridgeRequest.DigestRequest) request, timeoutMs, results);
        return results;
      case "test":
        return job.runTest((BridgeRequest.RunTestRequest) request);
      case "dispose":
        jobs.remove(request.jobId).dispose();
        return true;
      case "openMapper":
      case "map":
      case "closeMapper":
        return handleMapTaskRequest(job, (BridgeRequest.CursorRequest) request);
      default:
        return handleReaderRequest(job, (BridgeRequest.CursorRequest) request);
    }
  }

  private Object loadJob(BridgeRequest.LoadJobRequest request) throws Exception {
    boolean computesSplits = request.op.equals("plan");
    if (!computesSplits) {
      // The job's InputFormat may be missing from the class path, and listing files does not need that class.
      request.job.format = "TextInputFormat";
      request.mapredFormat = "org.apache.hadoop.mapred.TextInputFormat";
    }
    UnsetKeys.clearKeys();
    LoadedJob job = new LoadedJob(request);
    if (userCode == null || request.reload || !userCode.isLoadedFor(request.job)) {
      userCode = null;
      userCode = new UserCode().load(request);
    }
    job.configure(userCode);
    try {
      Object result = computesSplits ? job.createPlan() : true;
      jobs.put(request.jobId, job);
      return result;
    } finally {
      if (!jobs.containsKey(request.jobId)) job.dispose();
    }
  }

  private Object handleMapTaskRequest(LoadedJob job, BridgeRequest.CursorRequest request) throws Exception {
    if (request.op.equals("openMapper")) job.openMapTask(request);
    MapTask task = request.op.equals("closeMapper")
      ? job.mapTasks.remove(request.cursorId)
      : job.mapTasks.get(request.cursorId);
    if (task != null && request.op.equals("closeMapper")) task.abort();
    if (!request.op.equals("map")) return true;
    if (task == null) return JsonObject.of("count", 0)
      .with("done", true)
      .with("counters", Collections.emptyList());
    onFailure = failure -> {
      task.fail(failure);
      return BridgeReply.fromResult(task.buildReply(payload));
    };
    task.readBatch(request);
    return task.buildReply(payload);
  }

  private JsonObject handleReaderRequest(LoadedJob job, BridgeRequest.CursorRequest request)
    throws Exception {
    if (request.op.equals("open")) job.createCursor(request);
    SplitCursor cursor = request.op.equals("close")
      ? job.cursors.remove(request.cursorId)
      : job.cursors.get(request.cursorId);
    if (cursor == null) return JsonObject.of("count", 0)
      .with("done", true)
      .with("diagnostics", Collections.emptyList());
    RecordBatchBuilder batch = new RecordBatchBuilder(cursor, request);
    onFailure = failure -> {
      cursor.fail(failure);
      return BridgeReply.fromResult(batch.build(payload));
    };
    if (request.op.equals("open")) cursor.open();
    else if (request.op.equals("close")) cursor.resume().close();
    else batch.readRecords();
    return batch.build(payload);
  }
}

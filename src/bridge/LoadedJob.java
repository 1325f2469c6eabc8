package inputformat.bridge;

import inputformat.bridge.code.UnsetKeys;
import inputformat.bridge.code.UserCode;
import inputformat.bridge.files.PreviewFileSystem;
import inputformat.bridge.files.WebHdfsCredentials;
import inputformat.bridge.job.JobInput;
import inputformat.bridge.mapper.MapTask;
import inputformat.bridge.mapper.MapperJob;
import inputformat.bridge.process.ConsoleCapture;
import inputformat.bridge.process.Watchdog;
import inputformat.bridge.protocol.BridgeReply;
import inputformat.bridge.protocol.BridgeRequest;
import inputformat.bridge.protocol.JsonObject;
import inputformat.bridge.reader.SplitCursor;
import inputformat.sandbox.OperationLog;
import inputformat.sandbox.Sandbox;
import inputformat.sandbox.SandboxLayer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.mapred.JobConf;

/**
 * A loaded job and its open cursors, retained until the job is disposed. Several jobs can be loaded at once.
 */
final class LoadedJob {

  final Map<Long, SplitCursor> cursors = new HashMap<>();
  final Map<Long, MapTask> mapTasks = new HashMap<>();
  JobInput input;

  private final BridgeRequest.LoadJobRequest request;
  private final SandboxLayer driverLayer;
  private UserCode userCode;
  private MapperJob mapperJob;
  private Map<String, PreviewFileSystem.CachedFile> cachedFiles = Collections.emptyMap();
  private long inputBytes = Watchdog.UNKNOWN_SIZE;

  LoadedJob(BridgeRequest.LoadJobRequest request) throws Exception {
    this.request = request;
    driverLayer = SandboxLayer.load(request.driverLayerDirectory);
    activate();
  }

  /**
   * Makes this job's snapshots, cached files, input size and sandbox layer current. Must be called before
   * each request for this job.
   */
  void activate() {
    PreviewFileSystem.snapshots = request.snapshots;
    PreviewFileSystem.cachedFiles = cachedFiles;
    Watchdog.inputBytes = inputBytes;
    Sandbox.enterLayer(input == null ? driverLayer : input.layer);
  }

  void configure(UserCode userCode) throws Exception {
    this.userCode = userCode;
    JobConf conf = JobInput.createJobConf(request.job, request.credentials.s3a, userCode.loader);
    // Set the credentials before creating the InputFormat, which may open a file system when it is
    // configured.
    WebHdfsCredentials.setUser(request.credentials.user);
    WebHdfsCredentials.addTokens(request.credentials.tokens, conf);
    boolean isMapredApi = org.apache.hadoop.mapred.InputFormat.class.isAssignableFrom(userCode.formatClass);
    if (userCode.mapperClass != null) mapperJob = new MapperJob(
      conf,
      userCode.mapperClass,
      isMapredApi,
      request.directories
    );
    input = new JobInput(conf, userCode.classes, userCode.formatClass, driverLayer);
  }

  BridgeReply.JobPlan createPlan() throws Exception {
    BridgeReply.JobPlan plan = input.computeSplits(request.job.task).describePlan();
    cachedFiles = PreviewFileSystem.loadSmallFiles(plan.files, input.conf);
    inputBytes = plan.files
      .stream()
      .mapToLong(file -> file.length)
      .sum();
    plan.task = request.job.task;
    plan.sources = userCode.getSourcePaths();
    plan.output = ConsoleCapture.drainOutput();
    plan.unsetKeys = UnsetKeys.getKeys();
    plan.mapperClass = mapperJob == null ? null : userCode.mapperClass.getName();
    return plan;
  }

  List<BridgeReply.SplitInfo> getSplits(BridgeRequest.GetSplitsRequest request) throws Exception {
    List<BridgeReply.SplitInfo> splits = new ArrayList<>();
    long end = Math.min(input.splits.size(), request.firstIndex + request.count);
    for (long index = request.firstIndex; index < end; index++) splits.add(
      JobInput.describeSplit(input.splits.get((int) index))
    );
    return splits;
  }

  void createCursor(BridgeRequest.CursorRequest request) {
    Object split =
      request.parts == null
        ? input.splits.get((int) request.splitIndex)
        : input.toSplit(request.parts.get(0));
    cursors.put(request.cursorId, new SplitCursor(input, split, request.splitIndex));
  }

  void openMapTask(BridgeRequest.CursorRequest request) throws Exception {
    mapTasks.put(
      request.cursorId,
      new MapTask(input, mapperJob, request.splitIndex, request.continuesOnError)
    );
  }

  JsonObject runTest(BridgeRequest.RunTestRequest request) throws Exception {
    SandboxLayer layer = driverLayer.fork();
    Sandbox.enterLayer(layer);
    try {
      return userCode.runTest(request);
    } finally {
      layer.dispose();
      // The generated test writes its sample input to a temporary directory whose name starts with
      // `split-test`.
      for (Map<String, Object> operation : OperationLog.takeOperations())
        if (!operation.get("targets").toString().contains("/split-test")) OperationLog.addReportedOperation(
          operation
        );
    }
  }

  void dispose() throws Exception {
    for (SplitCursor cursor : cursors.values()) cursor.abort();
    for (MapTask task : mapTasks.values()) task.abort();
    Sandbox.enterLayer(driverLayer);
    input.layer.dispose();
  }
}

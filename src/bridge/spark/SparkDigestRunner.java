package inputformat.bridge.spark;

import inputformat.bridge.Bridge;
import inputformat.bridge.digests.DigestRunner;
import inputformat.bridge.digests.RecordDigest;
import inputformat.bridge.job.JobInput;
import inputformat.bridge.process.FailureFactory;
import inputformat.bridge.process.Watchdog;
import inputformat.bridge.protocol.AgentSettings;
import inputformat.bridge.protocol.BridgeRequest;
import inputformat.bridge.protocol.DigestSelection;
import inputformat.bridge.protocol.JsonObject;
import inputformat.sandbox.OperationLog;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.util.CollectionAccumulator;
import scala.Tuple2;
import scala.collection.JavaConverters;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/**
 * Runs the bridge as a Spark driver. The driver plans the job, and the executors compute the digests with
 * data locality.
 */
public final class SparkDigestRunner extends DigestRunner {

  private final JavaSparkContext sparkContext = new JavaSparkContext(new SparkConf());
  private JobInput broadcastInput;
  private Broadcast<SparkTask.JobPayload> jobBroadcast;

  private SparkDigestRunner() {
    sparkContext.setLogLevel("ERROR");
  }

  public static void main(String[] arguments) throws Exception {
    SparkSandbox.prepareDriver(AgentSettings.fromEnvironment());
    new Bridge(new SparkDigestRunner()).serveRequests();
  }

  @Override
  public void computeDigests(
    JobInput baseInput,
    BridgeRequest.DigestRequest request,
    long timeoutMs,
    List<JsonObject> results
  ) throws Exception {
    if (broadcastInput != baseInput) jobBroadcast = sparkContext.broadcast(
      new SparkTask.JobPayload(baseInput)
    );
    broadcastInput = baseInput;
    List<RecordDigest> digests = new ArrayList<>();
    List<SparkTask> tasks = new ArrayList<>();
    for (DigestSelection selection : request.selections) {
      RecordDigest digest = new RecordDigest(request.buckets, selection.includeFileCounts);
      try {
        SelectedSplits selectedSplits = selectSplits(baseInput, selection, digest);
        if (!selection.planOnly) SparkTask.assignSplits(
          digests.size(),
          selectedSplits,
          baseInput.conf,
          tasks
        );
        baseInput.releaseDerivedInput(selectedSplits.input);
      } catch (Exception error) {
        digest.failure = FailureFactory.fromThrowable(error);
      }
      digests.add(digest);
      Watchdog.recordHeartbeat();
    }
    for (List<Tuple2<Integer, RecordDigest>> taskResults : runTasks(tasks, request.buckets, timeoutMs)) {
      for (Tuple2<Integer, RecordDigest> taskResult : taskResults)
        digests.get(taskResult._1()).merge(taskResult._2());
    }
    for (RecordDigest digest : digests) {
      results.add(digest.toJson());
      if (shouldStopAfter(request, digest)) return;
    }
  }

  /** Uses raw types, since Scala's Seq is a different class in each Scala version that Spark is built for. */
  @SuppressWarnings({ "unchecked", "rawtypes", "deprecation" })
  private List<List<Tuple2<Integer, RecordDigest>>> runTasks(
    List<SparkTask> tasks,
    BridgeRequest.BucketOptions buckets,
    long timeoutMs
  ) throws Exception {
    if (tasks.isEmpty()) return new ArrayList<>();
    List tasksWithHosts = new ArrayList();
    for (SparkTask task : tasks)
      tasksWithHosts.add(new Tuple2<>(task, JavaConverters.asScalaBuffer(task.hosts).toList()));
    ClassTag<SparkTask> tag = ClassTag$.MODULE$.apply(SparkTask.class);
    JavaRDD<SparkTask> rdd = JavaRDD.fromRDD(
      sparkContext.sc().makeRDD(JavaConverters.asScalaBuffer(tasksWithHosts).toList(), tag),
      tag
    );
    Broadcast<SparkTask.JobPayload> broadcast = jobBroadcast;
    AgentSettings settings = AgentSettings.fromEnvironment();
    CollectionAccumulator<Map<String, Object>> operations = sparkContext.sc().collectionAccumulator();
    JavaFutureAction<List<List<Tuple2<Integer, RecordDigest>>>> job = rdd
      .map(task -> {
        SparkSandbox.installInExecutor(settings);
        List<Tuple2<Integer, RecordDigest>> results = task.computeDigests(
          broadcast.value(),
          buckets,
          timeoutMs
        );
        OperationLog.takeOperations().forEach(operations::add);
        return results;
      })
      .collectAsync();
    // Waiting for the cluster is not a stall. Each executor runs a watchdog for its reader.
    for (; !job.isDone(); Thread.sleep(5)) Watchdog.recordHeartbeat();
    operations.value().forEach(OperationLog::addReportedOperation);
    return job.get();
  }
}

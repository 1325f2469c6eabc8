package inputformat.bridge.spark;

import inputformat.bridge.code.SourceCompiler;
import inputformat.bridge.code.UserClasses;
import inputformat.bridge.digests.DigestRunner;
import inputformat.bridge.digests.RecordDigest;
import inputformat.bridge.files.WebHdfsCredentials;
import inputformat.bridge.job.JobInput;
import inputformat.bridge.job.TaskEnvironment;
import inputformat.bridge.process.Watchdog;
import inputformat.bridge.protocol.BridgeRequest;
import inputformat.bridge.protocol.Failure;
import inputformat.bridge.protocol.JobCredentials;
import inputformat.bridge.protocol.SplitPart;
import inputformat.sandbox.SandboxLayer;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.hadoop.mapred.JobConf;
import scala.Tuple2;

/**
 * Consecutive splits for one executor to digest. Small splits share a task, to reduce the scheduling
 * overhead.
 */
final class SparkTask implements Serializable {

  private static final long serialVersionUID = 1;
  private static final long MAX_BYTES = 32L << 20;
  private static final int MAX_SPLITS = 256;

  final transient List<String> hosts = new ArrayList<>();
  private final List<SplitGroup> splitGroups = new ArrayList<>();
  private transient long totalBytes;
  private transient int splitCount;

  /** The job and the user's classes, broadcast once to each executor. */
  static final class JobPayload implements Serializable {

    private static final long serialVersionUID = 1;
    private final Map<String, byte[]> classes = new HashMap<>();
    private final Map<String, String> sourcePathByClass = new HashMap<>(SourceCompiler.SOURCE_PATH_BY_CLASS);
    private final Map<String, String> properties = new HashMap<>();
    /** The delegation tokens, which are never stored in the configuration properties. */
    private final List<JobCredentials.DelegationToken> tokens = new ArrayList<>(WebHdfsCredentials.tokens);
    private final String formatClassName;
    /**
     * The directory of the driver's sandbox layer. Loading the layer fails on an executor that is not on the
     * driver's machine.
     */
    private final String driverLayerDirectory;
    private transient JobInput input;

    JobPayload(JobInput baseInput) throws IOException, URISyntaxException {
      formatClassName = baseInput.formatClass.getName();
      driverLayerDirectory = baseInput.driverLayer.sourceDirectory;
      baseInput.conf.forEach(entry -> properties.put(entry.getKey(), entry.getValue()));
      for (URL directory : baseInput.classes.classDirectories)
        if (new File(directory.toURI()).isDirectory()) addClasses(Paths.get(directory.toURI()));
      classes.putAll(baseInput.classes.compiledClasses);
    }

    private void addClasses(Path directory) throws IOException {
      try (Stream<Path> files = Files.walk(directory)) {
        for (Path file : (Iterable<Path>) files.filter(path ->
          path.toString().endsWith(".class")
        )::iterator) {
          classes.putIfAbsent(
            directory
              .relativize(file)
              .toString()
              .replace(File.separatorChar, '.')
              .replaceFirst("\\.class$", ""),
            Files.readAllBytes(file)
          );
        }
      }
    }

    synchronized JobInput getInput() throws Exception {
      if (input != null) return input;
      SourceCompiler.SOURCE_PATH_BY_CLASS.putAll(sourcePathByClass);
      JobConf conf = new JobConf(false);
      properties.forEach(conf::set);
      UserClasses userClasses = new UserClasses(classes, null, new URL[0], formatClassName);
      conf.setClassLoader(userClasses.acquireLoader());
      WebHdfsCredentials.addTokens(tokens, conf);
      input = new JobInput(
        conf,
        userClasses,
        conf.getClassByName(formatClassName),
        SandboxLayer.load(driverLayerDirectory)
      );
      return input;
    }
  }

  /** The splits of a task that belong to one selection. */
  private static final class SplitGroup implements Serializable {

    private static final long serialVersionUID = 1;
    final Map<String, String> overrides = new LinkedHashMap<>();
    final List<Tuple2<String, byte[]>> splits = new ArrayList<>();
    int selectionIndex;
    int firstSplitIndex;
  }

  /** Appends `selectedSplits` to `tasks` in order, and starts a new task whenever the last task is full. */
  static void assignSplits(
    int selectionIndex,
    DigestRunner.SelectedSplits selectedSplits,
    JobConf broadcastConf,
    List<SparkTask> tasks
  ) throws Exception {
    JobInput input = selectedSplits.input;
    Map<String, String> overrides = new LinkedHashMap<>();
    input.conf.forEach(entry -> {
      if (!entry.getValue().equals(broadcastConf.getRaw(entry.getKey()))) overrides.put(
        entry.getKey(),
        entry.getValue()
      );
    });
    SplitGroup group = null;
    for (int index = 0; index < selectedSplits.splits.size(); index++) {
      Object split = selectedSplits.splits.get(index);
      SparkTask task = tasks.isEmpty() ? null : tasks.get(tasks.size() - 1);
      if (task == null || task.totalBytes >= MAX_BYTES || task.splitCount >= MAX_SPLITS) {
        task = new SparkTask();
        tasks.add(task);
        task.hosts.addAll(JobInput.describeSplit(split).hosts);
        group = null;
      }
      if (group == null) {
        group = new SplitGroup();
        task.splitGroups.add(group);
        group.overrides.putAll(overrides);
        group.selectionIndex = selectionIndex;
        group.firstSplitIndex = selectedSplits.firstIndex + index;
      }
      group.splits.add(
        new Tuple2<>(split.getClass().getName(), TaskEnvironment.serializeSplit(split, input.conf))
      );
      task.splitCount++;
      for (SplitPart part : JobInput.getSplitParts(split)) task.totalBytes += part.length;
    }
  }

  /** Returns a digest for each selection, and stops after a selection whose reader stalls. */
  List<Tuple2<Integer, RecordDigest>> computeDigests(
    JobPayload payload,
    BridgeRequest.BucketOptions buckets,
    long timeoutMs
  ) throws Exception {
    List<Tuple2<Integer, RecordDigest>> results = new ArrayList<>();
    DigestRunner digestRunner = new DigestRunner();
    CompletableFuture<Failure> completion = new CompletableFuture<>();
    // Read on a daemon thread, which can be abandoned if the reader never returns.
    Thread readerThread = Watchdog.startDaemonThread(() -> {
      try {
        for (SplitGroup group : splitGroups) {
          RecordDigest digest = new RecordDigest(buckets, true);
          results.add(new Tuple2<>(group.selectionIndex, digest));
          digestRunner.readSplits(deserializeSplits(payload.getInput(), group), digest);
        }
        completion.complete(null);
      } catch (Throwable error) {
        completion.completeExceptionally(error);
      }
    });
    new Watchdog(readerThread, () -> {}, completion::complete).startMonitoring(timeoutMs);
    SparkSandbox.LIMIT_FAILURE.thenAccept(completion::complete);
    if (completion.get() != null) results.get(results.size() - 1)._2().failure = digestRunner.locateFailure(
      completion.get()
    );
    return results;
  }

  private static DigestRunner.SelectedSplits deserializeSplits(JobInput baseInput, SplitGroup group)
    throws Exception {
    Thread.currentThread().setContextClassLoader(baseInput.conf.getClassLoader());
    DigestRunner.SelectedSplits selectedSplits = new DigestRunner.SelectedSplits();
    selectedSplits.input = baseInput.withOverrides(group.overrides);
    selectedSplits.firstIndex = group.firstSplitIndex;
    List<Object> splits = new ArrayList<>();
    for (Tuple2<String, byte[]> split : group.splits)
      splits.add(TaskEnvironment.deserializeSplit(split._1(), split._2(), selectedSplits.input.conf));
    selectedSplits.splits = splits;
    return selectedSplits;
  }
}

package inputformat.bridge.driver;

import inputformat.bridge.job.JobInput;
import inputformat.bridge.mapper.JobXmlValidator;
import inputformat.bridge.process.Watchdog;
import inputformat.bridge.protocol.FailureException;
import inputformat.bridge.protocol.JsonObject;
import inputformat.bridge.values.RecordValues;
import inputformat.bridge.writes.RemoteFileOverlay;
import inputformat.sandbox.Sandbox;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.FileAlreadyExistsException;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.InvalidJobConfException;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.LazyOutputFormat;
import org.apache.hadoop.util.ReflectionUtils;

/** The state of a job at the time of its submission. */
final class SubmittedJob {

  /**
   * Limits `checkOutputSpecs`: the output path may be on an unreachable cluster, and the check is optional.
   */
  private static final long OUTPUT_CHECK_TIMEOUT_SECONDS = 3;

  private final Job job;
  private final JobConf conf;

  SubmittedJob(Job job) throws ReflectiveOperationException {
    this.job = job;
    conf = (JobConf) job.getConfiguration();
    RecordValues.makeAccessible(Job.class.getDeclaredMethod("setUseNewAPI")).invoke(job);
  }

  /**
   * Returns the job description that runtimes/jvm/driver/submitted-job.ts reads. The description omits
   * `injectedProperties`, which the bridge has added.
   */
  JsonObject describe(Map<String, String> injectedProperties) throws IOException, FailureException {
    JobXmlValidator.validateProperties(conf);
    addToDistributedCache("tmpfiles", "mapreduce.job.cache.files");
    addToDistributedCache("tmparchives", "mapreduce.job.cache.archives");
    List<Path> inputPaths = qualifyMultipleInputs("mapreduce.input.multipleinputs.dir.formats");
    qualifyMultipleInputs("mapreduce.input.multipleinputs.dir.mappers");
    List<String> paths = new ArrayList<>();
    for (Path path : FileInputFormat.getInputPaths(conf)) {
      inputPaths.add(qualifyPath(path));
      paths.add(JobInput.formatPath(qualifyPath(path)));
    }
    return JsonObject.of("conf", getNonDefaultProperties(injectedProperties))
      .with("paths", paths)
      .with(
        "isInputChanged",
        !Sandbox.getLayer().isEmpty() && inputPaths.stream().anyMatch(SubmittedJob::isPatternChangedByDriver)
      )
      .with("jobName", conf.getJobName().isEmpty() ? null : conf.getJobName())
      .with("rejection", findOutputError());
  }

  /** Returns whether the driver has changed any path that the qualified `pattern` may match. */
  private static boolean isPatternChangedByDriver(Path pattern) {
    Path prefix = pattern;
    while (prefix.toUri().getPath().matches("(?s).*[*?\\[{\\\\].*")) prefix = prefix.getParent();
    return prefix.toUri().getScheme().equals("file")
      ? Sandbox.isChanged(new File(JobInput.formatPath(prefix)))
      : RemoteFileOverlay.findEntry(prefix).isChanged();
  }

  /** Qualifies `path`. Opens its file system only if the path is relative. */
  private Path qualifyPath(Path path) throws IOException {
    URI uri = path.toUri();
    boolean isQualified =
      uri.getScheme() != null && (uri.getAuthority() != null || uri.getScheme().equals("file"));
    if (isQualified) return path;
    return path.isUriPathAbsolute()
      ? path.makeQualified(FileSystem.getDefaultUri(conf), path)
      : path.getFileSystem(conf).makeQualified(path);
  }

  /**
   * Qualifies the paths in the MultipleInputs property `key`, whose entries have the form `path;class`, and
   * returns the paths.
   */
  private List<Path> qualifyMultipleInputs(String key) throws IOException {
    List<Path> paths = new ArrayList<>();
    List<String> entries = new ArrayList<>();
    for (String entry : conf.getStringCollection(key)) {
      int separatorIndex = entry.indexOf(';');
      Path path = separatorIndex < 1 ? null : qualifyPath(new Path(entry.substring(0, separatorIndex)));
      if (path != null) paths.add(path);
      entries.add(path == null ? entry : path + entry.substring(separatorIndex));
    }
    if (!entries.isEmpty()) conf.set(key, String.join(",", entries));
    return paths;
  }

  /**
   * Moves the files of the generic option `optionKey` to the distributed cache property `cacheKey`, as
   * submission does.
   */
  private void addToDistributedCache(String optionKey, String cacheKey) throws IOException {
    List<String> uris = new ArrayList<>(conf.getStringCollection(cacheKey));
    uris.addAll(conf.getStringCollection(optionKey));
    List<Path> files = new ArrayList<>();
    for (String uri : uris) files.add(qualifyPath(new Path(URI.create(uri))));
    conf.unset(optionKey);
    if (!files.isEmpty()) conf.setStrings(
      cacheKey,
      files
        .stream()
        .map(file -> file.toUri().toString())
        .toArray(String[]::new)
    );
  }

  private Map<String, String> getNonDefaultProperties(Map<String, String> injectedProperties) {
    Configuration defaults = new Configuration(false);
    for (String name : Arrays.asList("core", "mapred", "yarn", "hdfs", "hdfs-rbf"))
      defaults.addResource(name + "-default.xml");
    Map<String, String> defaultProperties = new TreeMap<>();
    defaults.forEach(entry -> defaultProperties.put(entry.getKey(), entry.getValue()));
    Map<String, String> changedProperties = new TreeMap<>();
    for (Map.Entry<String, String> entry : conf) {
      String key = entry.getKey();
      String value = entry.getValue();
      if (Configuration.isDeprecated(key) || value.equals(injectedProperties.get(key))) continue;
      if (!value.equals(defaultProperties.get(key))) changedProperties.put(key, value);
    }
    return changedProperties;
  }

  /** Returns the reason why a real submission would reject the job's output specification, or null. */
  private JsonObject findOutputError() {
    FutureTask<Void> check = new FutureTask<>(() -> {
      checkOutputSpecs();
      return null;
    });
    Watchdog.startDaemonThread(check);
    try {
      check.get(OUTPUT_CHECK_TIMEOUT_SECONDS, TimeUnit.SECONDS);
    } catch (ExecutionException error) {
      Throwable cause = error.getCause();
      if (cause instanceof InvalidJobConfException) return JsonObject.of(
        "validationError",
        cause.getMessage()
      );
      if (cause instanceof FileAlreadyExistsException) return JsonObject.of(
        "existingOutputPath",
        JobInput.formatPath(FileOutputFormat.getOutputPath(job))
      );
    } catch (InterruptedException | TimeoutException ignored) {
      // The check is inconclusive, so no error is reported.
    }
    return null;
  }

  /** Checks only a FileOutputFormat, because another format's checkOutputSpecs may create a table. */
  private void checkOutputSpecs() throws Exception {
    if (conf.getNumReduceTasks() == 0 ? conf.getUseNewMapper() : conf.getUseNewReducer()) {
      Class<?> type = job.getOutputFormatClass();
      Class<?> baseFormatClass =
        type == LazyOutputFormat.class ? conf.getClass(LazyOutputFormat.OUTPUT_FORMAT, type) : type;
      if (FileOutputFormat.class.isAssignableFrom(baseFormatClass)) (
        (FileOutputFormat<?, ?>) ReflectionUtils.newInstance(baseFormatClass, conf)
      ).checkOutputSpecs(job);
    } else if (conf.getOutputFormat() instanceof org.apache.hadoop.mapred.FileOutputFormat) {
      conf.getOutputFormat().checkOutputSpecs(null, conf);
    }
  }
}

package inputformat.bridge.job;

import inputformat.bridge.code.UserClassLoader;
import inputformat.bridge.code.UserClasses;
import inputformat.bridge.files.PreviewFileSystem;
import inputformat.bridge.files.S3aCredentials;
import inputformat.bridge.process.Watchdog;
import inputformat.bridge.protocol.BridgeReply;
import inputformat.bridge.protocol.BridgeRequest;
import inputformat.bridge.protocol.InputFile;
import inputformat.bridge.protocol.SplitPart;
import inputformat.bridge.values.RecordValues;
import inputformat.sandbox.Sandbox;
import inputformat.sandbox.SandboxLayer;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.SplitLocationInfo;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.lib.input.CombineFileSplit;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.util.ReflectionUtils;

/** The InputFormat and the splits of one job, for both the old API (mapred) and the new API (mapreduce). */
public final class JobInput {

  private static final int MIN_S3_OBJECTS_FOR_LISTING = 10;

  public final UserClasses classes;
  public final Class<?> formatClass;
  public final boolean isMapredApi;
  /** The configuration that tasks receive, including any properties that getSplits has set. */
  public final TrackedJobConf conf;
  /** An unused copy of `conf` that the next task can reuse. */
  final AtomicReference<TrackedJobConf> idleConf = new AtomicReference<>();
  /**
   * The sandbox layers after the driver ran (`driverLayer`) and after getSplits ran (`layer`). Each task
   * forks `layer`.
   */
  public final SandboxLayer driverLayer;
  public final SandboxLayer layer;
  public List<?> splits;
  /**
   * The configuration before planning, and an idle copy of that configuration for `withOverrides` to reuse.
   */
  private final JobConf originalConf;
  private final AtomicReference<TrackedJobConf> idleOriginalConf = new AtomicReference<>();
  /** The InputFormat instance that computed the splits. */
  private Object format;

  public JobInput(JobConf originalConf, UserClasses classes, Class<?> formatClass, SandboxLayer driverLayer) {
    this(originalConf, new TrackedJobConf(originalConf), classes, formatClass, driverLayer);
  }

  private JobInput(
    JobConf originalConf,
    TrackedJobConf conf,
    UserClasses classes,
    Class<?> formatClass,
    SandboxLayer driverLayer
  ) {
    this.driverLayer = driverLayer;
    layer = driverLayer.fork();
    this.conf = conf;
    this.originalConf = originalConf;
    this.classes = classes;
    this.formatClass = formatClass;
    // The old API's CombineFileInputFormat also extends the new API's class, so test for the old API's
    // interface.
    this.isMapredApi = org.apache.hadoop.mapred.InputFormat.class.isAssignableFrom(formatClass);
  }

  public static JobConf createJobConf(
    BridgeRequest.JobDefinition job,
    Map<String, String> s3aProperties,
    ClassLoader loader
  ) throws IOException {
    JobConf conf = new JobConf();
    conf.setClassLoader(loader);
    job.conf.forEach((key, value) -> conf.set(key, value));
    conf.setClass("fs.file.impl", PreviewFileSystem.class, FileSystem.class);
    conf.setBoolean("fs.file.impl.disable.cache", true);
    if (s3aProperties != null) S3aCredentials.configure(conf, s3aProperties);
    setInputPaths(conf, job.paths);
    return conf;
  }

  public static void setInputPaths(JobConf conf, List<String> patterns) {
    // Some InputFormats read their input from other configuration keys.
    if (patterns.isEmpty()) return;
    FileInputFormat.setInputPaths(
      conf,
      patterns
        .stream()
        .map(JobInput::toPath)
        .toArray(Path[]::new)
    );
  }

  /**
   * Returns an unplanned copy of this job with `overrides` applied. Its tasks run sequentially, so they share
   * one configuration object.
   */
  public JobInput withOverrides(Map<String, String> overrides) {
    TrackedJobConf reusableConf = idleOriginalConf.getAndSet(null);
    TrackedJobConf overriddenConf = reusableConf == null ? new TrackedJobConf(originalConf) : reusableConf;
    overrides.forEach((key, value) -> overriddenConf.set(key, value));
    JobInput input = new JobInput(originalConf, overriddenConf, classes, formatClass, driverLayer);
    input.idleConf.set(overriddenConf);
    return input;
  }

  /** Disposes of a job that `withOverrides` returned, and retains its configuration for reuse. */
  public void releaseDerivedInput(JobInput derivedInput) {
    if (derivedInput == this) return;
    derivedInput.layer.dispose();
    if (derivedInput.conf.rollBackTo(0)) idleOriginalConf.set(derivedInput.conf);
  }

  TrackedJobConf acquireConf() {
    TrackedJobConf reusableConf = idleConf.getAndSet(null);
    return reusableConf == null ? new TrackedJobConf(conf) : reusableConf;
  }

  /**
   * Instantiates the InputFormat with the class loader of `conf`. ReflectionUtils.newInstance would retain
   * every copy of the class in its constructor cache.
   */
  Object createFormat(JobConf conf) throws Exception {
    Class<?> type = conf.getClassLoader().loadClass(formatClass.getName());
    Object instance = RecordValues.makeAccessible(type.getDeclaredConstructor()).newInstance();
    ReflectionUtils.setConf(instance, conf);
    return instance;
  }

  public JobInput computeSplits() throws Exception {
    return computeSplits(null);
  }

  /**
   * Computes the splits. If `taskParts` is not null, the logged task's parts replace the planned splits, as
   * in runtimes/builtin/logged-task-splits.ts.
   */
  public JobInput computeSplits(List<SplitPart> taskParts) throws Exception {
    PreviewFileSystem.OPEN_STREAMS.remove();
    Sandbox.enterLayer(layer);
    UserClassLoader loader = classes.acquireLoader();
    Thread.currentThread().setContextClassLoader(loader);
    conf.setClassLoader(loader);
    format = createFormat(conf);
    if (taskParts != null && !getPlannerName().equals("custom")) {
      splits = Collections.emptyList();
    } else if (isMapredApi) {
      splits = Arrays.asList(
        ((org.apache.hadoop.mapred.InputFormat<?, ?>) format).getSplits(conf, conf.getNumMapTasks())
      );
    } else {
      // Job's public constructors would copy the configuration.
      Job job = RecordValues.makeAccessible(Job.class.getDeclaredConstructor(JobConf.class)).newInstance(
        conf
      );
      splits = ((InputFormat<?, ?>) format).getSplits(job);
    }
    if (!layer.hasInitializerWrites()) classes.releaseLoader(loader);
    if (taskParts != null) splits = getLoggedTaskSplits(taskParts);
    return this;
  }

  private List<?> getLoggedTaskSplits(List<SplitPart> taskParts) throws Exception {
    List<SplitPart> parts = new ArrayList<>();
    for (SplitPart part : taskParts) parts.add(createPart(toPath(part.path), part.start, part.length));
    for (Object split : splits)
      if (getSplitParts(split).equals(parts)) return Collections.singletonList(split);
    List<Object> taskSplits = new ArrayList<>();
    if (usesCombinedSplits()) taskSplits.add(toCombinedSplit(parts));
    else for (SplitPart part : parts) taskSplits.add(toSplit(part));
    if (splits.isEmpty() || splits.get(0).getClass() == taskSplits.get(0).getClass()) return taskSplits;
    throw new IOException(
      "The InputFormat uses the custom split class " +
        splits.get(0).getClass().getName() +
        ", and no planned split matches the logged task. Use the same configuration as the original job."
    );
  }

  public static Path toPath(String path) {
    if (path.matches("(?s)[a-zA-Z][\\w+.-]+://.*")) return new Path(path);
    int shareIndex = Path.WINDOWS && path.startsWith("//") ? path.indexOf('/', 2) : -1;
    if (shareIndex > 0) return new Path("file", path.substring(2, shareIndex), path.substring(shareIndex));
    return new Path("file", null, path.startsWith("/") ? path : "/" + path);
  }

  /**
   * Formats `path` as the built-in engine does: a local path without its scheme, and any other path as a URI.
   */
  public static String formatPath(Path path) {
    String scheme = path.toUri().getScheme();
    if (scheme != null && !scheme.equals("file")) return path.toUri().getAuthority() == null
      ? scheme + "://" + path.toUri().getPath()
      : path.toString();
    String localPath = path.toUri().getPath();
    if (Path.WINDOWS && path.toUri().getAuthority() != null) return (
      "//" + path.toUri().getAuthority() + localPath
    );
    return Path.WINDOWS ? localPath.replaceFirst("^/(?=[a-zA-Z]:/)", "") : localPath;
  }

  private boolean usesCombinedSplits() throws NoSuchMethodException {
    return splits.isEmpty() ? getPlannerName().equals("combine") : splits.get(0) instanceof CombineFileSplit;
  }

  private Object toCombinedSplit(List<SplitPart> parts) {
    Path[] paths = parts
      .stream()
      .map(part -> toPath(part.path))
      .toArray(Path[]::new);
    long[] starts = parts
      .stream()
      .mapToLong(part -> part.start)
      .toArray();
    long[] lengths = parts
      .stream()
      .mapToLong(part -> part.length)
      .toArray();
    return isMapredApi
      ? new org.apache.hadoop.mapred.lib.CombineFileSplit(conf, paths, starts, lengths, new String[0])
      : new CombineFileSplit(paths, starts, lengths, new String[0]);
  }

  public Object toSplit(SplitPart part) {
    if (!splits.isEmpty() && splits.get(0) instanceof CombineFileSplit) return toCombinedSplit(
      Collections.singletonList(part)
    );
    Path path = toPath(part.path);
    if (isMapredApi) return new org.apache.hadoop.mapred.FileSplit(
      path,
      part.start,
      part.length,
      new String[0]
    );
    return new FileSplit(path, part.start, part.length, new String[0]);
  }

  private static SplitPart createPart(Path path, long start, long length) {
    SplitPart part = new SplitPart();
    part.path = formatPath(path);
    part.start = start;
    part.length = length;
    return part;
  }

  /**
   * Returns the split inside a TaggedInputSplit, the non-public wrapper that MultipleInputs uses, or else
   * `split` itself.
   */
  public static Object unwrapTaggedSplit(Object split) {
    if (!split.getClass().getName().endsWith(".TaggedInputSplit")) return split;
    try {
      return RecordValues.makeAccessible(split.getClass().getMethod("getInputSplit")).invoke(split);
    } catch (ReflectiveOperationException ignored) {
      return split;
    }
  }

  public static List<SplitPart> getSplitParts(Object plannedSplit) {
    Object split = unwrapTaggedSplit(plannedSplit);
    List<SplitPart> parts = new ArrayList<>();
    if (split instanceof CombineFileSplit) {
      CombineFileSplit combinedSplit = (CombineFileSplit) split;
      for (int i = 0; i < combinedSplit.getNumPaths(); i++) parts.add(
        createPart(combinedSplit.getPath(i), combinedSplit.getOffset(i), combinedSplit.getLength(i))
      );
    } else if (split instanceof FileSplit) {
      FileSplit mapreduceSplit = (FileSplit) split;
      parts.add(createPart(mapreduceSplit.getPath(), mapreduceSplit.getStart(), mapreduceSplit.getLength()));
    } else if (split instanceof org.apache.hadoop.mapred.FileSplit) {
      org.apache.hadoop.mapred.FileSplit mapredSplit = (org.apache.hadoop.mapred.FileSplit) split;
      parts.add(createPart(mapredSplit.getPath(), mapredSplit.getStart(), mapredSplit.getLength()));
    }
    return parts;
  }

  public static BridgeReply.SplitInfo describeSplit(Object split) throws Exception {
    String[] hosts =
      split instanceof InputSplit
        ? ((InputSplit) split).getLocations()
        : ((org.apache.hadoop.mapred.InputSplit) split).getLocations();
    SplitLocationInfo[] locations =
      split instanceof InputSplit ? ((InputSplit) split).getLocationInfo() : null;
    List<String> inMemoryHosts = new ArrayList<>();
    for (int i = 0; locations != null && i < locations.length; i++) if (
      locations[i].isInMemory()
    ) inMemoryHosts.add(locations[i].getLocation());
    BridgeReply.SplitInfo info = new BridgeReply.SplitInfo();
    info.parts = getSplitParts(split);
    info.hosts = hosts == null ? Collections.emptyList() : Arrays.asList(hosts);
    info.inMemoryHosts = inMemoryHosts.isEmpty() ? null : inMemoryHosts;
    return info;
  }

  private String getPlannerName() throws NoSuchMethodException {
    Method getSplits = isMapredApi
      ? format.getClass().getMethod("getSplits", JobConf.class, int.class)
      : format.getClass().getMethod("getSplits", JobContext.class);
    String declaringClassName = getSplits
      .getDeclaringClass()
      .getName()
      .replaceFirst("^org\\.apache\\.hadoop\\.mapred.*\\.", "hadoop ");
    if (declaringClassName.equals("hadoop FileInputFormat")) return "size";
    return declaringClassName.equals("hadoop NLineInputFormat")
      ? "lines"
      : declaringClassName.equals("hadoop CombineFileInputFormat")
        ? "combine"
        : "custom";
  }

  private Object getFormatMinSplitSize() throws ReflectiveOperationException {
    if (format instanceof FileInputFormat) return RecordValues.makeAccessible(
      FileInputFormat.class.getDeclaredField("minSplitSize")
    ).get(format);
    Class<?> mapreduceFormatClass = org.apache.hadoop.mapreduce.lib.input.FileInputFormat.class;
    return mapreduceFormatClass.isInstance(format)
      ? RecordValues.makeAccessible(mapreduceFormatClass.getDeclaredMethod("getFormatMinSplitSize")).invoke(
          format
        )
      : 1;
  }

  /**
   * Returns the result of the InputFormat's listStatus. A custom getSplits may omit some of the listed files.
   */
  @SuppressWarnings("unchecked")
  private List<FileStatus> listInputFiles() {
    Class<?> mapreduceFormatClass = org.apache.hadoop.mapreduce.lib.input.FileInputFormat.class;
    try {
      if (format instanceof FileInputFormat) return Arrays.asList(
        (FileStatus[]) RecordValues.makeAccessible(
          FileInputFormat.class.getDeclaredMethod("listStatus", JobConf.class)
        ).invoke(format, conf)
      );
      if (mapreduceFormatClass.isInstance(format)) return (List<FileStatus>) RecordValues.makeAccessible(
        mapreduceFormatClass.getDeclaredMethod("listStatus", JobContext.class)
      ).invoke(format, Job.getInstance(conf));
    } catch (ReflectiveOperationException | IOException ignored) {
      // The InputFormat does not use listStatus to find its input.
    }
    return Collections.emptyList();
  }

  /**
   * Returns the file statuses by path if the splits cover at least MIN_S3_OBJECTS_FOR_LISTING S3 objects.
   * Each getFileStatus call is one S3 request, whereas one listing request returns 1,000 statuses.
   */
  private Map<String, FileStatus> prefetchS3Statuses() {
    Map<String, FileStatus> statusByPath = new HashMap<>();
    long objectCount = splits
      .stream()
      .flatMap(split -> getSplitParts(split).stream())
      .map(part -> part.path)
      .filter(path -> path.startsWith("s3"))
      .distinct()
      .limit(MIN_S3_OBJECTS_FOR_LISTING)
      .count();
    if (objectCount == MIN_S3_OBJECTS_FOR_LISTING) for (FileStatus file : listInputFiles())
      statusByPath.put(formatPath(file.getPath()), file);
    return statusByPath;
  }

  static InputFile describeFile(String name, FileStatus status) {
    InputFile file = new InputFile();
    file.path = name;
    file.length = status.getLen();
    file.blockSize = status.getBlockSize();
    return file;
  }

  public BridgeReply.JobPlan describePlan() throws Exception {
    Map<String, InputFile> files = new LinkedHashMap<>();
    Map<String, FileStatus> statusByPath = prefetchS3Statuses();
    for (Object split : splits) {
      Watchdog.recordHeartbeat();
      for (SplitPart part : getSplitParts(split)) {
        String name = part.path;
        if (files.containsKey(name)) continue;
        FileStatus status = statusByPath.get(name);
        if (status == null) status = toPath(name).getFileSystem(conf).getFileStatus(toPath(name));
        files.put(name, describeFile(name, status));
      }
    }
    if (getPlannerName().equals("custom")) for (FileStatus status : listInputFiles()) {
      String name = formatPath(status.getPath());
      if (status.isFile()) files.putIfAbsent(name, describeFile(name, status));
    }
    BridgeReply.JobPlan plan = new BridgeReply.JobPlan();
    plan.splitCount = splits.size();
    plan.files = files.values();
    plan.planner = getPlannerName();
    plan.api = isMapredApi ? "mapred" : "mapreduce";
    plan.formatMinSize = getFormatMinSplitSize();
    plan.javaClass = format.getClass().getName();
    return plan;
  }

  public void readBytes(String name, long start, long length, DataOutputBuffer out) throws IOException {
    Path path = toPath(name);
    FileSystem fileSystem = path.getFileSystem(conf);
    try (FSDataInputStream file = fileSystem.open(path)) {
      long count = Math.min(length, fileSystem.getFileStatus(path).getLen() - start);
      if (count <= 0) return;
      file.seek(start);
      out.write(file, (int) count);
    } catch (FileNotFoundException ignored) {
      // A missing file returns no bytes.
    }
  }
}

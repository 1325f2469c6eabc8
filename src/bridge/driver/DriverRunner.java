package inputformat.bridge.driver;

import inputformat.bridge.code.SourceCompiler;
import inputformat.bridge.code.UserClasses;
import inputformat.bridge.code.UserCode;
import inputformat.bridge.files.PreviewFileSystem;
import inputformat.bridge.files.S3aCredentials;
import inputformat.bridge.files.WebHdfsCredentials;
import inputformat.bridge.process.ConsoleCapture;
import inputformat.bridge.process.FailureFactory;
import inputformat.bridge.protocol.BridgeReply;
import inputformat.bridge.protocol.BridgeRequest;
import inputformat.bridge.protocol.Classpath;
import inputformat.bridge.protocol.Failure;
import inputformat.bridge.protocol.FailureException;
import inputformat.bridge.protocol.JobCredentials;
import inputformat.bridge.protocol.JsonObject;
import inputformat.bridge.values.RecordValues;
import inputformat.instrument.InterceptedCall;
import inputformat.sandbox.Sandbox;
import inputformat.sandbox.SandboxLayer;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Cluster;
import org.apache.hadoop.mapreduce.ClusterMetrics;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.protocol.ClientProtocol;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Runs a driver until its first job submission, and then halts the JVM. */
public final class DriverRunner {

  public static volatile DriverRunner currentRunner;

  /** Sends the final reply and halts the JVM. */
  private final Consumer<BridgeReply> sendReplyAndHalt;
  private final Map<String, String> injectedProperties = new HashMap<>(
    Collections.singletonMap("fs.file.impl", PreviewFileSystem.class.getName())
  );
  private String className;

  public DriverRunner(Consumer<BridgeReply> sendReplyAndHalt) {
    this.sendReplyAndHalt = sendReplyAndHalt;
    currentRunner = this;
  }

  /** Builds the driver result that runtimes/jvm/driver/index.ts reads. */
  private JsonObject buildResult() {
    return JsonObject.of("javaClass", className)
      .with("source", className == null ? null : SourceCompiler.SOURCE_PATH_BY_CLASS.get(className))
      .with("sources", new TreeSet<>(SourceCompiler.SOURCE_PATH_BY_CLASS.values()))
      .with("output", ConsoleCapture.drainOutput())
      .with("observedConf", new TreeMap<>(SiteConfiguration.DRIVER_PROPERTIES));
  }

  public BridgeReply createFailureReply(Failure failure) {
    return BridgeReply.fromResult(buildResult().with("failure", failure));
  }

  /** Runs the driver. Returns only if the driver returns without submitting a job. */
  public JsonObject run(BridgeRequest.RunDriverRequest request) throws Exception {
    Class<?> type = loadDriverClass(request.program, request.classpath);
    className = type.getName();
    configureHadoop(request);
    String[] arguments = request.args.toArray(new String[0]);
    Method mainMethod = findMainMethod(type);
    try {
      boolean isStatic = mainMethod != null && Modifier.isStatic(mainMethod.getModifiers());
      Object instance = isStatic
        ? null
        : RecordValues.makeAccessible(type.getDeclaredConstructor()).newInstance();
      if (mainMethod == null) ToolRunner.run((Tool) instance, arguments);
      else if (mainMethod.getParameterCount() == 0) RecordValues.makeAccessible(mainMethod).invoke(instance);
      else RecordValues.makeAccessible(mainMethod).invoke(instance, (Object) arguments);
    } catch (InvocationTargetException error) {
      throw new FailureException(FailureFactory.fromThrowable(error.getCause()));
    }
    // Wait for the non-daemon threads, as the JVM would. A JobControl thread may still submit a job.
    for (Thread thread : Thread.getAllStackTraces().keySet())
      if (!thread.isDaemon() && thread != Thread.currentThread()) thread.join();
    return buildResult();
  }

  private void configureHadoop(BridgeRequest.RunDriverRequest request) throws Exception {
    JobCredentials credentials = request.credentials;
    Map<String, String> properties = request.conf;
    JobConf conf = new JobConf();
    properties.forEach((key, value) -> conf.set(key, value));
    if (credentials.s3a != null) {
      DriverS3aCredentials.setMachineProperties(credentials.s3a, new JobConf(conf));
      S3aCredentials.configure(conf, credentials.s3a);
      injectedProperties.putAll(credentials.s3a);
      injectedProperties.keySet().removeIf(key -> key.startsWith(DriverS3aCredentials.BUCKET_PREFIX));
      injectedProperties.put("fs.s3.impl", conf.get("fs.s3.impl"));
    }
    Map<String, String> siteProperties = new LinkedHashMap<>(properties);
    siteProperties.putAll(injectedProperties);
    SiteConfiguration.install(siteProperties, request.overrides);
    WebHdfsCredentials.setUser(credentials.user);
    WebHdfsCredentials.addTokens(credentials.tokens, conf);
  }

  private static Class<?> loadDriverClass(String program, Classpath classpath) throws Exception {
    UserClasses classes = new UserCode().compileProgram(program, classpath);
    ClassLoader loader = classes.acquireLoader();
    Thread.currentThread().setContextClassLoader(loader);
    List<Class<?>> candidates = new ArrayList<>();
    for (String name : new TreeSet<>(classes.compiledClasses.keySet()))
      if (program.equals(SourceCompiler.SOURCE_PATH_BY_CLASS.get(name))) candidates.add(
        loader.loadClass(name)
      );
    if (!program.endsWith(".java")) {
      Class<?> namedClass = UserCode.loadFirstClass(UserCode.getCandidateNames(program), loader);
      if (namedClass == null) throw new FailureException("no-class", program);
      candidates.add(namedClass);
    }
    String expectedName = new File(program).getName().replace(".java", "");
    return candidates
      .stream()
      .filter(DriverRunner::isRunnableClass)
      .min(
        Comparator.comparing((Class<?> type) -> findMainMethod(type) == null).thenComparing(
          type -> !type.getSimpleName().equals(expectedName)
        )
      )
      .orElseThrow(() -> new FailureException("no-main", program));
  }

  private static boolean isRunnableClass(Class<?> type) {
    return (
      findMainMethod(type) != null ||
      (Tool.class.isAssignableFrom(type) && !Modifier.isAbstract(type.getModifiers()))
    );
  }

  /**
   * Returns the `main` method of `type`, or null. Since Java 25, `main` need not be public or static, or take
   * arguments.
   */
  private static Method findMainMethod(Class<?> type) {
    for (Class<?>[] parameterTypes : new Class<?>[][] { { String[].class }, {} }) {
      for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
        try {
          Method mainMethod = owner.getDeclaredMethod("main", parameterTypes);
          if (!Modifier.isPrivate(mainMethod.getModifiers())) return mainMethod;
        } catch (NoSuchMethodException ignored) {
          // The method may be declared in a superclass.
        }
      }
    }
    return null;
  }

  /** Replaces `Job.submit`, which every submission API calls, and `Cluster.initialize`. */
  public Object handleSubmission(InterceptedCall call) throws Exception {
    if (call.target instanceof Job) captureSubmission((Job) call.target);
    else RecordValues.makeAccessible(Cluster.class.getDeclaredField("client")).set(
      call.target,
      createClusterStub()
    );
    return null;
  }

  /**
   * Returns a stub ClientProtocol. Old API (mapred) drivers query the cluster size to choose their task
   * count.
   */
  private static Object createClusterStub() {
    return Proxy.newProxyInstance(
      ClientProtocol.class.getClassLoader(),
      new Class<?>[] { ClientProtocol.class },
      (proxy, method, arguments) -> {
        Class<?> type = method.getReturnType();
        if (type == ClusterMetrics.class) return new ClusterMetrics(0, 0, 0, 0, 0, 0, 1, 1, 0, 1, 0, 0);
        if (type.isArray()) return Array.newInstance(type.getComponentType(), 0);
        if (type.isEnum()) return Cluster.JobTrackerStatus.RUNNING;
        if (method.getName().equals("getTaskTrackerExpiryInterval")) return 0L;
        throw new IOException(
          "The preview has no cluster, so it does not support ClientProtocol." + method.getName()
        );
      }
    );
  }

  /**
   * Reports the submitted `job` and halts the JVM. Never returns or throws, so the rest of the driver does
   * not run.
   */
  private synchronized void captureSubmission(Job job) {
    BridgeReply reply;
    try {
      StackTraceElement[] stack = new Throwable().getStackTrace();
      boolean usesJobControl = Arrays.stream(stack).anyMatch(frame ->
        frame.getClassName().endsWith(".JobControl")
      );
      JsonObject submission = new SubmittedJob(job)
        .describe(injectedProperties)
        .with("frames", FailureFactory.createStoppedFailure("submitted", stack).frames)
        .with("usesJobControl", usesJobControl);
      SandboxLayer layer = Sandbox.getLayer();
      if (!layer.isEmpty()) layer.save();
      reply = BridgeReply.fromResult(buildResult().with("submittedJob", submission));
    } catch (InvocationTargetException error) {
      reply = createFailureReply(FailureFactory.fromThrowable(error.getCause()));
    } catch (Throwable error) {
      reply = createFailureReply(FailureFactory.fromThrowable(error));
    }
    sendReplyAndHalt.accept(reply);
  }
}

package inputformat.bridge.code;

import inputformat.bridge.mapper.MapperClassResolver;
import inputformat.bridge.process.FailureFactory;
import inputformat.bridge.protocol.BridgeRequest;
import inputformat.bridge.protocol.Classpath;
import inputformat.bridge.protocol.FailureException;
import inputformat.bridge.protocol.JsonObject;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/** Loads the InputFormat and Mapper classes, and compiles each class that has a source file. */
public final class UserCode {

  /** The InputFormat class, loaded in a copy of the user's classes that runs no task. */
  public Class<?> formatClass;
  /** Null for a job with no Mapper. */
  public Class<?> mapperClass;
  public UserClassLoader loader;
  private Classpath classpath;
  /** The job's `format`, `mapper` and `project`, which identify the loaded code. */
  private List<String> codeIdentifiers;
  public UserClasses classes;
  private SourceCompiler sourceCompiler;

  public Set<String> getSourcePaths() {
    return new TreeSet<>(SourceCompiler.SOURCE_PATH_BY_CLASS.values());
  }

  private static List<String> getCodeIdentifiers(BridgeRequest.JobDefinition job) {
    return Arrays.asList(job.format, job.mapper, job.project);
  }

  public boolean isLoadedFor(BridgeRequest.JobDefinition job) {
    return getCodeIdentifiers(job).equals(codeIdentifiers);
  }

  /** Compiles and loads the job's classes. May be called only once for each instance. */
  public UserCode load(BridgeRequest.LoadJobRequest request) throws Exception {
    String format = request.job.format;
    String mapper = request.job.mapper;
    classpath = request.classpath;
    codeIdentifiers = getCodeIdentifiers(request.job);
    SourceCompiler.SOURCE_PATH_BY_CLASS.clear();
    compileSources(codeIdentifiers);
    loader = classes.acquireLoader();
    Thread.currentThread().setContextClassLoader(loader);
    File source = toSourceFile(format);
    formatClass = source == null ? findFormatByName(format) : findFormatInSource(source);
    if (formatClass == null || !isInputFormat(formatClass)) throw new FailureException(
      "not-a-format",
      format
    );
    mapperClass = mapper == null ? null : MapperClassResolver.resolveMapperClass(mapper, classes, loader);
    if (mapperClass != null) resolveApiMismatch(request.mapredFormat);
    return this;
  }

  /** Compiles a driver. `program` is a source file path or a class name. */
  public UserClasses compileProgram(String program, Classpath classpath) throws Exception {
    this.classpath = classpath;
    compileSources(Arrays.asList(program));
    return classes;
  }

  /** Each element of `identifiers` is a source file path, a class name or null. */
  private void compileSources(List<String> identifiers) throws Exception {
    sourceCompiler = new SourceCompiler(classpath, toSourceFile(identifiers.get(0)));
    List<File> files = new ArrayList<>();
    List<String> classNames = new ArrayList<>();
    for (String name : identifiers) {
      if (name == null) continue;
      File source = toSourceFile(name);
      classNames.add(source == null ? name : SourceCompiler.readPackagePrefix(source) + "Format");
      if (source == null) continue;
      sourceCompiler.addSourceRoot(source);
      files.add(source);
    }
    Map<String, byte[]> compiledClasses = files.isEmpty()
      ? new ConcurrentHashMap<>()
      : sourceCompiler.compileFiles(files, Collections.emptyMap());
    classes = new UserClasses(
      compiledClasses,
      sourceCompiler,
      getClassDirectoryUrls(),
      classNames.toArray(new String[0])
    );
  }

  /**
   * Switches to `mapredFormat` if the Mapper and the InputFormat use different APIs. `mapredFormat` is the
   * old API (mapred) equivalent of a built-in format. Throws on a mismatch if `mapredFormat` is null.
   */
  private void resolveApiMismatch(String mapredFormat) throws FailureException {
    boolean isMapredApi = org.apache.hadoop.mapred.InputFormat.class.isAssignableFrom(formatClass);
    if (MapperClassResolver.implementsApi(mapperClass, isMapredApi)) return;
    if (mapredFormat == null) throw new FailureException(
      isMapredApi ? "mapreduce-mapper" : "mapred-mapper",
      mapperClass.getName()
    );
    formatClass = findFormatByName(mapredFormat);
  }

  /** Compiles a test together with the current InputFormat, and invokes its test methods. */
  public JsonObject runTest(BridgeRequest.RunTestRequest request) throws Exception {
    Map<String, String> testSources = new LinkedHashMap<>(request.stubs);
    testSources.put(request.name, request.source);
    Map<String, byte[]> compiledClasses = sourceCompiler.compile(
      toSourceFile(codeIdentifiers.get(0)),
      testSources
    );
    ClassLoader loader = new UserClasses(
      compiledClasses,
      sourceCompiler,
      getClassDirectoryUrls(),
      formatClass.getName()
    ).acquireLoader();
    Thread.currentThread().setContextClassLoader(loader);
    Class<?> type = loader.loadClass(request.name);
    try {
      for (Method method : type.getDeclaredMethods())
        if (!Modifier.isStatic(method.getModifiers())) method.invoke(type.getConstructor().newInstance());
      return new JsonObject();
    } catch (InvocationTargetException error) {
      return JsonObject.of("failure", FailureFactory.fromThrowable(error.getCause()));
    }
  }

  private static File toSourceFile(String identifier) {
    return identifier.endsWith(".java") ? new File(identifier) : null;
  }

  private URL[] getClassDirectoryUrls() throws IOException {
    List<String> directories = classpath.directories;
    URL[] urls = new URL[directories.size()];
    for (int i = 0; i < urls.length; i++) urls[i] = new File(directories.get(i)).toURI().toURL();
    return urls;
  }

  private static boolean isInputFormat(Class<?> type) {
    boolean implementsEitherApi =
      org.apache.hadoop.mapreduce.InputFormat.class.isAssignableFrom(type) ||
      org.apache.hadoop.mapred.InputFormat.class.isAssignableFrom(type);
    return implementsEitherApi && !Modifier.isAbstract(type.getModifiers());
  }

  /**
   * Returns the possible binary names of `name`, in which a nested class may be separated by a dot instead of
   * `$`.
   */
  public static List<String> getCandidateNames(String name) {
    List<String> candidates = new ArrayList<>(Arrays.asList(name));
    for (String candidate = name; candidate.contains("."); candidates.add(candidate)) candidate =
      candidate.replaceFirst("\\.([^.]*)$", "\\$$1");
    return candidates;
  }

  /** Returns the first class in `names` that `loader` can load, or null. */
  public static Class<?> loadFirstClass(List<String> names, ClassLoader loader) throws FailureException {
    for (String candidate : names) {
      try {
        return loader.loadClass(candidate);
      } catch (ClassNotFoundException error) {
        if (error.getCause() instanceof FailureException) throw (FailureException) error.getCause();
        // Try the next candidate name.
      }
    }
    return null;
  }

  private Class<?> findFormatByName(String name) throws FailureException {
    List<String> names = getCandidateNames(name);
    names.add(1, "org.apache.hadoop.mapreduce.lib.input." + name);
    Class<?> type = loadFirstClass(names, loader);
    if (type == null) throw new FailureException("no-class", name);
    return type;
  }

  /**
   * Returns the InputFormat named after `source`, or else the first InputFormat declared in that file, or
   * null.
   */
  private Class<?> findFormatInSource(File source) throws ClassNotFoundException {
    Class<?> match = null;
    for (String name : new TreeSet<>(classes.compiledClasses.keySet())) {
      if (
        !source.getPath().equals(SourceCompiler.SOURCE_PATH_BY_CLASS.get(name)) ||
        !isInputFormat(loader.loadClass(name))
      ) continue;
      if (match == null || source.getName().equals(name.replaceAll(".*\\.", "") + ".java")) match =
        loader.loadClass(name);
    }
    return match;
  }
}

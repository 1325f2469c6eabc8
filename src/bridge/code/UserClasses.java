package inputformat.bridge.code;

import inputformat.bridge.protocol.FailureException;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.net.URL;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.regex.Pattern;
import org.apache.hadoop.io.IOUtils;

/**
 * The user's classes, which come from in-memory compilation, from class directories, and from jars (only
 * under the base package of the InputFormat or Mapper). On a cluster each task has a separate JVM, so each
 * previewed task gets a copy of the classes with their initial static state.
 */
public final class UserClasses {

  /** Matches the packages that Hadoop itself uses, whose classes must not be loaded twice. */
  private static final Pattern SHARED_PACKAGE_PATTERN = Pattern.compile(
    "(org\\.apache|com\\.(google|amazonaws|microsoft|fasterxml)|software\\.amazon|inputformat\\.bridge)\\."
  );

  public final Map<String, byte[]> compiledClasses;
  private final SourceCompiler sourceCompiler;
  public final URL[] classDirectories;
  private final Map<String, Optional<byte[]>> bytecodeCache = new ConcurrentHashMap<>();
  private final Deque<UserClassLoader> idleLoaders = new ConcurrentLinkedDeque<>();
  /** Never runs a task, so its static fields retain their initial values for comparison. */
  private final UserClassLoader referenceLoader;
  private final Set<String> basePackages = new HashSet<>();

  /**
   * `classNames` are the names of the InputFormat and the Mapper, or any names in the same base packages.
   * `sourceCompiler` may be null.
   */
  public UserClasses(
    Map<String, byte[]> compiledClasses,
    SourceCompiler sourceCompiler,
    URL[] classDirectories,
    String... classNames
  ) {
    this.sourceCompiler = sourceCompiler;
    this.compiledClasses = compiledClasses;
    this.classDirectories = classDirectories;
    for (String name : classNames)
      if (!SHARED_PACKAGE_PATTERN.matcher(name).lookingAt()) basePackages.add(getBasePackage(name));
    this.referenceLoader = new UserClassLoader(this, classDirectories);
  }

  /**
   * Returns the first two segments of the package of `className`, or the whole package name if it is shorter.
   */
  private static String getBasePackage(String className) {
    String[] segments = className.split("\\.");
    if (segments.length == 1) return "";
    return segments.length == 2 ? segments[0] : segments[0] + "." + segments[1];
  }

  /**
   * Returns the bytecode of the class `name`, or null if it is not a user class. Classes compiled in memory
   * and class directories take precedence over older copies in a jar.
   */
  byte[] findBytecode(String name, UserClassLoader loader) throws ClassNotFoundException {
    if (!compiledClasses.containsKey(name) && !bytecodeCache.containsKey(name)) compileClass(name);
    if (compiledClasses.containsKey(name)) return compiledClasses.get(name);
    if (!bytecodeCache.containsKey(name)) bytecodeCache.put(
      name,
      Optional.ofNullable(readClassFile(name, loader))
    );
    return bytecodeCache.get(name).orElse(null);
  }

  /**
   * Compiles the class `name` on demand, since the compiler does not find a class that is referenced only by
   * a string.
   */
  private void compileClass(String name) throws ClassNotFoundException {
    File source = sourceCompiler == null ? null : sourceCompiler.findSourceFile(name);
    if (source == null || SourceCompiler.SOURCE_PATH_BY_CLASS.containsValue(source.getPath())) return;
    try {
      sourceCompiler.compile(source, Collections.emptyMap()).forEach(compiledClasses::putIfAbsent);
    } catch (IOException | FailureException error) {
      throw new ClassNotFoundException(name, error);
    }
  }

  private byte[] readClassFile(String name, UserClassLoader loader) throws ClassNotFoundException {
    String resourceName = name.replace('.', '/') + ".class";
    URL url = loader.findResource(resourceName);
    if (url != null && isStale(url, name)) url = null;
    if (url == null && basePackages.contains(getBasePackage(name))) url = loader
      .getParent()
      .getResource(resourceName);
    if (url == null) return null;
    try (InputStream stream = url.openStream()) {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      IOUtils.copyBytes(stream, bytes, 1 << 12);
      return bytes.toByteArray();
    } catch (IOException error) {
      throw new ClassNotFoundException(name, error);
    }
  }

  private boolean isStale(URL location, String name) throws ClassNotFoundException {
    try {
      return sourceCompiler != null && sourceCompiler.staleClassDetector.isStale(location.toURI(), name);
    } catch (IOException | URISyntaxException error) {
      throw new ClassNotFoundException(name, error);
    }
  }

  public UserClassLoader acquireLoader() {
    UserClassLoader loader = idleLoaders.poll();
    return loader == null ? new UserClassLoader(this, classDirectories) : loader;
  }

  /**
   * Adds `loader` to `idleLoaders` if the static state of its classes can be reset. Loading the classes again
   * takes far longer than reading a small split.
   */
  public void releaseLoader(UserClassLoader loader) {
    if (StaticStateComparator.resetStaticFields(loader, referenceLoader)) idleLoaders.push(loader);
  }
}

package inputformat.instrument;

import inputformat.shade.ClassReader;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.lang.instrument.ClassFileTransformer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.CRC32;

/** Selects the classes to hook as they load, and caches their transformed bytes on disk. */
public final class HookTransformer implements ClassFileTransformer {

  private static final String FS_PACKAGE = "org/apache/hadoop/fs/";
  /**
   * File system classes that need no hooks: they delegate to the local disk or to another file system, where
   * their writes are intercepted.
   */
  private static final String[] DELEGATING_CLASSES = {
    "RawLocalFileSystem",
    "FilterFileSystem",
    "FilterFs",
    "DelegateToFileSystem",
    "viewfs/ViewFileSystem",
    "viewfs/ViewFs",
  };
  /** Packages that load many classes and have no Hadoop file system. */
  private static final String[] SKIPPED_PACKAGES = {
    "java/",
    "javax/",
    "jdk/",
    "sun/",
    "com/sun/",
    "scala/",
    "software/amazon/awssdk/",
    "org/apache/hadoop/shaded/",
    "org/apache/hadoop/thirdparty/",
  };
  /** Packages that define no file system. A superclass in one of these packages does not need to be read. */
  private static final String[] UNRELATED_SUPERCLASS_PACKAGES = {
    "org/apache/hadoop/conf/",
    "org/apache/hadoop/io/",
    "org/apache/hadoop/ipc/",
    "org/apache/hadoop/mapred",
    "org/apache/hadoop/metrics",
    "org/apache/hadoop/security/",
    "org/apache/hadoop/util/",
    "org/slf4j/",
  };
  private static final ThreadLocal<Boolean> IS_USING_CACHE = new ThreadLocal<>();

  private final Set<HookGroup> groups;
  private final File cacheDirectory;
  private final Set<String> hookedClassNames = ConcurrentHashMap.newKeySet();
  private final Map<String, HookPoint> namedPoints = HookPoint.getHookPointsByClassName();
  /** The hook point that the subclasses of a class inherit, by internal class name. */
  private final Map<String, Optional<HookPoint>> inheritedPoints = new ConcurrentHashMap<>();

  HookTransformer(Set<HookGroup> groups, File cacheDirectory) {
    this.groups = groups;
    this.cacheDirectory = cacheDirectory;
    inheritedPoints.put(FS_PACKAGE + "FileSystem", Optional.of(HookPoint.REMOTE_FILE_SYSTEM));
    inheritedPoints.put(FS_PACKAGE + "AbstractFileSystem", Optional.of(HookPoint.REMOTE_FILE_SYSTEM));
    inheritedPoints.put(
      FS_PACKAGE + "FSDataOutputStreamBuilder",
      Optional.of(HookPoint.OUTPUT_STREAM_BUILDER)
    );
    for (String name : DELEGATING_CLASSES) inheritedPoints.put(FS_PACKAGE + name, Optional.empty());
    inheritedPoints.put("inputformat/bridge/writes/OverlayFileSystem", Optional.empty());
  }

  /**
   * Returns whether the current thread is accessing the class cache, whose file operations must bypass the
   * sandbox.
   */
  public static boolean isUsingCache() {
    return IS_USING_CACHE.get() != null;
  }

  /** Returns whether the already loaded class `type` must be retransformed. */
  boolean needsRetransform(Class<?> type) {
    if (isEnabled(namedPoints.get(HookPoint.getInternalName(type)))) return true;
    if (type.getClassLoader() == null || !groups.contains(HookGroup.HADOOP_REMOTE)) return false;
    for (Class<?> ancestor = type; ancestor != null; ancestor = ancestor.getSuperclass()) {
      Optional<HookPoint> point = inheritedPoints.get(HookPoint.getInternalName(ancestor));
      if (point != null) return point.isPresent();
    }
    return false;
  }

  /** Returns the internal names of the JDK classes to hook. */
  List<String> getJdkClassNames() {
    List<String> names = new ArrayList<>();
    for (Map.Entry<String, HookPoint> entry : namedPoints.entrySet())
      if (isEnabled(entry.getValue()) && hasPrefix(entry.getKey(), SKIPPED_PACKAGES)) names.add(
        entry.getKey()
      );
    return names;
  }

  boolean isHooked(String className) {
    return hookedClassNames.contains(className);
  }

  private boolean isEnabled(HookPoint point) {
    return point != null && groups.contains(point.group);
  }

  @Override
  public byte[] transform(
    ClassLoader loader,
    String name,
    Class<?> redefinedClass,
    ProtectionDomain domain,
    byte[] bytes
  ) {
    if (name == null) return null;
    try {
      HookPoint point = namedPoints.get(name);
      if (
        point == null && loader != null && !hasPrefix(name, SKIPPED_PACKAGES) && !isHierarchyRoot(name)
      ) point = findInheritedHookPoint(name, bytes, loader);
      if (!isEnabled(point)) return null;
      hookedClassNames.add(name);
      return getHookedBytes(name, bytes, point);
    } catch (Throwable error) {
      // The JVM ignores a transformer's exception, and would load the class without hooks.
      new PrintStream(new FileOutputStream(FileDescriptor.err), true).println(
        "The write sandbox cannot be installed in " + name + ": " + error
      );
      Runtime.getRuntime().halt(1);
      return null;
    }
  }

  private static boolean hasPrefix(String className, String[] prefixes) {
    for (String prefix : prefixes) if (className.startsWith(prefix)) return true;
    return false;
  }

  /**
   * Returns whether `className` is a file system base class, whose concrete methods only call its abstract
   * methods.
   */
  private static boolean isHierarchyRoot(String className) {
    return className.equals(FS_PACKAGE + "FileSystem") || className.equals(FS_PACKAGE + "AbstractFileSystem");
  }

  /**
   * Reads superclasses from their class files, since a class that a transformer loads is not transformed.
   * `bytes` is null for a superclass.
   */
  private HookPoint findInheritedHookPoint(String className, byte[] bytes, ClassLoader loader)
    throws IOException {
    if (className == null || hasPrefix(className, SKIPPED_PACKAGES)) return null;
    if (bytes == null && hasPrefix(className, UNRELATED_SUPERCLASS_PACKAGES)) return null;
    Optional<HookPoint> cachedPoint = inheritedPoints.get(className);
    if (cachedPoint != null) return cachedPoint.orElse(null);
    String superName;
    if (bytes != null) {
      superName = new ClassReader(bytes).getSuperName();
    } else {
      try (InputStream stream = loader.getResourceAsStream(className + ".class")) {
        if (stream == null) return null;
        superName = new ClassReader(stream).getSuperName();
      }
    }
    HookPoint point = findInheritedHookPoint(superName, null, loader);
    // Cache only Hadoop's classes. A user's class may have a different superclass after it is recompiled.
    if (className.startsWith("org/apache/hadoop/")) inheritedPoints.put(
      className,
      Optional.ofNullable(point)
    );
    return point;
  }

  private byte[] getHookedBytes(String className, byte[] bytes, HookPoint point) {
    if (cacheDirectory == null) return HookInjector.injectHooks(bytes, point);
    CRC32 checksum = new CRC32();
    checksum.update(bytes);
    String fileName = className.replace('/', '.') + "-" + bytes.length + "-" + checksum.getValue();
    Path file = new File(cacheDirectory, fileName).toPath();
    IS_USING_CACHE.set(true);
    try {
      return Files.readAllBytes(file);
    } catch (IOException cacheMiss) {
      byte[] hookedBytes = HookInjector.injectHooks(bytes, point);
      writeCacheFile(file, hookedBytes);
      return hookedBytes;
    } finally {
      IS_USING_CACHE.remove();
    }
  }

  /** Writes atomically, because other JVMs share the cache. */
  private static void writeCacheFile(Path file, byte[] bytes) {
    try {
      Files.createDirectories(file.getParent());
      Path temporaryFile = file.resolveSibling(file.getFileName() + "." + System.nanoTime());
      Files.move(Files.write(temporaryFile, bytes), file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException ignored) {
      // The next run transforms the class again.
    }
  }
}

package inputformat.bridge.code;

import inputformat.bridge.process.Watchdog;
import inputformat.shade.ClassReader;
import inputformat.shade.ClassVisitor;
import inputformat.shade.Opcodes;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Detects class files in a build's output directory whose Java source has been deleted. A clean build would
 * not produce these class files.
 */
final class StaleClassDetector {

  /** Matches an output directory of Maven, Gradle or Eclipse. Group 1 is the module directory. */
  private static final Pattern BUILD_OUTPUT = Pattern.compile(
    "(.*?)/(?:target/(?:test-)?classes|build/classes/java/[^/]+|bin(?:/main)?)/"
  );

  private final Collection<String> sourceRoots;
  /**
   * The names of all Java files below each directory, since generated sources may be anywhere in a module.
   */
  private final Map<File, Set<String>> sourceNamesByDirectory = new HashMap<>();

  StaleClassDetector(Collection<String> sourceRoots) {
    this.sourceRoots = sourceRoots;
  }

  synchronized boolean isStale(URI location, String className) throws IOException {
    if (!"file".equals(location.getScheme()) || location.getAuthority() != null) return false;
    File classFile = new File(location);
    String path = classFile.getPath().replace(File.separatorChar, '/');
    String relativePath = className.replace('.', '/');
    Matcher outputMatcher = BUILD_OUTPUT.matcher(
      path.substring(0, Math.max(0, path.length() - relativePath.length() - ".class".length()))
    );
    if (!outputMatcher.matches()) return false;
    File module = new File(outputMatcher.group(1));
    String topDirectory = relativePath.substring(0, relativePath.indexOf('/') + 1);
    boolean isBuiltFromSources = false;
    for (String root : sourceRoots) {
      if (new File(root, relativePath.replaceFirst("\\$.*", "") + ".java").isFile()) return false;
      isBuiltFromSources |=
        new File(root).toPath().startsWith(module.toPath()) && new File(root, topDirectory).isDirectory();
    }
    String sourceName = isBuiltFromSources ? readSourceName(classFile) : null;
    if (sourceName == null || !sourceName.endsWith(".java")) return false;
    for (String root : sourceRoots) if (getSourceNames(new File(root)).contains(sourceName)) return false;
    return !getSourceNames(module).contains(sourceName);
  }

  /**
   * Returns the SourceFile attribute of `classFile`, or null if the attribute is missing or ASM does not
   * support the class file version.
   */
  private static String readSourceName(File classFile) throws IOException {
    String[] sourceName = { null };
    ClassVisitor visitor = new ClassVisitor(Opcodes.ASM9) {
      @Override
      public void visitSource(String source, String debug) {
        sourceName[0] = source;
      }
    };
    try {
      new ClassReader(Files.readAllBytes(classFile.toPath())).accept(visitor, ClassReader.SKIP_CODE);
    } catch (RuntimeException ignored) {
      // The class loader reports an invalid class file later.
    }
    return sourceName[0];
  }

  private Set<String> getSourceNames(File directory) {
    return sourceNamesByDirectory.computeIfAbsent(directory, key -> collectSourceNames(key, new HashSet<>()));
  }

  private static Set<String> collectSourceNames(File directory, Set<String> names) {
    File[] children = directory.listFiles();
    for (File child : children == null ? new File[0] : children) {
      String name = child.getName();
      if (name.endsWith(".java")) names.add(name);
      else if (
        !name.startsWith(".") && !name.endsWith(".class") && !Files.isSymbolicLink(child.toPath())
      ) collectSourceNames(child, names);
    }
    Watchdog.recordHeartbeat();
    return names;
  }
}
